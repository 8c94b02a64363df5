"""Brings the index up to date: before each search, and now and then in the background.

Nothing is indexed where it is written, so an order never waits for it.
"""

import math
import time
from collections.abc import Sequence
from contextlib import suppress

from agents_app import clusters, doorbell, locks
from agents_app.jobs.recovery import register_sweep
from agents_app.models import Agent, SearchEntry, SearchMark
from agents_app.search.entries import OutOfTime, Shift
from agents_app.search.files import index_files, mark_name
from agents_app.search.records import BATCH, index_records
from agents_app.search.sources import sources

LOCK = "search"
PAGE_SECONDS = 0.025
CHORE_SECONDS = 20
FIRST_LOOK_SECONDS = 10
LOOK_SECONDS = 120
ASK_SECONDS = 2

_next_look: float | None = None
_asked_at = -math.inf


def catch_up(*, anew: bool = False) -> None:
    """Read everything, however long it takes."""
    with locks.holding(LOCK):
        if anew:
            SearchEntry.objects.all().delete()
        _index(Shift(math.inf))


def catch_up_briefly() -> None:
    """For a page. What does not fit is left to a chore, which refreshes the page."""
    global _asked_at
    if lock := locks.try_lock(LOCK):
        with lock, suppress(OutOfTime):
            _index(Shift(time.monotonic() + PAGE_SECONDS))
            return
    if time.monotonic() - _asked_at > ASK_SECONDS and clusters.workers_are_up():
        _asked_at = time.monotonic()
        _enqueue()


def keep_up() -> None:
    """The chore. It works in shifts, so that it neither times out nor holds a worker for long."""
    lock = locks.try_lock(LOCK)
    if lock is None:
        return
    shift = Shift(time.monotonic() + CHORE_SECONDS)
    try:
        with lock:
            _index(shift)
    except OutOfTime:
        if shift.has_written:
            _enqueue()
    if shift.has_written:
        doorbell.refresh_pages()


def is_far_behind() -> bool:
    """As after an upgrade, when the records of years are read for the first time."""
    marks = SearchMark.objects.in_bulk()
    if any(mark_name(agent) not in marks for agent in Agent.objects.crew()):
        return True
    read = {name: mark.last_row for name, mark in marks.items()}
    return any(
        source.rows().filter(pk__gt=read.get(source.name, 0))[BATCH:].exists() for source in sources
    )


@register_sweep
def look_at_index(crew: Sequence[Agent]) -> None:
    global _next_look
    now = time.monotonic()
    if _next_look is None:
        _next_look = now + FIRST_LOOK_SECONDS
    elif now >= _next_look:
        _next_look = now + LOOK_SECONDS
        _enqueue()


def _enqueue() -> None:
    clusters.enqueue(clusters.CHORES, "agents_app.search.indexing.keep_up")


def _index(shift: Shift) -> None:
    marks = SearchMark.objects.in_bulk()
    if marks and not SearchEntry.objects.exists():  # Emptied, as by a restore.
        SearchMark.objects.all().delete()
        marks = {}
    for source in sources:
        index_records(source, marks.get(source.name) or SearchMark(source.name), shift)
    for agent in Agent.objects.all():
        name = mark_name(agent)
        index_files(agent, marks.get(name) or SearchMark(name), shift)
