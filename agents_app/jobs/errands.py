"""Jobs that Fleet starts by a rule, and not on an order."""

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from agents_app import doorbell
from agents_app.desk.notices import post_notice
from agents_app.jobs.dispatch import dispatch
from agents_app.jobs.events import record, remark
from agents_app.jobs.states import move
from agents_app.models import Agent, Conversation, Event, Job, Message


@transaction.atomic
def start_errand(
    agent: Agent,
    task: str,
    *,
    origin: Job.Origin,
    background: str,
    title: str = "",
    hops: int,
    parent: Job | None = None,
    conversation: Conversation | None = None,
    room: str = "",
) -> Job:
    """`task` must be the owner's or Fleet's words, never an agent's.

    `hops` counts the jobs since the owner's last act. Past the limit the job does not start.
    """
    job = Job.objects.create(
        agent=agent,
        origin=origin,
        text=task,
        title=title,
        background=background,
        parent=parent,
        hops=hops,
        conversation=conversation,
        room=room,
    )
    job.messages.create(kind=Message.Kind.ORDER, text=task)
    # The agent gets Fleet's own paragraphs in English, and the owner in their language.
    record(job, Event.Kind.OWNER, "\n\n".join(map(_, task.split("\n\n"))))
    if hops > settings.FLEET_MAX_HOPS:
        _end_chain(job)
    dispatch()
    doorbell.refresh_pages()
    return job


def _end_chain(job: Job) -> None:
    cause = _(
        "{limit} jobs have started one another without a word from you, so Fleet "
        "did not start this one."
    ).format(limit=settings.FLEET_MAX_HOPS)
    move(job, [Job.State.QUEUED], Job.State.BLOCKED, result=cause)
    remark(job, cause)
    post_notice(job.agent, job, cause, trouble=True)
