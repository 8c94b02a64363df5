"""Looks up parties and products."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any

from gate_app.erp.adapter import MAX_MATCHES
from gate_app.erp.matching import fold
from gate_app.erp.tryton.connection import Connection, Row

PAGE = 500
SALABLE = ("salable", "=", True)
PRODUCT_FIELDS = [
    "code",
    "name",
    "sale_uom.name",
    "sale_uom.category",
    "account_category.customer_taxes_used",
]


def number_of(row: Row) -> str:
    """A product need not have a code. Then its name serves as its number."""
    return str(row["code"] or row["name"])


def own_taxes(product: Row) -> list[int]:
    category = product["account_category."]
    return list(category["customer_taxes_used"]) if category else []


def products_numbered(connection: Connection, numbers: Sequence[str]) -> list[Row]:
    numbered = [
        "OR",
        ("code", "in", numbers),
        [("code", "in", [None, ""]), ("name", "in", numbers)],
    ]
    return connection.search("product.product", [SALABLE, numbered], PRODUCT_FIELDS)


def find_rows(connection: Connection, model: str, domain: Sequence[Any], text: str) -> list[Row]:
    """The id, code and name of those that hold the text. An exact match is always among them."""
    wanted = fold(text)

    def candidates(pattern: str) -> Iterator[Row]:
        like = ["OR", ("code", "ilike", pattern), ("name", "ilike", pattern)]
        for offset in count(0, PAGE):
            page = connection.search(model, [*domain, like], ["code", "name"], offset, PAGE)
            yield from page
            if len(page) < PAGE:
                return

    pattern = _pattern(text)
    holding = (row for row in candidates(f"%{pattern}%") if any(wanted in k for k in _keys(row)))
    rows = list(islice(holding, MAX_MATCHES))
    if text and len(rows) == MAX_MATCHES:
        exact = [row for row in candidates(pattern) if wanted in _keys(row)]
        exact.sort(key=lambda row: fold(number_of(row)) != wanted)
        rows = exact + [row for row in rows if row not in exact]
    return rows[:MAX_MATCHES]


def _pattern(text: str) -> str:
    """SQLite knows the cases of ASCII alone, so other letters are left open and compared here."""
    escaped = re.sub(r"[\\%_]", r"\\\g<0>", unicodedata.normalize("NFC", text))
    return re.sub(r"[^ -~]+", "%", escaped)


def _keys(row: Row) -> list[str]:
    return [fold(row["code"] or ""), fold(row["name"] or "")]
