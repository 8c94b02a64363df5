"""Looks at the mail folders and the calendar that schedules watch, and reports what hinders that.

The sweep says when a look is due, and a chore takes it. A look calls no model.
"""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _

from agents_app.desk.decisions import checksum_of, withdraw
from agents_app.desk.notices import dismiss, on_desk, post_once
from agents_app.jobs.holds import erasure_fault
from agents_app.models import Agent, Decision, Occasion, ScheduleMark
from agents_app.schedules import occasions
from agents_app.schedules.watchers import (
    AlreadyTold,
    NotThereYet,
    Offline,
    SignInRefused,
    Vanished,
    watchers,
)
from agents_app.system import doorbell, locks, queue
from agents_app.system.periodic import run_each
from agents_app.system.text import Refusal, storable
from agents_app.workspace.manifest import read_manifest
from agents_app.workspace.reading import BrokenFile
from agents_app.workspace.schedules import MailInFolder, Schedule, Trigger

logger = logging.getLogger(__name__)

LOCK = "watching"
PATIENT_LOOKS = 15
"""A laptop is often offline, so that is news only after so many looks in a row."""
AFTER_REFUSED_SIGN_IN = timedelta(minutes=30)


def in_words(trigger: Trigger) -> str:
    """Tell the owner how Fleet has understood a trigger."""
    if isinstance(trigger, MailInFolder):
        return _(
            "Each mail that comes into the folder “{folder}” starts one job. What is there when "
            "you switch it on starts nothing."
        ).format(folder=trigger.folder)
    now = timezone.now()
    return _(
        "Each meeting with outside attendees starts one job, {lead} ahead. One that is closer than "
        "that starts it at once."
    ).format(lead=timeuntil(now + trigger.lead, now))


def watched_by(schedule: Schedule) -> str:
    """Return a checksum of what a schedule watches, which an erasure of names leaves alone."""
    return checksum_of(repr(schedule.start).casefold())


@transaction.atomic
def begin_watching(agent: Agent, schedule: Schedule, former: ScheduleMark | None) -> None:
    """Have a first look taken. A renamed schedule goes on from its `former` mark."""
    marks = agent.schedule_marks.filter(name=schedule.name)
    if former:
        marks.delete()
        ScheduleMark.objects.filter(pk=former.pk).update(name=schedule.name)
    else:
        mark = agent.schedule_marks.get_or_create(name=schedule.name)[0]
        marks.update(watched=watched_by(schedule), due_at=timezone.now(), skipped=0)
        offer_looks([mark], timezone.now())
    doorbell.refresh_pages()


@transaction.atomic
def stop_watching(mark: ScheduleMark) -> None:
    """Forget all but what has had its job."""
    withdraw(Decision.objects.filter(pk__in=mark.occasions.values("decision")))
    mark.occasions.exclude(state=Occasion.State.STARTED).delete()
    row = ScheduleMark.objects.filter(pk=mark.pk)
    _set_fault(row.get(), "")
    row.update(watched="", watching_since=None, cursor="", failures=0, asks_first=False)
    doorbell.refresh_pages()


def is_look_due(mark: ScheduleMark, now: datetime) -> bool:
    """Say whether it is time. One that is further off than any wait came from a wrong clock."""
    longest = max(AFTER_REFUSED_SIGN_IN, timedelta(seconds=settings.FLEET_WATCH_SECONDS))
    return not (mark.due_at and now < mark.due_at <= now + 2 * longest)


def offer_looks(marks: Sequence[ScheduleMark], now: datetime) -> None:
    """Queue one task for these looks, unless a slow server still has the last one waiting."""
    if marks and not locks.is_held(LOCK):
        numbers = [mark.pk for mark in marks]
        later = now + timedelta(seconds=settings.FLEET_WATCH_SECONDS)
        ScheduleMark.objects.filter(pk__in=numbers).update(due_at=later)
        queue.enqueue(queue.CHORES, "agents_app.schedules.watching.take_looks", *numbers)


@transaction.atomic
def look_soon(agent: Agent, name: str, *, with_passed: bool = False) -> None:
    """Have the next sweep look. `with_passed` treats what has started nothing as newly come."""
    marks = agent.schedule_marks.filter(name=name).exclude(watched="")
    if not marks.update(due_at=timezone.now()):
        raise Refusal(_("This schedule is not watching anything. Switch it on first."))
    if with_passed:
        Occasion.objects.filter(mark__in=marks, state=Occasion.State.PASSED).delete()
        marks.update(cursor="")
        doorbell.refresh_pages()


def take_looks(*numbers: int) -> None:
    with locks.holding(LOCK):
        marks = ScheduleMark.objects.filter(pk__in=numbers).select_related("agent")
        run_each(partial(_look_and_report, mark) for mark in marks.order_by("pk"))


def _look_and_report(mark: ScheduleMark) -> None:
    try:
        manifest = read_manifest(mark.agent.path)
    except BrokenFile:
        return
    schedule = next((one for one in manifest.schedules if one.name == mark.name), None)
    if not (schedule and schedule.enabled and watched_by(schedule) == mark.watched):
        return
    if erasure_fault():
        return
    try:
        if (grant := watchers[type(schedule.start)].grant) not in manifest.tools:
            cause = _('{agent} lacks the grant "{grant}". Add it under Settings → Agents, Tools.')
            raise Refusal(cause.format(agent=mark.agent, grant=grant))
        _look(mark, schedule)
    except Refusal as refusal:
        _report(mark, refusal)
    except Exception:
        logger.exception("The schedule %s could not look", mark.pk)
        _report(mark, Offline(_("Fleet met a fault of its own. state/logs/chores.log has more.")))
    else:
        _report(mark, None)


def _look(mark: ScheduleMark, schedule: Schedule) -> None:
    """Record what is new, and start the jobs whose turn it is."""
    is_mail = isinstance(schedule.start, MailInFolder)
    former_account, _line_break, cursor = mark.cursor.rpartition("\n")
    cursor = "" if occasions.needs_whole_look(mark) else cursor
    look = watchers[type(schedule.start)].look(schedule.start, cursor)
    account = checksum_of(look.account)
    sightings = {checksum_of(one.identity): one for one in look.sightings}
    with transaction.atomic():
        # The schedule may have been switched off, or told to look at everything, meanwhile.
        row = ScheduleMark.objects.filter(pk=mark.pk, watched=mark.watched, cursor=mark.cursor)
        since = mark.watching_since or timezone.now()
        next_cursor = f"{account}\n{look.cursor}"
        if not row.update(cursor=next_cursor, watching_since=since, asks_first=False):
            return
        is_first = mark.watching_since is None or former_account not in ("", account)
        if not cursor:
            occasions.forget_missing(mark, sightings, has_gap=bool(look.gap))
        if not is_mail:
            occasions.cancel_needless_jobs(mark, sightings)
        if occasions.record_new(mark, sightings, is_backlog=is_mail and is_first) or is_first:
            doorbell.refresh_pages()
        occasions.ask_about_held(mark)
    _start_jobs(mark, schedule, sightings)
    if look.gap:
        raise Refusal(look.gap)


def _start_jobs(mark: ScheduleMark, schedule: Schedule, sightings: occasions.Sightings) -> None:
    """Start what may start. One that fails waits for the next look, and holds up no other."""
    faults = []
    for occasion in occasions.next_to_start(mark):
        if sighting := sightings.get(occasion.key):
            try:
                occasions.start_job_for(occasion, schedule, sighting)
            except Vanished:
                continue
            except Exception as fault:
                faults.append(fault)
    if faults:
        raise faults[0]


@transaction.atomic
def _report(looked: ScheduleMark, refusal: Refusal | None) -> None:
    """Record how a look went."""
    mark = ScheduleMark.objects.filter(pk=looked.pk, watched=looked.watched).first()
    if mark is None:
        return
    mark.failures = mark.failures + 1 if isinstance(refusal, Offline) else 0
    if isinstance(refusal, NotThereYet):
        mark.watching_since, mark.cursor = mark.watching_since or timezone.now(), ""
    if isinstance(refusal, SignInRefused):
        mark.due_at = timezone.now() + AFTER_REFUSED_SIGN_IN
    mark.save()
    fault = storable(str(refusal or ""))
    if 0 < mark.failures < PATIENT_LOOKS:
        _set_fault(mark, mark.fault or fault)  # Only the page shows it so far.
        return
    is_news = fault != mark.fault or mark.failures == PATIENT_LOOKS
    _set_fault(mark, fault)
    if fault and is_news and not isinstance(refusal, AlreadyTold):
        heading = _("A schedule cannot watch your mail or calendar")
        post_once(_notice_key(fault), heading, fault, link=reverse("schedules"))


def _set_fault(mark: ScheduleMark, fault: str) -> None:
    """Store why a schedule cannot look. Its last cause's notice goes once that stops no other."""
    if fault != mark.fault:
        ScheduleMark.objects.filter(pk=mark.pk).update(fault=fault)
        if not ScheduleMark.objects.filter(fault=mark.fault).exists():
            dismiss(on_desk(_notice_key(mark.fault)))
        doorbell.refresh_pages()


def _notice_key(fault: str) -> str:
    return f"watching-{checksum_of(fault)}"
