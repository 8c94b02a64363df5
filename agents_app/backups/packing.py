"""Puts folders into an archive while agents may be changing them."""

import io
import os
import shutil
import stat
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO

from agents_app.text import storable

MAX_NAME_BYTES = 800
"""With the folder that it is restored into, it has to fit the 1,024 of macOS."""
IN_MEMORY_BYTES = 16_000_000

Skip = Callable[[PurePosixPath], bool]


class Packer:
    """Each name is opened from its folder's descriptor, so a swapped-in link leads nowhere."""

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
        """`path` itself may be a link, which is followed. Those below it are kept as links."""
        self._add(PurePosixPath(name), os.path.realpath(path), None, skip)

    def _add(self, name: PurePosixPath, entry: str, folder: int | None, skip: Skip) -> None:
        """FIFOs, sockets and what has vanished meanwhile hold nothing to keep."""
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


def _member(name: PurePosixPath, status: os.stat_result, kind: bytes) -> tarfile.TarInfo:
    member = tarfile.TarInfo(str(name))
    member.type, member.mode, member.mtime = kind, status.st_mode & 0o777, int(status.st_mtime)
    return member
