"""Copies a git repository without the credentials that were ever committed to it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from agents_app.backups.masking import SETTINGS_FILE, Mask
from agents_app.workspace.git import GitError

_ALL_IN_USE = ("--all", "--reflog", "--indexed-objects")
_BORROWED = "objects/info/alternates"
_POINTERS = ("HEAD", "refs", "packed-refs", "logs", "index", "shallow")
OBJECTS_AND_POINTERS = ("objects", *_POINTERS)
"""What a copy has of its own. The rest of a repository is plain files."""


def is_repository(path: Path) -> bool:
    return (path / "HEAD").is_file() and (path / "objects").is_dir()


class RepositoryCopy:
    """It borrows the original's objects, and never reads its configuration."""

    def __init__(self, original: Path, path: Path) -> None:
        self.original, self.path = original, path
        self._run("init", "--bare", "--quiet", "--template=")
        (path / _BORROWED).write_bytes(os.fsencode(original / "objects"))
        for name in _POINTERS:
            if (original / name).is_dir():
                ignore = shutil.ignore_patterns("*.lock")
                shutil.copytree(original / name, path / name, ignore=ignore, dirs_exist_ok=True)
            elif (original / name).exists():
                shutil.copy2(original / name, path / name)

    @cached_property
    def _listing(self) -> list[bytes]:
        """Each object's id, and the name of a file."""
        return self._run("rev-list", "--objects", *_ALL_IN_USE).splitlines()

    def settings_files(self) -> Iterator[tuple[str, bytes]]:
        """Every version of each, with its path."""
        for line in self._listing:
            name, _, file = os.fsdecode(line).partition(" ")
            if SETTINGS_FILE.search(file):
                yield file, self._run("cat-file", "-p", name)

    def detach(self, mask: Mask) -> bool:
        """Give it objects of its own, all without a credential. Returns whether that took masking.

        An object that nothing refers to stays behind, since it cannot be told what file it was.
        """
        with (
            self._reading("cat-file", "--batch", given=self._object_names()) as objects,
            open(os.devnull, "wb") as nowhere,
        ):
            has_credentials = mask.copy(objects, nowhere)
        if has_credentials:
            self._rewrite(mask)
        self._run("repack", "-a", "-d", "-q")
        (self.path / _BORROWED).unlink(missing_ok=True)
        return has_credentials

    def _rewrite(self, mask: Mask) -> None:
        """Commits get new ids. Git still finds each by its old one, which jobs have recorded."""
        old_marks, new_marks = (self.path.with_suffix(ending) for ending in (".old", ".new"))
        options = ["--all", "--signed-tags=strip", "--reencode=no", f"--export-marks={old_marks}"]
        head = (self.path / "HEAD").read_text()
        aliases = self._run("for-each-ref", "--format=%(refname) %(objectname)", "refs/replace/")
        self._run("update-ref", "--stdin", given=_deletions(aliases))
        with self._temporary_file() as stream:
            with self._reading("fast-export", *options) as history:
                mask.copy(history, stream)
            shutil.rmtree(self.path)
            self._run("init", "--bare", "--quiet", "--template=")
            self._run("fast-import", "--quiet", f"--export-marks={new_marks}", given=stream)
        new_marked = _read_pairs(new_marks.read_bytes())
        ids = {old: new_marked[mark] for mark, old in _read_pairs(old_marks.read_bytes()).items()}
        refs = {f"refs/replace/{old}": new for old, new in ids.items() if old != new}
        refs |= {ref: ids[old] for ref, old in _read_pairs(aliases).items() if old in ids}
        updates = "".join(f"update {ref} {new}\n" for ref, new in refs.items())
        self._run("update-ref", "--stdin", given=updates.encode())
        self._run("pack-refs", "--all")
        (self.path / "HEAD").write_text(f"{ids.get(head.strip(), head.strip())}\n")
        if (self.original / "index").exists():
            self._run("read-tree", "HEAD")

    def _object_names(self) -> bytes:
        return b"".join(line.partition(b" ")[0] + b"\n" for line in self._listing)

    def _run(self, *arguments: str, given: bytes | IO[bytes] = b"") -> bytes:
        with self._reading(*arguments, given=given) as output:
            return output.read()

    @contextmanager
    def _reading(self, *arguments: str, given: bytes | IO[bytes] = b"") -> Iterator[IO[bytes]]:
        """A history may be larger than the memory, and take longer than a commit may."""
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": str(self.path),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
        }
        with self._temporary_file() as spool, self._temporary_file() as faults:
            if isinstance(given, bytes):
                spool.write(given)
                given = spool
            given.seek(0)
            command = ["git", *arguments]
            with subprocess.Popen(
                command, stdin=given, stdout=subprocess.PIPE, stderr=faults, env=environment
            ) as git:
                assert git.stdout
                yield git.stdout
            if git.returncode:
                faults.seek(0)
                raise GitError(faults.read().decode(errors="replace").strip())

    def _temporary_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self.path.parent)


def _read_pairs(lines: bytes) -> dict[str, str]:
    return dict(line.split(" ") for line in lines.decode().splitlines())


def _deletions(refs: bytes) -> bytes:
    return "".join(f"delete {ref}\n" for ref in _read_pairs(refs)).encode()
