"""`fleet rehearse` plays invented cases with the owner's own briefs and model."""

import re
import sys
from argparse import ArgumentTypeError
from decimal import Decimal
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.budgets.usage import money
from agents_app.management.base import FAILED, FleetCommand, find_agent_by_name
from agents_app.models import Agent
from agents_app.rehearsals.cases import Case
from agents_app.rehearsals.report import Report, latest_reports, report_of
from agents_app.rehearsals.running import (
    cap_for,
    cases_for,
    create_rehearsal,
    rehearse,
    survey_cases,
)
from agents_app.system.text import Refusal, headline


def _dollars(text: str) -> Decimal:
    if not re.fullmatch(r"\$?[0-9]{1,6}(\.[0-9]{1,2})?", text):
        raise ArgumentTypeError("write dollars, such as 5 or 2.50")
    return Decimal(text.removeprefix("$"))


class Command(FleetCommand):
    help = "Play invented cases with your own briefs and model, and check what comes of them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", nargs="?", help="Default: the whole crew.")
        parser.add_argument("--yes", action="store_true", help="Accept the cost without asking.")
        parser.add_argument("--max-cost", type=_dollars, metavar="DOLLARS", help="A lower cap.")
        parser.add_argument("--last", action="store_true", help="Only show the latest reports.")

    def handle(
        self, *, agent: str | None, yes: bool, max_cost: Decimal | None, last: bool, **options: Any
    ) -> None:
        chosen = find_agent_by_name(agent) if agent else None
        left_out = [] if last else survey_cases(chosen)[1]
        for case in left_out:
            self._hint(case.reason)
        reports, ending = (
            (latest_reports(chosen), "") if last else self._play(chosen, yes, max_cost)
        )
        data = [line for report in reports for line in _data(report)]
        self.show(data, "\n\n".join(map(_text, reports)) or _("No case has been played."))
        if ending:
            self._hint(ending)
        is_faulty = any(case.is_faulty for case in left_out)
        if ending or is_faulty or not all(report.passed for report in reports):
            sys.exit(FAILED)

    def _play(
        self, agent: Agent | None, yes: bool, max_cost: Decimal | None
    ) -> tuple[list[Report], str]:
        """Ask, and rehearse. Return the reports, and why it ended early if it did."""
        cases = cases_for(agent)
        cap = cap_for(cases) if max_cost is None else min(max_cost, cap_for(cases))
        words = _("Cases: {count}. With your model this costs at most {cap} at list prices.")
        self._hint(words.format(count=len(cases), cap=money(cap)))
        if not (yes or self._confirms()):
            return [], _("Nothing was rehearsed.")
        rehearsal = create_rehearsal(agent, cap)
        played = rehearse(rehearsal, self._announce)
        words = _("The played cases cost {cost} of at most {cap}.")
        self._hint(words.format(cost=money(rehearsal.cost), cap=money(cap)))
        return list(map(report_of, played)), rehearsal.fault

    def _confirms(self) -> bool:
        self.stderr.write(_("Go on? (yes/no)"), style_func=str, ending=" ")
        self.stderr.flush()
        try:
            answer = sys.stdin.readline()
        except KeyboardInterrupt:
            return False
        if not answer:
            raise Refusal(_("Nobody answered. To accept the cost in a script, add --yes."))
        return answer.strip().lower() in ("y", "yes", "j", "ja")

    def _announce(self, case: Case) -> None:
        self._hint(_("{agent} plays {case} …").format(agent=case.agent, case=case.name))

    def _hint(self, text: str) -> None:
        self.stderr.write(text, style_func=str)


def _data(report: Report) -> list[dict[str, Any]]:
    played = report.played
    job = {
        "order": played.order,
        "state": played.state,
        "result": played.result,
        "cost_usd": float(played.cost),
        "page": played.get_absolute_url(),
    }
    about = {"agent": played.agent.name, "case": played.name}
    return [{**about, **vars(line), "job": job} for line in report.lines]


def _text(report: Report) -> str:
    played, cost = report.played, money(report.played.cost)
    if report.before:
        cost = _("{cost}, last time {before}").format(cost=cost, before=money(report.before.cost))
    lines = [f"{played.agent}, {played.name} ({cost})", f"  > {headline(played.order, 200)}"]
    for line in report.lines:
        words = " ".join(filter(None, [f"{line.label}.", line.detail, line.change]))
        lines.append(f"  {'✓' if line.passed else '✗'} {words}")
    return "\n".join(lines)
