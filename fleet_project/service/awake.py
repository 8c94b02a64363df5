"""Keeps a Mac from idle sleep while a job is running."""

import os
import platform
import subprocess

from agents_app.models import Job, Run

CAFFEINATE = "/usr/bin/caffeinate"


class Wakefulness:
    def __init__(self) -> None:
        self._caffeinate: subprocess.Popen[bytes] | None = None

    def look(self) -> None:
        """For each tick of the supervisor. A job that waits for the owner lets the Mac sleep."""
        if platform.system() != "Darwin":
            return
        if not Run.objects.open().filter(job__state=Job.State.RUNNING).exists():
            self._let_sleep()
        elif self._caffeinate is None or self._caffeinate.poll() is not None:
            # With -w it ends when this process does, however that comes about.
            command = [CAFFEINATE, "-i", "-w", str(os.getpid())]
            self._caffeinate = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def _let_sleep(self) -> None:
        if self._caffeinate:
            self._caffeinate.kill()
            self._caffeinate.wait()
            self._caffeinate = None
