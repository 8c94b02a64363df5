"""Signs what the gate must recognise as its own."""

import hmac
import secrets
from contextlib import suppress

import rfc8785
from django.conf import settings

from agents_app.workspace.storing import write_whole


def sign(fields: dict[str, str | int]) -> str:
    """HMAC-SHA-256 of the canonical form, under a key that never leaves state/."""
    path = settings.FLEET_STATE / "keys" / "gate.key"
    if not path.exists():
        with suppress(FileExistsError):
            write_whole(path, secrets.token_bytes(32), once=True)
    return hmac.new(path.read_bytes(), rfc8785.dumps(fields), "sha256").hexdigest()


def is_signed(fields: dict[str, str | int], signature: str) -> bool:
    return hmac.compare_digest(sign(fields).encode(), signature.encode(errors="replace"))
