"""Writes Fleet's own files so that they outlast a power cut."""

import os
import tempfile
from pathlib import Path


def write_whole(path: Path, data: bytes, *, once: bool = False) -> None:
    """A reader sees all of it or none, and it has mode 0600 from its first byte.

    With `once`, a file that exists raises FileExistsError.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=".", suffix=".tmp", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        (os.link if once else os.replace)(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
