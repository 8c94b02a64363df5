"""Reads a backup to its last byte, and refuses what is not one that this release can use."""

import gzip
import io
import json
import os
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agents_app.backups.encryption import decrypt, is_encrypted
from agents_app.backups.label import (
    BESIDE_STATE,
    FORMAT_WITHOUT_CREDENTIALS,
    LABEL,
    WORKSPACE,
    Label,
)
from agents_app.backups.relocation import Relocation
from agents_app.backups.tables import unknown_migrations
from agents_app.text import Refusal, headline

MAX_LABEL_BYTES = 1_000_000


@dataclass(frozen=True)
class Source:
    """A backup to restore. One that was encrypted is held in memory."""

    path: Path
    decrypted: bytes | None = None

    def open(self) -> gzip.GzipFile:
        return gzip.open(self.path if self.decrypted is None else io.BytesIO(self.decrypted))


def open_backup(path: Path, ask_passphrase: Callable[[], str]) -> Source:
    if not path.is_file():
        raise Refusal(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    return Source(path, decrypt(path, ask_passphrase()) if is_encrypted(path) else None)


def read_label(source: Source) -> Label:
    path = source.path
    foreign = Refusal(f"{path} is not a Fleet backup.")
    newer = Refusal(f"{path} was made by a newer Fleet. Install that, or a later one.")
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
    return Refusal(f"{path} is cut short or damaged. Copy it again, or take another backup.")


def unpack(source: Source, folders: Mapping[str, Path], relocation: Relocation) -> None:
    """`folders` says where each folder of the backup goes. Nothing is written elsewhere."""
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
        f"{path} holds {headline(member.name)!r}, which is not a file of a Fleet home or leads "
        "out of one."
    )
