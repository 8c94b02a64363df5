"""Offers a newer release's changes to the starter's files on the desk, and applies them."""

import logging
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app import locks
from agents_app.crew.starter_changes import FileChange, StarterChanges, version_of
from agents_app.desk.decisions import checksum_of, open_decision, withdraw
from agents_app.desk.kinds import NO, YES, Kind, register_kind
from agents_app.models import Agent, Decision, StarterUpdate
from agents_app.text import Refusal, reveal
from agents_app.workspace.documents import BrokenFile
from agents_app.workspace.editing import replace_file
from agents_app.workspace.git import GitError
from agents_app.workspace.history import commit_owners_edit
from agents_app.workspace.starter_files import RECORD, format_record, read_base, read_starter

logger = logging.getLogger(__name__)

STARTER = "starter"

_watched: list[str] = []
"""The files on which the offer rested at the last look."""
_last_look: object = None


def watch_starter(crew: Sequence[Agent]) -> None:
    """Review the offer if something that it rests on has changed. The sweep calls this."""
    global _last_look
    look = [(agent.path, agent.name) for agent in crew], [version_of(path) for path in _watched]
    if look != _last_look:
        _watched[:] = review_starter(crew)
        _last_look = look


def review_starter(crew: Sequence[Agent]) -> list[str]:
    """Open, renew or withdraw the one offer. Returns the paths on which it rests."""
    try:
        base, new = read_base(), read_starter()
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


@transaction.atomic
def _offer(
    release: str, changes: list[FileChange], passed_over: list[str], crew: Sequence[Agent]
) -> None:
    files = [asdict(change) for change in changes]
    checksum = checksum_of([release, files, passed_over])
    offers = Decision.objects.filter(kind=STARTER)
    withdraw(offers.exclude(checksum=checksum))
    # A yes may have come while these changes were being worked out.
    is_current = all(version_of(change.path) == change.version for change in changes)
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


@register_kind
class StarterKind(Kind):
    name = STARTER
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


def _apply(update: StarterUpdate) -> None:
    """Write all files or none. If Fleet is killed in between, the next offer has the rest."""
    starter = read_starter()
    changes = [FileChange(**file) for file in update.files]
    workspace = settings.FLEET_WORKSPACE
    with locks.holding("editing"):
        stale = [change.path for change in changes if version_of(change.path) != change.version]
        if stale or checksum_of(format_record(starter)) != update.release:
            raise Refusal(
                _(
                    "{name} has changed since this offer, so nothing was written. "
                    "Look at the desk again for a new offer."
                ).format(name=", ".join(stale) or "Fleet")
            )
        for change in changes:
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
