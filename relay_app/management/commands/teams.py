"""`fleet teams`: packages the Teams app, and feeds Fleet a saved activity."""

import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.management.base import FAILED, FleetCommand, job_data, job_text
from agents_app.system.text import Refusal
from relay_app.models import Incoming
from relay_app.setup.deployment import STANDARD_INPUT, write_teams_app
from relay_app.setup.saved_activity import read_activity
from relay_app.teams.intake import accept


class Command(FleetCommand):
    help = "Build the Teams app package, or feed in a saved activity."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action",
            type=str.lstrip,
            help="package or feed. FILE.json is short for feed FILE.json.",
        )
        parser.add_argument(
            "file",
            nargs="?",
            type=str.lstrip,
            help="The package (fleet-teams.zip), or the activity (- for standard input).",
        )

    def handle(self, *, action: str, file: str | None, **options: Any) -> None:
        if action == "package":
            self._package(Path(file or "fleet-teams.zip"))
        elif action == "feed" and file:
            self._feed(file)
        elif not file and (action == STANDARD_INPUT or action.lower().endswith(".json")):
            self._feed(action)
        else:
            raise Refusal(_("Give `package [FILE]`, or `feed FILE` with a saved activity."))

    def _package(self, path: Path) -> None:
        write_teams_app(path)
        self.show(
            {"file": str(path.resolve())},
            _("Wrote {path}. In Teams: Apps, Manage your apps, Upload an app.").format(path=path),
        )

    def _feed(self, name: str) -> None:
        incoming = accept(read_activity(name))
        job = job_data(incoming.job) if incoming.job else None
        lines = [f"{incoming.get_state_display().lower()}: {incoming.outcome}".removesuffix(": ")]
        if job:
            lines.append(job_text(job))
        self.show(
            {"state": incoming.state, "outcome": incoming.outcome, "job": job}, "\n".join(lines)
        )
        if incoming.state == Incoming.State.REFUSED:
            sys.exit(FAILED)
