"""`fleet memory` prints an agent's notes as its sessions get them."""

from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.brakes.limits import read_limits
from agents_app.brakes.site import this_site
from agents_app.crew.memory import memory_prompt
from agents_app.management.base import FleetCommand, find_agent_by_name


class Command(FleetCommand):
    help = "Show an agent's memory.md as its sessions get it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", help="Its name or folder.")

    def handle(self, *, agent: str, **options: Any) -> None:
        found = find_agent_by_name(agent)
        text = memory_prompt(found, read_limits(this_site(), found.folder))
        self.show(
            {"agent": found.name, "text": text},
            text or _("{agent} has no notes yet.").format(agent=found),
        )
