"""`fleet undo` puts back the files that a job changed."""

from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import pgettext

from agents_app.jobs.undo import undo_job
from agents_app.management.base import FleetCommand, table


class Command(FleetCommand):
    help = "Put back the files that a job changed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int)

    def handle(self, *, id: int, **options: Any) -> None:
        undone = undo_job(id)
        rows = [[pgettext("undo", "restored"), path, ""] for path in undone.restored]
        rows += [[pgettext("undo", "left"), path, reason] for path, reason in undone.left.items()]
        data = {"restored": undone.restored, "left": list(undone.left), "reasons": undone.left}
        self.show(data, f"{table(rows)}\n{undone.summary}".strip())
