"""Kills, freezes and thaws an installation's processes at random."""

import threading
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.e2e.installation import is_alive

WEIGHTS = {
    "agent": 6,
    "worker": 4,
    "any process": 5,
    "cockpit": 2,
    "relay": 2,
    "agents": 1,
    "chores": 1,
    "supervisor": 1,
}


class Mayhem(threading.Thread):
    def __init__(self, fleet, random, *, pause):
        super().__init__()
        self.fleet, self.random, self.pause = fleet, random, pause
        self.blows = Counter()
        self.seen = set()
        self.doubled = []
        """Each moment at which two Claude Code processes worked in one folder."""
        self.fault = None
        self._agents = {}
        self._frozen = {}
        self._over = threading.Event()

    def run(self):
        try:
            next_blow = time.monotonic() + self.pause
            while not self._over.wait(0.2):
                self._look()
                self._thaw(time.monotonic())
                if time.monotonic() > next_blow and self._strike():
                    next_blow = time.monotonic() + self.random.uniform(0, 2 * self.pause)
        except BaseException as fault:
            self.fault = fault
        finally:
            self._thaw(float("inf"))

    def end(self):
        self._over.set()
        self.join()
        if self.fault:
            raise self.fault

    def _look(self):
        """An orphan is no longer the supervisor's descendant, so each process is remembered."""
        self.seen.update(self.fleet.processes())
        for agent in self.fleet.agents():
            with suppress(psutil.Error):
                self._agents[agent] = agent.cwd()
        self._agents = {one: folder for one, folder in self._agents.items() if is_alive(one)}
        folders = Counter(folder for one, folder in self._agents.items() if is_alive(one))
        self.doubled += [folder for folder, count in folders.items() if count > 1]

    def _strike(self):
        [role] = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        blow = self.random.choice(["kill", "kill", "freeze"])
        with suppress(psutil.Error, IndexError):
            victim = self.random.choice([one for one in self._cast(role) if one])
            if blow == "freeze":
                victim.suspend()
                self._frozen[victim] = time.monotonic() + self.random.choice([0.5, 2, 4, 15])
            else:
                victim.kill()
            self.blows[blow, role] += 1
            if (blow, role) == ("kill", "supervisor"):
                self._restart()
            return True
        return False

    def _cast(self, role):
        match role:
            case "agent":
                return self.fleet.agents()
            case "worker":
                return [self.fleet.above(agent, role) for agent in self.fleet.agents()]
            case "any process":
                return self.fleet.processes()
            case "supervisor":
                return [psutil.Process(self.fleet.supervisor.pid)]
        return [self.fleet.child(role)]

    def _restart(self):
        self.fleet.supervisor.wait()
        self._thaw(float("inf"))
        self.fleet.up()

    def _thaw(self, now):
        for victim, until in list(self._frozen.items()):
            if until <= now:
                del self._frozen[victim]
                with suppress(psutil.Error):
                    victim.resume()
