"""Tells a new home from one whose database or workspace has gone missing."""

import os
import shlex
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection
from django.utils.translation import gettext as _

from agents_app.models import Agent
from agents_app.text import Refusal
from agents_app.workspace.manifest import agent_folders

HAS_DATABASE = "run/has-database"
"""A mark below state/, from the first time that the database was set up."""
TRACES_OF_USE = (HAS_DATABASE, "backups/fleet-*", "orders/*", "readings/*", "ledger-anchor.json")
"""A home may be older than the mark, or have been copied without it."""


def refuse_missing_parts(*, thorough: bool = False) -> None:
    if fault := database_fault(thorough=thorough) or workspace_fault():
        raise Refusal(fault)


def database_fault(*, thorough: bool = False) -> str:
    """Empty if it is sound, or new. To be thorough, SQLite reads its whole file."""
    is_used = any(any(settings.FLEET_STATE.glob(trace)) for trace in TRACES_OF_USE)
    if connection.vendor == "sqlite":
        fault = _file_fault(is_used=is_used, thorough=thorough)
    elif is_used and not _has_tables():
        fault = _("This home has been in use, but FLEET_DATABASE_URL names an empty database.")
    else:
        fault = ""
    return fault and f"{fault} {_remedy()}"


def workspace_fault() -> str:
    """Empty if it is there, or has never been. A drive that is away may leave an empty folder."""
    workspace = settings.FLEET_WORKSPACE
    if os.path.exists(workspace / ".git") or agent_folders(workspace):
        return ""
    if not (_has_tables() and Agent.objects.exists()):
        return ""
    fault = _(
        "Your agents are not in {workspace}, so Fleet does no work. Connect their drive, or set "
        "FLEET_WORKSPACE to where they are now."
    )
    return f"{fault.format(workspace=workspace)} {_remedy()}"


def _file_fault(*, is_used: bool, thorough: bool) -> str:
    file = Path(connection.settings_dict["NAME"])
    # A first query would make a new file, and discard the write-ahead log beside it.
    is_blank = connection.connection is None and not (file.exists() and file.stat().st_size)
    try:
        if is_used and (is_blank or not _has_tables()):
            fault = _("This home has been in use, but its database {file} is missing or empty.")
            return fault.format(file=file)
        verdict = _quick_check() if thorough else "ok"
    except OperationalError:  # It is locked or the disk is full, and it may well be sound.
        raise
    except DatabaseError as error:
        verdict = str(error)
    fault = _("The database {file} is damaged: {cause}.")
    return "" if verdict == "ok" else fault.format(file=file, cause=" ".join(verdict.split()))


def _has_tables() -> bool:
    return Agent._meta.db_table in connection.introspection.table_names()


def _quick_check() -> str:
    with connection.cursor() as cursor:
        return str(cursor.execute("PRAGMA quick_check(1)").fetchone()[0])


def _remedy() -> str:
    latest = max(map(str, settings.FLEET_STATE.glob("backups/fleet-*.tar.gz*")), default="FILE")
    return _(
        "To go back to a backup, run `fleet restore --replace {file}`; `fleet backup --list` shows "
        "them all. To start again without what is missing, run `fleet up --afresh`."
    ).format(file=shlex.quote(latest))
