"""Counts what the records hold, by agent and week. Nothing here is estimated."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Aggregate, Case, Count, F, QuerySet, Sum, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.models import Agent, Decision, Job, Run
from agents_app.text import Refusal

DEFAULT_WEEKS = 12
MAX_WEEKS = 53
UNFINISHED = "unfinished"
OUTCOMES = ["done", "blocked", "failed", "cancelled", UNFINISHED]


@dataclass
class Figures:
    outcomes: Counter[str] = field(default_factory=Counter)
    runs: int = 0
    cost: Decimal = Decimal(0)
    tokens: int = 0
    decisions: int = 0
    waited: timedelta = timedelta()

    @property
    def jobs(self) -> int:
        return self.outcomes.total()

    def add(self, other: "Figures") -> None:
        self.outcomes.update(other.outcomes)
        self.runs += other.runs
        self.cost += other.cost
        self.tokens += other.tokens
        self.decisions += other.decisions
        self.waited += other.waited


@dataclass(frozen=True)
class Insights:
    weeks: list[date]
    """Their Mondays, oldest first."""
    agents: list[Agent]
    """Those with any figure, also if they have left the crew."""
    cells: dict[tuple[int, date], Figures]

    def of(self, agent: Agent | None = None, week: date | None = None) -> Figures:
        """Summed over whichever is not given."""
        total = Figures()
        for one in [agent] if agent else self.agents:
            for monday in [week] if week else self.weeks:
                if cell := self.cells.get((one.pk, monday)):
                    total.add(cell)
        return total


def read_insights(count: int = DEFAULT_WEEKS, agent: Agent | None = None) -> Insights:
    """A job counts in the week of its order, a run and a wait in the week in which they began."""
    if not 1 <= count <= MAX_WEEKS:
        raise Refusal(_("Choose from 1 to {most} weeks.").format(most=MAX_WEEKS))
    now, today = timezone.now(), timezone.localdate()
    weeks = [today - timedelta(today.weekday(), weeks=back) for back in reversed(range(count))]
    whose = {"agent": agent} if agent else {}
    cells: dict[tuple[int, date], Figures] = defaultdict(Figures)

    jobs = Job.objects.filter(**whose)
    for row in _by_week(jobs, "created_at", weeks, "state", count=Count("*")):
        outcome = UNFINISHED if row["state"] in Job.UNFINISHED else row["state"]
        cells[row["agent"], weeks[row["week"]]].outcomes[outcome] += row["count"]

    sums = {"count": Count("*"), "all_cost": Sum("cost"), "all_tokens": Sum("tokens")}
    for row in _by_week(Run.objects.filter(**whose), "started_at", weeks, **sums):
        cell = cells[row["agent"], weeks[row["week"]]]
        cell.runs, cell.tokens = row["count"], int(row["all_tokens"])
        cell.cost = round(row["all_cost"], 6)

    waits = Sum(Coalesce("decided_at", Value(now)) - F("created_at"))
    decisions = Decision.objects.filter(**whose)
    for row in _by_week(decisions, "created_at", weeks, count=Count("*"), waited=waits):
        cell = cells[row["agent"], weeks[row["week"]]]
        cell.decisions, cell.waited = row["count"], max(row["waited"], timedelta())

    agents = Agent.objects.filter(pk__in={pk for pk, _week in cells}).order_by("name", "pk")
    return Insights(weeks, list(agents), dict(cells))


def _by_week(
    rows: QuerySet[Any], moment: str, weeks: Sequence[date], *by: str, **sums: Aggregate
) -> QuerySet[Any, dict[str, Any]]:
    """On SQLite, `TruncWeek` would call into Python for every row."""
    starts = [timezone.make_aware(datetime.combine(monday, time.min)) for monday in weeks]
    since = [When(**{f"{moment}__gte": start}, then=index) for index, start in enumerate(starts)]
    recent = rows.filter(**{f"{moment}__gte": starts[0]}).order_by()
    weekly: QuerySet[Any, dict[str, Any]] = recent.values("agent", *by, week=Case(*reversed(since)))
    return weekly.annotate(**sums)
