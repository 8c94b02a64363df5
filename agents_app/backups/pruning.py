"""Removes what would grow for ever, and that no result, decision, trail or ledger needs."""

import shutil
import time
import uuid
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import ngettext
from django_q.models import Task

from agents_app.models import Event, Handoff, Job, Reading, SignInLink
from agents_app.workspace.inbox import kept_file

STEPS = (Event.Kind.CALL, Event.Kind.OUTPUT)
BATCH_ROWS = 500
PAUSE_SECONDS = 0.01
"""Between batches, so that a writer who waits gets its turn."""
UNCLAIMED = timedelta(days=1)
"""A file is written before its row, but never by this much."""


def prune(now: datetime) -> None:
    Session.objects.filter(expire_date__lt=now).delete()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    _prune_copies(now - UNCLAIMED)
    if days := settings.FLEET_KEEP_EVENTS_DAYS:
        before = now - timedelta(days=days)
        Task.objects.filter(stopped__lt=before).delete()
        _prune_attachments(before)
        old = Job.objects.filter(finished_at__lt=before)
        steps = Event.objects.filter(kind__in=STEPS)
        for job in old.filter(Exists(steps.filter(job=OuterRef("pk")))).only("pk"):
            _prune_steps(steps.filter(job=job, created_at__lt=before), days)


def _prune_steps(steps: QuerySet[Event], days: int) -> None:
    """The first step makes way for the remark, last of all, so a crash leaves no second one."""
    ids = list(steps.values_list("pk", flat=True))
    for start in range(1, len(ids), BATCH_ROWS):
        Event.objects.filter(pk__in=ids[start : start + BATCH_ROWS]).delete()
        time.sleep(PAUSE_SECONDS)
    text = ngettext(
        "The tool calls and their output were removed after {days} day.",
        "The tool calls and their output were removed after {days} days.",
        days,
    )
    remark = {"kind": Event.Kind.REMARK, "text": text.format(days=days), "data": {}}
    Event.objects.filter(pk__in=ids[:1]).update(**remark)


def _prune_copies(before: datetime) -> None:
    """Those that a crash left without a row. Any other belongs to a trail."""
    copies = list(settings.FLEET_STATE.glob("readings/*/*"))
    named = set(Reading.objects.values_list("checksum", flat=True).distinct()) if copies else ()
    for copy in copies:
        with suppress(FileNotFoundError):
            if copy.name not in named and copy.stat().st_mtime < before.timestamp():
                copy.unlink()


def _prune_attachments(before: datetime) -> None:
    """Fleet's own copies of what has long been in an inbox, and in the workspace's history."""
    done = Job.objects.filter(state=Job.State.DONE, finished_at__lt=before)
    delivered = Handoff.objects.filter(state=Handoff.State.DELIVERED, delivered_at__lt=before)
    keys: list[uuid.UUID] = [
        *done.exclude(attachments=[]).values_list("key", flat=True),
        *delivered.values_list("key", flat=True),
    ]
    for key in keys:
        shutil.rmtree(kept_file(key, ""), ignore_errors=True)
