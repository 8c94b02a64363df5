"""Starts a job for files dropped into an inbox, where agent.json asks for that."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app import doorbell
from agents_app.handoffs.stillness import Stillness
from agents_app.jobs.errands import start_errand
from agents_app.jobs.recovery import register_sweep
from agents_app.models import Agent, Handoff, InboxFile, Job, Run
from agents_app.text import Refusal, headline
from agents_app.workspace.inbox import INBOX, is_order_record
from agents_app.workspace.paths import Entry, list_folder, resolve

TASK = gettext_lazy("New files have arrived in your inbox. Deal with them as your role requires.")
SETTLING = timedelta(seconds=1)
_UNFINISHED = (".tmp", ".part", ".crdownload", ".download")

_without_news: dict[int, tuple[object, Stillness]] = {}
"""By agent: the inbox as it was when it last held nothing new, and the terms of that look."""


@register_sweep
def look_at_inboxes(crew: Sequence[Agent]) -> None:
    for agent in crew:
        if agent.watching_since is not None:
            _look_at_inbox(agent, agent.watching_since)


def _look_at_inbox(agent: Agent, since: datetime) -> None:
    terms = (agent.fingerprint, since)
    earlier, stillness = _without_news.pop(agent.pk, (None, None))
    if stillness and earlier == terms and stillness.lasts():
        _without_news[agent.pk] = terms, stillness
        return
    now, stillness = timezone.now(), Stillness(agent.path / INBOX, _may_be_drop)
    drops = _new_drops(agent, since)
    if drops and all(abs(now - entry.changed_at) > SETTLING for entry in drops):
        _start_on(agent, drops)
    elif not drops and stillness.began_before(now - SETTLING):
        _without_news[agent.pk] = terms, stillness


def list_inbox(agent: Agent) -> list[Entry]:
    with suppress(Refusal):
        return [entry for entry in list_folder(agent, INBOX) if not entry.name.startswith(".")]
    return []


def mark_handled(agent: Agent, path: str) -> None:
    if str(resolve(agent, path)) not in {entry.path for entry in list_inbox(agent)}:
        raise Refusal(_("{path} is not in {agent}'s inbox.").format(path=path, agent=agent))
    InboxFile.objects.update_or_create(agent=agent, path=path, defaults={"marked_handled": True})
    doorbell.refresh_pages()


def _may_be_drop(name: str) -> bool:
    return not (name.startswith((".", "~$")) or name.endswith(_UNFINISHED) or is_order_record(name))


def _new_drops(agent: Agent, since: datetime) -> list[Entry]:
    entries = [
        one for one in list_inbox(agent) if one.changed_at > since and _may_be_drop(one.name)
    ]
    if not entries:
        return []
    handoffs = Handoff.objects.filter(recipient=agent).values_list("path", flat=True)
    rows = agent.inbox_files.values_list("path", "job__origin", "created_at")
    # Next week's export has the same name. Opening a file can move one of its times, but not both.
    taken_up = {path: moment for path, origin, moment in rows if origin == Job.Origin.INBOX}
    replaced = {
        one.path
        for one in entries
        if one.path in taken_up and min(one.modified_at, one.changed_at) > taken_up[one.path]
    }
    known = {*(row[0] for row in rows), *handoffs} - replaced
    return [entry for entry in entries if not {entry.path, f"{entry.path}.md"} & known]


@transaction.atomic
def _start_on(agent: Agent, drops: list[Entry]) -> None:
    names = [f"New, as data: {headline(entry.path, 300)}" for entry in drops[:100]]
    job = start_errand(
        agent,
        str(TASK),
        origin=Job.Origin.INBOX,
        background="\n".join(names),
        hops=_hops_at(max(entry.changed_at for entry in drops)) + 1,
    )
    anew = {"job": job, "marked_handled": False, "created_at": timezone.now()}
    for entry in drops:
        InboxFile.objects.update_or_create(agent=agent, path=entry.path, defaults=anew)


def _hops_at(moment: datetime) -> int:
    """A hook or a server of a job that was running may have dropped it, so the chain counts on."""
    was_open = Q(ended_at=None) | Q(ended_at__gte=moment - SETTLING)
    run = Run.objects.filter(was_open, started_at__lte=moment).order_by("-job__hops").first()
    return run.job.hops if run else 0
