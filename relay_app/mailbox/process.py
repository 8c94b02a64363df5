"""Runs the loops of `fleet relay`, in the home's only such process."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.system import doorbell, locks
from agents_app.system.text import Refusal
from relay_app.config import RelayConfig
from relay_app.mailbox.loops import Loop, Steps
from relay_app.mailbox.receiver import receive
from relay_app.mailbox.status import RELAY, heartbeats, reset_status
from relay_app.mailbox.store import INCOMING
from relay_app.peers.sending import PEERS
from relay_app.peers.transports import PeerLoops
from relay_app.teams.intake import handle_stored
from relay_app.teams.notifier import release_due
from relay_app.teams.outbox import OUTBOX, send_due

INTAKE_SECONDS = 10.0
OUTBOX_SECONDS = 2.0
BUS_STEP_SECONDS = 180.0
PEERS_STEP_SECONDS = 600.0
TEAMS_STEP_SECONDS = 1800.0
"""A single step may move large files over a slow line."""


@contextmanager
def claim_relay() -> Iterator[IO[str]]:
    """Hold the relay's lock, or refuse because another relay has it."""
    deadline = time.monotonic() + 0.5  # A look by `is_held` takes the lock for an instant.
    while (lock := locks.try_lock(RELAY)) is None:
        if time.monotonic() > deadline:
            raise Refusal(
                _("A relay is already running for {home}. `fleet up` runs one itself.").format(
                    home=settings.FLEET_HOME
                )
            )
        time.sleep(0.02)
    try:
        with lock:
            reset_status()
            yield lock
    finally:
        doorbell.refresh_pages()


def run_relay(config: RelayConfig, lock: IO[str]) -> str:
    """Run all loops until one is stuck, and return its name. Only a new process frees it."""

    def start_for_peers(steps: Steps) -> None:
        loop = Loop(PEERS, steps, max_step_seconds=PEERS_STEP_SECONDS)
        loop.start()
        loops.append(loop)

    loops = [
        Loop(INCOMING, _intake, max_step_seconds=TEAMS_STEP_SECONDS),
        Loop(OUTBOX, _outbox, max_step_seconds=TEAMS_STEP_SECONDS),
    ]
    if config.has_mailbox:
        loops.append(Loop("mailbox", receive, max_step_seconds=BUS_STEP_SECONDS))
        loops.append(Loop("heartbeat", heartbeats, max_step_seconds=BUS_STEP_SECONDS))
    for loop in loops:
        loop.start()
    start_for_peers(PeerLoops(start_for_peers).follow_peers)
    while not (stuck := [loop.name for loop in loops if loop.is_stuck]):
        os.utime(lock.fileno())
        time.sleep(1)
    return stuck[0]


def _intake() -> Iterator[float]:
    while True:
        handle_stored()
        yield INTAKE_SECONDS


def _outbox() -> Iterator[float]:
    while True:
        release_due()
        yield min(send_due(), OUTBOX_SECONDS)
