"""Starts the jobs of the schedules in agent.json, and puts their results on the desk.

A schedule advances in one transaction with its job, so a crash neither loses nor repeats a run.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.budgets.reserve import STARTED_BY_HAND
from agents_app.desk.notices import Notifier, post_notice
from agents_app.jobs.events import remark
from agents_app.jobs.orders import start_automatic_job
from agents_app.models import Agent, Hold, Job, ScheduleMark
from agents_app.schedules.follow_ups import for_agent, start_due_follow_ups
from agents_app.schedules.watching import (
    begin_watching,
    is_look_due,
    offer_looks,
    stop_watching,
    watched_by,
)
from agents_app.system import doorbell
from agents_app.system.periodic import run_each
from agents_app.system.text import Refusal
from agents_app.workspace.manifest import read_manifest
from agents_app.workspace.reading import BrokenFile
from agents_app.workspace.schedules import Schedule
from agents_app.workspace.timetables import Timetable, moment_of

FAR_AHEAD = timedelta(hours=27)
"""A time that is further ahead than any two zones are apart came from a wrong clock."""
LONGEST_HOLD = timedelta(days=32)

Marks = dict[tuple[int, str], ScheduleMark]
"""By agent and name."""


def start_due_schedules(crew: Sequence[Agent], now: datetime) -> None:
    """Start the job of each schedule that is due, and have those that watch take their looks.

    While an agent.json is broken, its schedules wait as they do while Fleet is stopped.
    """
    marks = ScheduleMark.objects.exclude(due_at=None)
    running = {(mark.agent_id, mark.name): mark for mark in marks}
    steps: list[Callable[[], None]] = []
    looks = []
    for agent in crew:
        try:
            schedules = [one for one in read_manifest(agent.path).schedules if one.enabled]
        except BrokenFile:
            running = {key: mark for key, mark in running.items() if mark.agent_id != agent.pk}
            continue
        for schedule in schedules:
            if isinstance(timetable := schedule.start, Timetable):
                due_at = _stored_due(_take_mark(running, agent, schedule.name), timetable)
                if due_at is None or due_at <= now:
                    steps.append(partial(_advance, agent, schedule, timetable, now))
            elif mark := _take_mark(running, agent, schedule.name, watched_by(schedule)):
                looks += [mark] if is_look_due(mark, now) else []
            else:
                former = _take_renamed_mark(running, agent, schedule)
                steps.append(partial(begin_watching, agent, schedule, former))
    # A folder that is away for a moment must not make the mail that comes meanwhile look old.
    ended = [
        partial(_stop, mark)
        for mark in running.values()
        if not mark.watched or mark.agent in crew or mark.agent.retired
    ]
    run_each([*ended, partial(offer_looks, looks, now), *steps])


def next_runs(timetable: Timetable, mark: ScheduleMark | None, count: int = 3) -> list[datetime]:
    """Return a schedule's next times, or those that it would have if it were switched on."""
    first = _stored_due(mark, timetable) or _first_due(mark, timetable, timezone.now())
    zone = timezone.get_current_timezone()
    later = timetable.moments_after(max(first, timezone.now()), zone)
    return [first, *islice(later, count - 1)]


def schedules_of(agent: Agent) -> list[Schedule]:
    with suppress(BrokenFile):
        return read_manifest(agent.path).schedules
    return []


@transaction.atomic
def run_schedule_now(agent: Agent, name: str) -> Job:
    """Start a schedule's job by hand, even if it is off. Its next time stays as it is."""
    schedule = next((one for one in read_manifest(agent.path).schedules if one.name == name), None)
    if schedule is None:
        raise Refusal(_("{agent} has no such schedule any more.").format(agent=agent))
    if not isinstance(schedule.start, Timetable):
        raise Refusal(_("This schedule needs a mail or a meeting to start on."))
    mark = _lock_mark(agent, schedule)
    if mark.job and mark.job.is_unfinished:
        raise Refusal(_("Its last job is not finished. Let it finish, or cancel it."))
    job = _start(mark, schedule, STARTED_BY_HAND)
    mark.save()
    return job


def start_due_jobs(crew: Sequence[Agent]) -> None:
    """Start the jobs of the schedules and follow-ups that are due."""
    now = timezone.now()
    run_each([partial(start_due_schedules, crew, now), partial(start_due_follow_ups, now)])


def forget_wrong_times() -> None:
    """Reset the waits that began while the clock was far ahead, which would last till then."""
    now = timezone.now()
    ahead = now + FAR_AHEAD
    Job.objects.filter(state=Job.State.QUEUED, not_before__gt=ahead).update(not_before=None)
    Agent.objects.filter(watching_since__gt=ahead).update(watching_since=now)
    # A usage limit may really last for weeks, but not so long, and it cannot begin in the future.
    wrong = Q(created_at__gt=ahead) | Q(retry_at__gt=now + LONGEST_HOLD)
    Hold.objects.filter(wrong).exclude(retry_at=None).update(created_at=now, retry_at=now)


class ResultNotifier(Notifier):
    """Puts a scheduled job's result on the desk, because nobody is watching that job."""

    def job_done(self, job: Job) -> None:
        if job.origin == Job.Origin.SCHEDULE and job.result:
            post_notice(job.agent, job, job.result)


def _take_mark(running: Marks, agent: Agent, name: str, watched: str = "") -> ScheduleMark | None:
    """Take a schedule's mark out of those that are running, unless it watches something else."""
    mark = running.get((agent.pk, name))
    return running.pop((agent.pk, name)) if mark and mark.watched == watched else None


def _take_renamed_mark(running: Marks, agent: Agent, schedule: Schedule) -> ScheduleMark | None:
    """Take the mark of a schedule that watched the same, and whose name is gone."""
    gone = {name for _agent, name in running} - {one.name for one in schedules_of(agent)}
    marks = (_take_mark(running, agent, name, watched_by(schedule)) for name in sorted(gone))
    return next(filter(None, marks), None)


@transaction.atomic
def _stop(mark: ScheduleMark) -> None:
    ScheduleMark.objects.filter(pk=mark.pk).update(timetable="", due_at=None)
    if mark.watched:
        stop_watching(mark)


@transaction.atomic
def _advance(agent: Agent, schedule: Schedule, timetable: Timetable, now: datetime) -> None:
    """Start a due job and store the next time.

    The next time is counted from now, so all missed runs collapse into this one.
    """
    mark = _lock_mark(agent, schedule)
    due_at = _stored_due(mark, timetable)
    if due_at and due_at > now:
        return
    if due_at:
        _start_or_skip(mark, schedule, due_at)
        mark.served = f"{timezone.localtime(now):%Y-%m-%dT%H:%M}"
    mark.due_at = _first_due(mark, timetable, now)
    mark.timetable, mark.zone = str(timetable), timezone.get_current_timezone_name()
    mark.save()
    doorbell.refresh_pages()


def _start_or_skip(mark: ScheduleMark, schedule: Schedule, due_at: datetime) -> None:
    if mark.job and mark.job.is_unfinished:
        if not mark.skipped:
            remark(mark.job, _("Its schedule skips its runs until this job is finished."))
        mark.skipped += 1
    else:
        _start(mark, schedule, f"It fell due on {for_agent(due_at)}.")


def _start(mark: ScheduleMark, schedule: Schedule, cause: str) -> Job:
    lines = [f"This is the task of the owner's schedule “{schedule.name}”. {cause}"]
    if mark.job:
        lines.append(f"Its last job began on {for_agent(mark.job.created_at)}.")
    job = start_automatic_job(
        mark.agent,
        schedule.task,
        origin=Job.Origin.SCHEDULE,
        title=schedule.name,
        background="\n".join(lines),
        hops=0,
    )
    mark.job, mark.skipped = job, 0
    return job


def _lock_mark(agent: Agent, schedule: Schedule) -> ScheduleMark:
    marks = ScheduleMark.objects.select_for_update()
    return marks.get_or_create(agent=agent, name=schedule.name)[0]


def _stored_due(mark: ScheduleMark | None, timetable: Timetable) -> datetime | None:
    """Return the stored next time, unless it was worked out for other days or another zone."""
    basis = (str(timetable), timezone.get_current_timezone_name())
    if not (mark and mark.due_at and (mark.timetable, mark.zone) == basis):
        return None
    # So is one that skips runs, which was worked out while the clock was far ahead.
    horizon = timezone.now() + FAR_AHEAD
    later = timetable.moments_after(horizon, timezone.get_current_timezone())
    return None if mark.due_at > horizon and mark.due_at > next(later) else mark.due_at


def _first_due(mark: ScheduleMark | None, timetable: Timetable, now: datetime) -> datetime:
    """Work out the next time, skipping one that a move westwards shows a second time."""
    zone = timezone.get_current_timezone()
    if mark and mark.served and mark.timetable == str(timetable):
        served = moment_of(datetime.fromisoformat(mark.served), zone)
        now = served if now < served <= now + FAR_AHEAD else now
    return next(timetable.moments_after(now, zone))
