"""`fleet mcp` serves an agent's tools to a terminal session."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.brakes.site import this_site
from agents_app.brakes.toolchains import create_python
from agents_app.crew.sync import refresh_crew
from agents_app.management.base import FleetCommand
from agents_app.system.text import Refusal
from agents_app.workspace.nesting import is_within


class Command(FleetCommand):
    help = "Serve an agent's tools over stdio, for `claude` in its folder."
    offers_json = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", nargs="?", help="The agent's folder. Default: this one.")

    def handle(self, *, folder: str | None, **options: Any) -> None:
        from agents_app.tools.stdio import serve  # The SDK takes a second to import.

        create_python(this_site())  # A restart of the machine clears it away.
        for agent in refresh_crew():
            if agent.folder == folder if folder else is_within(Path.cwd(), [agent.path.resolve()]):
                serve(agent)
                return
        raise Refusal(_("{folder} is not an agent's folder.").format(folder=folder or Path.cwd()))
