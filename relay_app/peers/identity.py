"""This installation's Ed25519 key, and the two ways to write a public one."""

import base64
import hashlib
import textwrap

from django.conf import settings
from django.utils.translation import gettext as _
from nacl.signing import SigningKey, VerifyKey

from agents_app import locks
from agents_app.text import Refusal
from agents_app.workspace.storing import write_whole

FINGERPRINT_DIGITS = 20


def signing_key() -> SigningKey:
    path = settings.FLEET_STATE / "keys" / "peer.key"
    try:
        with locks.holding("peer-key"):
            if not path.exists():
                write_whole(path, bytes(SigningKey.generate()))
        return SigningKey(path.read_bytes())
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}.") from None
    except ValueError:
        raise Refusal(
            _("{path} is damaged. Restore it, or delete it and pair anew.").format(path=path)
        ) from None


def own_key() -> str:
    return spell(signing_key().verify_key)


def spell(key: VerifyKey) -> str:
    return base64.b64encode(bytes(key)).decode()


def digits_of(key: str) -> str:
    return hashlib.sha256(base64.b64decode(key)).hexdigest()[:FINGERPRINT_DIGITS]


def fingerprint_of(key: str) -> str:
    return "-".join(textwrap.wrap(digits_of(key), 4))
