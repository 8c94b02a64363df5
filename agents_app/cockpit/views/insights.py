"""The Insights page."""

from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from functools import cache

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents_app.cockpit.charts import Chart, Series
from agents_app.jobs.gauges import money
from agents_app.jobs.insights import (
    DEFAULT_WEEKS,
    OUTCOMES,
    UNFINISHED,
    Figures,
    Insights,
    read_insights,
)
from agents_app.models import Agent, Job
from agents_app.text import number

PERIODS = {str(weeks): weeks for weeks in (4, DEFAULT_WEEKS, 26, 52)}
COST_STEPS = [0.005, 0.01, 0.02, 0.05, 0.1]
TIME_STEPS = [1, 5, 15, 30, *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60))]


def insights(request: HttpRequest) -> HttpResponse:
    weeks = PERIODS.get(request.GET.get("weeks", ""), DEFAULT_WEEKS)
    agents = Agent.objects.order_by("name", "pk")
    chosen = request.GET.get("agent", "")
    agent = get_object_or_404(agents, folder=chosen) if chosen else None
    found = read_insights(weeks, agent)
    context = {
        "weeks": weeks,
        "periods": PERIODS.values(),
        "agent": agent,
        "agents": agents,
        "charts": _charts(found),
        "outcomes": map(_name_of, OUTCOMES),
        "rows": [(one, _cells(found.of(one))) for one in found.agents],
        "total": _cells(found.of()),
    }
    return render(request, "insights/insights.html", context)


def _charts(found: Insights) -> list[Chart]:
    weeks = [date_format(monday, pgettext("date format", "j M")) for monday in found.weeks]
    cells = {one: [found.of(one, monday) for monday in found.weeks] for one in found.agents}
    totals = [found.of(week=monday).outcomes for monday in found.weeks]
    count = cache(lambda value: number(int(value)))

    def by_agent(figure: Callable[[Figures], float]) -> list[Series]:
        return [
            Series(one.name, f"colour-{one.colour}", list(map(figure, figures)))
            for one, figures in cells.items()
        ]

    by_outcome = [
        Series(_name_of(outcome), f"outcome-{outcome}", [week[outcome] for week in totals])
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
            by_agent(lambda figures: float(figures.cost)),
            cache(lambda value: money(Decimal(value))),
            COST_STEPS,
        ),
        Chart(
            "waiting",
            _("Waiting for you"),
            _("How long each decision lay on your desk, added up. Nights count too."),
            weeks,
            by_agent(lambda figures: figures.waited.total_seconds()),
            cache(lambda seconds: _span(timedelta(seconds=seconds))),
            TIME_STEPS,
        ),
    ]


def _cells(figures: Figures) -> list[str]:
    counts = [figures.jobs, *(figures.outcomes[outcome] for outcome in OUTCOMES)]
    return [
        *map(number, counts),
        money(figures.cost),
        number(figures.tokens),
        number(figures.decisions),
        _span(figures.waited),
    ]


def _name_of(outcome: str) -> str:
    return _("Unfinished") if outcome == UNFINISHED else str(Job.State(outcome).label)


def _span(span: timedelta) -> str:
    seconds = round(span.total_seconds())
    if seconds < 60:
        return _("{seconds} s").format(seconds=seconds)
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return _("{minutes} min").format(minutes=minutes)
    if not minutes:
        return _("{hours} h").format(hours=number(hours))
    return _("{hours} h {minutes} min").format(hours=number(hours), minutes=minutes)
