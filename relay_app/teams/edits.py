"""Handles the owner's edits and deletions of messages in Teams."""

import uuid
from contextlib import suppress

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.crew.names import find_addressee
from agents_app.crew.sync import refresh_crew, write_following_rename
from agents_app.jobs.control import cancel_job, tell_job
from agents_app.jobs.dispatch import dispatch
from agents_app.jobs.events import record, remark
from agents_app.jobs.orders import place_order
from agents_app.jobs.routing import choose_route, without_new_topic
from agents_app.jobs.states import lock_job
from agents_app.models import Agent, Event, Job, Message
from agents_app.system import doorbell
from agents_app.system.text import Refusal, accept_text, headline
from agents_app.workspace.inbox import write_order_to_inbox
from relay_app.models import Incoming
from relay_app.teams.activities import Activity
from relay_app.teams.messages import handle_command, handle_words, order_key
from relay_app.teams.outbox import close_message, reply
from relay_app.teams.quotes import activity_of, versions_of

STOPPED = gettext_lazy("That job has stopped. {agent} hears of your change if you start it again.")


def is_outdated(incoming: Incoming, activity: Activity) -> bool:
    """Tell whether a later edit or deletion of this message waits too, as after an outage."""
    changes = versions_of(activity.id).exclude(envelope__activity__type="message")
    return changes.last() not in (None, incoming)


def handle_change(incoming: Incoming, activity: Activity) -> None:
    """Act on an edit or a deletion."""
    versions = list(versions_of(activity.id).exclude(state=Incoming.State.STORED))
    if not versions:
        raise Refusal(_("Fleet does not know the message that you changed, so it did nothing."))
    original = activity_of(versions[0])
    taken = [one for one in versions if one.state == Incoming.State.TAKEN]
    before = activity_of(taken[-1]) if taken else None
    if activity.kind == "edit":
        if any(_has_lost_quote_markup(activity_of(one), activity) for one in versions):
            raise Refusal(
                _(
                    "In this edit, Fleet cannot tell your words from a quotation or a link's "
                    "title, so it did nothing. Send a new message."
                )
            )
        if before and before.text == activity.text and not _adds_to(before, activity):
            close_message(incoming, _("Nothing to do."))
            return

    order = Job.objects.filter(key__in=map(order_key, versions)).first()
    job = order or next((one.job for one in taken if one.job), None)
    if order and activity.kind == "edit" and _handle_as_command(incoming, order):
        return
    if job and before:
        _change_job(incoming, job, before, activity, is_order=bool(order))
        return
    versions_of(activity.id).filter(taken_as=Incoming.TakenAs.MATERIAL).update(taken_as="")
    if activity.kind == "deletion":
        close_message(incoming, _("Nothing to do."))
    else:
        files = () if activity.files else original.files
        attachments = (*activity.attachments, *files)
        handle_words(incoming, activity.model_copy(update={"attachments": attachments}))


def _has_lost_quote_markup(earlier: Activity, edited: Activity) -> bool:
    """Tell whether an edit lacks the HTML that kept others' text apart from the owner's."""
    was, now = earlier.typed, edited.typed
    return not edited.html and bool(
        was.needs_html
        or (was.forwarded and not now.forwarded)
        or (was.quoted and not now.quoted)
        or (was.replies and not now.replies)
    )


def _adds_to(before: Activity, edited: Activity) -> bool:
    is_new_text = not set(edited.typed.passages) <= set(before.typed.passages)
    return is_new_text or len(edited.files) > len(before.files)


def _handle_as_command(incoming: Incoming, order: Job) -> bool:
    """Handle an edit that corrects a mistyped "stop" or "status", and cancel its order."""
    crew = refresh_crew()
    with transaction.atomic():
        is_command = handle_command(incoming, crew)
        if is_command and lock_job(order.pk).is_unfinished:
            reply(_("Cancelled: {job}").format(job=cancel_job(order.pk)))
    return is_command


def _change_job(
    incoming: Incoming, job: Job, before: Activity, after: Activity, *, is_order: bool
) -> None:
    crew = refresh_crew()
    is_edit = after.kind == "edit"
    with transaction.atomic():
        job = lock_job(job.pk)
        if is_edit and after.text in ("", before.text):
            outcome = _("Your words to {agent} stay as they were.").format(agent=job.agent)
        elif is_order and not job.runs.exists():
            outcome = _reword(job, after.text, crew) if is_edit else _withdraw(job)
        elif job.state != Job.State.DONE:
            outcome = _tell(incoming, job, _describe_change(before, after))
        else:
            outcome = ""
        if outcome:
            _confirm(incoming, job, outcome, _adds_to(before, after))
    if not outcome:
        key = uuid.uuid5(order_key(incoming), "news")
        news = _describe_change(before, after)
        job = place_order(
            news, origin=Job.Origin.TEAMS, route=choose_route(news, after=job), key=key
        )
        outcome = _("{agent} had already finished, and is told of your change.")
        _confirm(incoming, job, outcome.format(agent=job.agent), _adds_to(before, after))
    with suppress(Refusal, OSError):  # Its run tries again.
        write_following_rename(job.agent, lambda: write_order_to_inbox(job))


@transaction.atomic
def _confirm(incoming: Incoming, job: Job, outcome: str, has_more: bool) -> None:
    if has_more:
        outcome += " " + _("An edit adds no file or quotation. Send it as a new message.")
    close_message(incoming, outcome, job)
    reply(outcome, job)


def _withdraw(job: Job) -> str:
    if job.is_unfinished:
        cancel_job(job.pk)
    return _("You deleted the order before {agent} started, so it is cancelled: {job}").format(
        agent=job.agent, job=job
    )


def _reword(job: Job, text: str, crew: list[Agent]) -> str:
    """Change an order that no agent has seen. A name in it may give it to another."""
    job.text = accept_text(text, _("order"))
    words = without_new_topic(text, crew)
    if (named := find_addressee(words, crew)) and named != job.agent:
        job.agent, job.follows = named, None
    if words != text:
        job.is_new_topic, job.follows = True, None
    job.save(update_fields=["text", "agent", "follows", "is_new_topic"])
    job.messages.filter(kind=Message.Kind.ORDER).update(text=job.text)
    job.inbox_files.filter(agent=job.agent).delete()  # So that its record is written anew.
    remark(job, _("You edited the order in Teams."))
    record(job, Event.Kind.OWNER, job.text)
    doorbell.refresh_pages()
    dispatch()
    outcome = _("{agent} had not started, and gets the order as you edited it.")
    return str(STOPPED if job.is_retryable else outcome).format(agent=job.agent)


def _describe_change(before: Activity, after: Activity) -> str:
    """Describe the change for the agent, in the owner's voice and without any quoted text."""
    old = headline(before.text, 300) or _("(without words of mine)")
    if after.kind == "deletion":
        return _(
            "I have deleted my message “{old}”. Do nothing more for it, undo nothing, and tell "
            "me briefly what you have done for it already."
        ).format(old=old)
    return _("I have edited my message “{old}”. Go by what it says now:\n\n{new}").format(
        old=old, new=after.text
    )


def _tell(incoming: Incoming, job: Job, news: str) -> str:
    """Tell an unfinished job of the change. A job that has stopped is not restarted for it."""
    incoming.taken_as = Incoming.TakenAs.ADDITION
    if job.is_retryable:
        job.messages.create(kind=Message.Kind.ADDITION, text=news)
        record(job, Event.Kind.OWNER, news)
        outcome = str(STOPPED)
    else:
        tell_job(job.pk, news, origin=Job.Origin.TEAMS)
        outcome = _(
            "{agent} already has your message, and is told of your change. "
            "“{agent} stop” cancels the work."
        )
    return outcome.format(agent=job.agent)
