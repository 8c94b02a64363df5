"""Commits one folder of the workspace, and reads back what a commit changed."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from agents_app import locks
from agents_app.text import clip, storable
from agents_app.workspace.git import Git, GitError
from agents_app.workspace.landing import files_left_behind, land_commit

logger = logging.getLogger(__name__)

OWNER = "Owner"
# These hold this machine's paths.
LOCAL_FILES = (".claude/settings.local.json", ".claude/fleet-mcp.local.sh")
MAX_DIFF_LENGTH = 200_000

_VERBS = {"A": "added", "D": "deleted"}


@dataclass(frozen=True)
class Commit:
    id: str
    changes: dict[str, str]
    """From a path in the workspace to "added", "changed" or "deleted"."""


def start_history() -> None:
    Git().run("init", "--quiet", "--initial-branch=main")
    commit_path(".", author=OWNER, message="Start the workspace")


def exclude_local_files() -> None:
    """Keep them out of the owner's own `git add` too, without touching a .gitignore."""
    exclude = settings.FLEET_WORKSPACE / ".git" / "info" / "exclude"
    present = exclude.read_bytes() if exclude.is_file() else b""
    missing = [f"\n**/{name}\n".encode() for name in LOCAL_FILES if name.encode() not in present]
    if missing and exclude.parent.parent.is_dir():
        exclude.parent.mkdir(exist_ok=True)
        exclude.write_bytes(present + b"".join(missing))


def commit_owners_edit(path: str, message: str, leaving: str = "") -> None:
    """The edit is safe on disk, so a failure to commit it stops nothing."""
    try:
        commit_path(path, author=OWNER, message=message, leaving=leaving)
    except (GitError, OSError):
        logger.exception("%s could not be committed", path)


def commit_path(
    path: str, *, author: str, message: str, even_if_empty: bool = False, leaving: str = ""
) -> Commit | None:
    """Commit a folder or file as it is on disk, except below `leaving`.

    The commit is built in an index of its own, and a file that the owner has staged is left out,
    so the owner's half-made commit stays as it is.
    """
    with locks.holding("history"):
        index = _copy_index()
        owners = Git().without_filters()
        git = Git(index)
        git.config = owners.config
        head = git.line("rev-parse", "--quiet", "--verify", "HEAD", ok=1)
        base = head or git.line("mktree")
        differing = git.paths("diff-index", "-z", "--cached", "--name-only", base)
        staged = set(differing) - files_left_behind()
        git.run("read-tree", "--reset", "-i", base)

        files = _files_to_record(git, path) - staged
        files = {file for file in files if not (leaving and file.startswith(f"{leaving}/"))}
        git.stage({file for file in files if not file.endswith(LOCAL_FILES)})
        listing = git.paths("diff-index", "-z", "--cached", "--name-status", base)
        changes = dict(zip(listing[1::2], listing[::2], strict=True))
        if not changes and not even_if_empty:
            return None

        commit_id = _commit_index(git, head, author, message)
        land_commit(owners, commit_id, head, set(changes))
    return Commit(
        commit_id, {storable(file): _VERBS.get(code, "changed") for file, code in changes.items()}
    )


def read_diff(commit_id: str, path: str) -> str:
    """What a commit changed in one file, from the first hunk on."""
    options = ["--patch", "--root", "--no-ext-diff", "--no-textconv", "--no-commit-id"]
    patch = Git().run("diff-tree", *options, commit_id, "--", f":(literal){path}")
    _, marker, hunks = patch.decode(errors="replace").partition("\n@@")
    return clip(storable(marker.lstrip() + hunks), MAX_DIFF_LENGTH)


def _copy_index() -> Path:
    """The copy brings along file times, which spares git from reading unchanged files."""
    index = settings.FLEET_STATE / "run" / "git-index"
    index.unlink(missing_ok=True)
    index.with_suffix(".lock").unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.copy2(settings.FLEET_WORKSPACE / ".git" / "index", index)
    return index


def _files_to_record(git: Git, path: str) -> set[str]:
    tracked = set(git.paths("ls-files", "-z", "--", f":(literal){path}"))
    new = {f"./{file}" for file in _walk(path) if file not in tracked}
    ignored = git.paths("check-ignore", "-z", "--no-index", "--stdin", given=new, ok=1)
    return tracked | {file.removeprefix("./") for file in new.difference(ignored)}


def _walk(path: str) -> Iterator[str]:
    """List files here, because `git add` would run git inside a repository that an agent made."""
    place = settings.FLEET_WORKSPACE / path
    if place.is_symlink() or place.is_file():
        yield path
    elif place.is_dir():
        for name in os.listdir(place):
            if name.lower() != ".git" and not name.startswith(".fleet-"):
                yield from _walk(os.path.normpath(os.path.join(path, name)))


def _commit_index(git: Git, head: str, author: str, message: str) -> str:
    return git.line(
        "commit-tree",
        git.line("write-tree"),
        *(["-p", head] if head else []),
        stdin=message.encode() + b"\n",
        GIT_AUTHOR_NAME=author,
        GIT_AUTHOR_EMAIL="fleet@localhost",
        GIT_COMMITTER_NAME="Fleet",
        GIT_COMMITTER_EMAIL="fleet@localhost",
    )
