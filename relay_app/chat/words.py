"""What the owner's words mean: a command, an answer, or an order."""

import re
import uuid
from collections.abc import Sequence
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.desk.decisions import decide
from agents_app.desk.kinds import CHAT, VOICE
from agents_app.jobs.asking import QUESTION
from agents_app.jobs.crew import refresh_crew
from agents_app.jobs.orders import place_order
from agents_app.jobs.routing import Route, choose_route, last_exchange
from agents_app.jobs.slots import why_held
from agents_app.models import Agent, Decision, Hold, Job
from agents_app.text import Refusal, headline
from relay_app.chat.cards import Card
from relay_app.chat.commands import take_command
from relay_app.chat.replies import reply, settle
from relay_app.models import Button, Incoming

FILES_ALONE = gettext_lazy(
    "I am sending these files without a message. If their purpose is not clear, ask me."
)

_CONSENT = re.compile(
    r"\b(yes|ok|okay|approve\w*|ja|einverstanden|frei(ge)?geben|genehmig\w*)\b", re.IGNORECASE
)
_KEYS = uuid.UUID("5d0c1f0e-6b0b-4d43-9d5e-3a8f0f6c2b71")


def take_words(
    incoming: Incoming, files: Sequence["File[Any]"] = (), missed: Sequence[str] = ()
) -> None:
    """`missed` has a sentence for each file that did not come."""
    if missed and not files and not incoming.text:
        raise Refusal(" ".join(missed))
    crew = refresh_crew()
    is_only_words = not files and not missed
    if is_only_words and take_command(incoming, crew):
        return
    moment = min(incoming.spoken_at, timezone.now())
    route = choose_route(
        incoming.text, crew, last_exchange(moment), moment, Agent.objects.retired()
    )
    # If Fleet was killed after placing the order, it is an order, whatever was asked since.
    was_ordered = Job.objects.filter(key=order_key(incoming)).exists()
    if is_only_words and not was_ordered and _answer(incoming, route):
        return
    job = place_order(
        incoming.text or (str(FILES_ALONE) if files else ""),
        origin=Job.Origin(incoming.source),
        files=files,
        to=route.agent,
        key=order_key(incoming),
        given_at=moment,
    )
    with transaction.atomic():
        outcome = " ".join([describe_order(job, route.reason), *missed, *_about_yes(job)])
        settle(incoming, outcome, job)
        reply(f"{_heard(incoming)}{outcome}", job)


def order_key(incoming: Incoming) -> uuid.UUID:
    return uuid.uuid5(_KEYS, incoming.message_id)


def describe_order(job: Job, reason: str = "name") -> str:
    if reason == "conversation":
        taken = _("Taken as an order for {agent}, continuing your conversation.")
    elif reason == "dispatcher" and job.agent.dispatcher:
        taken = _("Taken as an order for {agent}, who picks the agent.")
    else:
        taken = _("Taken as an order for {agent}.")
    sentences = [taken.format(agent=job.agent)]
    if job.attachments:
        sentences.append(_("Attached: {files}.").format(files=", ".join(job.attachments)))
    if held := why_held(job, list(Hold.objects.all()), timezone.now()):
        sentences.append(_("It waits: {reason}").format(reason=held))
    return " ".join(sentences)


@transaction.atomic
def _answer(incoming: Incoming, route: Route) -> bool:
    """Only a question is ever answered by words, and only one that had been asked by then."""
    question, *others = Decision.objects.open().filter(agent=route.agent, kind=QUESTION) or [None]
    if question is None or others or question.created_at > incoming.spoken_at:
        return False
    channel = VOICE if incoming.source == "voice" else CHAT
    if not decide(question.pk, incoming.text, channel=channel).counted:
        return False
    outcome = _("Taken as your answer to {agent}'s question “{question}”").format(
        agent=route.agent, question=question.title
    )
    settle(incoming, outcome, question.job)
    card = Card(_("{agent} has your answer").format(agent=route.agent)).say(
        f"{_heard(incoming)}{outcome}"
    )
    card.button(
        _("That was a new order"), Button.Act.NEW_ORDER, message=incoming, decision=question
    )
    card.queue(job=question.job)
    return True


def _about_yes(job: Job) -> list[str]:
    sounds_like_consent = _CONSENT.search(job.text[:40])
    waits = Decision.objects.open().filter(agent=job.agent).exclude(kind=QUESTION)
    return (
        [_("Words approve nothing: use the card's button.")]
        if sounds_like_consent and waits
        else []
    )


def _heard(incoming: Incoming) -> str:
    if incoming.source != "voice":
        return ""
    return _("Heard: “{words}”").format(words=headline(incoming.text, 2000)) + "\n"
