"""`fleet insights` counts jobs, outcomes, cost and waiting time."""

from datetime import timedelta
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.budgets.insights import (
    DEFAULT_WEEKS,
    OUTCOMES,
    Figures,
    outcome_name,
    read_insights,
)
from agents_app.budgets.usage import money, percent
from agents_app.management.base import FleetCommand, find_agent_by_name, local_day, table


class Command(FleetCommand):
    help = "Count jobs, outcomes, cost and waiting time, by agent and week."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", nargs="?")
        parser.add_argument(
            "--weeks", type=int, default=DEFAULT_WEEKS, help=f"Default: {DEFAULT_WEEKS}."
        )

    def handle(self, *, agent: str | None, weeks: int, **options: Any) -> None:
        found = read_insights(weeks, None if agent is None else find_agent_by_name(agent))
        cells = [
            (week, one, found.cells[one.pk, week])
            for week in found.weeks
            for one in found.agents
            if (one.pk, week) in found.cells
        ]
        data = [
            {"week": week, "agent": one.name, "folder": one.folder, **_data(figures)}
            for week, one, figures in cells
        ]
        rows = [[local_day(week), one, *_row(figures)] for week, one, figures in cells]
        text = table([_headings(), *rows, [_("Total"), "", *_row(found.of())]])
        self.show(data, text if cells else _("There were no jobs in these weeks."))


def _headings() -> list[str]:
    outcomes = map(outcome_name, OUTCOMES)
    return [
        _("Week"),
        _("Agent"),
        _("Jobs"),
        *outcomes,
        _("Cost"),
        _("Tokens"),
        _("Cached"),
        _("Waited"),
    ]


def _data(figures: Figures) -> dict[str, Any]:
    return {
        "jobs": figures.jobs,
        "outcomes": {outcome: figures.outcomes[outcome] for outcome in OUTCOMES},
        "runs": figures.runs,
        "cost_usd": float(figures.cost),
        "tokens": figures.tokens,
        "cache_share": figures.cache_share,
        "decisions": figures.decisions,
        "waited_seconds": round(figures.waited.total_seconds()),
    }


def _row(figures: Figures) -> list[object]:
    waited = timedelta(seconds=round(figures.waited.total_seconds()))
    outcomes = [figures.outcomes[outcome] for outcome in OUTCOMES]
    cached = "" if figures.cache_share is None else percent(figures.cache_share)
    return [figures.jobs, *outcomes, money(figures.cost), figures.tokens, cached, waited]
