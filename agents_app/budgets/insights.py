"""Counts what the records hold, by agent and week. Nothing here is estimated."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import Aggregate, Count, DateField, F, Q, QuerySet, Sum, Value
from django.db.models.functions import Coalesce, TruncWeek
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.desk.kinds import STANDING
from agents_app.models import Agent, Decision, Job, Run
from agents_app.system.text import Refusal

DEFAULT_WEEKS = 12
MAX_WEEKS = 53
UNFINISHED = "unfinished"
ENDINGS = ["done", "blocked", "failed", "cancelled"]
OUTCOMES = [*ENDINGS, UNFINISHED]


class Figures(NamedTuple):
    jobs: int = 0
    done: int = 0
    blocked: int = 0
    failed: int = 0
    cancelled: int = 0
    runs: int = 0
    microdollars: int = 0
    tokens: int = 0
    cached_tokens: int = 0
    tokens_of_known_origin: int = 0
    """Runs of earlier releases did not record which tokens came from the cache."""
    decisions: int = 0
    seconds_waited: float = 0

    @classmethod
    def total(cls, parts: Iterable["Figures"]) -> "Figures":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def outcomes(self) -> dict[str, int]:
        ended = {ending: getattr(self, ending) for ending in ENDINGS}
        return {**ended, UNFINISHED: self.jobs - sum(ended.values())}

    @property
    def cost(self) -> Decimal:
        return Decimal(self.microdollars) / 1_000_000

    @property
    def cache_share(self) -> float | None:
        """The share of the tokens that were read from the cache, where any are known."""
        known = self.tokens_of_known_origin
        return self.cached_tokens / known if known else None

    @property
    def waited(self) -> timedelta:
        return timedelta(seconds=self.seconds_waited)


@dataclass(frozen=True)
class Insights:
    weeks: list[date]
    """Their Mondays, oldest first."""
    agents: list[Agent]
    """Those with any figure, also if they have left the crew."""
    cells: dict[tuple[int, date], Figures]

    def of(self, agents: Sequence[Agent] | None = None, week: date | None = None) -> Figures:
        """Return the figures of some agents and a week, summed over whichever is not given."""
        ids = [agent.pk for agent in (self.agents if agents is None else agents)]
        places = [(pk, monday) for monday in ([week] if week else self.weeks) for pk in ids]
        return Figures.total(filter(None, map(self.cells.get, places)))


def read_insights(count: int = DEFAULT_WEEKS, agent: Agent | None = None) -> Insights:
    """Count the jobs, runs and decisions of the last weeks.

    A job counts in the week of its order, a run and a wait in the week in which they began.
    """
    if not 1 <= count <= MAX_WEEKS:
        raise Refusal(_("Choose from 1 to {most} weeks.").format(most=MAX_WEEKS))
    today = timezone.localdate()
    weeks = [today - timedelta(today.weekday(), weeks=back) for back in reversed(range(count))]
    cells = _count(weeks[0], weeks[-1] + timedelta(weeks=1), agent)
    agents = Agent.objects.filter(pk__in={pk for pk, _week in cells}).order_by("name", "pk")
    return Insights(weeks, list(agents), cells)


def _count(start: date, end: date, agent: Agent | None) -> dict[tuple[int, date], Figures]:
    """Return the figures of each agent and week between two Mondays."""
    parts = defaultdict(list)

    def by_week(rows: QuerySet[Any], moment: str, **sums: Aggregate) -> Any:
        rows = rows.filter(**{f"{moment}__gte": _midnight(start), f"{moment}__lt": _midnight(end)})
        rows = rows.filter(agent=agent) if agent else rows
        week = TruncWeek(moment, output_field=DateField())
        return rows.order_by().values("agent", week=week).annotate(count=Count("pk"), **sums)

    endings = {ending: Count("pk", filter=Q(state=ending)) for ending in ENDINGS}
    for row in by_week(Job.objects.all(), "created_at", **endings):
        ended = {ending: row[ending] for ending in ENDINGS}
        parts[row["agent"], row["week"]].append(Figures(jobs=row["count"], **ended))

    sums = {
        "dollars": Sum("cost"),
        "used": Sum("tokens"),
        "cached": Sum("cached_tokens", default=0),
        "known": Sum("tokens", filter=Q(cached_tokens__isnull=False), default=0),
    }
    for row in by_week(Run.objects.all(), "started_at", **sums):
        spent = Figures(
            runs=row["count"],
            microdollars=round(row["dollars"] * 1_000_000),
            tokens=row["used"],
            cached_tokens=row["cached"],
            tokens_of_known_origin=row["known"],
        )
        parts[row["agent"], row["week"]].append(spent)

    wait = Coalesce("decided_at", Value(timezone.now())) - F("created_at")
    for row in by_week(Decision.objects.exclude(channel=STANDING), "created_at", wait=Sum(wait)):
        waited = Figures(decisions=row["count"], seconds_waited=max(row["wait"].total_seconds(), 0))
        parts[row["agent"], row["week"]].append(waited)

    return {cell: Figures.total(figures) for cell, figures in parts.items()}


def _midnight(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


def outcome_name(outcome: str) -> str:
    return _("Unfinished") if outcome == UNFINISHED else str(Job.State(outcome).label)
