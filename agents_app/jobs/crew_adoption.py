"""Makes the parent of the owner's Claude Code folders the workspace, with each of them in place."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from dotenv import set_key

from agents_app import locks
from agents_app.jobs.adoption import (
    Adoption,
    Recruit,
    commit_adoption,
    examine,
    explained,
    notes_on,
)
from agents_app.jobs.crew import refresh_crew
from agents_app.jobs.setup import set_up_database, set_up_home
from agents_app.models import Job
from agents_app.text import Refusal, storable
from agents_app.workspace.copying import check_size
from agents_app.workspace.documents import read_text
from agents_app.workspace.library import LIBRARY
from agents_app.workspace.manifest import MANIFEST
from agents_app.workspace.nesting import is_within

MARKS = ["CLAUDE.md", "CLAUDE.local.md", ".claude", ".mcp.json", MANIFEST]


@dataclass(frozen=True)
class CrewPlan:
    parent: Path
    recruits: list[Recruit]


def is_claude_folder(path: Path) -> bool:
    return any(os.path.lexists(path / mark) for mark in MARKS)


def claude_folders(parent: Path) -> list[Path]:
    with explained():
        names = sorted(os.listdir(parent))
    usable = [name for name in names if name[0] != "." and name == storable(name) != LIBRARY]
    return [parent / name for name in usable if is_claude_folder(parent / name)]


def plan_crew(parent: Path) -> CrewPlan:
    """Refuses what could not take effect. Nothing in the parent is written."""
    folders = claude_folders(parent)
    if not folders:
        raise Refusal(f"No folder in {parent} has a CLAUDE.md or a .claude/.")
    if parent != settings.FLEET_WORKSPACE:
        _check_move(parent)
    submodules = re.findall(r"path = (.*)", read_text(parent / ".gitmodules", ".gitmodules"))
    if clashing := [folder for folder in folders if folder.name in submodules]:
        raise Refusal(
            f"{clashing[0]} is a submodule, which Fleet's commits would turn into plain files. "
            "Adopt it by itself, as a copy."
        )
    with explained():
        if not (parent / ".git").exists():
            check_size(parent)
        recruits = [examine(folder, None, in_place=True) for folder in folders]
    taken: dict[str, str] = {}
    for recruit in recruits:
        recruit.claim_names(taken, f'Give one of them another "name" in its {MANIFEST}.')
    return CrewPlan(parent, recruits)


def adopt_crew(plan: CrewPlan) -> list[Adoption]:
    """The caller sees to it that Fleet is not running. If interrupted, it can be repeated."""
    with locks.holding("adoption"), explained():
        for recruit in plan.recruits:
            recruit.write_manifest(recruit.path)
        # This process goes on in the new workspace, and all later ones read it from the file.
        former, settings.FLEET_WORKSPACE = settings.FLEET_WORKSPACE, plan.parent
        try:
            set_up_home()
            if former != plan.parent:
                set_key(
                    (settings.FLEET_STATE / ".env").resolve(), "FLEET_WORKSPACE", str(plan.parent)
                )
        except (Refusal, OSError):
            settings.FLEET_WORKSPACE = former
            raise
    crew = refresh_crew()
    for agent in crew:
        commit_adoption(agent)
    return [Adoption(agent, None, notes_on(agent.path)) for agent in crew]


def _check_move(parent: Path) -> None:
    present = settings.FLEET_WORKSPACE
    instead = "Or adopt the folders one by one, as copies."
    if os.environ.get("FLEET_WORKSPACE"):
        raise Refusal(
            f"The variable FLEET_WORKSPACE names {present}, and would override the change. "
            f"Unset it. {instead}"
        )
    if is_within(parent, [present]):
        raise Refusal(f"{parent} is inside the workspace. Move its folders up into {present}.")
    if re.search(r"\$\{|[\\\x00-\x1f]", str(parent)):
        raise Refusal(f"state/.env cannot hold the path {parent}. Rename the folder.")
    set_up_database()
    if Job.objects.exists():
        raise Refusal(
            f"The workspace {present} has jobs, which would lose their files. "
            f"Use another FLEET_HOME for {parent}. {instead}"
        )
