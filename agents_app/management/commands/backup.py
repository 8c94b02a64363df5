"""`fleet backup`"""

import os
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from agents_app.backups.making import make_backup
from agents_app.backups.store import Occasion, backup_folder, free_path, list_backups
from agents_app.brakes.site import this_site
from agents_app.jobs.crew import refresh_crew
from agents_app.management.base import FleetCommand, table
from agents_app.text import Refusal


class Command(FleetCommand):
    help = "Copy the whole home into one .tar.gz, also while Fleet runs."

    def add_arguments(self, parser: CommandParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument(
            "file", nargs="?", type=Path, help="A new file, or a folder. Default: state/backups/."
        )
        choice.add_argument("--list", action="store_true", help="List those that Fleet keeps.")

    def handle(self, *, file: Path | None, **options: Any) -> None:
        if options["list"]:
            self._list()
        else:
            self._make(file and _accept_target(file))

    def _make(self, path: Path | None) -> None:
        made = make_backup(Occasion.MANUAL, path)
        size = made.path.stat().st_size
        lines = [f"Backed up to {made.path} ({filesizeformat(size)}). It holds your keys."]
        lines += [f"  ! Not in it, because it cannot be read: {name}" for name in made.left_out]
        site = this_site()
        if not any(map(made.path.is_relative_to, [site.home, site.user_home])):
            lines.append(
                "  ! An agent's shell can read files outside your home folder. Move it there, "
                "or off this machine."
            )
        data = {"file": str(made.path), "size": size, "left_out": made.left_out}
        self.show(data, "\n".join(lines))

    def _list(self) -> None:
        backups = list_backups()
        data = [
            {
                "file": str(one.path),
                "made_at": one.made_at,
                "occasion": one.occasion,
                "size": one.size,
            }
            for one in backups
        ]
        rows = [
            [
                f"{timezone.localtime(one.made_at):%Y-%m-%d %H:%M}",
                filesizeformat(one.size),
                one.path,
            ]
            for one in backups
        ]
        self.show(data, table(rows) or f"There is no backup in {backup_folder()} yet.")


def _accept_target(given: Path) -> Path:
    path = Path(os.path.realpath(given.expanduser()))
    if os.path.isdir(path):
        path = free_path(path, Occasion.MANUAL, timezone.now())
    if os.path.lexists(path):
        raise Refusal(f"{path} exists already. Name a new file.")
    if not os.path.isdir(path.parent):
        raise Refusal(f"There is no folder {path.parent}.")
    site, crew = this_site(), refresh_crew()
    granted = [Path(place) for agent in crew for place in agent.reach.get("paths", [])]
    own = [site.workspace, site.home / "peers", site.agents_temp, *(one.path for one in crew)]
    for place in [*own, *granted]:
        if path.is_relative_to(place.resolve()):
            raise Refusal(f"Agents can read {place}, and a backup holds your keys. Name another.")
    for place in [site.state, site.erp]:
        if path.is_relative_to(place) and not path.is_relative_to(backup_folder()):
            raise Refusal(f"{place} is itself part of a backup. Name a place outside it.")
    return path
