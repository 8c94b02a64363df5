"""Keeps the agents' rows, and the brakes in their folders, in step with the workspace."""

import hashlib
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from django.db import transaction
from django.db.transaction import on_commit
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agents_app.brakes import compiler
from agents_app.brakes.limits import Limits, read_limits
from agents_app.brakes.own_settings import LOCAL_SETTINGS, SERVERS, SETTINGS, parse_rules
from agents_app.brakes.site import Site, this_site
from agents_app.brakes.terminal import LAUNCHER, write_brakes, write_server_entry
from agents_app.crew.identity import follow_moves, has_moved, identify_folders
from agents_app.crew.names import fold
from agents_app.crew.successions import (
    Mention,
    describe_hold,
    names_so_far,
    review_successions,
)
from agents_app.models import Agent, Job
from agents_app.models.agents import CREW_ORDER
from agents_app.system import doorbell
from agents_app.system.text import Refusal, storable
from agents_app.workspace.locale import owners_locale
from agents_app.workspace.manifest import (
    HANDOFF_RULES,
    ID_FILE,
    MANIFEST,
    Manifest,
    agent_folders,
    open_manifest,
    read_manifest,
    unknown_keys,
)
from agents_app.workspace.nesting import is_within
from agents_app.workspace.reading import BrokenFile, cause_of_error

T = TypeVar("T")

WATCHED = [MANIFEST, SETTINGS, LOCAL_SETTINGS, SERVERS, LAUNCHER, ID_FILE]


@owners_locale()  # The problems that it stores are for the owner, whoever asks.
def refresh_crew(*, afresh: bool = False) -> list[Agent]:
    """Return the crew as it is on disk now. While nothing changes, this costs a few `stat` calls.

    With `afresh`, the brakes are written in any case, since they rest on more than is watched:
    on Fleet's code, the machine's programs, and the files that the owner's rules cover.
    """
    site = this_site()
    known = list(Agent.objects.on_disk().order_by(*CREW_ORDER))
    states = {one.folder: one.fingerprint for one in known if one.present != one.retired}
    if not afresh and states == _fingerprints(site, agent_folders(site.workspace)):
        return [agent for agent in known if agent.present]

    with transaction.atomic():
        before = names_so_far()
        agents, moves = identify_folders()
        gone = Agent.objects.exclude(pk__in=[agent.pk for agent in agents])
        gone.update(present=False, fingerprint="")
        fingerprints = _fingerprints(site, sorted(agent.folder for agent in agents))
        for agent in agents:
            agent.present = not agent.retired
            _read_names(agent)
        mentions = review_successions(agents, before)
        names: dict[str, Agent] = {}
        for agent in agents:
            if agent.fingerprint != fingerprints[agent.folder]:
                agent.rejection = ""
            own_mentions = [one for one in mentions if one.holder == agent]
            _read_folder(agent, site, own_mentions)
            if agent.present:
                _claim_names(agent, names)
            agent.save()
            on_commit(partial(_renew_brakes, agent, site, own_mentions, fingerprints[agent.folder]))
        follow_moves(moves, site)
        doorbell.refresh_pages()
    return list(Agent.objects.crew())


def locate_agent(agent: Agent) -> None:
    """Reload an agent's row, since its folder may have been renamed or removed."""
    refresh_crew()
    agent.refresh_from_db()


def follow_rename(agent: Agent) -> None:
    """Reload an agent's row if its folder has moved, and otherwise leave the crew alone."""
    if has_moved(agent):
        locate_agent(agent)


def write_following_rename(agent: Agent, write: Callable[[], T]) -> T:
    """Write into an agent's folder from outside its runs, wherever that folder is now.

    `write` is repeated if the folder is renamed meanwhile, so a second call must do no harm.
    """
    follow_rename(agent)
    try:
        return write()
    except (Refusal, OSError):
        if not has_moved(agent):
            raise
    locate_agent(agent)
    return write()


def note_rejection(agent: Agent, problem: str) -> None:
    """Record a fault that only Claude Code found. It stands until a file changes."""
    Agent.objects.filter(pk=agent.pk).update(rejection=problem, problems=[problem], broken=True)
    doorbell.refresh_pages()


def file_mark(path: str | Path) -> tuple[int, ...]:
    """Return a value that changes whenever the file does, without reading it."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_ctime_ns, status.st_size


def reach_of(limits: Limits) -> dict[str, Any]:
    """Put the limits into the form in which the path resolver holds Fleet's own tools to them."""
    compiled = parse_rules(compiler.read_only_places(limits)["permissions"]["deny"])
    rules = [*compiled, *limits.rules("deny"), *limits.rules("ask")]
    return {
        "paths": [str(path) for path in [*limits.read_only, *limits.writable]],
        "shown": [str(path) for path in limits.shown if path.is_dir()],  # Skills hold documents.
        "allowed": [str(path) for path in limits.allowed_paths],
        "temp": str(limits.temp),
        "scratch": str(limits.scratch),
        "deny": [str(rule) for rule in limits.rules("deny") if rule.tool == "Read"],
        "no_edit": [str(rule) for rule in rules if rule.tool == "Edit"],
        "home": str(limits.site.user_home),
    }


@transaction.atomic
def retire_agent(agent: Agent) -> None:
    """Take an agent out of the crew. Its folder and its history stay."""
    unfinished = agent.jobs.filter(state__in=Job.UNFINISHED).order_by("pk")
    if job := unfinished.first():
        raise Refusal(
            _("{agent} has not finished “{job}”. Let it end or cancel it first.").format(
                agent=agent, job=job
            )
        )
    Agent.objects.filter(pk=agent.pk).update(retired=True)
    refresh_crew()


@transaction.atomic
def bring_back_agent(agent: Agent) -> None:
    """Return a retired agent to the crew, unless another has taken its name.

    Of two agents with one name the older keeps it, so this would stop its successor.
    """
    crew = refresh_crew()
    agent.refresh_from_db()
    wanted = {fold(name) for name in [agent.name, *agent.aliases]}
    for other in crew:
        taken = [name for name in [other.name, *other.aliases] if fold(name) in wanted]
        if taken and other != agent:
            cause = _('"{name}" is now taken by {folder}/. Give that agent another name first.')
            raise Refusal(cause.format(name=taken[0], folder=other.folder))
    Agent.objects.filter(pk=agent.pk).update(retired=False)
    locate_agent(agent)
    if not agent.present:
        raise Refusal(agent.absence)


def _fingerprints(site: Site, folders: list[str]) -> dict[str, str]:
    """Return a checksum for each folder of its settings, the colleagues and the machine."""
    places = [site.home, site.workspace, site.binary, sys.executable, site.sandbox_fault]
    code = sorted(Path(compiler.__file__).parent.glob("*.py"))
    marks = [file_mark(path) for path in (*code, site.claude_config / "settings.json")]
    marks.append(file_mark(site.workspace / HANDOFF_RULES))  # An edit may settle a succession.
    shared = repr([places, marks, folders, get_language()])
    return {
        folder: hashlib.sha256(
            repr(
                [shared, [file_mark(f"{site.workspace}/{folder}/{name}") for name in WATCHED]]
            ).encode()
        ).hexdigest()
        for folder in folders
    }


def _read_names(agent: Agent) -> None:
    """Read the agent's names. A broken agent keeps its last, so that orders find it and wait."""
    with suppress(BrokenFile, OSError):
        manifest = read_manifest(agent.path)
        agent.name, agent.aliases = manifest.name, manifest.aliases


def _read_folder(agent: Agent, site: Site, mentions: Sequence[Mention]) -> None:
    """Fill an agent's row from its files.

    `mentions` are the places in them that were written for a colleague's predecessor.
    """
    warnings: list[str] = []
    fault = describe_hold(mentions[0]) if mentions else agent.rejection
    try:
        document = open_manifest(agent.path)
        warnings += map(storable, unknown_keys(document))
        manifest = document.validate(Manifest)
        agent.role, agent.dispatcher = manifest.role, manifest.dispatcher
        agent.board, agent.spokesman = manifest.board, manifest.spokesman
        watching_since = agent.watching_since or timezone.now()
        agent.watching_since = watching_since if manifest.watch_inbox else None
        limits = _read_limits(agent, site, mentions)
        agent.reach = reach_of(limits)
        write_server_entry(limits, agent.folder)
    except BrokenFile as problem:
        fault = str(problem)
    except OSError as error:
        fault = _unwritable(agent, error)
    agent.problems, agent.broken = [*filter(None, [fault]), *warnings], bool(fault)


def _renew_brakes(agent: Agent, site: Site, mentions: Sequence[Mention], fingerprint: str) -> None:
    """Write the brakes into the agent's folder, and then mark its row as current.

    This runs after the commit, because the owner's path rules may take a walk through large
    folders. If it is cut off, the row keeps its old fingerprint, so the next refresh repeats it.
    """
    row = Agent.objects.filter(pk=agent.pk, folder=agent.folder)
    try:
        write_brakes(_read_limits(agent, site, mentions))
    except BrokenFile:
        pass  # The row says so already, or the file has just changed and will be read again.
    except OSError as error:
        if not agent.broken:
            row.update(broken=True, problems=[_unwritable(agent, error), *agent.problems])
            doorbell.refresh_pages()
    row.filter(fingerprint=agent.fingerprint).update(fingerprint=fingerprint)


def _unwritable(agent: Agent, error: OSError) -> str:
    fault = _("{folder}/: the brakes cannot be written there: {cause}.")
    return fault.format(folder=agent.folder, cause=cause_of_error(error))


def _read_limits(agent: Agent, site: Site, mentions: Sequence[Mention]) -> Limits:
    """Read the limits, without the grants that were meant for a colleague's predecessor.

    A job waits until the owner has settled those, but a session in a terminal does not.
    """
    limits = read_limits(site, agent.folder)
    closed = [mention.successor.path.resolve() for mention in mentions]
    return replace(
        limits,
        read_only=[path for path in limits.read_only if not is_within(path, closed)],
        writable=[path for path in limits.writable if not is_within(path, closed)],
    )


def _claim_names(agent: Agent, names: dict[str, Agent]) -> None:
    """Add the agent's names to `names`. Of two agents with one name, the older keeps it."""
    for name in [agent.name, *agent.aliases]:
        holder = names.setdefault(fold(name), agent)
        if holder != agent and not agent.broken:
            document = open_manifest(agent.path)
            taken = _('"{name}" is already taken by {folder}/.').format(
                name=name, folder=holder.folder
            )
            agent.problems.insert(
                0, str(BrokenFile(document.name, document.line_of([name]), taken))
            )
            agent.broken = True
