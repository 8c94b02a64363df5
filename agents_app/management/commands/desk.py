"""`fleet desk` lists what needs the owner."""

from textwrap import indent
from typing import Any

from django.utils.translation import gettext as _

from agents_app.crew.starter_updates import review_starter
from agents_app.crew.sync import refresh_crew
from agents_app.desk.kinds import kind_of
from agents_app.handoffs.triggers import look_at_boards
from agents_app.jobs.review import unread_results
from agents_app.management.base import FleetCommand, state_word
from agents_app.models import Decision, Notice
from agents_app.system.text import reveal


class Command(FleetCommand):
    help = "List what is undecided, and the jobs that are blocked or have failed."

    def handle(self, **options: Any) -> None:
        crew = refresh_crew()  # Fleet may be stopped.
        look_at_boards(crew)
        review_starter(crew)
        decisions = list(Decision.objects.open().select_related("agent"))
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
            for decision in decisions
        ]
        cards = list(map(_card, decisions, items))
        if items:
            cards.append(
                _("Answer with `fleet decide ID ANSWER`. To approve, add `--checksum C`.") + "\n"
            )
        notices = Notice.objects.filter(dismissed=False, trouble=True).select_related(
            "agent", "job"
        )
        cards += [_trouble(notice) for notice in notices.order_by("pk")]
        if unread := unread_results().count():
            cards.append(
                _("Unread results: {unread}. See `fleet jobs --unread`.").format(unread=unread)
            )
        self.show(items, "\n".join(cards).strip() or _("Nothing needs you."))


def _card(decision: Decision, item: dict[str, Any]) -> str:
    heading = _("{id}: {kind} from {agent}").format(
        id=decision.pk, kind=kind_of(decision).noun, agent=item["agent"]
    )
    return f"{heading}\n{indent(item['text'], '    ')}\n"


def _trouble(notice: Notice) -> str:
    lines = [notice.title, indent(reveal(notice.text), "    ")]
    if (job := notice.job) and job.is_retryable:
        lines[0] = _("Job {id} of {agent} is {state}: {order}").format(
            id=job.pk, agent=job.agent, state=state_word(job.state), order=reveal(str(job))
        )
        lines.append("    " + _("Let it go on, or dismiss it, on the desk in the cockpit."))
    return "\n".join(lines) + "\n"
