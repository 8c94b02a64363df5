"""The relay's loops for peers: one that sends for each peer, and one that watches each place.

So neither a silent queue nor a drive that hangs holds up anybody else.
"""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Protocol

from django.utils.translation import gettext as _

from agents_app import doorbell
from agents_app.text import Refusal
from relay_app.mailbox.loops import Steps
from relay_app.models import Peer, PeerMessage
from relay_app.peers.sealing import seal
from relay_app.peers.service_bus import PeerQueues
from relay_app.peers.shared_folder import SharedFolder

logger = logging.getLogger(__name__)

IDLE_SECONDS = 10.0
RETRY_SECONDS = 5.0


class Transport(Protocol):
    """Both methods raise `Refusal` while it is out of reach. Equal ones are the same place."""

    def outlet(self, peer: Peer) -> AbstractContextManager[Callable[[int, bytes], None]]:
        """Gives a function that hands over one envelope, whose number rises with each."""

    def watch(self) -> Generator[float, None, None]:
        """Passes what arrives to `arrivals.take`, and yields the seconds to wait."""


def transport_of(peer: Peer) -> Transport:
    return SharedFolder(Path(peer.shared_folder)) if peer.shared_folder else PeerQueues()


def send_queued(peer: Peer) -> None:
    queued = peer.messages.filter(state=PeerMessage.State.QUEUED, peer__present=True).order_by("pk")
    if not queued.exists():
        return
    with transport_of(peer).outlet(peer) as put:
        while message := queued.first():
            put(message.pk, seal(bytes(message.payload), peer.key))
            queued.filter(pk=message.pk).update(state=PeerMessage.State.SENT)
            doorbell.refresh_pages()


class Carrier:
    def __init__(self, start_loop: Callable[[Steps], None]) -> None:
        self._start_loop = start_loop
        self._started: set[int | Transport] = set()
        self._faults: dict[int | Transport, str] = {}
        """By a peer's id for sending, and by transport for watching."""
        self._noting = Lock()

    def follow_peers(self) -> Iterator[float]:
        while True:
            for peer in Peer.objects.filter(present=True):
                transport = transport_of(peer)
                self._start(peer.pk, partial(self._send, peer.pk))
                self._start(transport, partial(self._watch, transport))
            yield IDLE_SECONDS

    def _start(self, task: int | Transport, steps: Steps) -> None:
        if task not in self._started:
            self._started.add(task)
            self._start_loop(steps)

    def _send(self, peer_id: int) -> Iterator[float]:
        while True:
            with self._noting_faults(peer_id):
                send_queued(Peer.objects.get(pk=peer_id))
                self._note(peer_id, "")
            yield RETRY_SECONDS if self._faults[peer_id] else IDLE_SECONDS

    def _watch(self, transport: Transport) -> Iterator[float]:
        while True:
            with self._noting_faults(transport), closing(transport.watch()) as steps:
                while transport in map(transport_of, Peer.objects.filter(present=True)):
                    seconds = next(steps)
                    self._note(transport, "")
                    yield seconds
            yield RETRY_SECONDS

    @contextmanager
    def _noting_faults(self, task: int | Transport) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self._note(task, str(refusal))
        except Exception:
            self._note(task, _("The relay met a fault. Its log has the cause."))
            raise

    def _note(self, task: int | Transport, fault: str) -> None:
        """A night without a network is one line in the log."""
        with self._noting:
            self._faults[task] = fault
            for peer in Peer.objects.filter(present=True):
                news = self._faults.get(peer.pk) or self._faults.get(transport_of(peer), "")
                if news != peer.fault:
                    Peer.objects.filter(pk=peer.pk, present=True).update(fault=news)
                    logger.warning("%s: %s", peer, news or "The connection is back.")
                    doorbell.refresh_pages()
