"""Moves HEAD to a new commit and brings the owner's index along, so that a kill harms neither.

An index that lags behind HEAD looks like work that the owner has staged, which is never committed.
So the files are noted first, and the next landing finishes one that was cut off.
"""

import logging
import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from agents_app.workspace.git import Git, GitError

logger = logging.getLogger(__name__)

LANDING_SECONDS = 5


def files_left_behind() -> set[str]:
    try:
        return set(os.fsdecode(_note().read_bytes()).split("\0")) - {""}
    except FileNotFoundError:
        return set()


def land_commit(owners: Git, commit_id: str, head: str, files: set[str]) -> None:
    """Call this with the history's lock held."""
    _remove_own_locks(owners)
    behind = files_left_behind()
    draft = _note().with_suffix(".new")
    draft.write_bytes(os.fsencode("\0".join(files | behind)))
    draft.replace(_note())
    owners.run("update-ref", "HEAD", commit_id, head)
    try:
        if behind:  # They may have been edited since, so they come from the commit.
            listed = ["--pathspec-from-file=-", "--pathspec-file-nul"]
            owners.paths("--literal-pathspecs", "reset", "--quiet", *listed, given=behind)
        owners.stage(files)
    except GitError as error:
        logger.warning("The index is in use, so the next commit brings it along: %s", error)
        os.utime(_note(), (0, 0))
    else:
        _note().unlink()


def _remove_own_locks(git: Git) -> None:
    """A lock that appeared during a landing which never ended is that of Fleet's killed git.

    A landing that found the index in use has ended, and says so by dating its note back.
    """
    if not _note().exists():
        return
    began = _note().stat().st_mtime
    branch = git.line("symbolic-ref", "--quiet", "HEAD", ok=1)
    for name in {"index", "HEAD", branch or "HEAD"}:
        with suppress(FileNotFoundError):
            lock = git.root / ".git" / f"{name}.lock"
            if 0 <= lock.stat().st_mtime - began < LANDING_SECONDS:
                lock.unlink()


def _note() -> Path:
    return settings.FLEET_STATE / "run" / "git-landing"
