"""Builds the twin: a scratch home with the owner's briefs and rules, and a case's invented files.

It gets nothing else of the owner's: no case, board, inbox, memory or library, no granted folder,
hook or server, and no account, connection or ERP.
"""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.brakes.own_settings import SETTINGS, read_own_settings
from agents_app.brakes.site import project_name, this_site
from agents_app.budgets.limits import BUDGETS
from agents_app.crew.imports import imports_in
from agents_app.crew.memory import MEMORY
from agents_app.models import Agent
from agents_app.rehearsals.cases import CASE_FILE, Case, with_dates
from agents_app.runtime.installation import provider_variables
from agents_app.workspace.inbox import INBOX
from agents_app.workspace.library import LIBRARY
from agents_app.workspace.manifest import HANDOFF_RULES, MANIFEST, read_manifest
from agents_app.workspace.nesting import is_within
from agents_app.workspace.reading import format_json

CASE = "case"
"""In the twin's home: its case.json and the order's attachments."""

FORMER_FOLDERS = "former-folders.json"
"""In the twin's home: the folders that renamed agents had, by which cases and rules name them."""

MAX_REPLY_TOKENS = 16_000
MAX_TOKENS = 3_000_000
"""For a model of which Claude Code knows no price."""

_BRIEFS = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"]
_BRIEF_FOLDERS = [".claude/rules", ".claude/skills", ".claude/agents"]
_BOARD = "board.md"
_WORK = {"cases", INBOX, LIBRARY, MEMORY, _BOARD}
_KEPT_OF_MANIFEST = {"name", "aliases", "role", "model", "dispatcher", "tools"}
_KEPT_OF_SETTINGS = ["model", "effortLevel", "apiKeyHelper"]
# A budget stops a job only after the replies under way. These make that one, and bound its cost.
_BOUNDS = {
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(MAX_REPLY_TOKENS),
    "CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY": "1",
}
_TEXT_FILES = {".md", ".txt", ".csv", ".vtt", ".eml", ".json"}


@contextmanager
def build_twin(case: Case, crew: Sequence[Agent], budget: float) -> Iterator[Path]:
    """Give the twin's home for the block, and then remove it with all that its job left."""
    home = settings.FLEET_STATE / "run" / "rehearsal"
    workspace = home / "agents"
    shutil.rmtree(home, ignore_errors=True)
    (home / "state").mkdir(mode=0o700, parents=True)
    try:
        workspace.mkdir()
        with suppress(FileNotFoundError):
            shutil.copy(settings.FLEET_WORKSPACE / HANDOFF_RULES, workspace)
        limits = {"cost_usd": budget, "tokens": MAX_TOKENS}
        (workspace / BUDGETS).write_text(format_json({"job": limits}))
        for agent in crew:
            _copy_agent(agent, workspace / agent.folder)
        _copy_briefs(crew, workspace)
        _copy_case(case, home, workspace)
        former = {agent.folder: agent.former_folders for agent in crew}
        (home / FORMER_FOLDERS).write_text(json.dumps(former))
        yield home
    finally:
        site = this_site()
        for folder in (workspace / agent.folder for agent in crew):
            shutil.rmtree(site.transcripts / project_name(folder), ignore_errors=True)
            shutil.rmtree(site.temp_for(folder), ignore_errors=True)
        shutil.rmtree(home, ignore_errors=True)


def _copy_agent(agent: Agent, twin: Path) -> None:
    """Write an agent's manifest and settings without what reaches out, and an empty board."""
    (twin / SETTINGS).parent.mkdir(parents=True)
    manifest = read_manifest(agent.path).model_dump(include=_KEPT_OF_MANIFEST)
    manifest["tools"] = [tool for tool in manifest["tools"] if tool != "WebSearch"]
    board = Path(os.path.normpath(twin / agent.board))
    board = board if is_within(board.parent, [twin]) else twin / _BOARD
    board.parent.mkdir(parents=True, exist_ok=True)
    board.write_text(_("| Case | Status | Next step | Due |") + "\n|---|---|---|---|\n")
    (twin / MANIFEST).write_text(format_json({**manifest, "board": str(board.relative_to(twin))}))

    own = read_own_settings(agent.path)
    rules = {"deny": own.parsed.permissions.deny, "ask": own.parsed.permissions.ask}
    kept = {key: own.merged[key] for key in _KEPT_OF_SETTINGS if key in own.merged}
    variables = provider_variables(own.parsed.env) | _BOUNDS
    # The twin's own brakes do not know the real home, which may lie in an open folder such as /usr.
    real = [str(path.resolve()) for path in (settings.FLEET_HOME, settings.FLEET_WORKSPACE)]
    kept |= {"permissions": rules, "env": variables, "sandbox": {"filesystem": {"denyRead": real}}}
    (twin / SETTINGS).write_text(format_json(kept))


def _copy_briefs(crew: Sequence[Agent], twin: Path) -> None:
    """Copy the instructions, and the workspace's files that they import, but none of the work."""
    workspace = settings.FLEET_WORKSPACE
    waiting = []
    for folder in [workspace, *(agent.path for agent in crew)]:
        waiting += [folder / name for name in _BRIEFS]
        for name in _BRIEF_FOLDERS:  # Unlike "**", a "*" follows the link that a skill may be.
            waiting += [*(folder / name).glob("*"), *(folder / name).glob("*/**/*")]
    boards = [Path(os.path.normpath(agent.path / agent.board)) for agent in Agent.objects.all()]
    while waiting:
        file = Path(os.path.normpath(waiting.pop()))
        if not (file.is_file() and is_within(file, [workspace])) or is_within(file, boards):
            continue
        path = file.relative_to(workspace)
        is_work = ".claude" not in path.parts[:2] and _WORK & set(map(str.lower, path.parts))
        if not (is_work or (twin / path).exists()):
            (twin / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, twin / path)
            if file.suffix == ".md":
                text = file.read_text(encoding="utf-8-sig", errors="replace")
                waiting += [file.parent / one for one in imports_in(text)]


def _copy_case(case: Case, home: Path, workspace: Path) -> None:
    """Put the invented files in place: those that all cases share first, then the case's own."""
    places = {
        LIBRARY: workspace / LIBRARY,
        "erp": home / "erp",
        "folder": workspace / case.agent.folder,
    }
    for name, target in places.items():
        target.mkdir(exist_ok=True)
        for source in (case.folder.parent / name, case.folder / name):
            if source.is_dir():
                shutil.copytree(source, target, copy_function=_copy_dated, dirs_exist_ok=True)
    (home / CASE).mkdir()
    for file in case.folder.glob("[!.]*"):
        # An editor's copy, such as case.json~, would tell the agent what is checked.
        if file.is_file() and (file.name == CASE_FILE or not file.match(f"{CASE_FILE}*")):
            _copy_dated(str(file), str(home / CASE / file.name))


def _copy_dated(source: str, target: str) -> None:
    if Path(source).suffix.lower() in _TEXT_FILES:
        text = Path(source).read_bytes().decode(errors="surrogateescape")
        Path(target).write_bytes(with_dates(text).encode(errors="surrogateescape"))
    else:
        shutil.copy(source, target)
