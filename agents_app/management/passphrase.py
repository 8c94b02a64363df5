"""Gets a backup's passphrase, which never stands on a command line."""

import sys
from getpass import getpass

from agents_app.backups.encryption import check_passphrase, stored_passphrase
from agents_app.text import Refusal


def ask_passphrase(*, twice: bool = False) -> str:
    """The one that is set, or else what the owner types. A new one is typed twice."""
    if passphrase := stored_passphrase():
        return passphrase
    if not sys.stdin.isatty():
        raise Refusal("This needs a passphrase. Set FLEET_BACKUP_PASSPHRASE, or use a terminal.")
    passphrase = getpass("Passphrase: ")
    if twice:
        check_passphrase(passphrase)
        if getpass("Once more: ") != passphrase:
            raise Refusal("The two passphrases differ, so no backup was made.")
    return passphrase
