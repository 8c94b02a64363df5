"""Creates jobs: from the owner's orders, and from Fleet's own rules."""

import logging
import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import DatabaseError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.crew.sync import write_following_rename
from agents_app.desk.notices import post_notice
from agents_app.jobs.dispatch import dispatch, offer
from agents_app.jobs.events import record, remark
from agents_app.jobs.routing import Route, choose_route, is_only_new_topic
from agents_app.jobs.states import move
from agents_app.models import Agent, Conversation, Event, Job, Message
from agents_app.system import doorbell
from agents_app.system.text import Refusal, accept_text
from agents_app.workspace.inbox import keep_attachments, write_order_to_inbox

logger = logging.getLogger(__name__)


def place_order(
    text: str,
    *,
    origin: Job.Origin,
    files: Sequence["File[Any]"] = (),
    route: Route | None = None,
    key: uuid.UUID | None = None,
    given_at: datetime | None = None,
    customer: str = "",
) -> Job:
    """Accept an order. Once this returns, the order survives a crash.

    `route` comes from `choose_route`, which by default is given the text alone. `customer` is the
    name of the one on whose page the order was given.
    """
    text = accept_text(text, _("order"))
    # One query: between two, the first try could arrive and pass for another order.
    earlier = Job.objects.filter(key=key).first() if key else None
    if earlier and earlier.text == text:
        return earlier
    if key is None or earlier:
        key = uuid.uuid4()

    now = given_at or timezone.now()
    route = route or choose_route(text, given_at=given_at)
    if not files and is_only_new_topic(text, [route.agent]):
        raise Refusal(_("Say what the new topic is, in the same order."))
    attachments = keep_attachments(key, files)
    fields = {
        "agent": route.agent,
        "origin": origin,
        "text": text,
        "customer": customer,
        "attachments": attachments,
        "follows": route.follows,
        "is_new_topic": route.is_new_topic,
    }

    with transaction.atomic():
        times = {"created_at": now, "exchanged_at": now, "offered_at": timezone.now()}
        job, created = Job.objects.get_or_create(key=key, defaults={**fields, **times})
        if created:
            job.messages.create(kind=Message.Kind.ORDER, text=text)
            record(job, Event.Kind.OWNER, text, attachments=attachments)
            offer(job)
            doorbell.refresh_pages()
    try:
        if Job.objects.filter(state=Job.State.WAITING).exists():
            dispatch()  # It may have to make room.
        write_following_rename(job.agent, lambda: write_order_to_inbox(job))
    except (Refusal, OSError, DatabaseError) as fault:
        logger.warning("Order %s is not in the inbox yet; its run tries again: %s", job.pk, fault)
    return job


@transaction.atomic
def start_automatic_job(
    agent: Agent,
    task: str,
    *,
    origin: Job.Origin,
    background: str,
    title: str = "",
    hops: int,
    parent: Job | None = None,
    follows: Job | None = None,
    conversation: Conversation | None = None,
    confined_dir: str = "",
) -> Job:
    """Start a job by a rule. `task` must be the owner's or Fleet's words, never an agent's.

    `hops` counts the jobs since the owner's last act. Past the limit the job does not start.
    """
    job = Job.objects.create(
        agent=agent,
        origin=origin,
        text=task,
        title=title,
        background=background,
        parent=parent,
        follows=follows,
        hops=hops,
        conversation=conversation,
        confined_dir=confined_dir,
    )
    job.messages.create(kind=Message.Kind.ORDER, text=task)
    record(job, Event.Kind.OWNER, word_task(task))
    if hops > settings.FLEET_MAX_HOPS:
        _end_chain(job)
    dispatch()
    doorbell.refresh_pages()
    return job


def word_task(task: str) -> str:
    """Put Fleet's own paragraphs of a task into the owner's language. The agent gets English."""
    return "\n\n".join(paragraph and _(paragraph) for paragraph in task.split("\n\n"))


def _end_chain(job: Job) -> None:
    cause = _(
        "{limit} jobs have started one another without a word from you, so Fleet "
        "did not start this one."
    ).format(limit=settings.FLEET_MAX_HOPS)
    move(job, [Job.State.QUEUED], Job.State.BLOCKED, result=cause)
    remark(job, cause)
    post_notice(job.agent, job, cause, trouble=True)
