"""The tools that read the CRM."""

import html
import json
import re
from collections.abc import Callable
from functools import partial
from uuid import UUID

from pydantic import Field

from agents_app.tools.outside import hand_over
from agents_app.tools.registry import Arguments, Caller, register_tool
from gate_app.m365.crm import records
from gate_app.m365.crm.records import FORMATTED, LOOKED_UP, Row, Rows
from gate_app.m365.crm.tables import TABLES, TableName
from gate_app.m365.door import ApiError
from gate_app.m365.grants import CRM_GRANTS, offered_with

SOURCE = "the CRM"


class Search(Arguments):
    table: TableName
    text: str = Field(
        "", max_length=100, description="Words from a name, a mail address or an account number."
    )


@register_tool(offered=offered_with(*CRM_GRANTS))
def crm_search(caller: Caller, arguments: Search) -> str:
    """Find records in Dynamics 365 that hold all of your words, the last changed first.

    For a customer's people and opportunities, find the account and read it with crm_read.
    """
    rows, has_more = records.search(arguments.table, arguments.text)
    if not rows:
        return f"No {arguments.table} match."
    more = " There are more: narrow the text." if has_more else ""
    found = hand_over(caller.agent, SOURCE, "\n".join(map(_as_line, rows)))
    return f"Found {len(rows)}.{more}\n{found}"


class OneRecord(Arguments):
    table: TableName
    id: UUID = Field(description="The record's id, as crm_search gives it.")


@register_tool(offered=offered_with(*CRM_GRANTS))
def crm_read(caller: Caller, arguments: OneRecord) -> str:
    """Read a record in Dynamics 365, with its contacts, its opportunities and its latest notes.

    Empty fields are left out.
    """
    table, record_id = arguments.table, arguments.id
    row = records.read_record(table, record_id) | {"link": records.link_to(table, record_id)}
    lists = [
        _section(other, partial(records.related, table, record_id, other))
        for other in TABLES[table].related
    ]
    notes = _section("notes", partial(records.notes_on, record_id))
    return hand_over(caller.agent, SOURCE, "\n\n".join([_as_line(row), *lists, notes]))


def _section(name: str, read: Callable[[], Rows]) -> str:
    """A role may lack one table, and an environment without Sales has no opportunities."""
    try:
        rows, has_more = read()
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return f"Its {name} cannot be read: {error}"
    count = f"the latest {len(rows)}, and there are more" if has_more else len(rows)
    return "\n".join([f"Its {name}: {count}", *map(_as_line, rows)])


def _as_line(row: Row) -> str:
    """As JSON, no value can pass for another field or record."""
    fields: Row = {}
    for column, value in row.items():
        if "@" in column or value is None:
            continue
        name = re.sub(r"^_(\w+)_value$", r"\1", column)
        shown = row.get(f"{column}@{FORMATTED}")
        if name != column:
            fields[name] = {"name": shown, "type": row.get(f"{column}@{LOOKED_UP}"), "id": value}
        elif shown in (None, str(value)):
            fields[name] = _without_markup(value) if column == "notetext" else value
        else:
            fields[name] = {"value": value, "formatted": shown}
    return json.dumps(fields, default=float, ensure_ascii=False)


def _without_markup(text: str) -> str:
    """The timeline's editor saves a note as HTML."""
    if not re.match(r"<(div|p)\b", text):
        return text
    import nh3

    lines = re.sub(r"<br\s*/?>|</(?:div|p|li|tr)>", "\n", text)
    return html.unescape(nh3.clean(lines, tags=set())).strip()
