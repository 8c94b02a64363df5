"""What a press on a card's button does."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.desk.decisions import decide
from agents_app.desk.kinds import CARD
from agents_app.jobs.asking import QUESTION
from agents_app.jobs.control import resume_fleet, tell_job
from agents_app.jobs.orders import place_order
from agents_app.models import Job
from agents_app.text import Refusal
from relay_app.chat.cards import Card
from relay_app.chat.replies import reply, settle
from relay_app.chat.words import describe_order, order_key
from relay_app.digests import digest_of
from relay_app.models import Button, Incoming

TAKEN_BACK = gettext_lazy(
    "My last message was a new order, and not the answer to your question. "
    "Undo whatever rests on it, and ask me again."
)


def take_press(incoming: Incoming, value: Mapping[str, Any]) -> None:
    """The press says only which button it was. All that it decides is in the button's row."""
    button = Button.objects.filter(digest=digest_of(str(value.get("secret")))).first()
    if button is None:
        raise Refusal(_("Fleet does not know this button, so it did nothing."))
    incoming.text = _("Pressed “{label}”").format(label=button.label)
    if button.used:
        raise Refusal(_("That has been done already."))
    if button.act == Button.Act.NEW_ORDER:
        _order_instead(incoming, button)
    elif button.act == Button.Act.RESUME:
        _resume(incoming, button)
    else:
        _decide(incoming, button, value)


@transaction.atomic
def _decide(incoming: Incoming, button: Button, value: Mapping[str, Any]) -> None:
    decision = button.decision
    assert decision
    answer, note = button.answer, str(value.get("words") or "")
    if decision.kind == QUESTION:
        options = enumerate(decision.question.options)
        picked = str(value.get("picked")).split(",")
        labels = [option["label"] for position, option in options if str(position) in picked]
        answer, note = "\n".join(filter(None, [answer, *labels, note])), ""
    verdict = decide(decision.pk, answer, channel=CARD, checksum=button.checksum, note=note)
    if not verdict.counted:
        reply(str(verdict))
    settle(incoming, str(verdict), decision.job)


def _order_instead(incoming: Incoming, button: Button) -> None:
    message, question = button.message, button.decision
    assert message and question and question.job_id
    origin = Job.Origin(message.source)
    job = place_order(message.text, origin=origin, to=question.agent, key=order_key(message))
    with transaction.atomic():
        outcome = describe_order(job)
        if not Job.objects.filter(pk=question.job_id, state=Job.State.CANCELLED).exists():
            tell_job(question.job_id, str(TAKEN_BACK), origin=origin)
            outcome += " " + _("You will be asked the question again.")
        _spend(incoming, button, Card(_("That was a new order")).say(outcome), outcome, job)


@transaction.atomic
def _resume(incoming: Incoming, button: Button) -> None:
    resume_fleet()
    _spend(incoming, button, Card(_("The fleet works again")), _("Resumed."))


def _spend(
    incoming: Incoming, button: Button, card: Card, outcome: str, job: Job | None = None
) -> None:
    Button.objects.filter(pk=button.pk).update(used=True)
    card.queue(replaces=button.card)
    settle(incoming, outcome, job)
