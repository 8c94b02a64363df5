"""Has each database use its trigram index. That changes how fast a query is, never its answer."""

from collections.abc import Sequence

from django.db import connection
from django.db.models import F, QuerySet
from django.db.models.expressions import RawSQL

from agents_app.models import SearchEntry
from agents_app.search.spelling import Term

MAX_RARE = 5000
MAX_SHORT_TERMS = 4

Entries = QuerySet[SearchEntry]


def through_index(entries: Entries, terms: Sequence[Term]) -> Entries:
    long = [term for term in terms if min(map(len, term)) >= 3]
    if connection.vendor == "postgresql":
        # pg_trgm serves LIKE. The sum keeps the planner from walking along the ids instead.
        return entries.order_by((F("pk") + 0).desc()) if long else entries
    if long:
        query = " AND ".join(f"({' OR '.join(map(_all_trigrams, term))})" for term in long)
        found = RawSQL("SELECT rowid FROM search_trigrams WHERE search_trigrams MATCH %s", [query])
        entries = entries.filter(pk__in=found)
    for term in [term for term in terms if term not in long][:MAX_SHORT_TERMS]:
        if (ids := _ids_if_rare(term)) is not None:
            return entries.filter(pk__in=ids)
    return entries


def _all_trigrams(form: str) -> str:
    trigrams = dict.fromkeys(form[start : start + 3] for start in range(len(form) - 2))
    quoted = ['"{}"'.format(trigram.replace('"', '""')) for trigram in trigrams]
    return f"({' AND '.join(quoted)})"


def _ids_if_rare(term: Term) -> list[int] | None:
    """One or two letters are the start of some trigrams. If they are frequent, a scan is quick."""
    ids: list[int] = []
    with connection.cursor() as cursor:
        for form in term:
            cursor.execute(
                "SELECT doc FROM search_trigram_list WHERE term >= %s AND term <= %s LIMIT %s",
                [form[:3], form[:3] + "\U0010ffff" * 2, MAX_RARE + 1],
            )
            ids += [row[0] for row in cursor.fetchall()]
    return ids if len(ids) <= MAX_RARE else None
