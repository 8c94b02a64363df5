"""Offers a newer release's changes to the starter's files on the desk, and applies them."""

import hashlib
import logging
import os
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from agents_app.crew.merging import as_text, merge_file
from agents_app.crew.starter import (
    RECORD,
    Files,
    format_record,
    language_of,
    read_base,
    read_starter,
)
from agents_app.desk.decisions import checksum_of, open_decision, withdraw
from agents_app.desk.kinds import NO, YES, Kind
from agents_app.models import Agent, Decision, StarterUpdate
from agents_app.system import locks
from agents_app.system.text import Refusal, diff_of, reveal
from agents_app.workspace.editing import replace_file
from agents_app.workspace.history.commits import commit_owners_edit
from agents_app.workspace.history.git import GitError
from agents_app.workspace.manifest import HANDOFF_RULES, MANIFEST
from agents_app.workspace.reading import BrokenFile, format_json, parse_json

BRIEF = "CLAUDE.md"
MIN_LIKENESS = 0.6
"""The share of lines that a brief keeps from a starter agent's, if it is that agent's."""

_MISSING, _NO_PLAIN_FILE = "missing", "no plain file"

logger = logging.getLogger(__name__)

STARTER = "starter"

_watched: list[str] = []
"""The files on which the offer rested at the last look."""
_last_look: object = None


@dataclass(frozen=True)
class FileChange:
    path: str
    """Relative to the workspace."""
    verb: str
    """What a yes does to the file: "added", "changed", "deleted" or "kept"."""
    version: str
    """Of the file that the diff starts from."""
    content: str = ""
    """In Base64, because a starter file need not be text."""
    diff: str = ""
    left_out: str = ""
    """The diff of what Fleet would change beyond that, and does not."""
    reason: str = ""
    """Why something is left out."""


class StarterChanges:
    """The difference between two starters, carried over to the workspace as it is now."""

    def __init__(self, base: Files, new: Files) -> None:
        self._base, self._new = base, new
        self._crew = crew = list(Agent.objects.on_disk())
        self._first_holders = {
            [*agent.former_folders, agent.folder][0]: agent
            for agent in Agent.objects.order_by("-pk")
        }
        """By a folder's name, the first agent that ever had it."""
        self._names = {name.casefold() for agent in crew for name in [agent.name, *agent.aliases]}
        self._agents = {path.split("/")[0] for path in base | new if _is_manifest(path)}
        self._folders = {
            name: folder for name in self._agents if (folder := self._folder_for(name))
        }

    def paths(self) -> dict[str, str]:
        """Map each starter file that has changed to its path in the workspace."""
        changed = [
            name for name in self._base | self._new if self._base.get(name) != self._new.get(name)
        ]
        # An agent.json comes last, because it makes a new folder an agent.
        changed.sort(key=lambda name: (_is_manifest(name), "/" in name, name))
        return {name: path for name in changed if (path := self._path_for(name))}

    def changes(self) -> list[FileChange]:
        changes = (self._change(name, path) for name, path in self.paths().items())
        return [change for change in changes if change]

    def passed_over(self) -> list[str]:
        """List the new agents that cannot join, because the owner uses their folder or name."""
        unplaced = self._agents - self._folders.keys()
        return sorted(name for name in unplaced if f"{name}/{MANIFEST}" not in self._base)

    def _path_for(self, name: str) -> str | None:
        top, _slash, rest = name.partition("/")
        if top not in self._agents:
            return name
        return f"{self._folders[top]}/{rest}" if top in self._folders else None

    def _folder_for(self, name: str) -> str | None:
        """Find where a starter agent is, or would go. One that leaves the starter has none."""
        manifest = f"{name}/{MANIFEST}"
        if manifest not in self._new:
            return None
        if manifest in self._base:
            return self._find_agent(name)
        called = parse_json(self._new[manifest].decode(), manifest).data["name"].casefold()
        is_taken = called in self._names or os.path.lexists(settings.FLEET_WORKSPACE / name)
        return None if is_taken else name

    def _find_agent(self, name: str) -> str | None:
        """Find a starter agent by its identity or, since older releases knew none, its brief."""
        if self._first_holders.get(name) in self._crew:
            return self._first_holders[name].folder
        brief = self._base.get(f"{name}/{BRIEF}", b"")
        starters = [self._first_holders.get(name) for name in self._agents]
        others = [agent for agent in self._crew if agent not in starters]
        likeness = {agent.folder: _likeness(brief, agent.path / BRIEF) for agent in others}
        alike = [folder for folder in likeness if likeness[folder] >= MIN_LIKENESS]
        return max(alike, key=likeness.__getitem__, default=None)

    def _change(self, name: str, path: str) -> FileChange | None:
        base, new = self._base.get(name), self._new.get(name)
        if name == HANDOFF_RULES and base and new:
            base, new = self._rules_for_this_crew(base), self._rules_for_this_crew(new)
        version = _file_version(path)
        if version == _NO_PLAIN_FILE:
            reason = _("It is a link, or no file that Fleet can read, so it stays as it is.")
            return FileChange(path, "kept", version, left_out=_diff(base, new), reason=reason)
        if version == _MISSING:  # What the owner has deleted does not come back.
            return _written_change(path, "added", version, b"", new) if base is None else None

        own = (settings.FLEET_WORKSPACE / path).read_bytes()
        if new is None and own == base:
            return FileChange(path, "deleted", version, diff=_diff(own, b""))
        if new is None:
            reason = _("Fleet no longer has this file. You have edited it, so it stays.")
            return FileChange(path, "kept", version, reason=reason)
        try:
            merge = merge_file(path, base or b"", own, new)
        except BrokenFile as problem:
            return FileChange(path, "kept", version, left_out=_diff(base, new), reason=str(problem))
        if merge.content == merge.alternative:
            is_there = merge.content == own
            return (
                None if is_there else _written_change(path, "changed", version, own, merge.content)
            )
        left_out = _diff(merge.content, merge.alternative)
        reason = _("You have changed this part yourself, so your version stays.")
        if merge.content == own:
            return FileChange(path, "kept", version, left_out=left_out, reason=reason)
        return _written_change(path, "changed", version, own, merge.content, left_out, reason)

    def _rules_for_this_crew(self, content: bytes) -> bytes:
        """Name each agent by its present folder, and drop the rules of those that are gone."""
        data = parse_json(content.decode(), HANDOFF_RULES).data
        rules = [
            rule | self._ends_of(rule)
            for rule in data["rules"]
            if {rule["from"], rule["to"]} <= self._folders.keys()
        ]
        return content if rules == data["rules"] else format_json(data | {"rules": rules}).encode()

    def _ends_of(self, rule: Mapping[str, str]) -> dict[str, str]:
        return {end: self._folders[rule[end]] for end in ("from", "to")}


def watch_starter(crew: Sequence[Agent]) -> None:
    """Review the offer if something that it rests on has changed. The sweep calls this."""
    global _last_look
    look = [(agent.path, agent.name) for agent in crew], [_file_version(path) for path in _watched]
    if look != _last_look:
        _watched[:] = review_starter(crew)
        _last_look = look


def review_starter(crew: Sequence[Agent]) -> list[str]:
    """Open, renew or withdraw the one offer, and return the paths on which it rests."""
    try:
        base = read_base()
        new = read_starter(language_of(base))
        release = checksum_of(format_record(new))
        is_declined = StarterUpdate.objects.filter(release=release, decision__answer=NO).exists()
        if base is None or is_declined or not crew:
            base = new
        update = StarterChanges(base, new)
        changes = update.changes()
    except (BrokenFile, GitError) as fault:
        logger.warning("Changes to the starter's files cannot be offered: %s", fault)
        return [RECORD]
    _offer(release, changes, update.passed_over(), crew)
    return [RECORD, *update.paths().values()]


class StarterKind(Kind):
    name = STARTER
    noun = pgettext_lazy("kind of decision", "update")
    template = "desk/starter.html"
    verb = gettext_lazy("has changes for your crew's files")
    takes_note = False

    def speaker(self, decision: Decision) -> str:
        return "Fleet"

    def describe(self, decision: Decision) -> str:
        parts = [
            _(
                "This release changes files that your workspace started with. A yes writes "
                "exactly these changes, and keeps your own edits."
            )
        ]
        for file in decision.starterupdate.shown_files:
            left_out = file["left_out"] and f"{_('Not applied:')}\n{file['left_out']}"
            lines = [f"{file['path']} ({file['verb']})", file["diff"], file["reason"]]
            parts.append("\n".join(filter(None, [*lines, left_out])))
        return reveal("\n\n".join(parts))

    def follow(self, decision: Decision) -> None:
        if decision.answer == YES:
            _apply(decision.starterupdate)


def _file_version(path: str) -> str:
    """Return a file's checksum, or a word for why it has none.

    No link is followed, but that of a folder which is linked in. An agent can make links in its own
    folder, and so could have Fleet show or write any file.
    """
    top, _slash, rest = path.partition("/")
    file = settings.FLEET_WORKSPACE.resolve() / top
    file = file.resolve() / rest if rest else file
    if os.path.realpath(file) == str(file):
        try:
            file.lstat()
            if file.is_file():
                return hashlib.sha256(file.read_bytes()).hexdigest()
        except FileNotFoundError:
            return _MISSING
        except OSError:
            pass
    return _NO_PLAIN_FILE


def _written_change(
    path: str, verb: str, version: str, old: bytes, new: bytes | None, *left_out: str
) -> FileChange:
    content = b64encode(new or b"").decode()
    return FileChange(path, verb, version, content, _diff(old, new), *left_out)


def _diff(old: bytes | None, new: bytes | None) -> str:
    before, after = as_text(old or b""), as_text(new or b"")
    return "" if before is None or after is None else diff_of(before, after)


def _is_manifest(name: str) -> bool:
    return name.partition("/")[2] == MANIFEST


def _likeness(brief: bytes, file: Path) -> float:
    """Return the share of lines that a file has in common with a brief."""
    with suppress(OSError):
        old, own = (list(filter(None, text.splitlines())) for text in (brief, file.read_bytes()))
        return SequenceMatcher(None, old, own).ratio() if brief else 0
    return 0


@transaction.atomic
def _offer(
    release: str, changes: list[FileChange], passed_over: list[str], crew: Sequence[Agent]
) -> None:
    files = [asdict(change) for change in changes]
    checksum = checksum_of([release, files, passed_over])
    offers = Decision.objects.filter(kind=STARTER)
    withdraw(offers.exclude(checksum=checksum))
    # A yes may have come while these changes were being worked out.
    is_current = all(_file_version(change.path) == change.version for change in changes)
    if changes and is_current and not offers.open().exists():
        decision = open_decision(
            STARTER,
            agent=crew[0],  # Each decision has an agent. This one shows Fleet in its place.
            job=None,
            title=_("Update your crew's files to this release"),
            checksum=checksum,
        )
        StarterUpdate.objects.create(
            decision=decision, release=release, files=files, passed_over=passed_over
        )


def _apply(update: StarterUpdate) -> None:
    """Write all files or none. If Fleet is killed in between, the next offer has the rest."""
    starter = read_starter(language_of(read_base()))
    changes = [FileChange(**file) for file in update.files]
    workspace = settings.FLEET_WORKSPACE
    with locks.holding("editing"):
        stale = [change.path for change in changes if _file_version(change.path) != change.version]
        if stale or checksum_of(format_record(starter)) != update.release:
            raise Refusal(
                _(
                    "{name} has changed since this offer, so nothing was written. "
                    "Look at the desk again for a new offer."
                ).format(name=", ".join(stale) or "Fleet")
            )
        for change in changes:
            if change.verb == "added":
                (workspace / change.path).parent.mkdir(parents=True, exist_ok=True)
            if change.verb == "deleted":
                (workspace / change.path).unlink()
            elif change.verb != "kept":
                replace_file(workspace / change.path, b64decode(change.content))
        # An agent that could not join must not become the base of the owner's in that folder.
        base = {
            name: content
            for name, content in starter.items()
            if name.split("/")[0] not in update.passed_over
        }
        replace_file(workspace / RECORD, format_record(base))
    written = [change.path for change in changes if change.verb != "kept"]
    message = "Take a newer Fleet's changes to the crew"
    transaction.on_commit(partial(commit_owners_edit, RECORD, message, also=written))
