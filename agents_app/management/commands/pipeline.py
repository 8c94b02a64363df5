"""`fleet pipeline` lists the cases on all boards."""

from dataclasses import asdict
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.boards.board import Item, read_pipeline
from agents_app.crew.sync import refresh_crew
from agents_app.management.base import FleetCommand, local_day, table
from agents_app.system.text import headline


class Command(FleetCommand):
    help = "List the cases on all boards, the most urgent first."

    def handle(self, **options: Any) -> None:
        pipeline = read_pipeline(refresh_crew(), timezone.localdate())
        data = {
            "cases": [_data(item) for item in pipeline.items],
            "problems": [
                {"agent": agent.name, "problem": problem} for agent, problem in pipeline.problems
            ],
        }
        rows = table(map(_cells, pipeline.items)) or _("No cases to show.")
        self.show(
            data, "\n".join([rows, *(f"! {problem}" for _agent, problem in pipeline.problems)])
        )


def _data(item: Item) -> dict[str, Any]:
    row = asdict(item.row)
    del row["line"], row["columns"]
    return {"agent": item.agent.name, **row, "urgency": item.urgency}


def _cells(item: Item) -> list[object]:
    row = item.row
    return [
        item.urgency.label,
        local_day(row.due) if row.due else headline(row.due_text, 20),
        item.agent,
        headline(row.case, 40),
        headline(row.status_text, 30),
        headline(row.next_step, 60),
    ]
