"""Runs git's plumbing on the workspace so that it starts no other program."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings

_NO_PROGRAMS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "core.quotePath": "false",
    "core.splitIndex": "false",
}


class GitError(Exception):
    pass


class Git:
    """The owner's global configuration is left out, and every filter is switched off.

    Both can name scripts, which an agent could write or pick with a .gitattributes file.
    """

    def __init__(self, index: Path | None = None) -> None:
        self.root = settings.FLEET_WORKSPACE
        self.config = dict(_NO_PROGRAMS)
        self.environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "LC_ALL": "C",
            "GIT_DIR": str(self.root / ".git"),
            "GIT_WORK_TREE": str(self.root),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            **({"GIT_INDEX_FILE": str(index)} if index else {}),
        }

    def without_filters(self) -> "Git":
        for key in self.paths("config", "-z", "--name-only", "--get-regexp", r"^filter\.", ok=1):
            self.config[key] = "false" if key.endswith(".required") else ""
        return self

    def run(self, *arguments: str, stdin: bytes = b"", ok: int = 0, **variables: str) -> bytes:
        """Git's output. `ok` is an exit status that means "nothing found" and is no fault."""
        environment = {**self.environment, **variables, "GIT_CONFIG_COUNT": str(len(self.config))}
        for number, (key, value) in enumerate(self.config.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        try:
            done = subprocess.run(
                ["git", *arguments],
                input=stdin,
                capture_output=True,
                cwd=self.root,
                env=environment,
                timeout=120,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git did not run: {error}") from error
        if done.returncode not in (0, ok):
            raise GitError(done.stderr.decode(errors="replace").strip())
        return done.stdout

    def line(self, *arguments: str, stdin: bytes = b"", ok: int = 0, **variables: str) -> str:
        return self.run(*arguments, stdin=stdin, ok=ok, **variables).decode().strip()

    def paths(self, *arguments: str, given: Iterable[str] = (), ok: int = 0) -> list[str]:
        """Run a command that takes and prints NUL-separated names."""
        stdin = b"".join(os.fsencode(path) + b"\0" for path in given)
        return os.fsdecode(self.run(*arguments, stdin=stdin, ok=ok)).split("\0")[:-1]

    def compare(self, old: Path, new: Path) -> bytes:
        """A patch between any two files. No repository is opened for it."""
        options = ["--no-index", "--no-ext-diff", "--no-textconv", "--no-color"]
        return self.run("diff", *options, "--", str(old), str(new), ok=1, GIT_DIR=os.devnull)

    def stage(self, files: set[str]) -> None:
        """A tracked name that now stands for a folder, or lies behind a link, counts as deleted."""
        present = {file for file in files if _is_recordable(self.root / file)}
        if gone := files - present:
            self.paths("update-index", "--force-remove", "-z", "--stdin", given=gone)
        if present:
            adding = ["--add", "--remove", "--replace"]
            self.paths("update-index", *adding, "-z", "--stdin", given=present)


def git_folder() -> Path:
    """Where the workspace's HEAD and index are. A worktree or submodule only points there."""
    git = settings.FLEET_WORKSPACE / ".git"
    if git.is_file():
        return git.parent / os.fsdecode(git.read_bytes()).removeprefix("gitdir: ").strip()
    return git


def _is_recordable(file: Path) -> bool:
    is_file = file.is_symlink() or (file.is_file() and os.access(file, os.R_OK))
    return is_file and file.parent == file.parent.resolve()
