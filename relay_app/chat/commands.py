"""The two words that Fleet answers itself: "status" and "stop", in either language."""

import re
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents_app.jobs.control import cancel_job, pause_fleet
from agents_app.jobs.names import find_addressee, fold
from agents_app.models import Agent, Decision, Hold, Job
from agents_app.text import headline, number
from relay_app.chat.cards import Card
from relay_app.chat.release import offer_missing_cards
from relay_app.chat.replies import reply, settle
from relay_app.models import Button, Incoming
from relay_app.teams.outbox import send_owed_again

STATUS = {"status", "zwischenstand"}
STOP = {"stop", "stopp", "halt", "anhalten"}
POLITE = {"please", "bitte"}
MAX_LINES = 15


@transaction.atomic
def take_command(incoming: Incoming, crew: Sequence[Agent]) -> bool:
    """The word alone, or after a name. "Stop the mailing" is an order like any other."""
    words = [word for word in re.findall(r"\w+", fold(incoming.text[:200])) if word not in POLITE]
    if not words or words[-1] not in STATUS | STOP:
        return False
    agent = _named_alone(words[:-1], crew)
    if words[:-1] and agent is None:
        return False
    jobs = (agent.jobs if agent else Job.objects).filter(state__in=Job.UNFINISHED).order_by("pk")
    if words[-1] in STATUS:
        reply(outcome := _status(jobs))
        send_owed_again()
        offer_missing_cards()
    elif agent:
        # A stop that was under way for a while does not mean what the owner has ordered since.
        meant = jobs.exclude(origin__in=Job.OWNER_ORIGINS, created_at__gt=incoming.spoken_at)
        reply(outcome := _cancel(agent, meant))
    else:
        pause_fleet()
        outcome = _("All jobs are interrupted, and none starts. Nothing is lost.")
        card = Card(_("The fleet is paused")).say(outcome)
        card.button(pgettext("the paused fleet", "Resume"), Button.Act.RESUME).queue()
    settle(incoming, outcome)
    return True


def _named_alone(words: list[str], crew: Sequence[Agent]) -> Agent | None:
    """The words are a name and no more: without the last of them, nobody is addressed."""
    agent = find_addressee(f"{' '.join(words)},", crew)
    return None if find_addressee(f"{' '.join(words[:-1])},", crew) == agent else agent


def _status(jobs: QuerySet[Job]) -> str:
    lines = [f"{hold}." for hold in Hold.objects.all()]
    lines += [
        f"{job.agent}, {_state_of(job)}: {headline(str(job), 80)}"
        for job in jobs.select_related("agent")[:MAX_LINES]
    ] or [_("No job is open.")]
    if (more := jobs.count() - MAX_LINES) > 0:
        lines.append(_("And {count} more.").format(count=number(more)))
    undecided = Decision.objects.open().count()
    desk = _("On your desk: {count}.") if undecided else _("On your desk: nothing.")
    return "\n".join([*lines, desk.format(count=number(undecided))])


def _state_of(job: Job) -> str:
    label = job.get_state_display()
    return label[0].lower() + label[1:]


def _cancel(agent: Agent, jobs: QuerySet[Job]) -> str:
    cancelled = [_("Cancelled: {job}").format(job=cancel_job(job.pk)) for job in jobs]
    return "\n".join(cancelled) or _("{agent} had no open job to cancel.").format(agent=agent)
