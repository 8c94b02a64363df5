"""`fleet backup` copies the home into one file, or lists the backups."""

import os
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from agents_app.backups.create import Credentials, Made, make_backup, passphrase_for
from agents_app.backups.retention import BackupKind, backup_folder, free_path, list_backups
from agents_app.brakes.site import this_site
from agents_app.brakes.toolchains import configuration, programs
from agents_app.crew.setup import set_up_home
from agents_app.crew.sync import refresh_crew
from agents_app.management.base import FleetCommand, ask_passphrase, local_time, table
from agents_app.system.text import Refusal
from agents_app.workspace.nesting import is_within


class Command(FleetCommand):
    help = "Copy the home into one file, also while Fleet runs."
    needs_home = False  # The list is needed most when the home does not open.

    def add_arguments(self, parser: CommandParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument(
            "file", nargs="?", type=Path, help="A new file, or a folder. Default: state/backups/."
        )
        choice.add_argument("--list", action="store_true", help="List those that Fleet keeps.")
        parser.add_argument(
            "--encrypt", action="store_true", help="Ask for a passphrase, and keep the credentials."
        )

    def handle(self, *, file: Path | None, encrypt: bool, **options: Any) -> None:
        if options["list"]:
            self._list()
            return
        set_up_home()
        path = file and Path(os.path.realpath(file.expanduser()))
        if path:
            _check_target(path)
        wants_passphrase = encrypt or (path and path.suffix == ".age")
        passphrase = ask_passphrase(twice=True) if wants_passphrase else ""
        if path and path.is_dir():
            encrypted = bool(passphrase or passphrase_for(path))
            path = free_path(path, BackupKind.MANUAL, encrypted=encrypted)
        self._report(make_backup(BackupKind.MANUAL, path, passphrase))

    def _report(self, made: Made) -> None:
        size, withheld = made.path.stat().st_size, made.withheld
        lines = [
            _("Backed up to {path} ({size}).").format(path=made.path, size=filesizeformat(size)),
            _credentials_note(made.credentials),
        ]
        for what, names in [
            (_("Left out"), withheld.variables | withheld.files),
            (_("With credentials blotted out"), withheld.masked),
        ]:
            lines += [f"  {what}: {', '.join(sorted(names))}"] if names else []
        lines += [
            "  ! " + _("Not in it, because it cannot be read: {name}").format(name=name)
            for name in made.left_out
        ]
        data = {
            "file": str(made.path),
            "size": size,
            "left_out": made.left_out,
            "credentials": made.credentials,
            "withheld": {what: sorted(names) for what, names in withheld},
        }
        self.show(data, "\n".join(lines))

    def _list(self) -> None:
        backups = list_backups()
        data = [
            {
                "file": str(one.path),
                "made_at": one.made_at,
                "occasion": one.kind,
                "size": one.size,
            }
            for one in backups
        ]
        rows = [
            [
                local_time(one.made_at),
                filesizeformat(one.size),
                one.path,
            ]
            for one in backups
        ]
        self.show(
            data,
            table(rows) or _("There is no backup in {folder} yet.").format(folder=backup_folder()),
        )


def _credentials_note(credentials: Credentials) -> str:
    notes = {
        Credentials.CLEAR: (
            _(
                "It holds your keys in the clear, so leave it in state/. For a copy to "
                "take elsewhere, run `fleet backup --encrypt FOLDER`."
            )
        ),
        Credentials.ENCRYPTED: _("It is encrypted. Without the passphrase, nobody can restore it."),
        Credentials.LEFT_OUT: (
            _(
                "It is not encrypted, so it holds your files and no credentials. With "
                "--encrypt it holds both."
            )
        ),
    }
    return notes[credentials]


def _check_target(path: Path) -> None:
    if os.path.lexists(path) and not os.path.isdir(path):
        raise Refusal(_("{path} exists already. Name a new file.").format(path=path))
    if not os.path.isdir(path.parent):
        raise Refusal(_("There is no folder {path}.").format(path=path.parent))
    site, crew = this_site(), refresh_crew()
    granted = [Path(place) for agent in crew for place in agent.reach.get("paths", [])]
    own = [site.workspace, site.home / "peers", site.agents_temp, *(one.path for one in crew)]
    for place in [*own, *granted, *programs(site), *configuration()]:
        if is_within(path, [place.resolve()]):
            raise Refusal(
                _("Agents can read {place}, and a backup holds everything. Name another.").format(
                    place=place
                )
            )
    for place in [site.state, site.erp]:
        if is_within(path, [place]) and not is_within(path, [backup_folder()]):
            raise Refusal(
                _("{place} is itself part of a backup. Name a place outside it.").format(
                    place=place
                )
            )
