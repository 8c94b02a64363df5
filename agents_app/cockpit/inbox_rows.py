"""What the inbox page says about each file. It comes from rows, never from a file's header."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Max

from agents_app.models import Agent, InboxFile, Job, Reading
from agents_app.workspace.paths import Entry


@dataclass(frozen=True)
class InboxRow:
    entry: Entry
    origin: InboxFile | None
    handled: bool


def sort_inbox(agent: Agent, entries: Sequence[Entry]) -> list[tuple[Entry, bool]]:
    """Each with whether it is handled. New files come first, and the latest first."""
    known = list(agent.inbox_files.values_list("path", "job__state", "marked_handled"))
    states = {path: state for path, state, _ in known}
    marked = {path for path, _, is_marked in known if is_marked}
    job_states = {
        entry.path: states.get(_record(entry), states.get(entry.path)) for entry in entries
    }
    jobless = [_record(entry) for entry in entries if not job_states[entry.path]]
    done = Reading.objects.filter(agent=agent, path__in=jobless, job__state=Job.State.DONE)
    read_at = dict(done.values_list("path").annotate(Max("created_at")))

    def is_handled(entry: Entry) -> bool:
        record = _record(entry)
        if marked & {record, entry.path}:
            return True
        if state := job_states[entry.path]:
            return state in (Job.State.DONE, Job.State.CANCELLED)
        return record in read_at and read_at[record] >= entry.modified_at

    latest_first = sorted(entries, key=lambda entry: entry.modified_at, reverse=True)
    return sorted(((entry, is_handled(entry)) for entry in latest_first), key=lambda pair: pair[1])


def inbox_rows(agent: Agent, shown: Sequence[tuple[Entry, bool]]) -> list[InboxRow]:
    paths = {path for entry, _ in shown for path in (_record(entry), entry.path)}
    known = agent.inbox_files.filter(path__in=paths)
    origins = {file.path: file for file in known.select_related("job", "handoff__decision__agent")}
    return [
        InboxRow(entry, origins.get(_record(entry)) or origins.get(entry.path), handled)
        for entry, handled in shown
    ]


def _record(entry: Entry) -> str:
    """A folder goes with the record of the same name."""
    return f"{entry.path}.md" if entry.is_folder else entry.path
