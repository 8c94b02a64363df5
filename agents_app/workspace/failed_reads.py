"""Remembers the owner's files that are there and could not be read, such as online-only ones.

Many readers go on without such a file. So the failure is noted where it happens, as a small file
that any thread can write in any transaction, and the sweep puts the list on the desk.
"""

import errno
import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

REMEMBERED_SECONDS = 3600

# A name that leads to no plain file, or one whose rights its owner or an agent has taken away.
# macOS's privacy protection answers with EPERM, which is not among these.
_ORDINARY = {
    *(errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG),
    *(errno.ENXIO, errno.EOPNOTSUPP, errno.EACCES),
}


def is_failed_read(error: BaseException | None) -> bool:
    """Whether the drive or the system withheld something that is there."""
    return isinstance(error, OSError) and error.errno not in _ORDINARY


@contextmanager
def noting_failure(path: Path | str) -> Iterator[None]:
    """Note a read of this path that fails. The error goes on to the caller."""
    try:
        yield
    except OSError as error:
        if is_failed_read(error):
            with suppress(OSError):  # A full disk must not hide the first error.
                _folder().mkdir(parents=True, exist_ok=True)
                note = _folder() / hashlib.sha256(os.fsencode(path)).hexdigest()
                draft = note.with_suffix(f".{os.getpid()}")
                draft.write_text(json.dumps([str(path), error.errno, error.strerror]))
                draft.replace(note)
        raise


def recent_failures() -> dict[str, OSError]:
    """By path. Older notes are deleted."""
    failures = {}
    for note in _folder().glob("*"):
        with suppress(FileNotFoundError, ValueError):
            if time.time() - note.stat().st_mtime > REMEMBERED_SECONDS:
                note.unlink()
            else:
                path, number, words = json.loads(note.read_text())
                failures[path] = OSError(number, words)
    return failures


def _folder() -> Path:
    return Path(settings.FLEET_STATE, "run", "failed-reads")
