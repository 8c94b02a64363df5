"""Has the chores cluster make the daily backup and prune, and tells the doctor how that goes."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django_q.tasks import async_task

from agents_app import clusters
from agents_app.backups.store import backup_folder, list_backups
from agents_app.checks import Finding, register_check
from agents_app.jobs.recovery import register_sweep
from agents_app.models import Agent, Notice

PAGE = "/backups/"
AFTER_START = timedelta(minutes=5)
INTERVAL = timedelta(hours=1)
STALE = timedelta(days=7)
TIMEOUT_SECONDS = 3 * 3600
"""A large home takes longer than any other chore may."""

_next_look: datetime | None = None


@register_sweep
def offer_upkeep(crew: Sequence[Agent]) -> None:
    global _next_look
    now = timezone.now()
    if _next_look is None or _next_look > now + INTERVAL:  # Or the clock was put back.
        _next_look = now + AFTER_START
    elif now >= _next_look and not settings.FLEET_DEMO:
        _next_look = now + INTERVAL
        _enqueue("keep_up")


def request_backup() -> None:
    _enqueue("back_up_now")


def troubles() -> QuerySet[Notice]:
    return Notice.objects.filter(link=PAGE, trouble=True)


def _enqueue(task: str) -> None:
    name = f"agents_app.backups.upkeep.{task}"
    async_task(name, cluster=clusters.CHORES, timeout=TIMEOUT_SECONDS)


@register_check
def check_backups() -> Iterator[Finding]:
    backups = list_backups()
    if not settings.FLEET_KEEP_BACKUPS:
        yield Finding("ok", "backups", _("Fleet makes none by itself, as FLEET_KEEP_BACKUPS is 0."))
    elif not backups:
        yield Finding("ok", "backups", _("None yet. Fleet makes one on each day that it runs."))
    elif (age := timezone.now() - backups[0].made_at) > STALE:
        message = _("The latest is {days} days old.").format(days=age.days)
        yield Finding("warning", "backups", message, "fleet backup")
    else:
        yield Finding("ok", "backups", f"{len(backups)} in {backup_folder()}.")
