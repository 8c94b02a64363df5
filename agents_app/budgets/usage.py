"""Books what runs use, and compares that with the limits.

A hold is not stored: a budget holds whatever is used up right now, so no hold goes stale.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from babel.numbers import format_currency, format_percent
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agents_app.budgets.limits import read_budgets
from agents_app.models import Agent, Job, Run, Spending
from agents_app.system.text import Refusal, number
from agents_app.workspace.manifest import MEASURES, Allowance, Budget, Measure, read_manifest
from agents_app.workspace.reading import BrokenFile

WARN_AT = Decimal("0.8")

# An evening of trying whether the sign-in works again must not use up a budget.
_FALSE_STARTS = {
    Run.Outcome.MOVED,
    Run.Outcome.BAD_SETTINGS,
    Run.Outcome.SESSION_LOST,
    Run.Outcome.NO_LOGIN,
    Run.Outcome.USAGE_LIMIT,
    Run.Outcome.ACCOUNT_FAULT,
    Run.Outcome.OUTAGE,
}


def percent(share: float) -> str:
    """Format a share as whole per cent."""
    return format_percent(share, locale=get_language()[:2])


def money(amount: Decimal) -> str:
    """Format an amount of dollars. Below one dollar, tenths of a cent show."""
    rounded = round(amount, 3 if amount < 1 else 2)
    return format_currency(rounded, "USD", locale=get_language()[:2], decimal_quantization=False)


@dataclass(frozen=True)
class MeasureUsage:
    """The use of one measure of a budget: its cost, its tokens or its runs."""

    measure: Measure
    used: Decimal
    limit: Decimal | None
    lifted_at: Decimal

    @property
    def ceiling(self) -> Decimal | None:
        return self.limit and self.lifted_at + self.limit

    @property
    def share(self) -> Decimal:
        return (self.used - self.lifted_at) / self.limit if self.limit else Decimal(0)

    @property
    def used_text(self) -> str:
        return _format_amount(self.measure, self.used)

    @property
    def ceiling_text(self) -> str:
        return _format_amount(self.measure, self.ceiling) if self.ceiling else ""

    def __str__(self) -> str:
        if self.limit:
            words = {
                "cost_usd": _("{used} of {limit} in reported cost"),
                "tokens": _("{used} of {limit} tokens"),
                "runs": _("{used} of {limit} runs"),
            }
        else:
            words = {
                "cost_usd": _("Reported cost: {used}, no limit"),
                "tokens": _("Tokens: {used}, no limit"),
                "runs": _("Runs: {used}, no limit"),
            }
        return words[self.measure].format(used=self.used_text, limit=self.ceiling_text)


@dataclass(frozen=True)
class BudgetUsage:
    """The use of one budget, set against its limits."""

    spending: Spending
    allowance: Allowance
    agent: Agent | None
    running: int

    @cached_property
    def amounts(self) -> list[MeasureUsage]:
        return [self._amount(measure) for measure in MEASURES]

    @property
    def fullest(self) -> MeasureUsage:
        return max(self.amounts, key=lambda amount: amount.share)

    @property
    def is_near(self) -> bool:
        return self.fullest.share >= WARN_AT

    @property
    def is_used_up(self) -> bool:
        return self.fullest.share >= 1

    @property
    def stops_runs(self) -> bool:
        """Say whether open runs must stop. The last run that a budget allows may finish."""
        return any(amount.share >= 1 for amount in self.amounts if amount.measure != "runs")

    @property
    def title(self) -> str:
        words = {
            "job": _("This job's budget is used up"),
            "agent": _("{agent}'s budget for today is used up"),
            "fleet": _("The fleet's budget for today is used up"),
        }
        return words[self.spending.scope].format(agent=self.agent)

    @property
    def reason(self) -> str:
        if self.spending.job_id:
            way_out = _("It waits until you lift the hold.")
        else:
            way_out = _("Jobs wait until midnight, or until you lift the hold.")
        return f"{self.title}: {self.fullest}. {way_out}"

    def keep_lifts(self, *, lift_now: bool = False) -> None:
        """Store the lifts that still hold. `lift_now` adds one for each limit that is reached."""
        starts = {
            amount: amount.used if lift_now and amount.share >= 1 else amount.lifted_at
            for amount in self.amounts
        }
        lifted = [amount for amount in self.amounts if amount.limit and starts[amount]]
        spending, stored = self.spending, (self.spending.lifted_at, self.spending.lifted_limits)
        spending.lifted_at = {amount.measure: str(starts[amount]) for amount in lifted}
        spending.lifted_limits = {amount.measure: str(amount.limit) for amount in lifted}
        if (spending.lifted_at, spending.lifted_limits) != stored:
            spending.save(update_fields=["lifted_at", "lifted_limits"])

    def _amount(self, measure: Measure) -> MeasureUsage:
        used = getattr(self.spending, measure) + (self.running if measure == "runs" else 0)
        limit = getattr(self.allowance, measure)
        limit = limit and Decimal(str(limit))
        lifted_limit = self.spending.lifted_limits.get(measure)
        is_same_limit = lifted_limit is None or Decimal(lifted_limit) == limit
        lifted_at = self.spending.lifted_at.get(measure, 0) if is_same_limit else 0
        return MeasureUsage(measure, Decimal(used), limit, Decimal(lifted_at))


class CurrentUsage:
    """The use of all budgets right now, read with one query if the open runs are given.

    Raises `BrokenFile` if budgets.json is broken.
    """

    def __init__(self, runs: Sequence[Run] | None = None) -> None:
        self.budgets = read_budgets()
        self.day = timezone.localdate()
        self._runs = list(Run.objects.open()) if runs is None else runs
        self._spent_today = {
            spending.agent_id: spending for spending in Spending.objects.filter(day=self.day)
        }
        self._own: dict[int, Budget] = {}

    def of_fleet(self) -> BudgetUsage:
        spending = self._spent_today.get(None) or Spending(day=self.day)
        return BudgetUsage(spending, self.budgets.fleet_day, None, len(self._runs))

    def of_agent(self, agent: Agent) -> BudgetUsage:
        spending = self._spent_today.get(agent.pk) or Spending(day=self.day, agent_id=agent.pk)
        allowance = self._budget_of(agent).day.over(self.budgets.agent_day)
        return BudgetUsage(
            spending, allowance, agent, sum(run.agent_id == agent.pk for run in self._runs)
        )

    def of_job(self, job: Job) -> BudgetUsage:
        spending = getattr(job, "spending", None) or Spending(job_id=job.pk)
        allowance = self._budget_of(job.agent).job.over(self.budgets.job)
        return BudgetUsage(
            spending, allowance, job.agent, sum(run.job_id == job.pk for run in self._runs)
        )

    def around(self, job: Job) -> list[BudgetUsage]:
        """Return the three budgets that a job counts against."""
        return [self.of_job(job), self.of_agent(job.agent), self.of_fleet()]

    def holding(self, job: Job) -> list[BudgetUsage]:
        """Return the budgets that keep a job from starting."""
        return [usage for usage in self.around(job) if usage.is_used_up]

    def _budget_of(self, agent: Agent) -> Budget:
        """Return an agent's own limits, or none while its agent.json is broken.

        A broken agent starts no job. One that is running goes on under the fleet's values.
        """
        if agent.pk not in self._own:
            try:
                self._own[agent.pk] = read_manifest(agent.path).budget
            except BrokenFile:
                self._own[agent.pk] = Budget()
        return self._own[agent.pk]


def all_usages(crew: Sequence[Agent]) -> list[BudgetUsage]:
    """Return the use of the fleet, of each agent, and of each unfinished job that has any."""
    current = CurrentUsage()
    jobs = Job.objects.filter(state__in=Job.UNFINISHED, spending__isnull=False).order_by("pk")
    return [
        current.of_fleet(),
        *map(current.of_agent, crew),
        *map(current.of_job, jobs.select_related("agent", "spending")),
    ]


def usage_of(job_id: int | None, agent: Agent | None) -> BudgetUsage:
    """Return the use of a job, of an agent's day, or with neither of the fleet's day."""
    if job_id is not None:
        job = Job.objects.filter(pk=job_id).first()
        if job is None:
            raise Refusal(_("There is no job {job_id}.").format(job_id=job_id))
        return CurrentUsage().of_job(job)
    return CurrentUsage().of_agent(agent) if agent else CurrentUsage().of_fleet()


def why_over_budget(job: Job) -> str:
    """Return the reason why a budget holds the job, or nothing."""
    try:
        return " ".join(usage.reason for usage in CurrentUsage().holding(job))
    except BrokenFile as problem:
        return describe_broken(problem)


def describe_broken(problem: BrokenFile) -> str:
    return _("{problem} No job runs until this is mended.").format(problem=problem)


@transaction.atomic
def book(
    run: Run, cost: Decimal, tokens: int, cached: int = 0, ended_as: Run.Outcome | None = None
) -> None:
    """Store a run's totals so far, and add what is new in them to today's three budgets."""
    row = Run.objects.filter(pk=run.pk)
    booked_cost, booked_tokens, booked_cached = row.values_list(
        "cost", "tokens", "cached_tokens"
    ).get()
    run.cost, run.tokens = max(cost, booked_cost), max(tokens, booked_tokens)
    row.update(cost=run.cost, tokens=run.tokens, cached_tokens=max(cached, booked_cached or 0))

    counts = ended_as is not None and (ended_as not in _FALSE_STARTS or run.tokens > 0)
    more = {
        "cost_usd": run.cost - booked_cost,
        "tokens": run.tokens - booked_tokens,
        "runs": int(counts),
    }
    today = timezone.localdate()
    _add(more, job_id=run.job_id)
    _add(more, day=today, agent_id=run.agent_id)
    _add(more, day=today, agent_id=None)


def _format_amount(measure: Measure, amount: Decimal) -> str:
    return money(amount) if measure == "cost_usd" else number(int(amount))


def _add(more: dict[str, Any], **whose: Any) -> None:
    sums = {measure: F(measure) + amount for measure, amount in more.items()}
    if not Spending.objects.filter(**whose).update(**sums):
        Spending.objects.create(**whose, **more)
