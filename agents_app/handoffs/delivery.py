"""Puts a handoff or a question into an inbox, and starts the job that takes it up."""

import logging
from collections.abc import Sequence
from io import BytesIO
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents_app.crew.sync import write_following_rename
from agents_app.desk.notices import dismiss, post_notice
from agents_app.handoffs import requests
from agents_app.jobs.events import remark
from agents_app.jobs.orders import start_automatic_job
from agents_app.models import Agent, Handoff, InboxFile, Job, Notice
from agents_app.system import doorbell, locks, queue
from agents_app.system.text import Refusal
from agents_app.workspace.history.commits import commit_path
from agents_app.workspace.history.git import GitError
from agents_app.workspace.inbox import INBOX, kept_file
from agents_app.workspace.paths import add_file

logger = logging.getLogger(__name__)

_WRITING = Q(state=Handoff.State.WRITING)


def deliver(handoff_id: int) -> None:
    """Deliver a written handoff or an accepted question. Repeating this does no harm."""
    with locks.holding("delivery"):
        handoff = Handoff.objects.filter(_WRITING, pk=handoff_id).first()
        if handoff and handoff.content:
            _deliver_handoff(handoff)
        elif handoff and handoff.job is None:
            _deliver_question(handoff)


def deliver_soon(handoff_id: int) -> None:
    queue.enqueue(queue.CHORES, "agents_app.handoffs.delivery.deliver", handoff_id)


def dismiss_trouble(handoff: Handoff) -> None:
    """Dismiss the notice that a handoff was not delivered, once it is on its way again."""
    dismiss(Notice.objects.filter(link=handoff.get_absolute_url(), trouble=True))


def review_handoffs(crew: Sequence[Agent]) -> None:
    """Finish what a crash cut short, and report a job that ended without writing."""
    for handoff in Handoff.objects.filter(_WRITING).select_related("job"):
        if handoff.content or handoff.job is None:
            deliver_soon(handoff.pk)
        elif not handoff.asked_id and not handoff.job.is_unfinished:
            _give_up(
                handoff, _("{source}'s job ended without writing it.").format(source=handoff.source)
            )


def free_path(agent: Agent, name: str) -> str:
    """Return a dated path in the agent's inbox at which there is neither a file nor a folder."""
    stem = f"{timezone.localdate()}-{name}"
    taken = {path.name.casefold() for path in (agent.path / INBOX).glob(f"{stem}*")}
    while {stem, f"{stem}.md"} & taken:
        stem += "-new"
    return f"{INBOX}/{stem}.md"


def _deliver_handoff(handoff: Handoff) -> None:
    try:
        paths = write_following_rename(handoff.recipient, lambda: _write_files(handoff))
    except (Refusal, OSError) as error:
        if handoff.asked:
            logger.warning("The answer to request %s was not delivered: %s", handoff.pk, error)
            cause = gettext_noop("{colleague}'s answer could not be put into the inbox.")
            requests.end_unanswered(handoff, cause)
        else:
            fault = _("It could not be put into {recipient}'s inbox: {error}")
            _give_up(handoff, fault.format(recipient=handoff.recipient, error=error))
        return
    folders = [handoff.path.removesuffix(".md")] if handoff.documents else []
    message = f"Hand over to {handoff.recipient}\n\nHandoff {handoff.pk}."
    _commit(handoff.source, handoff.recipient, [*folders, handoff.path], message)
    _record_arrival(handoff, paths)


def _deliver_question(request: Handoff) -> None:
    colleague = request.source
    try:
        write_following_rename(colleague, lambda: _write_question(request))
    except (Refusal, OSError) as error:
        logger.warning("The question of request %s was not delivered: %s", request.pk, error)
        cause = gettext_noop("The question could not be put into {colleague}'s inbox.")
        requests.end_unanswered(request, cause)
        return
    message = f"Ask {colleague}\n\nRequest {request.pk}."
    _commit(request.recipient, colleague, [request.question_path], message)
    requests.start_answering(request)


def _write_question(request: Handoff) -> None:
    if not request.source.present:
        raise Refusal(request.source.absence)
    add_file(request.source, request.question_path, BytesIO(request.question_content.encode()))


def _write_files(handoff: Handoff) -> list[str]:
    """Write the documents and then the handoff, so that whoever sees it finds them."""
    recipient, folder = handoff.recipient, PurePosixPath(handoff.path).with_suffix("")
    if not recipient.present:
        raise Refusal(recipient.absence)
    paths = []
    for document in handoff.documents:
        paths.append(str(folder / document["name"]))
        with kept_file(handoff.key, document["name"]).open("rb") as content:
            add_file(recipient, paths[-1], content)
    add_file(recipient, handoff.path, BytesIO(handoff.content.encode()))
    return [handoff.path, *paths]


def _commit(sender: Agent, receiver: Agent, paths: list[str], message: str) -> None:
    try:
        for path in paths:
            commit_path(f"{receiver.folder}/{path}", author=sender.name, message=message)
    except (GitError, OSError):
        logger.exception("%s could not be committed; %s's next run will", paths, receiver)


@transaction.atomic
def _record_arrival(handoff: Handoff, paths: list[str]) -> None:
    assert handoff.job
    if handoff.starts_work:
        case = _("anonymised") if handoff.anonymised else handoff.case
        handoff.recipient_job = start_automatic_job(
            handoff.recipient,
            handoff.task,
            origin=Job.Origin.HANDOFF,
            title=_("From {source}: {case}").format(source=handoff.source, case=case),
            background=f"A handoff from {handoff.source} is in your inbox, as data: {handoff.path}",
            parent=handoff.job,
            hops=handoff.job.hops + 1,
        )
    reader = handoff.decision.job if handoff.asked else handoff.recipient_job
    origin = {"handoff": handoff, "job": reader}
    for path in paths:
        InboxFile.objects.update_or_create(agent=handoff.recipient, path=path, defaults=origin)
    handoff.state, handoff.delivered_at = Handoff.State.DELIVERED, timezone.now()
    handoff.save(update_fields=["state", "delivered_at", "recipient_job"])
    remark(
        handoff.job, _("The handoff is in {recipient}'s inbox.").format(recipient=handoff.recipient)
    )
    if handoff.asked:
        requests.report_answer(handoff)
    doorbell.refresh_pages()


@transaction.atomic
def _give_up(handoff: Handoff, fault: str) -> None:
    unchanged = Handoff.objects.filter(_WRITING, pk=handoff.pk, checksum=handoff.checksum)
    if unchanged.update(state=Handoff.State.NOT_DELIVERED, fault=fault):
        heading = _("The handoff to {recipient} was not delivered").format(
            recipient=handoff.recipient
        )
        link = handoff.get_absolute_url()
        post_notice(handoff.source, None, fault, trouble=True, heading=heading, link=link)
