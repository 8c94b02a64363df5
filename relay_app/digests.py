"""Of a button's, an offer's or a device's secret, only the digest is stored."""

import hashlib


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
