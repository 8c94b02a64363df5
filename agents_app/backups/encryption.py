"""Encrypts a whole backup under a passphrase, in the age format."""

from pathlib import Path

import psutil
import pyrage
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from pydantic import SecretStr

from agents_app.text import Refusal
from agents_app.variables import Variables, read_variables

SHORTEST_PASSPHRASE = 12
COPIES_IN_MEMORY = 3
"""With a passphrase, the library takes and gives whole files."""

_MAGIC = b"age-encryption.org/"


class BackupConfig(Variables):
    backup_passphrase: SecretStr = SecretStr("")


def stored_passphrase() -> str:
    return read_variables(BackupConfig).backup_passphrase.get_secret_value()


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        fault = _("A backup's passphrase needs at least {count} characters.")
        raise Refusal(fault.format(count=SHORTEST_PASSPHRASE))


def is_encrypted(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def encrypt(path: Path, passphrase: str) -> bytes:
    return bytes(pyrage.passphrase.encrypt(_read_whole(path), passphrase))


def decrypt(path: Path, passphrase: str) -> bytes:
    try:
        return bytes(pyrage.passphrase.decrypt(_read_whole(path), passphrase))
    except pyrage.DecryptError as error:
        raise Refusal(
            f"{path} does not open: the passphrase is wrong, or the file is damaged ({error})."
        ) from None


def _read_whole(path: Path) -> bytes:
    needed = COPIES_IN_MEMORY * path.stat().st_size
    if needed > psutil.virtual_memory().available:
        fault = _(
            "With a passphrase, this backup needs {size} of free memory. The program age has no "
            "such limit: use it on a backup in state/backups/, or to decrypt one."
        )
        raise Refusal(fault.format(size=filesizeformat(needed)))
    return path.read_bytes()
