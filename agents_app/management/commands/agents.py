"""`fleet agents` lists the agents and their problems."""

from typing import Any

from django.utils.translation import gettext as _

from agents_app.crew.sync import refresh_crew
from agents_app.management.base import FleetCommand, table
from agents_app.system.text import headline


class Command(FleetCommand):
    help = "List the agents, and what is wrong with any."

    def handle(self, **options: Any) -> None:
        crew = refresh_crew()
        fields = ["name", "folder", "aliases", "role", "dispatcher", "broken", "problems"]
        data = [
            {**{field: getattr(agent, field) for field in fields}, "path": str(agent.path)}
            for agent in crew
        ]
        rows = table([agent.name, f"{agent.folder}/", headline(agent.role, 80)] for agent in crew)
        problems = [f"! {problem}" for agent in crew for problem in agent.problems]
        self.show(data, "\n".join([rows or _("There are no agents."), *problems]))
