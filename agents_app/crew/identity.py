"""Tells which agent a folder is, and follows a folder that is renamed.

Each folder holds its agent's identity in a file, which moves with it and which no agent can change.
"""

import re
import uuid
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.brakes.own_settings import SETTINGS
from agents_app.brakes.site import Site, project_name
from agents_app.brakes.terminal import LAUNCHER
from agents_app.desk.notices import post_notice
from agents_app.models import Agent, InboxFile, Job, Run
from agents_app.models.agents import DISPLACED
from agents_app.system.text import Refusal
from agents_app.workspace.editing import replace_file
from agents_app.workspace.manifest import ID_FILE, MANIFEST, agent_folders, read_identity
from agents_app.workspace.paths import write_file
from agents_app.workspace.reading import BrokenFile, read_text

RECENT_ORDERS = 20


@dataclass(frozen=True)
class Move:
    """An agent's folder has a new name, or the agent has lost the old one to another."""

    agent: Agent
    old_folder: str


def identify_folders() -> tuple[list[Agent], list[Move]]:
    """Give each folder its row, and return the rows, oldest first, and the moves.

    Call this in a transaction.
    """
    identities = _read_identities()
    known = list(Agent.objects.order_by("pk"))
    placed = _match(identities, known)
    moves = _move_rows(known, placed, identities)
    for folder, identity in identities.items():
        agent = placed.setdefault(folder, Agent(folder=folder, name=folder.capitalize()))
        if agent.identity is None and identity and not Agent.objects.filter(identity=identity):
            agent.identity = identity
        elif agent.identity is None or identity not in (None, agent.identity):
            _give_identity(agent, others=list(placed.values()))
        agent.save()
    return sorted(placed.values(), key=lambda agent: agent.pk), moves


def has_moved(agent: Agent) -> bool:
    """Tell whether the folder that an agent's row names has ceased to be that agent's."""
    if agent.identity is None:
        return not (agent.path / MANIFEST).exists()
    return read_identity(agent.path) != agent.identity


def restore_id_file(agent: Agent) -> None:
    """Write the file again if it has gone missing.

    This waits for the agent's next run. Git removes the file while an older commit is checked out,
    and would refuse to come back if it found a new one there.
    """
    if agent.identity and read_identity(agent.path) is None:
        with suppress(OSError):
            write_identity(agent.path, agent.identity)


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


def fetch_stray_files(agent: Agent, written: Iterable[Path]) -> None:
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


def _read_identities() -> dict[str, uuid.UUID | None]:
    """Read each folder's identity.

    It is repeated if a folder was renamed meanwhile, since that one would seem to be a new agent.
    """
    workspace = settings.FLEET_WORKSPACE
    while True:
        identities = {name: read_identity(workspace / name) for name in agent_folders(workspace)}
        if list(identities) == agent_folders(workspace):
            return identities


def _match(identities: Mapping[str, uuid.UUID | None], known: Sequence[Agent]) -> dict[str, Agent]:
    """Find the folders of the known agents. Of a folder and its copies, one is the agent."""
    placed = {}
    for agent in known:
        folders = [name for name, one in identities.items() if one and one == agent.identity]
        if folders:
            placed[
                agent.folder if agent.folder in folders else min(folders, key=_identity_time)
            ] = agent
    for agent in known:
        is_free = agent.folder in identities and agent.folder not in placed
        if is_free and agent not in placed.values() and _is_still(agent, identities[agent.folder]):
            placed[agent.folder] = agent
    return placed


def _identity_time(folder: str) -> float:
    """Return when the identity file was made. A rename leaves that alone, and a copy is newer."""
    with suppress(OSError):
        return (settings.FLEET_WORKSPACE / folder / ID_FILE).stat().st_ctime
    return 0


def _is_still(agent: Agent, found: uuid.UUID | None) -> bool:
    """Say whether the folder of this name is the agent's, although it lacks the identity."""
    if agent.identity is None and agent.present:
        return True
    if found is None and (agent.path / LAUNCHER).is_file():
        return True  # Git leaves the launcher alone when it takes the file away.
    routed = InboxFile.objects.exclude(agent=agent).values("path")
    orders = agent.inbox_files.filter(job__origin__in=Job.OWNER_ORIGINS).exclude(path__in=routed)
    return any((agent.path / one.path).exists() for one in orders.order_by("-pk")[:RECENT_ORDERS])


def _move_rows(
    known: Sequence[Agent], placed: Mapping[str, Agent], in_use: Container[str]
) -> list[Move]:
    """Give each row its folder's present name.

    An agent whose folder's name is now another's gets a hidden name, which no folder has.
    """
    folders = {agent: folder for folder, agent in placed.items()}
    moves = [
        Move(agent, agent.folder)
        for agent in known
        if folders.get(agent) != agent.folder and (agent in folders or agent.folder in in_use)
    ]
    for move in moves:  # All step aside first, since two may have swapped names.
        agent = move.agent
        if not agent.is_displaced:
            agent.former_folders.append(agent.folder)
        agent.folder, agent.moved_at = f"{DISPLACED}{agent.pk}", timezone.now()
        agent.save()
    for move in moves:
        move.agent.folder = folders.get(move.agent, move.agent.folder)
        move.agent.save()
    return moves


def _give_identity(agent: Agent, others: Sequence[Agent]) -> None:
    """Write an identity into the agent's folder.

    A folder that cannot be written, or is linked in twice, goes by its name alone.
    """
    if any(one != agent and one.identity and _is_same(one, agent) for one in others):
        return
    identity = agent.identity or uuid.uuid4()
    with suppress(OSError):
        if (agent.path / ID_FILE).is_file():
            # One that is online-only may be another agent's, and is not to be overwritten unread.
            (agent.path / ID_FILE).read_bytes()
        write_identity(agent.path, identity)
        agent.identity = identity


def _is_same(one: Agent, other: Agent) -> bool:
    return (one.path / ID_FILE).resolve() == (other.path / ID_FILE).resolve()


def write_identity(folder: Path, identity: uuid.UUID) -> None:
    (folder / ID_FILE).parent.mkdir(exist_ok=True)  # This fails if the folder has just moved.
    replace_file(folder / ID_FILE, f"{identity}\n")


def _sessions_of(folder: Path, site: Site) -> Path:
    return site.transcripts / project_name(folder)


def _rename_all(renames: Iterable[tuple[Path, Path]]) -> None:
    """Rename what can be renamed. A session that stays behind costs its job a fresh start."""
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
    """List the files whose handoff rules, grants or permission rules name this folder."""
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
