"""Makes a restored home fit to run: in its new place, and with nothing waiting to go out."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.backups.registry import Restoration, parts
from agents_app.backups.relocation import Relocation
from agents_app.backups.turns import ask_again_for_due_follow_ups, skip_due_schedules
from agents_app.brakes.own_settings import LOCAL_SETTINGS, SERVERS, SETTINGS
from agents_app.jobs.crew import refresh_crew
from agents_app.jobs.recovery import recover_run
from agents_app.jobs.states import ask_to_stop
from agents_app.models import (
    Agent,
    Bulk,
    Change,
    Decision,
    Notice,
    PermissionPrompt,
    Reading,
    ReplacedVersion,
    Run,
)
from agents_app.workspace.editing import replace_file
from agents_app.workspace.file_history import place_of
from agents_app.workspace.history import commit_owners_edit
from agents_app.workspace.manifest import MANIFEST, agent_folders


def settle(restoration: Restoration) -> None:
    if restoration.relocation.has_moved:
        _move_settings(restoration)
    with transaction.atomic():
        for part in parts:
            part.stop_sending(restoration)
        if restoration.relocation.has_moved:
            _move_rows(restoration.relocation)
        # A yes may have been used since. The agent's call asks for it again.
        PermissionPrompt.objects.filter(decision__state=Decision.State.DECIDED).update(used=True)
        # To the disk, every file in an inbox has just arrived.
        Agent.objects.exclude(watching_since=None).update(watching_since=timezone.now())
        Agent.objects.update(fingerprint="")
        ask_to_stop(Run.objects.open(), Run.Outcome.INTERRUPTED)
    crew = refresh_crew()
    restoration.notes.extend(agent.problems[0] for agent in crew if agent.broken)
    for run in Run.objects.open():
        recover_run(run.pk)
    with transaction.atomic():
        skip_due_schedules(restoration, timezone.now())
        ask_again_for_due_follow_ups(restoration, timezone.now())
        for part in parts:
            part.settle(restoration)


def _move_settings(restoration: Restoration) -> None:
    """A deny rule that still named the old place would protect nothing here."""
    workspace = settings.FLEET_WORKSPACE
    for folder in agent_folders(workspace):
        for name in (MANIFEST, SETTINGS, LOCAL_SETTINGS, SERVERS):
            file = f"{folder}/{name}"
            if _move_paths_in(workspace / file, restoration.relocation) and name != LOCAL_SETTINGS:
                commit_owners_edit(file, f"Fit the paths in {file} to the restored home")
                note = _("The paths in {file} were changed to those of this machine.")
                restoration.notes.append(note.format(file=file))


def _move_paths_in(path: Path, relocation: Relocation) -> bool:
    """A file that cannot be read shows as a problem of its agent."""
    with suppress(FileNotFoundError, IsADirectoryError, UnicodeDecodeError):
        if path.resolve() == path:  # What a link leads to is not the restore's to change.
            text = path.read_bytes().decode()
            if (moved := relocation.in_json(text)) != text:
                replace_file(path, moved)
                return True
    return False


def _move_rows(relocation: Relocation) -> None:
    for model in (Reading, Change, Bulk, ReplacedVersion):
        rows: list[Any] = list(model.objects.filter(path__startswith="/").only("path"))
        for row in rows:
            row.path = relocation.path(row.path)
        model.objects.bulk_update(rows, ["path"], batch_size=200)
    for change in Change.objects.filter(path__startswith="/").exclude(raw_path=b""):
        change.raw_path = os.fsencode(relocation.path(place_of(change).path))
        change.save(update_fields=["raw_path"])
    for run in Run.objects.open():
        run.folders = [[agent, relocation.path(path)] for agent, path in run.folders]
        run.save(update_fields=["folders"])
    for notice in Notice.objects.filter(dismissed=False):
        notice.files = [relocation.path(path) for path in notice.files]
        notice.save(update_fields=["files"])
