"""Restores a backup into this home, wholly or not at all, or starts afresh without one."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import DatabaseError, connection
from django.utils import formats, timezone, translation
from django.utils.translation import gettext as _

from agents_app.backups import retention
from agents_app.backups.adjustments import adjust_home, fit_variables, own_places, place_sessions
from agents_app.backups.archive import (
    BESIDE_STATE,
    DATABASE,
    REPLACED,
    SESSIONS,
    STATE,
    STAYING,
    UNPACKED,
    WORKSPACE,
    Label,
    Relocation,
    Source,
    damaged,
    fleet_id,
    open_backup,
    read_label,
    state_files,
    stored_passphrase,
    unpack,
)
from agents_app.backups.credentials import (
    read_variables,
    reissue_credentials,
)
from agents_app.backups.registry import Restoration, parts
from agents_app.backups.tables import (
    database_files,
    empty_database,
    fleets_tables,
    has_tables,
    load_tables,
)
from agents_app.brakes.site import this_site
from agents_app.crew.missing import database_fault, workspace_fault
from agents_app.crew.setup import SET_UP, UNFINISHED_RESTORE
from agents_app.crew.starter import create_workspace, is_first_start
from agents_app.desk.notices import post_notice
from agents_app.system import locks
from agents_app.system.text import Refusal
from agents_app.workspace.history.git import GitError
from agents_app.workspace.locale import LOCALES, owners_locale
from agents_app.workspace.nesting import is_within

_OF_ANY_HOME = ("secret_key", ".env")


@dataclass(frozen=True)
class Restored:
    label: Label
    notes: list[str]
    set_aside: list[str]
    """The places that hold what was here before."""


def restore(
    path: Path, *, replace: bool = False, ask_passphrase: Callable[[], str] = stored_passphrase
) -> Restored:
    """Restore a backup. With `replace`, what is in this home is set aside first."""
    try:
        source = open_backup(path, ask_passphrase)
        label = read_label(source)
        with _exclusive():
            _check_workspace()
            occupant = _find_occupant()
            if occupant and not replace:
                raise Refusal(
                    _(
                        "{occupant} is in use already. Name an empty place with FLEET_HOME, or "
                        "add --replace, which sets aside what is there and deletes nothing."
                    ).format(occupant=occupant)
                )
            return _Restore(source, label, is_occupied=bool(occupant)).run()
    except (OSError, GitError, DatabaseError) as error:
        raise Refusal(_("Nothing was restored: {error}").format(error=error)) from error


def start_afresh() -> list[str]:
    """Replace a database or workspace that is gone, and return what was done.

    All that is left is kept, and a home that is whole stays as it is.
    """
    with locks.holding(SET_UP), locks.holding(retention.LOCK):
        try:
            if database_fault(thorough=True):
                return [*_keep_backups(), _renew_database()]
            if workspace_fault():
                done = _keep_backups()
                create_workspace()
                return [
                    *done,
                    _("{workspace} is a new workspace.").format(workspace=settings.FLEET_WORKSPACE),
                ]
        except (GitError, OSError) as error:
            raise Refusal(_("Fleet cannot start afresh: {error}").format(error=error)) from error
    return []


class _Swap:
    """Moves files aside and into place, so that each step can be undone."""

    def __init__(self) -> None:
        self._moves: list[tuple[Path, Path]] = []
        self._new: list[Path] = []

    def move(self, source: Path, target: Path) -> None:
        if os.path.lexists(source):
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            self._moves.append((source, target))

    def expect(self, paths: list[Path]) -> None:
        """Note free paths that the restore will fill, so that an undo removes them."""
        self._new += paths

    def undo(self) -> None:
        for path in self._new:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        for source, target in reversed(self._moves):
            if os.path.lexists(target):
                target.rename(source)


class _Restore:
    def __init__(self, source: Source, label: Label, *, is_occupied: bool) -> None:
        self.source, self.label, self.is_occupied = source, label, is_occupied
        self.state, self.workspace = settings.FLEET_STATE, settings.FLEET_WORKSPACE
        self.stamp = retention.stamp(timezone.now())
        self.aside = self.state / REPLACED / self.stamp
        while self.aside.exists():
            self.stamp += "x"
            self.aside = self.aside.with_name(self.stamp)
        self.set_aside = [str(self.aside)]
        self.former_workspace = _near(
            self.workspace, self.aside / "agents", f"{REPLACED}-{self.stamp}"
        )
        self.swap = _Swap()
        unpacked = self.state / UNPACKED
        self.folders = {
            name: unpacked / name for name in (DATABASE, STATE, SESSIONS, *BESIDE_STATE)
        }
        self.folders[WORKSPACE] = _near(self.workspace, unpacked / WORKSPACE, f"fleet-{UNPACKED}")
        self.relocation = Relocation(
            {
                label.user_home: str(this_site().user_home),
                label.home: str(settings.FLEET_HOME),
                label.workspace: str(self.workspace),
            }
        )

    def run(self) -> Restored:
        self._clear_unpacked()
        try:
            unpack(self.source, self.folders, self.relocation)
            if not all(self.folders[name].is_dir() for name in (DATABASE, STATE)):
                raise damaged(self.source.path)
            with self._all_or_nothing():
                notes = self._bring_in()
        finally:
            self._clear_unpacked()
        if not self.is_occupied:
            _remove_aside(self.aside)  # It holds a key that nothing has used.
        return Restored(self.label, notes, self.set_aside if self.is_occupied else [])

    def _clear_unpacked(self) -> None:
        for folder in (self.state / UNPACKED, self.folders[WORKSPACE]):
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Undo the block's moves if it fails.

        A kill cannot be undone. It leaves a mark, which keeps Fleet from starting.
        """
        mark = self.state / UNFINISHED_RESTORE
        was_cut_off = mark.exists()
        mark.touch()
        try:
            yield
        except BaseException:
            connection.close()
            self.swap.undo()
            _remove_empty(self.aside)
            if not was_cut_off:
                mark.unlink()
            raise
        mark.unlink()

    def _bring_in(self) -> list[str]:
        own = own_places()
        if not self.is_occupied:
            own = read_variables(self.state / ".env") | own
        schema = f"replaced_{self.stamp.replace('-', '_').lower()}"
        if connection.vendor != "sqlite" and fleets_tables():
            self.set_aside.append(_("the database's schema {schema}").format(schema=schema))
        self._swap_files()
        with _restored_locale():
            return self._adjust(own, schema)

    def _adjust(self, own: dict[str, str], schema: str) -> list[str]:
        """Load the database and fit the restored files to this machine. Return the notes."""
        restoration = Restoration(self.label.made_at, self.relocation, _replaced_homes())
        fit_variables(self.state / ".env", own, restoration)
        reissue_credentials(restoration, self.former_workspace, self.swap.expect)
        with empty_database(schema):
            self._load_database()
            create_workspace()
            adjust_home(restoration)
            _tell_owner(restoration)
            place_sessions(self.folders[SESSIONS], this_site(), has_moved=self.relocation.has_moved)
        return restoration.notes

    def _swap_files(self) -> None:
        home, swap = settings.FLEET_HOME, self.swap
        connection.close()
        for path in [*state_files(), *database_files()]:
            swap.move(path, _near(path, self.aside / STATE / path.name, f"{REPLACED}-{self.stamp}"))
        for name in BESIDE_STATE:
            swap.move(home / name, self.aside / name)
        former = self.former_workspace
        swap.move(self.workspace, former)
        if former.exists() and former.parent != self.aside:
            self.set_aside.append(str(former))

        places = {self.folders[name]: home / name for name in BESIDE_STATE}
        places[self.folders[WORKSPACE]] = self.workspace
        for path in self.folders[STATE].iterdir():
            if path.name not in STAYING and self.state / path.name not in database_files():
                places[path] = self.state / path.name
        swap.expect([*places.values(), self.state / ".env", *database_files()])
        for unpacked, place in places.items():
            swap.move(unpacked, place)

    def _load_database(self) -> None:
        try:
            rows = load_tables(self.label.migrations, self.folders[DATABASE])
        except (ValueError, KeyError, TypeError, ValidationError, FileNotFoundError) as error:
            raise damaged(self.source.path) from error
        if any(count != self.label.rows.get(table) for table, count in rows.items()):
            raise damaged(self.source.path)
        # Django's own command, since Fleet's would first back up what has just been restored.
        call_command(migrate.Command(), verbosity=0, interactive=False)


def _near(path: Path, private: Path, mark: str) -> Path:
    """Return a place to rename `path` to: the private one, unless that is on another disk."""
    existing = next(place for place in [path, *path.parents] if place.exists())
    if existing.stat().st_dev == settings.FLEET_STATE.stat().st_dev:
        return private
    return path.with_name(f"{path.name}.{mark}")


def _keep_backups() -> list[str]:
    """Keep the backups for good, because they are all that is left of the missing part."""
    retention.keep_for_good(backups := retention.list_backups())
    return (
        [
            _("The backups so far stay in {folder} for good.").format(
                folder=retention.backup_folder()
            )
        ]
        if backups
        else []
    )


def _renew_database() -> str:
    stamp = retention.stamp(timezone.now())
    aside = settings.FLEET_STATE / REPLACED / stamp / STATE
    companions = [settings.FLEET_STATE / name for part in parts for name in part.with_database]
    connection.close()
    for path in [*database_files(), *companions]:
        _Swap().move(path, _near(path, aside / path.name, f"{REPLACED}-{stamp}"))
    call_command(migrate.Command(), verbosity=0, interactive=False)
    return _("The database is new.") + (
        _(" What was left is in {folder}.").format(folder=aside) if aside.exists() else ""
    )


@contextmanager
def _exclusive() -> Iterator[None]:
    """Keep Fleet from starting, and make other commands wait, until the block ends."""
    with ExitStack() as stack:
        for name in [locks.SUPERVISOR, "children", *(one for part in parts for one in part.locks)]:
            lock = locks.try_lock(name)
            if lock is None:
                raise Refusal(
                    _("Fleet is running for {home}. Stop it first.").format(
                        home=settings.FLEET_HOME
                    )
                )
            stack.enter_context(lock)
        stack.enter_context(locks.holding(SET_UP))
        stack.enter_context(locks.holding(retention.LOCK))
        yield


def _check_workspace() -> None:
    workspace = settings.FLEET_WORKSPACE
    if is_within(settings.FLEET_HOME, [workspace]):
        raise Refusal(
            _("The home lies inside the workspace {workspace}. Name another for either.").format(
                workspace=workspace
            )
        )


def _find_occupant() -> str:
    """Name what a restore would replace. A key and settings are all that a new home has."""
    home, state = settings.FLEET_HOME, settings.FLEET_STATE
    files = [path for path in state_files() if path.name not in _OF_ANY_HOME]
    if files or any((home / name).exists() for name in BESIDE_STATE):
        return _("The home {home}").format(home=home)
    if not is_first_start():
        return _("The workspace {workspace}").format(workspace=settings.FLEET_WORKSPACE)
    return _("The database") if (state / UNFINISHED_RESTORE).exists() or has_tables() else ""


def _replaced_homes() -> list[Path]:
    own = fleet_id(settings.FLEET_STATE)
    homes = sorted(settings.FLEET_STATE.glob(f"{REPLACED}/*"))
    return [home for home in homes if own and fleet_id(home / STATE) == own]


def _remove_aside(aside: Path) -> None:
    shutil.rmtree(aside, ignore_errors=True)
    _remove_empty(aside)


def _remove_empty(aside: Path) -> None:
    for folder in (aside / STATE, aside, aside.parent):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def _restored_locale() -> Iterator[None]:
    """Use the backup's language and zone, which were not there when this command began."""
    stored = read_variables(settings.FLEET_STATE / ".env").get("FLEET_LANGUAGE", "")
    fixed = LOCALES.get(settings.FLEET_LANGUAGE or stored)
    with owners_locale(), translation.override(fixed or translation.get_language()):
        yield


def _tell_owner(restoration: Restoration) -> None:
    moment = formats.date_format(timezone.localtime(restoration.made_at), "DATETIME_FORMAT")
    warning = _(
        "It is as it was on {moment}. Whatever you decided after that is open again, and may "
        "have been carried out already."
    )
    text = "\n".join([warning.format(moment=moment), *restoration.notes])
    post_notice(None, None, text, heading=_("Fleet was restored from a backup"))
