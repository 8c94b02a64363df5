"""Reads what is new or changed in a source's table.

Writers take turns, so ids are committed in order and a cursor misses none. A mark moves only after
its entries are written, and writing them twice does no harm.
"""

import logging
from collections.abc import Sequence
from typing import Any

from django.db import DatabaseError
from django.db.models import Max

from agents_app.models import SearchEntry, SearchMark
from agents_app.search.entries import Shift, entry_for, replace_entries
from agents_app.search.sources import Source

logger = logging.getLogger(__name__)

BATCH = 50


def index_records(source: Source[Any], mark: SearchMark, shift: Shift) -> None:
    """One batch is read however late it is, so that a page shows what has just happened."""
    last_change, changed = _changed_rows(source, mark)
    for start in range(0, len(changed), BATCH):
        if start:
            shift.check_time()
        _read(source, mark, changed[start : start + BATCH], shift)
    if last_change != mark.last_change:
        mark.last_change = last_change
        mark.save()
    ids = source.rows().order_by("pk").values_list("pk", flat=True)
    while batch := list(ids.filter(pk__gt=mark.last_row)[:BATCH]):
        _read(source, mark, batch, shift)
        if len(batch) < BATCH:
            break
        shift.check_time()


def _changed_rows(source: Source[Any], mark: SearchMark) -> tuple[int, list[int]]:
    """The end of the source's log, and the rows that are no longer as they were read."""
    changed = set(mark.unsettled) - _unsettled(source, mark.unsettled)
    last_change = mark.last_change
    if (log := source.changes()) is not None:
        last_change = log.aggregate(last=Max("pk"))["last"] or 0
        if mark.last_row and last_change > mark.last_change:
            news = log.filter(pk__gt=mark.last_change, pk__lte=last_change).order_by()
            changed.update(row for _, row in news if row <= mark.last_row)
    return last_change, sorted(changed)


def _unsettled(source: Source[Any], ids: Sequence[int]) -> set[int]:
    if source.unsettled is None or not ids:
        return set()
    rows = source.rows().filter(source.unsettled, pk__range=(min(ids), max(ids)))
    return set(rows.values_list("pk", flat=True)) & set(ids)


def _read(source: Source[Any], mark: SearchMark, ids: Sequence[int], shift: Shift) -> None:
    unsettled = _unsettled(source, ids)  # Asked first, so a row that settles now is read again.
    entries = [entry for row in source.rows().filter(pk__in=ids) for entry in _entries(source, row)]
    replace_entries(source.name, [str(pk) for pk in ids], entries)
    mark.unsettled = sorted(set(mark.unsettled) - set(ids) | unsettled)
    mark.last_row = max(mark.last_row, *ids)
    mark.save()
    shift.has_written = True


def _entries(source: Source[Any], row: Any) -> list[SearchEntry]:
    try:
        documents = [document for document in source.documents(row) if document.text.strip()]
    except DatabaseError:
        raise
    except Exception:  # One odd row must not keep all later ones from being found.
        logger.exception("%s %s cannot be indexed", source.name, row.pk)
        return []
    return [entry_for(source.name, str(row.pk), document) for document in documents]
