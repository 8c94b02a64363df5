"""Clears away what the sandbox leaves in a folder when it is killed in mid-command."""

import os
from contextlib import suppress
from pathlib import Path

from agents_app.brakes.limits import GUARDED
from agents_app.workspace.manifest import is_placeholder


def clear_placeholders(folder: Path) -> None:
    for place in (folder, folder / ".claude"):
        with suppress(OSError), os.scandir(place) as entries:
            for entry in entries:
                is_guarded = place != folder or entry.name.startswith(".") or entry.name in GUARDED
                if is_guarded and is_placeholder(entry.stat(follow_symlinks=False)):
                    os.unlink(entry.path)
