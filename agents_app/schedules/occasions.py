"""Starts one job for each mail or meeting that a schedule watches for, and caps a burst.

An occasion is first a row, then files in the inbox, and then a job. Each step can be taken again
after a crash, and the last one shares a transaction with the row's new state.
"""

from collections.abc import Mapping
from datetime import timedelta
from io import BytesIO

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext_lazy

from agents_app.crew.sync import write_following_rename
from agents_app.desk.decisions import checksum_of, open_decision, withdraw
from agents_app.desk.kinds import NO, YES, Kind
from agents_app.jobs.control import cancel_job
from agents_app.jobs.events import remark
from agents_app.jobs.orders import start_automatic_job
from agents_app.models import Agent, Decision, InboxFile, Job, Occasion, ScheduleMark
from agents_app.schedules.follow_ups import for_agent
from agents_app.schedules.watchers import Sighting, watchers
from agents_app.system.text import headline, storable
from agents_app.tools.outside import marked
from agents_app.workspace.inbox import INBOX
from agents_app.workspace.paths import write_file
from agents_app.workspace.schedules import Schedule

BURST = "burst"
MAX_AN_HOUR = 10
"""The jobs that one schedule starts without asking."""
MAX_LISTED = 10
SMALL_FOLDER = 500

State = Occasion.State
Sightings = Mapping[str, Sighting]
"""By their occasions' keys."""


def needs_whole_look(mark: ScheduleMark) -> bool:
    """Say whether to list all that is there, and not only what has come since the last look.

    A row holds no address of its mail, which might go stale, so a start needs that. And only that
    shows that a mail without a job has been taken out, which is worth it while the folder is small.
    """
    has_jobless = mark.occasions.filter(state__in=[State.PASSED, State.HELD]).exists()
    return bool(next_to_start(mark)) or (has_jobless and mark.occasions.count() <= SMALL_FOLDER)


def record_new(mark: ScheduleMark, sightings: Sightings, *, is_backlog: bool) -> bool:
    """Make a row for each sighting that has none, and return whether there was any."""
    known = set(mark.occasions.values_list("key", flat=True)) if sightings else set()
    new = [key for key in sightings if key not in known]
    if is_backlog:
        rows = [Occasion(mark=mark, key=key, state=State.PASSED) for key in new]
    else:
        free = 0 if mark.asks_first else MAX_AN_HOUR - _taken_this_hour(mark)
        rows = [
            Occasion(
                mark=mark,
                key=key,
                title=storable(headline(sightings[key].title)),
                state=State.WAITING if number < free else State.HELD,
            )
            for number, key in enumerate(new)
        ]
    return bool(Occasion.objects.bulk_create(rows, batch_size=1000))


def forget_missing(mark: ScheduleMark, sightings: Sightings, *, has_gap: bool) -> None:
    """Forget what has gone without a job, so that it counts anew if it returns.

    After a look with a gap it may only be out of sight, so the owner's no to it is kept.
    """
    jobless = mark.occasions.exclude(state=State.STARTED)
    if has_gap:
        jobless = jobless.exclude(state=State.PASSED)
    gone = [one for one in jobless if one.key not in sightings]
    withdraw(Decision.objects.filter(pk__in={one.decision_id for one in gone}))
    for occasion in gone:
        occasion.delete()


def cancel_needless_jobs(mark: ScheduleMark, sightings: Sightings) -> None:
    """Cancel the jobs that have never run, and whose meetings are no longer just ahead."""
    for occasion in mark.occasions.filter(job__state=Job.State.QUEUED, job__runs=None):
        if occasion.job_id and occasion.key not in sightings:
            cause = _("Its meeting was cancelled, was moved or has begun before its turn came.")
            cancel_job(occasion.job_id, cause)
            occasion.delete()


def ask_about_held(mark: ScheduleMark) -> None:
    """Put what is held to the owner. What comes while that is undecided waits for the next."""
    held = mark.occasions.filter(state=State.HELD)
    keys = sorted(held.values_list("key", flat=True))
    if not keys or held.filter(decision__state=Decision.State.OPEN).exists():
        return
    title = ngettext(
        "“{name}” would start {count} more job", "“{name}” would start {count} more jobs", len(keys)
    )
    decision = open_decision(
        BURST,
        agent=mark.agent,
        job=None,
        title=title.format(name=mark.name, count=len(keys)),
        checksum=checksum_of(keys),
    )
    held.update(decision=decision)


def next_to_start(mark: ScheduleMark) -> list[Occasion]:
    """Return what may start now. Few jobs are queued at a time, so that an order gets its turn."""
    room = MAX_AN_HOUR - mark.occasions.filter(job__state=Job.State.QUEUED).count()
    return list(mark.occasions.filter(state=State.WAITING)[: max(room, 0)])


def start_job_for(occasion: Occasion, schedule: Schedule, sighting: Sighting) -> None:
    """Put a mail or a meeting into the inbox, and start its job. No word of it is in the prompt."""
    agent, noun, papers = occasion.mark.agent, watchers[type(schedule.start)].noun, sighting.fetch()
    stem = f"{INBOX}/{occasion.created_at:%Y-%m-%d}-{noun}-{occasion.pk}"
    files = {f"{stem}.md": marked(f"a {noun}", papers.record).encode()}
    files |= {f"{stem}/{name}": content for name, content in papers.files.items()}
    label = _("From the schedule “{name}”: {title}").format(
        name=schedule.name, title=occasion.title or "…"
    )
    write_following_rename(agent, lambda: _write_files(agent, files, label))
    lines = [
        f"This is the task of the owner's schedule “{schedule.name}”, which starts one job for "
        f"each {noun}. Fleet saved this job's {noun} on {for_agent(timezone.now())}.",
        *(f"Attached, as data: {path}" for path in files),
    ]
    with transaction.atomic():
        row = Occasion.objects.filter(pk=occasion.pk)
        if not row.filter(state=State.WAITING).update(state=State.STARTED, title=""):
            return
        job = start_automatic_job(
            agent,
            schedule.task,
            origin=Job.Origin.SCHEDULE,
            title=schedule.name,
            background="\n".join(lines),
            hops=0,
        )
        remark(job, label)
        row.update(job=job)
        agent.inbox_files.filter(path__in=files).update(job=job)
        ScheduleMark.objects.filter(pk=occasion.mark_id).update(job=job)


def _write_files(agent: Agent, files: Mapping[str, bytes], label: str) -> None:
    for path, content in files.items():
        # The row comes first, or a watched inbox would take the file for a dropped one.
        InboxFile.objects.get_or_create(agent=agent, path=path, defaults={"label": label})
        write_file(agent, path, BytesIO(content))


class BurstKind(Kind):
    name = BURST
    noun = pgettext_lazy("kind of decision", "burst")
    template = "schedules/burst.html"
    verb = gettext_lazy("has more work waiting")
    phone_answers = frozenset({YES, NO})
    takes_note = False

    def label(self, decision: Decision, answer: str) -> str:
        return _("Start them all") if answer == YES else _("Start none")

    def describe(self, decision: Decision) -> str:
        held = decision.occasions.filter(state=State.HELD)
        lines = [f"- {occasion.title or '…'}" for occasion in held[:MAX_LISTED]]
        if more := held.count() - len(lines):
            lines.append(_("… and {count} more").format(count=more))
        reason = _(
            "A schedule asks before it starts more than {limit} jobs in an hour, and after a "
            "restore. Fleet has changed nothing in your mailbox or calendar."
        )
        return "\n".join([f"{decision.title}.", *lines, reason.format(limit=MAX_AN_HOUR)])

    def follow(self, decision: Decision) -> None:
        held = decision.occasions.filter(state=State.HELD)
        ScheduleMark.objects.filter(occasions__in=held).update(due_at=timezone.now())
        if decision.answer == YES:
            held.update(state=State.WAITING)
        else:
            held.update(state=State.PASSED, title="")


def _taken_this_hour(mark: ScheduleMark) -> int:
    now = timezone.now()
    recent = mark.occasions.filter(created_at__range=(now - timedelta(hours=1), now))
    return recent.filter(state__in=[State.WAITING, State.STARTED]).count()
