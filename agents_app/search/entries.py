"""Writes the index, in transactions short enough that no other writer notices them."""

import hashlib
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction

from agents_app.models import SearchEntry
from agents_app.search.sources import Document
from agents_app.search.spelling import index_words
from agents_app.text import storable

TRANSACTION_LETTERS = 50_000


class OutOfTime(Exception):
    pass


@dataclass
class Shift:
    """One spell of indexing."""

    deadline: float
    has_written: bool = False

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime


def stamp_of(*facts: object) -> str:
    return hashlib.blake2b(ascii(facts).encode(), digest_size=12).hexdigest()


def entry_for(source: str, key: str, document: Document, stamp: str = "") -> SearchEntry:
    title, text = storable(document.title), storable(document.text)
    return SearchEntry(
        source=source,
        key=key,
        stamp=stamp or stamp_of(document),
        kind=document.kind,
        agent_id=document.agent_id,
        job_number=document.job_id,
        written_at=document.written_at,
        words=index_words(f"{title} {text}" if document.kind == SearchEntry.Kind.FILE else text),
        title=title,
        link=document.link,
        text=text,
    )


def replace_entries(source: str, keys: Sequence[str], entries: Sequence[SearchEntry]) -> None:
    """Make these the only entries for the keys. What is there already is left alone."""
    rows = SearchEntry.objects.filter(source=source, key__in=keys)
    present = {(key, stamp): pk for key, stamp, pk in rows.values_list("key", "stamp", "pk")}
    new = [entry for entry in entries if present.pop((entry.key, entry.stamp), None) is None]
    _number(new)
    outdated = list(present.values())
    for portion in _portions(sorted(new, key=lambda entry: entry.id)):
        if outdated or portion:
            with transaction.atomic():
                SearchEntry.objects.filter(pk__in=outdated).delete()
                SearchEntry.objects.bulk_create(portion)
            outdated = []


def _number(entries: Sequence[SearchEntry]) -> None:
    """Give each the millisecond of its time as its id, or a free one soon after."""
    for entry in entries:
        entry.id = int(entry.written_at.timestamp() * 1000)
    taken: set[int] = set()
    reach = 2
    while entries:
        wanted = SearchEntry.objects.filter(pk__in=[entry.id for entry in entries])
        taken.update(wanted.values_list("pk", flat=True))
        crowded = []
        for entry in entries:
            if entry.id in taken:
                entry.id += random.randrange(1, reach)
                crowded.append(entry)
            else:
                taken.add(entry.id)
        entries, reach = crowded, reach * 4


def _portions(entries: Sequence[SearchEntry]) -> Iterator[list[SearchEntry]]:
    portion: list[SearchEntry] = []
    letters = 0
    for entry in entries:
        if letters > TRANSACTION_LETTERS:
            yield portion
            portion, letters = [], 0
        portion.append(entry)
        letters += len(entry.words)
    yield portion
