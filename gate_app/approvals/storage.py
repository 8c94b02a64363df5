"""Signs what the gate must recognise as its own."""

import hashlib
import hmac
import secrets
from contextlib import suppress

import rfc8785
from django.conf import settings

from agents_app.workspace.storing import write_whole

VOUCHERS = "vouched-signatures"
"""Below state/, those that were made with a key which a restore did not bring back."""


def sign(fields: dict[str, str | int]) -> str:
    """HMAC-SHA-256 of the canonical form, under a key that never leaves state/."""
    path = settings.FLEET_STATE / "keys" / "gate.key"
    if not path.exists():
        with suppress(FileExistsError):
            write_whole(path, secrets.token_bytes(32), once=True)
    return hmac.new(path.read_bytes(), rfc8785.dumps(fields), "sha256").hexdigest()


def is_signed(fields: dict[str, str | int], signature: str) -> bool:
    is_ours = hmac.compare_digest(sign(fields).encode(), signature.encode(errors="replace"))
    return is_ours or voucher(fields, signature) in _vouchers()


def voucher(fields: dict[str, str | int], signature: str) -> str:
    """What a backup without the key notes of a signature that was good."""
    return hashlib.sha256(rfc8785.dumps(fields) + signature.encode(errors="replace")).hexdigest()


def _vouchers() -> list[str]:
    path = settings.FLEET_STATE / VOUCHERS
    return path.read_text().split() if path.exists() else []
