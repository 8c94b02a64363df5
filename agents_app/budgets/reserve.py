"""Keeps a share of a subscription's limit for the owner, by holding unattended jobs back."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from agents_app.budgets.limits import read_budgets
from agents_app.models import Job, Message, UsageWindow
from agents_app.runtime.stream import WindowUsed
from agents_app.system import doorbell

STARTED_BY_HAND = "The owner has started it by hand."
"""In the background of a schedule's job."""


def record_windows(windows: Iterable[WindowUsed]) -> None:
    """Store how much of each of the subscription's limits Claude Code says is used."""
    for window in windows:
        reported = {"percent": window.percent, "resets_at": window.resets_at}
        UsageWindow.objects.update_or_create(name=window.name, defaults=reported)
    doorbell.refresh_pages()


def current_windows() -> QuerySet[UsageWindow]:
    return UsageWindow.objects.filter(resets_at__gt=timezone.now()).order_by("resets_at")


def window_in_reserve() -> UsageWindow | None:
    """Return the limit of which only the owner's share is left, and of several the longest."""
    windows = list(current_windows())
    reserve = read_budgets().reserve_percent if windows else 0
    return next(
        (one for one in reversed(windows) if reserve and one.percent + reserve >= 100), None
    )


def attended(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Select what the owner has ordered, started, written to or put first, and what that awaits."""
    unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
    words = Message.objects.filter(kind__in=[Message.Kind.ADDITION, Message.Kind.ANSWER])
    found = unfinished.filter(
        Q(origin__in=Job.OWNER_ORIGINS)
        | Q(origin=Job.Origin.SCHEDULE, background__contains=STARTED_BY_HAND)
        | Q(pk__in=words.filter(job__in=unfinished).values("job"))
        | Q(priority__gt=0)
    )
    ids: set[int] = set()
    while new := set(found.values_list("pk", flat=True)) - ids:
        ids |= new
        found = unfinished.filter(parent__in=new, parent__state=Job.State.PARKED)
    return jobs.filter(pk__in=ids)


def why_in_reserve(job: Job) -> str:
    """Say that the reserve holds this job, or return ""."""
    window = window_in_reserve()
    if window is None or attended(Job.objects.filter(pk=job.pk)).exists():
        return ""
    words = _(
        "{percent} of your subscription's limit is used, and the rest is kept for your own "
        "orders. This job waits until the limit is renewed ({time}), or until you write to it."
    )
    time = date_format(timezone.localtime(window.resets_at), "SHORT_DATETIME_FORMAT")
    return words.format(percent=f"{window.percent}%", time=time)
