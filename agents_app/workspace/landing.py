"""Says when it is unsafe to commit, and lands a commit so that a kill harms nothing.

The owner's index takes the files before HEAD moves. An index that lagged behind HEAD would make
the owner's next commit delete them. One that is ahead only looks like staged work, which is never
committed. So the files are noted first, and the next landing clears up after one that was cut off.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.workspace.git import Git, GitError, git_folder

LANDING_SECONDS = 5
"""No git command that is alive holds a lock for longer."""

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def git_fault() -> str:
    """Why work in the workspace could get lost now, and what mends it. Empty if it is safe.

    This looks at files alone, because it is asked within transactions.
    """
    git, workspace = git_folder(), settings.FLEET_WORKSPACE
    for mark, operation in _OPERATIONS.items():
        if (git / mark).exists():
            fault = _("A git {operation} is under way in {workspace}. Finish or abort it.")
            return fault.format(operation=operation, workspace=workspace)
    if (git / "HEAD").exists() and not _branch():
        fault = _("Git is on no branch in {workspace}. Go back to one with git switch.")
        return fault.format(workspace=workspace)
    for lock, made in _locks().items():
        if abs(time.time() - made) > LANDING_SECONDS and not _is_own(made):
            fault = _("Git is locked by {lock}. If no git command is running, delete that file.")
            return fault.format(lock=lock)
    return ""


def wait_until_safe() -> None:
    """Wait out a git command of the owner's, or raise. Call this with the history's lock held."""
    for lock, made in _locks().items():
        if _is_own(made):
            lock.unlink(missing_ok=True)
    deadline = time.monotonic() + 2 * LANDING_SECONDS
    while not (fault := git_fault()) and _locks() and time.monotonic() < deadline:
        time.sleep(0.05)
    if fault:
        raise GitError(fault)


def files_left_behind() -> set[str]:
    try:
        return set(os.fsdecode(_note().read_bytes()).split("\0")) - {""}
    except FileNotFoundError:
        return set()


def land_commit(owners: Git, commit_id: str, head: str, files: set[str]) -> None:
    """Call this with the history's lock held."""
    behind = files_left_behind()
    draft = _note().with_suffix(".new")
    draft.write_bytes(os.fsencode("\0".join(files | behind)))
    draft.replace(_note())
    try:
        if others := behind - files:
            listed = ["--pathspec-from-file=-", "--pathspec-file-nul"]
            owners.paths("--literal-pathspecs", "reset", "--quiet", *listed, given=others)
        owners.stage(files)
        owners.run("update-ref", "HEAD", commit_id, head)
    except GitError:
        os.utime(_note(), (0, 0))
        raise
    _note().unlink()


def _branch() -> str:
    head = os.fsdecode((git_folder() / "HEAD").read_bytes()).strip()
    return head.removeprefix("ref: ") if head.startswith("ref: ") else ""


def _locks() -> dict[Path, float]:
    """Those that are in a commit's way, with the time at which each was made."""
    git, locks = git_folder(), {}
    with suppress(OSError):
        for name in ["index", "HEAD", _branch()]:
            with suppress(FileNotFoundError):
                lock = git / f"{name}.lock"
                locks[lock] = lock.stat().st_mtime
    return locks


def _is_own(made: float) -> bool:
    """A lock that appeared during a landing which never ended is that of Fleet's killed git.

    A landing that failed has ended, and says so by dating its note back.
    """
    try:
        return 0 <= made - _note().stat().st_mtime < LANDING_SECONDS
    except FileNotFoundError:
        return False


def _note() -> Path:
    return settings.FLEET_STATE / "run" / "git-landing"
