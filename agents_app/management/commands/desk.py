"""`fleet desk`"""

from textwrap import indent
from typing import Any

from agents_app.crew.starter_updates import review_starter
from agents_app.desk.kinds import kind_of
from agents_app.handoffs.occasions import look_at_boards
from agents_app.jobs.crew import refresh_crew
from agents_app.management.base import FleetCommand
from agents_app.models import Decision


class Command(FleetCommand):
    help = "List what is undecided."

    def handle(self, **options: Any) -> None:
        crew = refresh_crew()  # Fleet may be stopped.
        look_at_boards(crew)
        review_starter(crew)
        items: list[dict[str, Any]] = [
            {
                "id": decision.pk,
                "kind": decision.kind,
                "job": decision.job_id,
                "agent": kind_of(decision).speaker(decision),
                "title": decision.title,
                "text": kind_of(decision).describe(decision),
                "checksum": decision.checksum,
                "created_at": decision.created_at,
            }
            for decision in Decision.objects.open().select_related("agent")
        ]
        cards = [
            f"{item['id']}: {item['kind']} from {item['agent']}\n{indent(item['text'], '    ')}\n"
            for item in items
        ]
        advice = "Answer with `fleet decide ID ANSWER`. To approve, add `--checksum C`."
        last_line = advice if items else "Nothing needs you."
        self.show(items, "\n".join([*cards, last_line]))
