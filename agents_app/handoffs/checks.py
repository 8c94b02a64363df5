"""What is wrong with handoffs.json and the boards, for the doctor and the desk."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from agents_app.checks import Finding, register_check
from agents_app.handoffs.members import find_member
from agents_app.handoffs.rules import RULES, read_rules
from agents_app.jobs.crew import refresh_crew
from agents_app.jobs.setup import is_set_up
from agents_app.models import Agent
from agents_app.workspace.boards import read_board
from agents_app.workspace.documents import BrokenFile


@register_check
def check_handoffs() -> Iterator[Finding]:
    if not is_set_up():
        return
    crew = refresh_crew()
    yield from rule_findings(crew)
    for board in map(read_board, crew):
        if board.exists and board.problem:
            yield Finding("warning", "boards", board.problem, _("Mend it, or it fires nothing."))


def rule_findings(crew: Sequence[Agent]) -> Iterator[Finding]:
    try:
        rules = read_rules()
    except BrokenFile as problem:
        yield Finding("error", "handoffs", str(problem), _("Proposals wait until it is mended."))
        return
    for rule in rules:
        for name in (rule.source, rule.recipient):
            if find_member(crew, name) is None:
                message = _("{rules}: rule {number} names {name}, who is not in the crew.").format(
                    rules=RULES, number=rule.number, name=name
                )
                yield Finding("warning", "handoffs", message, _("Change or delete the rule."))
