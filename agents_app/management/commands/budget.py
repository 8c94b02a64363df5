"""`fleet budget` shows what is used of each budget, or lifts a hold."""

from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents_app.budgets.holds import lift_hold
from agents_app.budgets.usage import BudgetUsage, MeasureUsage, all_usages
from agents_app.crew.sync import refresh_crew
from agents_app.desk.kinds import TERMINAL
from agents_app.management.base import LEVELS, FleetCommand, find_agent_by_name, table
from agents_app.system.text import Refusal


class Command(FleetCommand):
    help = "Show what is used of each budget, or lift a hold."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=["lift"], help="Grant a budget once more.")
        whose = parser.add_mutually_exclusive_group()
        whose.add_argument("--job", type=int, metavar="ID", help="Lift this job's hold.")
        whose.add_argument("--agent", metavar="NAME", help="Lift this agent's hold for today.")
        whose.add_argument("--fleet", action="store_true", help="Lift the fleet's hold for today.")

    def handle(
        self, *, action: str | None, job: int | None, agent: str | None, fleet: bool, **options: Any
    ) -> None:
        if bool(action) != (job is not None or agent is not None or fleet):
            raise Refusal(_("Write `fleet budget lift` with --job ID, --agent NAME or --fleet."))
        if action:
            member = None if agent is None else find_agent_by_name(agent)
            lift_hold(job_id=job, agent=member, channel=TERMINAL)
        usages = all_usages(refresh_crew())
        lines = [table([["", _("Cost"), _("Tokens"), _("Runs"), ""], *map(_row, usages)])]
        if any(usage.is_used_up for usage in usages):
            lines.append(
                "\n"
                + _("Lift a hold with `fleet budget lift` and --job ID, --agent NAME or --fleet.")
            )
        self.show([_data(usage) for usage in usages], "\n".join(lines))


def _state(usage: BudgetUsage) -> str:
    return "held" if usage.is_used_up else "warning" if usage.is_near else "ok"


def _row(usage: BudgetUsage) -> list[str]:
    names = {
        "fleet": _("The fleet today"),
        "agent": _("{agent} today").format(agent=usage.agent),
        "job": f"Job {usage.spending.job_id}",
    }
    states = {"held": pgettext("budget", "held"), "warning": LEVELS["warning"], "ok": LEVELS["ok"]}
    uses = [f"{amount.used_text} / {amount.ceiling_text or _('off')}" for amount in usage.amounts]
    return [names[usage.spending.scope], *uses, str(states[_state(usage)])]


def _data(usage: BudgetUsage) -> dict[str, Any]:
    return {
        "scope": usage.spending.scope,
        "agent": usage.agent and usage.agent.name,
        "job": usage.spending.job_id,
        "day": usage.spending.day,
        "state": _state(usage),
        **{amount.measure: _amount_data(amount) for amount in usage.amounts},
    }


def _amount_data(amount: MeasureUsage) -> dict[str, float | None]:
    plain = float if amount.measure == "cost_usd" else int
    return {"used": plain(amount.used), "limit": plain(amount.ceiling) if amount.ceiling else None}
