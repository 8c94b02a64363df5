"""Books what a run uses, on the run itself and on the three budgets that it counts against."""

from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agents_app.models import Run
from agents_app.models.budgets import Tally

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


@transaction.atomic
def book(run: Run, cost: Decimal, tokens: int, ended_as: Run.Outcome | None = None) -> None:
    """Takes the run's totals so far. What is new in them counts for today."""
    row = Run.objects.filter(pk=run.pk)
    booked_cost, booked_tokens = row.values_list("cost", "tokens").get()
    run.cost, run.tokens = max(cost, booked_cost), max(tokens, booked_tokens)
    row.update(cost=run.cost, tokens=run.tokens)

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


def _add(more: dict[str, Any], **whose: Any) -> None:
    sums = {measure: F(measure) + amount for measure, amount in more.items()}
    if not Tally.objects.filter(**whose).update(**sums):
        Tally.objects.create(**whose, **more)
