"""The transport through Azure: we send to each peer's queue, and listen on our own."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.utils.translation import gettext as _
from pydantic import SecretStr

from agents_app.text import Refusal
from relay_app.config import relay_config
from relay_app.mailbox.bus import listening, sending
from relay_app.models import Peer
from relay_app.peers.addresses import LISTEN, parse_address
from relay_app.peers.arrivals import take


@dataclass(frozen=True)
class PeerQueues:
    @contextmanager
    def outlet(self, peer: Peer) -> Iterator[Callable[[int, bytes], None]]:
        from azure.servicebus import ServiceBusMessage

        config, what = relay_config(), _("{peer}'s address").format(peer=peer)
        queue = parse_address(peer.address, what)["queue"]
        try:
            with sending(config, what, SecretStr(peer.address), queue) as sender:
                yield lambda _, envelope: sender.send_messages(ServiceBusMessage(envelope))
        except Refusal:
            # The SDK's words may quote the address.
            raise Refusal(
                _(
                    "{peer}'s queue is out of reach, or refuses its key. Messages "
                    "wait. If this lasts, accept a new invitation."
                ).format(peer=peer)
            ) from None

    def watch(self) -> Generator[float, None, None]:
        from relay_app.mailbox.receiver import PAGE, OrderedQueue

        config = relay_config()
        if config.peer_listen is None:
            raise Refusal(_("{listen} is not set, so no answer arrives.").format(listen=LISTEN))
        name = parse_address(config.peer_listen.get_secret_value(), LISTEN)["queue"]
        with listening(config, LISTEN, config.peer_listen, name) as receiver:
            queue = OrderedQueue(receiver, _store, at_once=PAGE)
            queue.store_backlog()
            while True:
                yield 0
                queue.take_next()


def _store(message_id: str, body: bytes) -> str:
    """Nothing becomes a dead letter: those would fill the queue."""
    take(body)
    return ""
