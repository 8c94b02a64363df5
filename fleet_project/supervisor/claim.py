"""Makes sure that this is the home's only supervisor, and that its port is free."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.cockpit.sign_in import cockpit_url
from agents_app.system import locks, queue
from agents_app.system.text import Refusal
from agents_app.workspace.reading import cause_of_error

CHILDREN = "children"


@dataclass(frozen=True)
class Claim:
    """What the one supervisor of a home holds."""

    port: int
    children_lock: IO[str]
    """Every child inherits it, so the next supervisor can wait for the last of them to end."""


@contextmanager
def claim_home(port: int) -> Iterator[Claim]:
    """Hold the home's locks for the block, once an earlier supervisor's children have ended."""
    lock = _wait_for(locks.SUPERVISOR, seconds=0.2)  # A look by `is_held` takes it for an instant.
    if lock is None:
        raise Refusal(
            _(
                "Fleet is already running for {home}, at {url}. `fleet login` prints a link to it."
            ).format(home=settings.FLEET_HOME, url=cockpit_url())
        )
    with lock:
        for cluster in queue.CLUSTERS:
            queue.forget_answer(cluster)
        children_lock = _wait_for(CHILDREN, seconds=10)
        if children_lock is None:
            raise Refusal(
                _(
                    "Processes of an earlier `fleet up` are still there. `lsof '{lock}'` lists "
                    "them."
                ).format(lock=locks.lock_path(CHILDREN))
            )
        with children_lock:
            port = _free_port(port)
            lock.truncate(0)
            print(port, end="", file=lock, flush=True)
            yield Claim(port, children_lock)


def _wait_for(name: str, *, seconds: float) -> IO[str] | None:
    deadline = time.monotonic() + seconds
    while (lock := locks.try_lock(name)) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    return lock


def _free_port(port: int) -> int:
    if not 0 <= port <= 65535:
        raise Refusal(_("--port must be between 0 and 65535, not {port}.").format(port=port))
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError as error:
            raise Refusal(
                _(
                    "Port {port} is taken or not allowed ({cause}). Choose another with `fleet "
                    "up --port N`."
                ).format(port=port, cause=cause_of_error(error))
            ) from None
        return int(probe.getsockname()[1])
