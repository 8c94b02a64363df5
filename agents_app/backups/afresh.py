"""Starts again without a database or a workspace that is gone, and keeps all that is left."""

from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection
from django.utils import timezone, translation

from agents_app import locks
from agents_app.backups import store
from agents_app.backups.label import STATE
from agents_app.backups.registry import parts
from agents_app.backups.swapping import REPLACED, Swap, database_files, near
from agents_app.jobs.missing import database_fault, workspace_fault
from agents_app.jobs.setup import SET_UP
from agents_app.text import Refusal
from agents_app.workspace.git import GitError
from agents_app.workspace.starter import create_workspace


def start_afresh() -> list[str]:
    """Returns what was done. A home that is whole stays as it is."""
    with locks.holding(SET_UP), locks.holding(store.LOCK):
        try:
            if database_fault(thorough=True):
                return [*_keep_backups(), _renew_database()]
            if workspace_fault():
                done = _keep_backups()
                create_workspace()
                return [*done, f"{settings.FLEET_WORKSPACE} is a new workspace."]
        except (GitError, OSError) as error:
            raise Refusal(f"Fleet cannot start afresh: {error}") from error
    return []


def _keep_backups() -> list[str]:
    """They are all that is left of the missing part, so no later one takes their place."""
    store.keep_for_good(backups := store.list_backups())
    return [f"The backups so far stay in {store.backup_folder()} for good."] if backups else []


def _renew_database() -> str:
    stamp = store.stamp(timezone.now())
    aside = settings.FLEET_STATE / REPLACED / stamp / STATE
    companions = [settings.FLEET_STATE / name for part in parts for name in part.with_database]
    connection.close()
    for path in [*database_files(), *companions]:
        Swap().move(path, near(path, aside / path.name, f"{REPLACED}-{stamp}"))
    call_command(migrate.Command(), verbosity=0, interactive=False)
    translation.deactivate()  # Django's command pins the language that it found.
    return "The database is new." + (f" What was left is in {aside}." if aside.exists() else "")
