"""Removes what would grow for ever, and that no result, decision, trail or ledger needs."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import ngettext
from django_q.models import Task

from agents_app import locks
from agents_app.models import (
    Change,
    Event,
    Handoff,
    Job,
    Reading,
    ReplacedVersion,
    RunSnapshot,
    SignInLink,
)
from agents_app.workspace import snapshots
from agents_app.workspace.inbox import kept_file
from agents_app.workspace.versions import READINGS, VERSIONS, Copies

STEPS = (Event.Kind.CALL, Event.Kind.OUTPUT)
BATCH_ROWS = 500
PAUSE_SECONDS = 0.01
"""Between batches, so that a writer who waits gets its turn."""
UNCLAIMED = timedelta(days=1)
"""A file is written before its row, but never by this much."""
UNUSED = timedelta(days=30)
"""After this long without a run, a folder's files are no longer kept ready for the next."""


def prune(now: datetime) -> None:
    Session.objects.filter(expire_date__lt=now).delete()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    read = set(Reading.objects.values_list("checksum", flat=True).distinct())
    _prune_copies(READINGS, read, now)
    _prune_versions(now)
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


def versions_in_use() -> Iterator[tuple[str, str]]:
    """The path and checksum of each version that a file's history or an open run needs."""
    # Snapshots come first, because a run that ends meanwhile swaps its snapshot for changes.
    for content in RunSnapshot.objects.values_list("content", flat=True):
        yield from snapshots.versions_in(content)
    yield from Change.objects.values_list("path", "old_checksum").distinct()
    yield from Change.objects.values_list("path", "checksum").distinct()
    yield from ReplacedVersion.objects.values_list("path", "checksum")


def _prune_versions(now: datetime) -> None:
    """Those that no row names, and that the next run in their folder will not need either."""
    with locks.holding(snapshots.LOCK):
        named = list(versions_in_use())
        for latest in snapshots.latest_snapshots():
            if latest.stat().st_mtime < (now - UNUSED).timestamp():
                latest.unlink()
            else:
                named += snapshots.versions_in(latest.read_text())
        _prune_copies(VERSIONS, {checksum for _path, checksum in named}, now)


def _prune_copies(copies: Copies, named: set[str], now: datetime) -> None:
    for copy in copies:
        with suppress(FileNotFoundError):
            if copy.name not in named and copy.stat().st_mtime < (now - UNCLAIMED).timestamp():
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
