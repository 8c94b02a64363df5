"""What `fleet adopt` and a first `fleet up` ask and say on the terminal."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from agents_app.brakes.audit.report import audit_agent
from agents_app.brakes.site import this_site
from agents_app.crew.adoption import Adoption, CrewPlan, adopt_crew, find_folder, plan_crew
from agents_app.management.base import FAILED, LEVELS, is_yes
from agents_app.system.text import Refusal

Say = Callable[[str], None]


def is_attended() -> bool:
    """Return whether someone can answer. A job in the background would be stopped by reading."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return False


def offer_own_folders(say: Say) -> None:
    """Ask on the first start whether to begin with the owner's own folders, and adopt them."""
    if os.environ.get("FLEET_WORKSPACE"):
        return
    say(
        _("Fleet starts with a crew of its own, or with Claude Code folders that you already have.")
    )
    while answer := _ask(
        _("Press Enter for the starter crew, or name the folder that holds yours: ")
    ):
        try:
            plan = plan_crew(find_folder(_unquoted(answer)))
            if agrees(plan, say):
                say(describe(report(adopt_crew(plan))) + "\n")
                return
        except Refusal as refusal:
            say(str(refusal))


def agrees(plan: CrewPlan, say: Say) -> bool:
    """Describe the plan, and ask whether to carry it out."""
    say(
        _("{folder} holds {names}.").format(
            folder=plan.parent, names=", ".join(f"{one.path.name}/" for one in plan.recruits)
        )
    )
    say(_("As the workspace, it gets a git history, and each of these an agent.json and brakes."))
    answer = _ask(_("Make it the workspace, without the starter crew? [y/N] "))
    return is_yes(answer)


def report(adoptions: list[Adoption]) -> list[dict[str, Any]]:
    """Audit the adopted agents, and return what `--json` prints."""
    site = this_site()
    return [
        {
            "agent": one.agent.name,
            "folder": one.agent.folder,
            "path": str(one.agent.path),
            "copied_from": one.copied_from and str(one.copied_from),
            "broken": one.agent.broken,
            "notes": one.notes,
            "findings": [asdict(finding) for finding in audit_agent(site, one.agent.folder)],
        }
        for one in adoptions
    ]


def describe(reports: list[dict[str, Any]]) -> str:
    return "\n\n".join(map(_describe, reports))


def _describe(report: dict[str, Any]) -> str:
    how = (
        _("copied from {folder}").format(folder=report["copied_from"])
        if report["copied_from"]
        else _("in place")
    )
    lines = [
        _("{agent} is an agent: {path} ({how})").format(
            agent=report["agent"], path=report["path"], how=how
        )
    ]
    lines += [_("  note     {note}").format(note=note) for note in report["notes"]]
    findings = [finding for finding in report["findings"] if finding["level"] != "ok"]
    for finding in findings:
        lines.append(f"  {LEVELS[finding['level']]!s:<8} {finding['message']}")
        lines += [f"           -> {finding['remedy']}"] if finding["remedy"] else []
    if report["broken"]:
        lines.append("  " + _("Its jobs wait until that is mended."))
    elif not findings:
        lines.append("  " + _("The audit found nothing to mend."))
    return "\n".join(lines)


def _ask(question: str) -> str:
    try:
        return input(question).strip()
    except (EOFError, KeyboardInterrupt):
        print()
        print(_("Nothing was changed."))
        sys.exit(FAILED)


def _unquoted(answer: str) -> str:
    """Remove the quotes or backslashes with which a folder dragged into a terminal arrives."""
    with suppress(ValueError):
        [path] = shlex.split(answer)
        return path
    return answer
