"""Makes a backup, whether or not Fleet is running.

A file is always written before the row that names it. So the database is read first, and the
files that are copied afterwards hold all that its rows need.
"""

import gzip
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app import locks
from agents_app.backups import store, tables
from agents_app.backups.label import BESIDE_STATE, DATABASE, FORMAT, LABEL, STATE, WORKSPACE, Label
from agents_app.backups.packing import Packer
from agents_app.backups.registry import parts
from agents_app.backups.sessions import pack_sessions, sessions_in_use
from agents_app.backups.store import Occasion
from agents_app.backups.swapping import STAYING, database_files
from agents_app.brakes.site import this_site
from agents_app.text import Refusal
from agents_app.workspace.causes import cause_of_error
from agents_app.workspace.library import LIBRARY
from agents_app.workspace.manifest import agent_folders

COMPRESSION = 3
"""Twice as fast as gzip's usual level, for a file that is a tenth larger."""


@dataclass(frozen=True)
class Made:
    path: Path
    left_out: list[str]
    """What could not be read, by its name in the backup."""


def make_backup(occasion: Occasion, path: Path | None = None) -> Made:
    """Without a path, it goes among those that Fleet keeps."""
    try:
        with locks.holding(store.LOCK), _scratch_folder() as scratch:
            target = path or store.free_path(store.backup_folder(), occasion, timezone.now())
            with _new_archive(target) as archive:
                packer = Packer(archive, scratch)
                _pack_home(packer, scratch)
            if path is None:
                store.drop_surplus(occasion, target)
    except OSError as error:
        cause = cause_of_error(error) + (f": {error.filename}" if error.filename else "")
        raise Refusal(_("No backup was made. {cause}.").format(cause=cause)) from error
    return Made(target, packer.left_out)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """It also clears away what a killed backup left."""
    folder = store.backup_folder()
    folder.mkdir(mode=0o700, exist_ok=True)
    for draft in folder.glob(".fleet-*.part"):
        draft.unlink()
    scratch = folder / ".scratch"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)


@contextmanager
def _new_archive(path: Path) -> Iterator[tarfile.TarFile]:
    """It has mode 0600 from its first byte, and gets its name only when it is whole."""
    descriptor, draft = tempfile.mkstemp(prefix=".fleet-", suffix=".part", dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            with (
                gzip.GzipFile("", "wb", COMPRESSION, file) as packed,
                tarfile.open(fileobj=packed, mode="w|") as archive,
            ):
                yield archive
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _pack_home(packer: Packer, scratch: Path) -> None:
    site = this_site()
    first = [name for part in parts for name in part.read_first if (site.state / name).exists()]
    early = {name: (site.state / name).read_bytes() for name in first}
    (scratch / DATABASE).mkdir()
    with tables.snapshot():
        made_at = timezone.now()
        migrations, apps = tables.applied_schema()
        if tables.unknown_migrations(migrations):
            raise Refusal(_("A newer Fleet has used this database. Make the backup with that one."))
        rows = tables.dump_tables(apps, scratch / DATABASE)
        sessions = sessions_in_use(apps)
    label = Label(
        format=FORMAT,
        release=version("fleet"),
        made_at=made_at,
        home=str(site.home),
        workspace=str(site.workspace),
        user_home=str(site.user_home),
        migrations=migrations,
        rows=rows,
    )
    packer.add_bytes(LABEL, label.model_dump_json(indent=2).encode())
    packer.add(DATABASE, scratch / DATABASE)
    pack_sessions(packer, sessions, site)
    for name, content in early.items():
        packer.add_bytes(f"{STATE}/{name}", content)
    _pack_state(packer, leaving=first)
    for name in BESIDE_STATE:
        packer.add(name, site.home / name)
    _pack_workspace(packer)
    _pack_history(packer)


def _pack_state(packer: Packer, leaving: list[str]) -> None:
    names = [*STAYING, *leaving, *(name for part in parts for name in part.skipped)]
    skipped = {PurePosixPath(STATE, name) for name in names}
    database = database_files()
    for path in sorted(settings.FLEET_STATE.iterdir()):
        if PurePosixPath(STATE, path.name) not in skipped and path not in database:
            packer.add(f"{STATE}/{path.name}", path, skipped.__contains__)


def _pack_workspace(packer: Packer) -> None:
    """An agent or a library that the owner has linked in comes along as a folder."""
    workspace, home = settings.FLEET_WORKSPACE, settings.FLEET_HOME
    linked = [
        name
        for name in [*agent_folders(workspace), LIBRARY]
        if not Path(os.path.realpath(workspace / name)).is_relative_to(workspace)
    ]
    skipped = {PurePosixPath(WORKSPACE, name) for name in [".git", *linked]}
    for path in [settings.FLEET_STATE, *(home / name for name in BESIDE_STATE)]:
        if path.is_relative_to(workspace):
            skipped.add(PurePosixPath(WORKSPACE, path.relative_to(workspace)))
    packer.add(WORKSPACE, workspace, skipped.__contains__)
    for name in linked:
        packer.add(f"{WORKSPACE}/{name}", workspace / name)


def _pack_history(packer: Packer) -> None:
    """No commit falls between the branches and the index. Objects are only ever added."""
    git, name = settings.FLEET_WORKSPACE / ".git", f"{WORKSPACE}/.git"
    if git.is_file():  # It points into a repository that holds more than the workspace.
        packer.left_out.append(name)
        return
    objects = PurePosixPath(name, "objects")
    with locks.holding("history"):
        packer.add(name, git, lambda inner: inner == objects or inner.suffix == ".lock")
    packer.add(str(objects), git / "objects")
