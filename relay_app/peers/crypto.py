"""Keeps this installation's Ed25519 key, signs and encrypts. docs/peers.md has the bytes."""

import base64
import hashlib
import textwrap

from django.conf import settings
from django.utils.translation import gettext as _
from nacl.exceptions import CryptoError
from nacl.public import SealedBox
from nacl.signing import SigningKey, VerifyKey

from agents_app.system import locks
from agents_app.system.disk import write_whole
from agents_app.system.text import Refusal, number
from agents_app.workspace.reading import cause_of_error

FINGERPRINT_DIGITS = 20


MAX_ENVELOPE_BYTES = 200_000
MESSAGE = b"fleet1 message\n"
INVITATION = b"fleet1 invitation\n"
"""Each is signed along with the content, so that neither can pass for the other."""


def signing_key() -> SigningKey:
    """Load this installation's key, and make it if there is none yet."""
    path = settings.FLEET_STATE / "keys" / "peer.key"
    try:
        with locks.holding("peer-key"):
            if not path.exists():
                write_whole(path, bytes(SigningKey.generate()))
        return SigningKey(path.read_bytes())
    except OSError as error:
        raise Refusal(f"{path}: {cause_of_error(error)}.") from None
    except ValueError:
        raise Refusal(
            _("{path} is damaged. Restore it, or delete it and pair anew.").format(path=path)
        ) from None


def own_key() -> str:
    return _encode_key(signing_key().verify_key)


def fingerprint_digits(key: str) -> str:
    return hashlib.sha256(base64.b64decode(key)).hexdigest()[:FINGERPRINT_DIGITS]


def fingerprint_of(key: str) -> str:
    return "-".join(textwrap.wrap(fingerprint_digits(key), 4))


def sign(purpose: bytes, content: bytes) -> bytes:
    key = signing_key()
    return bytes(key.verify_key) + key.sign(purpose + content).signature + content


def verify(purpose: bytes, signed: bytes) -> tuple[str, bytes]:
    """Check a signature, and return the signer's key and the content."""
    signature, content = signed[32:96], signed[96:]
    try:
        signer = VerifyKey(signed[:32])
        signer.verify(purpose + content, signature)
        signer.to_curve25519_public_key()  # A key for which nothing can be encrypted is of no use.
    except CryptoError:
        raise Refusal(_("Its signature is wrong.")) from None
    return _encode_key(signer), content


def seal(payload: bytes, recipient: str) -> bytes:
    key = VerifyKey(base64.b64decode(recipient)).to_curve25519_public_key()
    return SealedBox(key).encrypt(sign(MESSAGE, payload))


def unseal(envelope: bytes) -> tuple[str, bytes]:
    """Decrypt and verify an envelope, and return the sender's key and the payload."""
    if len(envelope) > MAX_ENVELOPE_BYTES:
        raise Refusal(
            _("It is larger than {limit} bytes.").format(limit=number(MAX_ENVELOPE_BYTES))
        )
    try:
        signed = SealedBox(signing_key().to_curve25519_private_key()).decrypt(envelope)
    except CryptoError:
        raise Refusal(_("It is damaged, or was not encrypted for this installation.")) from None
    return verify(MESSAGE, signed)


def _encode_key(key: VerifyKey) -> str:
    return base64.b64encode(bytes(key)).decode()
