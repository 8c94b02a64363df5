"""A peer queue's address: a connection string, and so a secret that no message repeats."""

import re

from django.utils.translation import gettext as _

from agents_app.text import Refusal
from relay_app.cloud.envelopes import CONTROL_QUEUE, OWNER_QUEUE
from relay_app.config import RelayConfig

PEER_QUEUE = "peers"
"""Its name in the OpenTofu files."""
LISTEN = "FLEET_PEER_LISTEN"
SEND = "FLEET_PEER_SEND"

_ADDRESS = re.compile(
    r"Endpoint=sb://(?P<host>[a-z0-9-]{1,63}"
    r"\.servicebus\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn))/?"
    r";SharedAccessKeyName=(?P<rule>[\w.-]{1,256});SharedAccessKey=[\w+/=]{1,256}"
    r";EntityPath=(?P<queue>\w[\w./-]{0,259})",
    re.ASCII,
)


def parse_address(address: str, what: str) -> re.Match[str]:
    """The whole string must fit, because the SDK obeys further fields and the last of two."""
    if parts := _ADDRESS.fullmatch(address):
        return parts
    raise Refusal(
        _(
            "{what} is not the connection string of one queue in Azure Service Bus: "
            "Endpoint=sb://NAME.servicebus.windows.net/;SharedAccessKeyName=…;SharedAccessKey=…;EntityPath=…"
        ).format(what=what)
    )


def own_address(config: RelayConfig) -> str:
    """What we give out, or nothing if we have no peer queue."""
    if config.peer_listen is None and config.peer_send is None:
        return ""
    if config.peer_listen is None or config.peer_send is None:
        raise Refusal(
            _("Set both {listen} and {send}, or neither.").format(listen=LISTEN, send=SEND)
        )
    listen = parse_address(config.peer_listen.get_secret_value(), LISTEN)
    send = parse_address(config.peer_send.get_secret_value(), SEND)
    if listen.group("host", "queue") != send.group("host", "queue"):
        raise Refusal(
            _("{listen} and {send} are for different queues.").format(listen=LISTEN, send=SEND)
        )
    if send["queue"].lower() in (OWNER_QUEUE, CONTROL_QUEUE):
        raise Refusal(
            _("{send} is for a queue of your mailbox. Peers need one of their own.").format(
                send=SEND
            )
        )
    if listen["rule"] == send["rule"]:
        raise Refusal(
            _("{send} is given to peers, so it needs a key that can only send.").format(send=SEND)
        )
    return send.string
