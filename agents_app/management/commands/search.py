"""`fleet search` finds text in the records and the agents' files."""

import sys
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.crew.sync import refresh_crew
from agents_app.customers.activity import Activity
from agents_app.customers.directory import read_directory
from agents_app.management.base import FleetCommand, find_agent_by_name, local_day
from agents_app.models import SearchEntry
from agents_app.search.converting import ask_for_conversion, convert_all, waiting
from agents_app.search.indexing import catch_up, is_far_behind
from agents_app.search.query import PAGE_SIZE, Entries, Hit, find, select, unread
from agents_app.search.spelling import read_query
from agents_app.system import queue
from agents_app.system.text import Refusal, headline, reveal
from agents_app.workspace.locale import ENGLISH, current_language

MAX_HITS = 10_000
MAX_UNREAD_NAMED = 20


class Command(FleetCommand):
    help = "Find text in orders, results, decisions, messages, files and the library."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("text", nargs="+", help="Words or parts of words. All must be there.")
        parser.add_argument("--kind", choices=SearchEntry.Kind.values, help="Only this kind.")
        parser.add_argument("--agent", help="Only this agent's.")
        parser.add_argument("--customer", help="Only what belongs to this customer.")
        parser.add_argument(
            "--limit",
            type=int,
            help=f"At most so many. Default: {PAGE_SIZE}; with --json, {MAX_HITS}.",
        )
        parser.add_argument("--reindex", action="store_true", help="Make the index anew first.")
        parser.add_argument("--wait", action="store_true", help="Wait for new documents' text.")

    def handle(
        self,
        *,
        text: list[str],
        kind: str | None,
        agent: str | None,
        customer: str | None,
        limit: int | None,
        reindex: bool,
        wait: bool,
        **options: Any,
    ) -> None:
        query = " ".join(text).strip()
        if not read_query(query):
            raise Refusal(_("The search text is empty."))
        if limit is None:
            limit = MAX_HITS if self.wants_json else PAGE_SIZE
        if not 1 <= limit <= MAX_HITS:
            raise Refusal(_("--limit must be from 1 to {max_hits}.").format(max_hits=MAX_HITS))
        refresh_crew()  # Fleet may be stopped.
        whose = find_agent_by_name(agent) if agent else None
        within = None
        if customer:
            directory = read_directory()
            within = Activity(directory, directory.find(customer)).search_filter()
        if sys.stderr.isatty() and (reindex or is_far_behind()):
            self.stderr.write(_("Indexing first ..."), style_func=str)
        catch_up(anew=reindex)
        if wait or reindex or not queue.workers_are_up():  # Or nobody would ever convert them.
            convert_all()
        ask_for_conversion()
        page = find(query, kind=kind or "", agent=whose, within=within, limit=limit)
        hits = [_hit_data(hit) for hit in page.hits]
        self.show(hits, "\n\n".join(map(_hit_text, hits)) or _("Nothing was found."))
        if page.next:
            self.stderr.write(
                _("These are the best {limit}; there are more.").format(limit=limit), style_func=str
            )
        for line in _gaps(select(kind=kind or "", agent=whose, within=within)):
            self.stderr.write(line, style_func=str)


def _gaps(entries: Entries) -> Iterator[str]:
    """Say which files' text the search could not look at."""
    if count := waiting().count():
        yield _(
            "Documents that Fleet is still reading: {count}. With --wait, they are searched too."
        ).format(count=count)
    for entry in unread(entries)[:MAX_UNREAD_NAMED]:
        yield reveal(
            headline(
                _("Not searched in full: {title}: {fault}").format(
                    title=entry.title, fault=entry.fault
                ),
                600,
            )
        )
    if (more := unread(entries).count() - MAX_UNREAD_NAMED) > 0:
        yield _("The search page lists {more} more such files.").format(more=more)


def _hit_data(hit: Hit) -> dict[str, Any]:
    entry = hit.entry
    return {
        "kind": entry.kind,
        "source": entry.source,
        "agent": hit.agent and hit.agent.name,
        "job": entry.job_number,
        "title": entry.title,
        "snippet": "".join(text for text, _is_find in hit.snippet),
        "matches": [text for text, is_find in hit.snippet if is_find],
        "link": entry.link,
        "written_at": entry.written_at,
    }


def _hit_text(hit: dict[str, Any]) -> str:
    day = local_day(hit["written_at"])
    is_english = current_language() == ENGLISH
    kind = hit["kind"] if is_english else str(SearchEntry.Kind(hit["kind"]).label)
    facts = [
        kind,
        hit["job"] and _("job {job}").format(job=hit["job"]),
        hit["agent"],
        day,
    ]
    title = " ".join(hit["title"].split())
    lines = [
        f"{title} ({', '.join(filter(None, facts))})",
        hit["snippet"] != title and hit["snippet"],
    ]
    return "\n    ".join(filter(None, lines))
