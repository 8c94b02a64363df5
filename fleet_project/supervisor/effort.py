"""Tells a child that is busy, or short of processor time, from one that is stuck."""

from contextlib import suppress

import psutil

BUSY_PATIENCE = 30
"""How many times longer a busy child may be silent. It may still be caught in a loop."""
BUSY_SHARE = 0.02
"""Of a processor. An idle child uses far less."""

_WANTS_TO_RUN = {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP}


class Effort:
    """It watches the child below a lifeline, and that child's workers."""

    def __init__(self, lifeline: int) -> None:
        self._lifeline = lifeline
        self._used: dict[int, float] = {}

    def weigh(self, elapsed: float, *, has_task: bool = False) -> float:
        """How much of a silence counts against the child."""
        states, before, self._used = set(), self._used, {}
        for process in self._processes():
            with suppress(psutil.Error):
                states.add(process.status())
                self._used[process.pid] = sum(process.cpu_times()[:2])
        if psutil.STATUS_STOPPED in states:
            return elapsed
        if has_task:
            return 0  # A task has a time limit of its own.
        used = sum(now - before.get(pid, now) for pid, now in self._used.items())
        is_busy = bool(states & _WANTS_TO_RUN) or used > elapsed * BUSY_SHARE
        return elapsed / BUSY_PATIENCE if is_busy else elapsed

    def _processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            children = psutil.Process(self._lifeline).children()
            return [*children, *(worker for child in children for worker in child.children())]
        return []
