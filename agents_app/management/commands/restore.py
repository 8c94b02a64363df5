"""`fleet restore` brings a backup back."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.backups.restore import restore
from agents_app.management.base import FleetCommand, ask_passphrase, local_time


class Command(FleetCommand):
    help = "Bring a backup back, here or on another machine."
    needs_home = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="Set aside a home that is there already."
        )

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        restored = restore(file.expanduser(), replace=replace, ask_passphrase=ask_passphrase)
        made_at = timezone.localtime(restored.label.made_at)
        data = {
            "home": str(settings.FLEET_HOME),
            "workspace": str(settings.FLEET_WORKSPACE),
            "made_at": made_at,
            "set_aside": restored.set_aside,
            "notes": restored.notes,
        }
        lines = [
            _("Restored the backup of {time} into {home}.").format(
                time=local_time(made_at), home=settings.FLEET_HOME
            ),
            _("Workspace: {workspace}").format(workspace=settings.FLEET_WORKSPACE),
            *(_("Set aside: {place}").format(place=place) for place in restored.set_aside),
            *(f"  ! {note}" for note in restored.notes),
            _("Start it with `fleet up`. Do not run the fleet that it was made from beside it."),
        ]
        self.show(data, "\n".join(lines))
