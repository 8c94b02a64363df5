"""Answers a query from the index, newest first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db.models import Q

from agents_app.models import Agent, SearchEntry
from agents_app.search.files import may_be_shown
from agents_app.search.snippets import Pieces, marked, snippet
from agents_app.search.sources import sources
from agents_app.search.spelling import Term, read_query
from agents_app.search.trigrams import Entries, through_index

PAGE_SIZE = 20
RECENT = 600
"""A frequent word fills a page from so many entries, sooner than an index could list its finds."""


@dataclass(frozen=True)
class Hit:
    entry: SearchEntry
    title: Pieces
    snippet: Pieces

    @property
    def label(self) -> str:
        source = sources.get(self.entry.source)
        return str((source and source.label) or self.entry.get_kind_display())


@dataclass(frozen=True)
class Page:
    hits: list[Hit]
    next_before: int | None = None
    """Gives the next page, if there is one."""


def find(
    query: str,
    *,
    kind: str = "",
    agent: Agent | None = None,
    before: int | None = None,
    limit: int = PAGE_SIZE,
) -> Page:
    """The entries that hold every word of the query."""
    terms = read_query(query)
    if not terms:
        return Page([])
    entries = SearchEntry.objects.order_by("-pk")
    if kind:
        entries = entries.filter(kind=kind)
    if agent:
        entries = entries.filter(agent=agent)
    if before is not None:
        entries = entries.filter(pk__lt=before)
    ids = _matching_ids(entries, terms, limit + 1)
    found = SearchEntry.objects.select_related("agent").defer("words").in_bulk(ids[:limit])
    hits = [
        Hit(entry, marked(entry.title, terms), snippet(entry.text, terms))
        for _, entry in sorted(found.items(), reverse=True)
        if entry.kind != SearchEntry.Kind.FILE or may_be_shown(entry)
    ]
    return Page(hits, ids[limit - 1] if len(ids) > limit else None)


def _matching_ids(entries: Entries, terms: Sequence[Term], count: int) -> list[int]:
    holds_all = [reduce(or_, (Q(words__contains=form) for form in term)) for term in terms]
    matching = entries.filter(*holds_all)
    edge = entries.values_list("pk", flat=True)[RECENT : RECENT + 1].first()
    if edge is None:
        return _first_ids(matching, count)
    ids = _first_ids(matching.filter(pk__gt=edge), count)
    if len(ids) < count:
        ids += _first_ids(through_index(matching.filter(pk__lte=edge), terms), count - len(ids))
    return ids


def _first_ids(entries: Entries, count: int) -> list[int]:
    return list(entries.values_list("pk", flat=True)[:count])
