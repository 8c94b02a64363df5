"""The Insights page and its charts."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents_app.budgets.insights import (
    DEFAULT_WEEKS,
    OUTCOMES,
    Figures,
    Insights,
    outcome_name,
    read_insights,
)
from agents_app.budgets.usage import money, percent
from agents_app.models import Agent
from agents_app.system.text import number

TOP, HEIGHT = 10, 170
MAX_STEPS = 4
MAX_LABELS = 4
COLUMN_SHARE = 0.7

PERIODS = {str(weeks): weeks for weeks in (4, DEFAULT_WEEKS, 26, 52)}
MAX_SERIES = 10
COST_STEPS = [0.005, 0.01, 0.02, 0.05, 0.1]
TIME_STEPS = [1, 5, 15, *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60))]


@dataclass(frozen=True)
class Series:
    name: str
    style: str
    values: list[float]


@dataclass(frozen=True)
class Bar:
    style: str
    title: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    """Stacked columns, one a week. Widths are in percent, so that text never scales."""

    key: str
    title: str
    note: str
    weeks: Sequence[str]
    series: Sequence[Series]
    show: Callable[[float], str]
    steps: Sequence[float] = ()
    """What the axis may count in, where powers of ten would be odd. The last is multiplied."""

    @cached_property
    def shown(self) -> list[Series]:
        return [series for series in self.series if any(series.values)]

    @cached_property
    def totals(self) -> list[float]:
        return [sum(week) for week in zip(*(series.values for series in self.series), strict=True)]

    @property
    def total(self) -> str:
        return self.show(sum(self.totals))

    @cached_property
    def ticks(self) -> list[float]:
        least = max(self.totals) / MAX_STEPS
        unit = self.steps[-1] if self.steps else 1
        multiples = (unit * factor * 10**power for power in range(15) for factor in (1, 2, 5))
        step = next(step for step in [*self.steps, *multiples] if step >= least)
        return [step * index for index in range(math.ceil(max(self.totals) / step) + 1)]

    def lines(self) -> list[tuple[float, str]]:
        return [(self._y(tick), self.show(tick) if tick else "0") for tick in self.ticks]

    def labels(self) -> list[tuple[float, str]]:
        every = math.ceil(len(self.weeks) / MAX_LABELS)
        chosen = range(len(self.weeks) - 1, -1, -every)
        return [(self._x(index + 0.5), self.weeks[index]) for index in chosen]

    def bars(self) -> Iterator[Bar]:
        """Yield one piece of a stacked column for each week and series that has a value."""
        width = self._x(COLUMN_SHARE)
        for index, week in enumerate(self.weeks):
            x, below = self._x(index + (1 - COLUMN_SHARE) / 2), 0.0
            for series in self.shown:
                if value := series.values[index]:
                    y = self._y(below + value)
                    title = f"{week} · {series.name}: {self.show(value)}"
                    yield Bar(series.style, title, x, y, width, round(self._y(below) - y, 1))
                    below += value

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield the chart as a table's rows, the latest week first."""
        for index, week in reversed(list(enumerate(self.weeks))):
            values = [*(series.values[index] for series in self.shown), self.totals[index]]
            yield week, [self.show(value) for value in values]

    def _x(self, weeks: float) -> float:
        return round(100 * weeks / len(self.weeks), 2)

    def _y(self, value: float) -> float:
        return round(TOP + HEIGHT * (1 - value / self.ticks[-1]), 1)


def insights(request: HttpRequest) -> HttpResponse:
    weeks = PERIODS.get(request.GET.get("weeks", ""), DEFAULT_WEEKS)
    agents = Agent.objects.order_by("name", "pk")
    chosen = request.GET.get("agent", "")
    agent = get_object_or_404(agents, folder=chosen) if chosen else None
    found = read_insights(weeks, agent)
    totals = {one: found.of([one]) for one in found.agents}
    context = {
        "weeks": weeks,
        "periods": PERIODS.values(),
        "agent": agent,
        "agents": agents,
        "charts": _charts(found, totals),
        "rows": [(one, _cells(figures)) for one, figures in totals.items()],
        "total": _cells(Figures.total(totals.values())),
    }
    return render(request, "insights/insights.html", context)


def _groups(totals: Mapping[Agent, Figures]) -> list[tuple[str, str, list[Agent]]]:
    """Return each series' name, colour and agents. In a large crew, the least busy share one."""
    by_work = sorted(totals, key=lambda one: -totals[one].jobs)
    others = by_work[MAX_SERIES - 1 :] if len(totals) > MAX_SERIES else []
    groups = [(one.name, f"colour-{one.colour}", [one]) for one in totals if one not in others]
    return [*groups, (_("The other agents"), "colour-others", others)] if others else groups


def _charts(found: Insights, totals: Mapping[Agent, Figures]) -> list[Chart]:
    weeks = [date_format(monday, pgettext("date format", "j M")) for monday in found.weeks]
    groups = _groups(totals)
    cells = [[found.of(agents, monday) for monday in found.weeks] for *_names, agents in groups]
    outcomes = [Figures.total(week).outcomes for week in zip(*cells, strict=True)]

    def count(value: float) -> str:
        return number(int(value))

    def by_agent(figure: Callable[[Figures], float]) -> list[Series]:
        return [
            Series(name, style, list(map(figure, figures)))
            for (name, style, _agents), figures in zip(groups, cells, strict=True)
        ]

    by_outcome = [
        Series(outcome_name(outcome), f"outcome-{outcome}", [week[outcome] for week in outcomes])
        for outcome in OUTCOMES
    ]
    return [
        Chart(
            "jobs",
            _("Jobs"),
            _("By the week of the order."),
            weeks,
            by_agent(lambda figures: figures.jobs),
            count,
        ),
        Chart(
            "outcomes", _("Outcomes"), _("Where those jobs stand now."), weeks, by_outcome, count
        ),
        Chart(
            "cost",
            _("Reported cost"),
            _("Claude Code's figure at list prices. On a subscription it is not a charge."),
            weeks,
            by_agent(lambda figures: figures.microdollars / 1_000_000),
            lambda value: money(Decimal(value)),
            COST_STEPS,
        ),
        Chart(
            "waiting",
            _("Waiting for you"),
            _("How long each decision lay on your desk, added up. Nights count too."),
            weeks,
            by_agent(lambda figures: figures.seconds_waited),
            _span,
            TIME_STEPS,
        ),
    ]


def _cells(figures: Figures) -> list[tuple[str, str]]:
    """Return a row's cells, each after its column's heading."""
    cached = figures.cache_share
    return [
        (_("Jobs"), number(figures.jobs)),
        *((outcome_name(outcome), number(count)) for outcome, count in figures.outcomes.items()),
        (_("Reported cost"), money(figures.cost)),
        (_("Tokens"), number(figures.tokens)),
        (_("From the cache"), "" if cached is None else percent(cached)),
        (_("Decisions"), number(figures.decisions)),
        (_("Waiting for you"), _span(figures.seconds_waited)),
    ]


def _span(seconds: float) -> str:
    if round(seconds) < 60:
        return _("{seconds} s").format(seconds=round(seconds))
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return _("{minutes} min").format(minutes=minutes)
    if not minutes:
        return _("{hours} h").format(hours=number(hours))
    return _("{hours} h {minutes} min").format(hours=number(hours), minutes=minutes)
