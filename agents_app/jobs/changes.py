"""Gives each run a before and an after of all that it may write, and commits the difference."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path, PurePosixPath

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from agents_app.brakes.limits import Limits, read_limits
from agents_app.brakes.site import this_site
from agents_app.crew.identity import fetch_stray_files, has_moved
from agents_app.crew.missing import remember_grants
from agents_app.crew.sync import locate_agent
from agents_app.desk.notices import post_notice
from agents_app.jobs.blocks import allowances_of
from agents_app.jobs.events import remark
from agents_app.models import Agent, Bulk, Change, Event, Run, RunSnapshot
from agents_app.system import locks
from agents_app.system.text import Refusal, headline, storable
from agents_app.workspace.history import snapshots
from agents_app.workspace.history.bulk import known_bulk, lies_in
from agents_app.workspace.history.commits import commit_owners_edit, commit_path
from agents_app.workspace.history.git import GitError
from agents_app.workspace.history.places import Content, Place, places_of
from agents_app.workspace.history.snapshots import Snapshot, changed_bulk, take_snapshot
from agents_app.workspace.history.versions import place_of
from agents_app.workspace.inbox import INBOX
from agents_app.workspace.nesting import is_within, overlaps
from agents_app.workspace.reading import BrokenFile, cause_of_error

logger = logging.getLogger(__name__)

MAX_NAMES = 20
LATE_WRITE_SECONDS = 60
"""How long after its worker's last sign of life a run may still have written."""


def record_before(run: Run, limits: Limits) -> None:
    """Keep a copy of all that the run may write. If that fails, the run must not begin."""
    roots = list(dict.fromkeys([limits.folder, *limits.writable]))
    roots = [root for root in roots if not is_within(root, set(roots) - {root})]
    closed = [*limits.guarded, *limits.others_settings]
    _forget_bulk_that_is_gone()
    _store_snapshots(run, roots, closed, _closed_by_rules(limits))
    remember_grants(run.agent)


def record_before_writing(run: Run, file: Path) -> None:
    """Keep a file that the owner has just allowed the run to write.

    It may lie in the run's folders and still need this: in bulk, or under an ask rule.
    """
    if file not in [folder.real for folder in folders_of(run)]:
        _store_snapshots(run, [file], closed=[], ruled=[])


def commit_owners_edits(run: Run) -> None:
    """Commit what changed before the run as the owner's, except where a colleague is at work."""
    busy = [one for other in Run.objects.open().exclude(pk=run.pk) for one in folders_of(other)]
    leaving = [f"{run.agent.folder}/{INBOX}", *_for_git(busy)]
    for folder in dict.fromkeys([run.agent.folder, *_for_git(folders_of(run))]):
        message = f"Edits in {folder}/ outside a job"
        commit_owners_edit(folder, message, leaving, also=_vacated(run.agent))


def record_after(run: Run) -> list[Change]:
    """Find and commit what the run changed.

    The caller saves the changes and the run, and deletes its snapshot.
    """
    befores = _stored_snapshots(run)
    if run.agent.former_folders and run.agent.moved_at and run.agent.moved_at > run.started_at:
        fetch_stray_files(run.agent, map(Path, _Calls.of(run).written))
    changes = _find_changes(run, befores)
    if has_moved(run.agent):  # It was renamed just now, so all in it would seem to be deleted.
        locate_agent(run.agent)
        changes = _find_changes(run, befores)
    if not run.agent.path.is_dir():  # No agent can remove its own folder.
        return _as_unsure(changes)
    with suppress(OSError):  # A full disk must not keep the run from ending.
        remember_grants(run.agent)
    calls = run.job.events.filter(kind__in=Event.AGENTS_OWN, created_at__gte=run.started_at)
    if changes or calls.exists():
        _commit(run, changes)
    return changes


def files_before(run: Run) -> dict[Place, Content]:
    """Return what an open run found in all that it may write."""
    return {
        folder / path: entry.content
        for folder, before in zip(folders_of(run), _stored_snapshots(run), strict=True)
        for path, entry in before.entries.items()
    }


def folders_of(run: Run) -> list[Place]:
    """Return the folders that a run could write, at their present places."""
    agents = Agent.objects.in_bulk({agent for agent, _path in run.folders})
    return [Place(agents[agent], path) for agent, path in run.folders]


class _Authorship(IntEnum):
    """How strongly a run's tool calls suggest that it wrote a file."""

    NONE = 0
    POSSIBLE = 1
    NAMED = 2


@dataclass(frozen=True)
class _Calls:
    """The files that a run wrote with its tools, and the commands that it ran."""

    folders: list[Path]
    written: set[str]
    commands: str

    @classmethod
    def of(cls, run: Run) -> "_Calls":
        events = run.job.events.filter(kind=Event.Kind.CALL, created_at__gte=run.started_at)
        arguments = [
            (data["tool"], name, text)
            for data in events.values_list("data", flat=True)
            for name, text in data["arguments"]
        ]
        return cls(
            folders=[folder.real for folder in folders_of(run)],
            written={
                os.path.realpath(run.agent.path / text)
                for tool, name, text in arguments
                if tool in ("Write", "Edit", "NotebookEdit") and name.endswith(" path")
            },
            commands="\n".join(text for tool, _name, text in arguments if tool == "Bash"),
        )

    def authorship_of(self, file: Path) -> _Authorship:
        if not is_within(file, self.folders):
            return _Authorship.NONE
        as_a_word = rf"(?<![\w.-]){re.escape(file.name)}(?![\w-])"
        in_a_command = file.name in self.commands and re.search(as_a_word, self.commands)
        if in_a_command or str(file) in self.written:
            return _Authorship.NAMED
        return _Authorship.POSSIBLE if self.commands else _Authorship.NONE


def _store_snapshots(run: Run, roots: list[Path], closed: list[Path], ruled: list[Path]) -> None:
    places = places_of(roots, run.agent)
    with locks.holding(snapshots.LOCK, shared=True):
        try:
            befores = [take_snapshot(place, _below(place.real, closed)) for place in places]
        except OSError as error:
            cause = _("Fleet let nothing be written, because it could not keep a copy: {cause}.")
            raise Refusal(cause.format(cause=cause_of_error(error))) from error
        for place, before in zip(places, befores, strict=True):
            before.ruled = _below(place.real, ruled)
        run.agent.path.stat()  # If it was renamed meanwhile, all in it would seem to be new.
        content = snapshots.dump_snapshots([*_stored_snapshots(run), *befores])
        with transaction.atomic():
            run.folders += [[place.agent.pk, place.path] for place in places]
            run.save(update_fields=["folders"])
            RunSnapshot.objects.update_or_create(run=run, defaults={"content": content})


def _stored_snapshots(run: Run) -> list[Snapshot]:
    stored = RunSnapshot.objects.filter(run=run).first()
    return snapshots.load_snapshots(stored.content) if stored else []


def _find_changes(run: Run, befores: list[Snapshot]) -> list[Change]:
    found: dict[Place, Change] = {}
    without_history, ruled = [], []
    for folder, before in zip(folders_of(run), befores, strict=True):
        for change in _changes_in(run, folder, before):
            # A file that was also kept by itself counts once, from its earliest copy.
            earlier = found.get(place_of(change))
            if earlier is None or earlier.is_bulk:
                found[place_of(change)] = change
        unkept = [path for path, entry in before.entries.items() if not entry.checksum]
        without_history += [(folder / path).label(run.agent) for path in sorted(unkept)]
        ruled += [(folder / path).real for path in before.ruled]
    run.without_history = without_history[:MAX_NAMES] + ["…"] * (len(without_history) > MAX_NAMES)
    if not (changes := list(found.values())):
        return []
    _doubt_what_rules_cover(run, changes, ruled)
    return _without_colleagues_work(run, changes)


def _closed_by_rules(limits: Limits) -> list[Path]:
    """Return what the owner's rules and hooks close to the agent, less what was allowed once."""
    return [*limits.closed_by_rules["Edit"], *limits.closed_by_rules["Read"], *limits.scripts]


def _doubt_what_rules_cover(run: Run, changes: list[Change], ruled_before: list[Path]) -> None:
    """Mark the changes that a rule covers as unsure.

    Such a change is likely the owner's, though a script can make a new folder under a rule.
    """
    ruled = set(map(str, ruled_before))
    with suppress(BrokenFile, OSError):
        limits = read_limits(this_site(), run.agent.folder)
        ruled.update(map(str, _closed_by_rules(replace(limits, allowances=allowances_of(run.job)))))
    allowed = {folder.real for folder in folders_of(run)}  # Among them, each file with a yes.
    for change in changes:
        file = place_of(change).real
        change.unsure |= lies_in(str(file), ruled) and file not in allowed


def _changes_in(run: Run, folder: Place, before: Snapshot) -> list[Change]:
    try:
        with locks.holding(snapshots.LOCK, shared=True):
            after = take_snapshot(folder, before.left_out, before)
    except OSError as error:
        text = _("{folder} cannot be read: {cause}. Fleet keeps its files as they were before.")
        _report(run, text.format(folder=storable(str(folder.real)), cause=cause_of_error(error)))
        return _as_unsure(_compare(run, folder, before, Snapshot()))
    for path in after.new_bulk:
        Bulk.objects.create(agent=folder.agent, path=storable((folder / path).path))
    return _compare(run, folder, before, after, changed_bulk(folder, before, after))


def _compare(
    run: Run, folder: Place, before: Snapshot, after: Snapshot, bulk: Sequence[str] = ()
) -> list[Change]:
    # After a crash, the owner may have edited for days before Fleet came to look.
    over_ns = (locks.lock_path(run.lock_name).stat().st_mtime + LATE_WRITE_SECONDS) * 1e9
    new_folders = set(after.folders).difference(before.folders)
    changes = []
    for path in [*before.differences(after), *bulk]:
        place, old, new = folder / path, before.content_of(path), after.content_of(path)
        is_utf8 = storable(place.path) == place.path
        verb = Change.Verb.CHANGED if old.exists else Change.Verb.ADDED
        change = Change(
            run=run,
            agent=place.agent,
            path=storable(place.path),
            raw_path=b"" if is_utf8 else os.fsencode(place.path),
            verb=verb if new.exists else Change.Verb.DELETED,
            checksum=new.checksum,
            mode=new.mode,
            old_checksum=old.checksum,
            old_mode=old.mode,
            new_folders=sum(str(one) in new_folders for one in PurePosixPath(path).parents),
            unsure=new.exists and after.entries[path].changed_ns > over_ns,
        )
        changes.append(change)
    return changes


def _as_unsure(changes: list[Change]) -> list[Change]:
    for change in changes:
        change.unsure = True
    return changes


def _without_colleagues_work(run: Run, changes: list[Change]) -> list[Change]:
    """Drop the changes that another run made, and mark those that it may have made.

    Runs that share a folder see each other's changes. Their tool calls tell most apart.
    """
    own_folders = [folder.real for folder in folders_of(run)]
    meanwhile = Run.objects.filter(Q(ended_at=None) | Q(ended_at__gt=run.started_at))
    others = [
        _Calls.of(other)
        for other in meanwhile.exclude(pk=run.pk)
        if any(overlaps(folder.real, own_folders) for folder in folders_of(other))
    ]
    if not others:
        return changes
    own, kept = _Calls.of(run), []
    for change in changes:
        file = place_of(change).real
        ours, theirs = own.authorship_of(file), max(other.authorship_of(file) for other in others)
        change.unsure |= theirs > _Authorship.NONE and theirs >= ours
        if (ours, theirs) != (_Authorship.NONE, _Authorship.NAMED):
            kept.append(change)
    return kept


def _commit(run: Run, changes: Sequence[Change]) -> None:
    """Commit the agent's folder with its inbox, and the changes elsewhere or in a flood."""
    floods = {place.path for place in known_bulk() if place.agent == run.agent}
    elsewhere = [
        one
        for one in changes
        if one.agent != run.agent or os.path.isabs(one.path) or lies_in(one.path, floods)
    ]
    try:
        commit = commit_path(
            run.agent.folder,
            *_vacated(run.agent),
            *_for_git([Place(run.agent, ""), *map(place_of, elsewhere)]),
            author=run.agent.name,
            message=f"{headline(str(run.job), 72)}\n\nJob {run.job_id}, run {run.pk}.",
            even_if_empty=True,
            leaving=_for_git(place_of(one) for one in changes if one.unsure),
        )
    except (GitError, OSError) as error:
        logger.exception("%s could not be committed", run)
        text = _("The files are in place, but git could not commit them: {error}")
        _report(run, text.format(error=error))
    else:
        run.commit = commit.id if commit else ""


def _vacated(agent: Agent) -> list[str]:
    """Return the folder's earlier names that are free, so that a commit shows the rename."""
    return [one for one in agent.former_folders if not os.path.lexists(agent.path.with_name(one))]


def _report(run: Run, text: str) -> None:
    remark(run.job, text)
    post_notice(run.agent, run.job, text)


def _for_git(places: Iterable[Place]) -> list[str]:
    return list(filter(None, (place.in_workspace for place in places)))


def _below(folder: Path, paths: Iterable[Path]) -> list[str]:
    return [str(path.relative_to(folder)) for path in paths if is_within(path, [folder])]


def _forget_bulk_that_is_gone() -> None:
    """Forget each bulk folder that was deleted, because its name may be used for real work.

    An agent whose folder is away does not count.
    """
    for place in known_bulk():
        if place.agent.path.is_dir() and not os.path.lexists(place.real):
            Bulk.objects.filter(place.rows).delete()
