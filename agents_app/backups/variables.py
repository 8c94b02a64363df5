"""Fits a restored state/.env to this machine."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _
from dotenv import set_key, unset_key

from agents_app.backups.registry import Restoration
from agents_app.variables import read_env_file

PLACES = ("FLEET_HOME", "FLEET_WORKSPACE", "FLEET_DATABASE_URL")
"""In a backup, these lead to the original's data."""

_NAMES_A_PATH = re.compile(r"HOME|TMPDIR|.*_(PATH|FILE|DIR|HOME|CERTS?|BUNDLE|CREDENTIALS|MODEL)")


def read_variables(path: Path) -> dict[str, str]:
    """As they are written, since they are to be written again."""
    return read_env_file(path, interpolate=False)


def own_places() -> dict[str, str]:
    """What the next command needs to find the restored fleet, if this one had it from the shell."""
    places = {}
    if (settings.FLEET_HOME / "agents").resolve() != settings.FLEET_WORKSPACE:
        places["FLEET_WORKSPACE"] = str(settings.FLEET_WORKSPACE)
    for variables in [read_variables(settings.FLEET_STATE / ".env"), os.environ]:
        for name, value in variables.items():
            if name.upper() == "FLEET_DATABASE_URL" and value:
                places[name.upper()] = value
    return places


def fit_variables(path: Path, own: Mapping[str, str], restoration: Restoration) -> None:
    """`own` are this home's, which stand above the backup's."""
    if not (own or path.exists()):
        return
    path.touch()
    path.chmod(0o600)
    path.write_text(path.read_text("utf-8-sig"), "utf-8")
    for name, value in read_variables(path).items():
        moved = restoration.relocation.path(value)
        if name.upper() in PLACES or name in own:
            unset_key(path, name)
        elif _leads_nowhere(name, moved):
            unset_key(path, name)
            note = _("{name} was taken out of state/.env, because {path} is not on this machine.")
            restoration.notes.append(note.format(name=name, path=moved))
        elif moved != value:
            set_key(path, name, moved)
    for name, value in own.items():
        set_key(path, name, value)


def _leads_nowhere(name: str, value: str) -> bool:
    """A key may begin with a slash too, so the name has to say that it is a path."""
    is_path = value.startswith("/") and _NAMES_A_PATH.fullmatch(name.upper())
    return bool(is_path) and not os.path.exists(value)
