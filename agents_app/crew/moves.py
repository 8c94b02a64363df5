"""What follows when an agent's folder gets a new name: its sessions go along, and it is said."""

import re
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from django.utils.translation import gettext as _

from agents_app.brakes.own_settings import SETTINGS
from agents_app.brakes.site import Site, project_name
from agents_app.crew.identity import Move
from agents_app.desk.notices import post_notice
from agents_app.models import Agent, Run
from agents_app.models.agents import DISPLACED
from agents_app.text import Refusal
from agents_app.workspace.documents import BrokenFile, read_text
from agents_app.workspace.manifest import MANIFEST, agent_folders
from agents_app.workspace.paths import write_file


def follow_moves(moves: Sequence[Move], site: Site) -> None:
    """Take along what is kept under a folder's path, so that no other agent finds it there."""
    running = Run.objects.open().values_list("job__conversation__session_id", flat=True)
    in_use = set(map(str, running)) if moves else set()
    renames = []
    for move in moves:
        old, new = site.workspace / move.old_folder, move.agent.path.resolve()
        sessions = _sessions_of(old, site).glob("*")
        renames += [
            (one, _sessions_of(new, site) / one.name) for one in sessions if one.stem not in in_use
        ]
        renames += [(one, site.temp_for(new) / one.name) for one in site.temp_for(old).glob("*")]
    _rename_all(renames)
    for move in moves:
        if not (move.agent.is_displaced or move.old_folder.startswith(DISPLACED)):
            _announce(move, site)


def fetch_session(agent: Agent, session_id: uuid.UUID, site: Site) -> None:
    """Bring over a session that was left behind, because a process was still writing to it."""
    place = _sessions_of(agent.path.resolve(), site)
    for folder in agent.former_folders:
        left = _sessions_of(site.workspace / folder, site).glob(f"{session_id}*")
        _rename_all([(one, place / one.name) for one in left])


def fetch_strays(agent: Agent, written: Iterable[Path]) -> None:
    """Bring over what a run wrote at the instant of the rename, which made the old folder again."""
    old = agent.path.parent.resolve() / agent.former_folders[-1]
    if old.name in agent_folders(old.parent):
        return
    for file in (path for path in written if path.is_relative_to(old)):
        with suppress(OSError, Refusal), file.open("rb") as content:
            write_file(agent, str(file.relative_to(old)), content)
            file.unlink()
            for folder in file.parents[: len(file.parts) - len(old.parts)]:
                folder.rmdir()


def _sessions_of(folder: Path, site: Site) -> Path:
    return site.transcripts / project_name(folder)


def _rename_all(renames: Iterable[tuple[Path, Path]]) -> None:
    """A session that cannot be moved only costs its job a fresh start."""
    for old, new in renames:
        with suppress(OSError):
            new.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not new.exists():
                old.rename(new)


def _announce(move: Move, site: Site) -> None:
    agent = move.agent
    text = _("{old}/ is now {new}/. Its jobs, sessions and history have moved with it.").format(
        old=move.old_folder, new=agent.folder
    )
    if files := _files_naming(move.old_folder, site):
        text += " " + _("These files still name the old folder: {files}.").format(
            files=", ".join(files)
        )
    heading = _("{agent}'s folder was renamed").format(agent=agent)
    post_notice(agent, None, text, heading=heading)


def _files_naming(folder: str, site: Site) -> list[str]:
    """The handoff rules, grants and permission rules that go by a folder's name."""
    name = re.escape(folder)
    mention = re.compile(rf'(\.\.|/{re.escape(site.workspace.name)})/{name}[/")]|: *"{name}"')
    files = [
        f"{one}/{file}" for one in agent_folders(site.workspace) for file in (MANIFEST, SETTINGS)
    ]
    found = []
    for file in ["handoffs.json", *files]:
        with suppress(BrokenFile):
            if mention.search(read_text(site.workspace / file, file)):
                found.append(file)
    return found
