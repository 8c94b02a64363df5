"""Searches a list of customers or items that an adapter holds whole."""

import unicodedata
from collections.abc import Iterable
from typing import TypeVar

from gate_app.erp.adapter import MAX_MATCHES, Item
from gate_app.erp.quote import Customer

Record = TypeVar("Record", Customer, Item)


def best_matches(records: Iterable[Record], text: str) -> list[Record]:
    """Exact matches come first, so that the limit never cuts one off."""
    wanted = fold(text)
    found = [one for one in records if wanted in fold(one.number) or wanted in fold(one.name)]
    found.sort(key=lambda one: (fold(one.number) != wanted, fold(one.name) != wanted))
    return found[:MAX_MATCHES]


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
