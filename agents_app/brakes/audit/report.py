"""Puts one agent's audit together."""

from dataclasses import dataclass, field, replace
from functools import partial

from django.utils.translation import gettext as _

from agents_app.brakes.audit.differences import Difference, own_differences
from agents_app.brakes.audit.instructions import instruction_findings
from agents_app.brakes.audit.loosening import loosening_findings
from agents_app.brakes.audit.matrix import CORE_LIMITS
from agents_app.brakes.audit.programs import program_findings
from agents_app.brakes.audit.registry import (
    AuditCheck,
    Holder,
    Limit,
    registered_audits,
    registered_limits,
)
from agents_app.brakes.audit.rules import rule_findings
from agents_app.brakes.audit.summary import departures, gaps, rule_holders
from agents_app.brakes.cockpit import cockpit_settings
from agents_app.brakes.compiler import compile_brakes
from agents_app.brakes.drill.results import fingerprint
from agents_app.brakes.limits import read_limits
from agents_app.brakes.site import Site
from agents_app.checks import Finding
from agents_app.models import Agent
from agents_app.text import storable
from agents_app.workspace.documents import BrokenFile

BROKEN = "broken"
UNBACKED = "prompt-only"
CORE_AUDITS: list[AuditCheck] = [rule_findings, loosening_findings, program_findings]

Matrix = dict[Limit, list[Holder]]


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]
    matrix: Matrix = field(default_factory=dict)
    """Empty if the agent's files cannot be read."""
    differences: list[Difference] = field(default_factory=list)
    fingerprint: str | None = None
    """What a drill's must be, if it is to stand."""
    rules: dict[str, list[Holder]] = field(default_factory=dict)
    """What holds each of the owner's path rules."""
    gaps: dict[str, str] = field(default_factory=dict)
    """For each of the owner's rules that is held only in part, what is open."""
    departures: list[str] = field(default_factory=list)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level == "error"]

    @property
    def unbacked(self) -> list[Finding]:
        """The prohibitions in its CLAUDE.md that only the prompt holds."""
        return [finding for finding in self.findings if finding.rule == UNBACKED]


def all_limits() -> list[Limit]:
    return [*CORE_LIMITS, *registered_limits]


def audit_agent(site: Site, folder: str) -> list[Finding]:
    return audit_folder(site, folder).findings


def audit_member(site: Site, agent: Agent) -> Audit:
    """With what only the agent's row knows, such as a name that is taken."""
    audit = audit_folder(site, agent.folder)
    known = [finding.message for finding in audit.findings]
    problems = [
        _broken(problem) if agent.broken and number == 0 else Finding("warning", "agent", problem)
        for number, problem in enumerate(agent.problems)
        if problem not in known
    ]
    return replace(audit, findings=_in_order([*problems, *audit.findings]))


def audit_folder(site: Site, folder: str) -> Audit:
    try:
        limits = read_limits(site, folder)
        brakes = compile_brakes(limits)
        prose: AuditCheck = partial(instruction_findings, brakes=brakes)
        checks = [*CORE_AUDITS, prose, *registered_audits]
        findings = [one for check in checks for one in check(limits)]
    except BrokenFile as problem:
        return Audit([_broken(str(problem))])
    settings = cockpit_settings(limits, brakes)
    matrix = {limit: limit.holders(limits, settings) for limit in all_limits()}
    message = _("Only the prompt holds this limit: “{promise}”")
    findings += [
        Finding("error", "open-limit", message.format(promise=_(limit.promise)))
        for limit, holders in matrix.items()
        if Holder.PROMPT_ONLY in holders
    ]
    return Audit(
        _in_order(findings),
        matrix,
        own_differences(limits),
        fingerprint(limits, settings),
        rule_holders(limits),
        {rule: storable(sentence) for rule, sentence in gaps(limits)},
        list(map(storable, departures(limits))),
    )


def _broken(problem: str) -> Finding:
    return Finding("error", BROKEN, problem, _("Its jobs wait until the file is mended."))


def _in_order(findings: list[Finding]) -> list[Finding]:
    """Each once, the gravest first. JSON can spell characters that no page can hold."""
    cleaned = (
        Finding(one.level, one.rule, *map(storable, [one.message, one.remedy])) for one in findings
    )
    return sorted(
        dict.fromkeys(cleaned), key=lambda one: ["error", "warning", "ok"].index(one.level)
    )
