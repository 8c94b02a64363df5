"""Writes the gate's files so that they outlast a power cut, and signs what it must recognise."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import rfc8785
from django.conf import settings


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


def sign(fields: dict[str, str | int]) -> str:
    """HMAC-SHA-256 of the canonical form, under a key that never leaves state/."""
    path = settings.FLEET_STATE / "keys" / "gate.key"
    if not path.exists():
        with suppress(FileExistsError):
            write_whole(path, secrets.token_bytes(32), once=True)
    return hmac.new(path.read_bytes(), rfc8785.dumps(fields), "sha256").hexdigest()


def is_signed(fields: dict[str, str | int], signature: str) -> bool:
    return hmac.compare_digest(sign(fields).encode(), signature.encode(errors="replace"))
