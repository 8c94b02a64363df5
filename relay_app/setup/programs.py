"""Runs the owner's `az` and `tofu`."""

import json
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents_app.text import Refusal

MAX_COMPLAINT_LENGTH = 2000


class ProgramFailed(Refusal):
    def __init__(self, command: Sequence[str], complaint: str) -> None:
        super().__init__(f"`{shlex.join(command)}` failed: {complaint[-MAX_COMPLAINT_LENGTH:]}")
        self.complaint = complaint


def capture(command: Sequence[str], folder: Path | None = None) -> str:
    """Run a program, and return its output. That may hold secrets, so no fault repeats it."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise ProgramFailed(command, f"{error.strerror}.") from None
    if done.returncode:
        raise ProgramFailed(command, done.stderr.strip())
    return done.stdout


def capture_json(command: Sequence[str], folder: Path | None = None) -> Any:
    try:
        return json.loads(capture(command, folder))
    except ValueError:
        raise ProgramFailed(command, "It printed no JSON.") from None


def run_to_the_end(command: Sequence[str], folder: Path) -> None:
    """Run a program with its output on the terminal, and never kill it.

    Ctrl-C reaches OpenTofu too, which then needs time to write down what it has made.
    `subprocess.run` would kill it, and the next run would not know those resources.
    """
    process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.__stderr__)
    while process.returncode is None:
        with suppress(KeyboardInterrupt):
            process.wait()
    if process.returncode:
        raise ProgramFailed(command, "Its output above says why.")
