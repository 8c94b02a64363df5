"""Saves the owner's edits from the admin, but never over a newer edit on disk."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from django.utils.translation import gettext as _

from agents_app.system import locks
from agents_app.system.text import Refusal


def version_of(paths: Iterable[Path]) -> str:
    """Return a checksum that changes when the content of any of these files does."""
    digest = hashlib.sha256()
    for path in paths:
        digest.update(hashlib.sha256(path.read_bytes() if path.is_file() else b"").digest())
    return digest.hexdigest()


def check_version(paths: Iterable[Path], version: str) -> None:
    if version_of(paths) != version:
        raise Refusal(
            _(
                "This was changed on disk after you opened the page, so nothing was "
                "saved. Copy what you typed, then open the page again."
            )
        )


def save_files(texts: Mapping[Path, str], *, seen: Iterable[Path], version: str) -> None:
    """Write the texts, unless the files in `seen` have changed since `version`."""
    with locks.holding("editing"):
        check_version(seen, version)
        for path, text in texts.items():
            replace_file(path, text)


def replace_file(path: Path, content: str | bytes) -> None:
    """Write one of the owner's files so that a reader sees the old text or the new one.

    It makes no folder, so that one which was just renamed does not come back.
    """
    target = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".fleet-", suffix=".tmp", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
