"""The format of a backup's file: its folders and label, packing, encryption and unpacking."""

import gzip
import hashlib
import io
import json
import os
import re
import shutil
import stat
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import psutil
import pyrage
from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from pydantic import AwareDatetime, BaseModel, ConfigDict, SecretStr

from agents_app.backups.tables import database_files, unknown_migrations
from agents_app.crew.setup import UNFINISHED_RESTORE
from agents_app.system.text import Refusal, headline, storable
from agents_app.system.variables import Variables, read_variables
from agents_app.workspace.permission_rules import Rule

FORMAT = 1
FORMAT_WITHOUT_CREDENTIALS = 2
"""A release that knows only the first would restore it and say nothing of what it lacks."""
LABEL = "fleet-backup.json"

# The folders of a backup.
DATABASE = "database"
STATE = "state"
WORKSPACE = "workspace"
HISTORY = f"{WORKSPACE}/.git"
SESSIONS = "sessions"
BESIDE_STATE = ("erp", "peers")

# Below state/, in a backup without credentials.
WITHHELD = "withheld.json"
FLEET_ID = "fleet-id"

REPLACED = "replaced"
UNPACKED = "unpacked"
STAYING = ("run", "logs", "backups", REPLACED, UNPACKED, UNFINISHED_RESTORE)
"""What is below state/, but neither part of a backup nor replaced by one."""


SHORTEST_PASSPHRASE = 12
COPIES_IN_MEMORY = 3
"""With a passphrase, the library takes and gives whole files."""

_MAGIC = b"age-encryption.org/"

MAX_NAME_BYTES = 800
"""With the folder that it is restored into, it has to fit the 1,024 of macOS."""
IN_MEMORY_BYTES = 16_000_000

Skip = Callable[[PurePosixPath], bool]

MAX_LABEL_BYTES = 1_000_000


class Label(BaseModel):
    """The first file of a backup, which says what the rest is."""

    model_config = ConfigDict(frozen=True)

    format: int
    release: str
    made_at: AwareDatetime
    home: str
    workspace: str
    user_home: str
    migrations: list[tuple[str, str]]
    """Those that the database had, each as its app and name."""
    rows: dict[str, int]
    """By table."""


class Withheld(BaseModel):
    """What a backup without credentials lacks. Files go by their names in the backup."""

    variables: set[str] = set()
    files: set[str] = set()
    masked: set[str] = set()


def state_files(leaving: Iterable[str] = ()) -> list[Path]:
    """Return the entries of state/ that a backup holds and a restore replaces."""
    state = settings.FLEET_STATE
    others = [*(state / name for name in [*STAYING, *leaving]), *database_files()]
    return [path for path in sorted(state.iterdir()) if path not in others]


def fleet_id(state: Path) -> str:
    """Return the id that a fleet keeps through every restore: the digest of its first key."""
    if (state / FLEET_ID).exists():
        return (state / FLEET_ID).read_text()
    key = state / "secret_key"
    return hashlib.sha256(key.read_bytes()).hexdigest() if key.exists() else ""


@dataclass(frozen=True)
class Relocation:
    """Turns the paths of the place where a backup was made into those of this one."""

    places: Mapping[str, str]
    """From old to new. Of two old ones that hold a path, the inner one counts."""

    @property
    def has_moved(self) -> bool:
        return any(old != new for old, new in self.places.items())

    def path(self, text: str) -> str:
        for old in sorted(self.places, key=len, reverse=True):
            if text == old or text.startswith(f"{old}/"):
                return self.places[old] + text.removeprefix(old)
        return text

    def in_json(self, text: str) -> str:
        """Replace every path in a file's text, also in a rule or command, keeping the layout."""
        spellings = {
            before: after
            for old, new in self.places.items()
            for before, after in zip(_spellings(old), _spellings(new), strict=True)
        }
        olds = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        whole_path = rf"""(?<![\w.~/-])(?:{olds})(?=[/"'):]|\\")"""
        return re.sub(whole_path, lambda found: spellings[found[0]], text)


class BackupConfig(Variables):
    backup_passphrase: SecretStr = SecretStr("")


def stored_passphrase() -> str:
    return read_variables(BackupConfig).backup_passphrase.get_secret_value()


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        fault = _("A backup's passphrase needs at least {count} characters.")
        raise Refusal(fault.format(count=SHORTEST_PASSPHRASE))


def encrypt(path: Path, passphrase: str) -> bytes:
    return bytes(pyrage.passphrase.encrypt(_read_whole(path), passphrase))


class Packer:
    """Puts folders into an archive while agents may be changing them.

    Each name is opened from its folder's descriptor, so a swapped-in link leads nowhere.
    """

    def __init__(self, archive: tarfile.TarFile, scratch: Path) -> None:
        self._archive = archive
        self._scratch = scratch
        self.left_out: list[str] = []
        self.rows: dict[str, int] = {}
        """How many each table has."""

    def add_bytes(self, name: str, content: bytes) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = len(content), 0o600, int(time.time())
        self._archive.addfile(member, io.BytesIO(content))

    def add(self, name: str, path: Path, skip: Skip = lambda name: False) -> None:
        """Add a file or folder. `path` is followed if it is a link; links below it are kept."""
        self._add(PurePosixPath(name), os.path.realpath(path), None, skip)

    def _add(self, name: PurePosixPath, entry: str, folder: int | None, skip: Skip) -> None:
        """Add one entry, unless it is a FIFO or a socket, or has vanished meanwhile."""
        if len(os.fsencode(name)) > MAX_NAME_BYTES:
            self.left_out.append(storable(str(name)))
            return
        try:
            status = os.stat(entry, dir_fd=folder, follow_symlinks=False)
            if stat.S_ISLNK(status.st_mode):
                link = _member(name, status, tarfile.SYMTYPE)
                link.linkname = os.readlink(entry, dir_fd=folder)
                self._archive.addfile(link)
            if not (stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode)):
                return
            opened = os.open(entry, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        except FileNotFoundError:
            return
        except PermissionError:
            self.left_out.append(storable(str(name)))
            return
        try:
            self._add_opened(name, opened, skip)
        finally:
            os.close(opened)

    def _add_opened(self, name: PurePosixPath, descriptor: int, skip: Skip) -> None:
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            self._archive.addfile(_member(name, status, tarfile.DIRTYPE))
            for entry in sorted(os.listdir(descriptor)):
                if not skip(name / entry):
                    self._add(name / entry, entry, descriptor, skip)
        elif stat.S_ISREG(status.st_mode):
            # An archive states a size before the content, and the file may still grow or shrink.
            with (
                open(descriptor, "rb", closefd=False) as file,
                tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(self._scratch)) as copy,
            ):
                self._copy(name, file, copy)
                member = _member(name, status, tarfile.REGTYPE)
                member.size = copy.tell()
                copy.seek(0)
                self._archive.addfile(member, copy)

    def _copy(self, name: PurePosixPath, source: IO[bytes], target: IO[bytes]) -> None:
        shutil.copyfileobj(source, target)


@dataclass(frozen=True)
class Source:
    """A backup to restore. One that was encrypted is held in memory."""

    path: Path
    decrypted: bytes | None = None

    def open(self) -> gzip.GzipFile:
        return gzip.open(self.path if self.decrypted is None else io.BytesIO(self.decrypted))


def open_backup(path: Path, ask_passphrase: Callable[[], str]) -> Source:
    if not path.is_file():
        raise Refusal(
            _("{path} is not a file.").format(path=path)
            if path.exists()
            else _("There is no file {path}.").format(path=path)
        )
    return Source(path, _decrypt(path, ask_passphrase()) if _is_encrypted(path) else None)


def read_label(source: Source) -> Label:
    """Read a backup's label, and refuse a file that this release cannot use."""
    path = source.path
    foreign = Refusal(_("{path} is not a Fleet backup.").format(path=path))
    newer = Refusal(
        _("{path} was made by a newer Fleet. Install that, or a later one.").format(path=path)
    )
    try:
        with source.open() as packed, tarfile.open(fileobj=packed, mode="r|") as archive:
            first = archive.next()
            if not (first and first.name == LABEL and first.isfile()):
                raise foreign
            content = archive.extractfile(first)
            assert content
            data = json.loads(content.read(MAX_LABEL_BYTES))
        if data["format"] > FORMAT_WITHOUT_CREDENTIALS:
            raise newer
        label = Label.model_validate(data)
    except (EOFError, zlib.error):
        raise damaged(path) from None
    except (gzip.BadGzipFile, tarfile.TarError, ValueError, KeyError, TypeError):
        raise foreign from None
    if unknown_migrations(label.migrations):
        raise newer
    return label


def damaged(path: Path) -> Refusal:
    return Refusal(
        _("{path} is cut short or damaged. Copy it again, or take another backup.").format(
            path=path
        )
    )


def unpack(source: Source, folders: Mapping[str, Path], relocation: Relocation) -> None:
    """Write each folder of a backup to its place in `folders`, and nothing elsewhere."""
    links: dict[Path, tarfile.TarInfo] = {}
    with _reading(source) as archive:
        archive.next()
        while member := archive.next():
            place = _place_of(member, folders)
            if place is None:
                raise _escaping(source.path, member)
            place.parent.mkdir(parents=True, exist_ok=True)
            if member.isdir():
                place.mkdir(exist_ok=True)
                place.chmod(member.mode & 0o777 | 0o700)
            elif member.issym():
                links[place] = member
            else:
                _write(archive, member, place)
    # Links come last, so that nothing is written through one.
    for place, member in links.items():
        if os.path.lexists(place):
            raise _escaping(source.path, member)
        place.symlink_to(relocation.path(member.linkname))


def _spellings(path: str) -> list[str]:
    in_a_rule = str(Rule.for_path("Read", Path(path)).content)
    return [
        json.dumps(text, ensure_ascii=escaped)[1:-1]
        for text in (path, in_a_rule)
        for escaped in (True, False)
    ]


def _is_encrypted(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def _decrypt(path: Path, passphrase: str) -> bytes:
    try:
        return bytes(pyrage.passphrase.decrypt(_read_whole(path), passphrase))
    except pyrage.DecryptError as error:
        raise Refusal(
            _(
                "{path} does not open: the passphrase is wrong, or the file is damaged ({error})."
            ).format(path=path, error=error)
        ) from None


def _read_whole(path: Path) -> bytes:
    needed = COPIES_IN_MEMORY * path.stat().st_size
    if needed > psutil.virtual_memory().available:
        fault = _(
            "With a passphrase, this backup needs {size} of free memory. The program age has no "
            "such limit: use it on a backup in state/backups/, or to decrypt one."
        )
        raise Refusal(fault.format(size=filesizeformat(needed)))
    return path.read_bytes()


def _member(name: PurePosixPath, status: os.stat_result, kind: bytes) -> tarfile.TarInfo:
    member = tarfile.TarInfo(str(name))
    member.type, member.mode, member.mtime = kind, status.st_mode & 0o777, int(status.st_mtime)
    return member


@contextmanager
def _reading(source: Source) -> Iterator[tarfile.TarFile]:
    try:
        with source.open() as packed, tarfile.open(fileobj=packed, mode="r|") as archive:
            yield archive
            while packed.read(65536):  # gzip's checksum is at the very end.
                pass
    except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError):
        raise damaged(source.path) from None


def _place_of(member: tarfile.TarInfo, folders: Mapping[str, Path]) -> Path | None:
    top, *rest = member.name.split("/")
    is_plain = member.isdir() or (member.isfile() and rest)
    may_be_link = len(rest) > (0 if top in (WORKSPACE, *BESIDE_STATE) else 1)
    if top not in folders or {"", ".", ".."} & set(rest):
        return None
    return folders[top].joinpath(*rest) if is_plain or (member.issym() and may_be_link) else None


def _write(archive: tarfile.TarFile, member: tarfile.TarInfo, place: Path) -> None:
    content = archive.extractfile(member)
    assert content
    with place.open("xb") as file:
        shutil.copyfileobj(content, file)
    place.chmod(member.mode & 0o777)
    os.utime(place, (member.mtime, member.mtime))


def _escaping(path: Path, member: tarfile.TarInfo) -> Refusal:
    return Refusal(
        _("{path} holds {name}, which is not a file of a Fleet home or leads out of one.").format(
            path=path, name=repr(headline(member.name))
        )
    )
