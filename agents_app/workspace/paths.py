"""The one door to an agent's files.

Fleet can read and write more than an agent can, and the agent controls the names in its folder. So
every path is resolved here, and then opened step by step without following a link, which also holds
if the agent swaps a folder for a link in between.

A refusal is worded only when it is read, because both the owner and agents get them.
"""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from django.utils.functional import lazy
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from agents_app.models import Agent, Change, Job
from agents_app.system.text import Refusal, storable
from agents_app.workspace.manifest import read_identity
from agents_app.workspace.nesting import is_within
from agents_app.workspace.permission_rules import Rule
from agents_app.workspace.reading import cause_of_error, noting_failure

_LINK = re.compile(r"\]\((?:<([^<>\n]{1,500})>|([^()\s]{1,500})\))")


@dataclass(frozen=True)
class Entry:
    path: str
    name: str
    is_folder: bool
    size: int
    modified_at: datetime
    changed_at: datetime
    """Unlike `modified_at`, this is new after a copy or a move."""


def resolve(agent: Agent, path: str) -> Path:
    """Return where a path really leads, or refuse if the agent may not read that.

    A path inside the agent's folder is returned relative to it.
    """
    if storable(path) != path:
        raise Refusal(format_lazy(_("{path} is not a valid path."), path=storable(path)))
    folder = agent.path.resolve()
    reach = agent.reach
    spelt_out = re.sub(
        r"^\$(TMPDIR|\{TMPDIR\})(?=/)", lambda name: reach.get("scratch", name[0]), path
    )
    real = Path(os.path.realpath(folder / spelt_out))
    allowed = reach.get("allowed", [])
    others = [*reach.get("paths", []), *reach.get("shown", []), *allowed]
    if not (is_within(real, [folder, *others]) or is_temporary(agent, real)):
        raise Refusal(
            format_lazy(
                _("{path} is outside {agent}'s folder and the paths granted to it."),
                path=path,
                agent=agent,
            )
        )
    for rule in map(Rule.parse, [] if is_within(real, allowed) else reach.get("deny", [])):
        bases = [folder, *map(Path, reach["paths"] if rule.is_relative else [])]
        if any(rule.covers_path("Read", real, base, Path(reach["home"])) for base in bases):
            raise Refusal(
                format_lazy(
                    _("{path} is closed to {agent} by the rule {rule}."),
                    path=path,
                    agent=agent,
                    rule=rule,
                )
            )
    return Path(*real.parts[len(folder.parts) :]) if is_within(real, [folder]) else real


def is_temporary(agent: Agent, path: Path) -> bool:
    return "temp" in agent.reach and is_within(path, [agent.reach["temp"]])


def open_file(agent: Agent, path: str) -> IO[bytes]:
    """Open a plain file that the agent may read."""
    place = resolve(agent, path)
    with _reading(agent, path), descend(agent.path, place.parent) as folder:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        descriptor = os.open(place.name or ".", flags, dir_fd=folder)
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
        try:
            with _reading(agent, path):
                os.pread(descriptor, 1, 0)  # An online-only file may open, and fail only now.
        except Refusal:
            os.close(descriptor)
            raise
        return os.fdopen(descriptor, "rb")
    os.close(descriptor)
    if stat.S_ISREG(status.st_mode):
        raise Refusal(
            format_lazy(
                _("{path} is a hard link, so it may be another folder's file. Copy it."), path=path
            )
        )
    raise Refusal(format_lazy(_("{path} is not a file."), path=path))


def list_folder(agent: Agent, path: str) -> list[Entry]:
    """List what is in a folder: folders first, then by name."""
    place = resolve(agent, path)
    prefix, entries = f"{place}".removesuffix("/") + "/" if place != Path() else "", []
    with _reading(agent, path), descend(agent.path, place) as folder, os.scandir(folder) as found:
        for item in found:
            with suppress(FileNotFoundError):
                status = item.stat(follow_symlinks=False)
                name = storable(item.name)
                times = [datetime.fromtimestamp(t, UTC) for t in (status.st_mtime, status.st_ctime)]
                is_folder = stat.S_ISDIR(status.st_mode)
                entries.append(Entry(prefix + name, name, is_folder, status.st_size, *times))
    return sorted(entries, key=lambda entry: (not entry.is_folder, entry.name.casefold()))


def add_file(agent: Agent, path: str, content: IO[bytes]) -> None:
    """Write a file, but overwrite none. One that is there with these very bytes counts as added."""
    if not os.path.lexists(agent.path / path):
        write_file(agent, path, content, overwrite=False)
        return
    with open_file(agent, path) as present:
        if present.read() != content.read():
            raise Refusal(format_lazy(_("{path} is there already."), path=path))


def write_file(agent: Agent, path: str, content: IO[bytes], *, overwrite: bool = True) -> None:
    """Put a whole file at exactly this path in its own or its temporary folder, or nothing."""
    place = Path(path)
    if (place.is_absolute() and not is_temporary(agent, place)) or resolve(agent, path) != place:
        raise Refusal(
            format_lazy(
                _("{path} does not lead straight into {agent}'s folder."), path=path, agent=agent
            )
        )
    if agent.identity and read_identity(agent.path) not in (None, agent.identity):
        fault = _("{path} was not saved, because {agent}'s folder has just been renamed.")
        raise Refusal(format_lazy(fault, path=path, agent=agent))
    draft = f".fleet-{uuid.uuid4().hex}.tmp"
    with _refusing_os_errors(path), descend(agent.path, place.parent, create=True) as folder:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                shutil.copyfileobj(content, file)
            put_in_place = os.replace if overwrite else os.link
            put_in_place(draft, place.name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=folder)


@contextmanager
def descend(start: Path, place: Path, *, create: bool = False) -> Iterator[int]:
    """Open the folder `place` without following a link. Only `start` may lie behind one."""
    folder = os.open(start, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in place.parts:  # The first part of an absolute path is "/".
            if create:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=folder)
            parent = folder
            folder = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            os.close(parent)
        yield folder
    finally:
        os.close(folder)


def outputs_of(job: Job, limit: int | None = None) -> list[str]:
    """List a job's files: those that its result links to, or else all but its bookkeeping."""
    linked = [unquote(angled or plain) for angled, plain in _LINK.findall(job.result)]
    changes = Change.objects.filter(run__job=job, agent=job.agent, unsure=False).order_by("pk")
    own = {job.agent.board, "memory.md"}
    written = [change.path for change in changes if change.path not in own]
    return _files_among(job, linked, limit) or _files_among(job, written, limit)


@contextmanager
def _reading(agent: Agent, path: str) -> Iterator[None]:
    with _refusing_os_errors(path), noting_failure(agent.path / path):
        yield


@contextmanager
def _refusing_os_errors(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(format_lazy("{}: {}.", path, lazy(cause_of_error, str)(error))) from error


def _files_among(job: Job, paths: list[str], limit: int | None) -> list[str]:
    files: list[str] = []
    for path in dict.fromkeys(paths):
        if len(files) == limit:
            break
        with suppress(Refusal), open_file(job.agent, path):
            files.append(str(resolve(job.agent, path)))
    return list(dict.fromkeys(files))
