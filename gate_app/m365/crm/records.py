"""Reads rows from Dataverse."""

import re
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from agents_app.text import Refusal
from gate_app.m365.config import dataverse_url
from gate_app.m365.crm.tables import TABLES, TableName
from gate_app.m365.door import ApiError, dataverse
from gate_app.odata import literal

Row = dict[str, Any]
Rows = tuple[list[Row], bool]
"""With whether there are more."""

FORMATTED = "OData.Community.Display.V1.FormattedValue"
LOOKED_UP = "Microsoft.Dynamics.CRM.lookuplogicalname"
ANNOTATED = f'odata.include-annotations="{FORMATTED},{LOOKED_UP}"'
MAX_ROWS = 25
MAX_NOTES = 10


def link_to(table: TableName, record_id: UUID) -> str:
    query = f"pagetype=entityrecord&etn={TABLES[table].singular}&id={record_id}"
    return f"{dataverse_url()}/main.aspx?{query}"


def find_row(table: str, row_id: UUID, columns: list[str]) -> Row | None:
    params, headers = {"$select": ",".join(columns)}, {"Prefer": ANNOTATED}
    try:
        response = dataverse().call(
            "GET", f"/{table}({{}})", str(row_id), params=params, headers=headers
        )
    except ApiError as error:
        if error.status == 404:
            return None
        raise
    row: Row = response.json(parse_float=Decimal)
    return row


def read_record(table: TableName, record_id: UUID) -> Row:
    row = find_row(table, record_id, TABLES[table].whole)
    if row is None:
        cause = _("The CRM has no {kind} with the id {id}.")
        raise Refusal(format_lazy(cause, kind=TABLES[table].noun, id=record_id))
    return row


def search(table: TableName, text: str) -> Rows:
    """Each word must occur in one of the searched columns."""
    # In brackets, a wildcard stands for itself.
    words = [literal(re.sub(r"[%_\[]", r"[\g<0>]", word)) for word in text.split()]
    tests = [
        " or ".join(f"contains({column},{word})" for column in TABLES[table].searched)
        for word in words
    ]
    return _latest(table, TABLES[table].brief, " and ".join(f"({test})" for test in tests))


def related(table: TableName, record_id: UUID, other: TableName) -> Rows:
    test = " or ".join(f"{column} eq {record_id}" for column in TABLES[table].related[other])
    return _latest(other, TABLES[other].brief, test)


def notes_on(record_id: UUID) -> Rows:
    columns = ["subject", "notetext", "filename", "modifiedon", "_ownerid_value"]
    return _latest("annotations", columns, f"_objectid_value eq {record_id}", MAX_NOTES)


def _latest(table: str, columns: list[str], test: str, limit: int = MAX_ROWS) -> Rows:
    params = {"$select": ",".join(columns), "$orderby": "modifiedon desc"}
    return dataverse().pages(
        f"/{table}",
        params=params | ({"$filter": test} if test else {}),
        headers={"Prefer": f"{ANNOTATED},odata.maxpagesize={limit}"},
        limit=limit,
    )
