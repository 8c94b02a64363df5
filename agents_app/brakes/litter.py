"""Clears away what the sandbox leaves in a folder when it is killed in mid-command."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from agents_app.brakes.limits import GUARDED


def clear_placeholders(folder: Path) -> None:
    """To protect a file that does not exist, bubblewrap mounts over an empty, read-only one."""
    for place in (folder, folder / ".claude"):
        with suppress(OSError), os.scandir(place) as entries:
            for entry in entries:
                status = entry.stat(follow_symlinks=False)
                is_empty = stat.S_ISREG(status.st_mode) and status.st_size == 0
                is_guarded = entry.name.startswith(".") or entry.name in GUARDED
                if is_empty and not status.st_mode & 0o222 and (is_guarded or place != folder):
                    os.unlink(entry.path)
