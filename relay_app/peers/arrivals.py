"""Lets in what a present peer has signed, and records all else as dropped."""

from django.db import transaction
from django.utils.translation import gettext as _

from agents_app import doorbell
from agents_app.text import Refusal, headline, storable
from relay_app.config import relay_config
from relay_app.models import DroppedMessage, Peer
from relay_app.peers.identity import fingerprint_of, own_key
from relay_app.peers.letters import hash_of
from relay_app.peers.receiving import receive
from relay_app.peers.sealing import unseal

MAX_DROPPED = 200


def take(envelope: bytes) -> None:
    """Once this has returned, the transport may forget the envelope."""
    # A fault of our own is raised here, where it cannot cost the message.
    key = own_key()
    relay_config()
    peer = None
    try:
        sender, payload = unseal(envelope)
        peer = Peer.objects.filter(key=sender).first()
        if peer is None:
            raise Refusal(
                _("Its sender, {fingerprint}, is not a peer.").format(
                    fingerprint=fingerprint_of(sender)
                )
            )
        if not peer.present:
            raise Refusal(_("Its sender is no longer a peer."))
        receive(peer, payload, key)
    except Refusal as refusal:
        record_drop(envelope, str(refusal), peer)


@transaction.atomic
def record_drop(mark: bytes, reason: str, peer: Peer | None = None) -> None:
    fields = {"peer": peer, "reason": headline(storable(reason), 300)}
    _, is_new = DroppedMessage.objects.get_or_create(digest=hash_of(mark), defaults=fields)
    if is_new:
        newest = DroppedMessage.objects.order_by("-pk")[:MAX_DROPPED]
        DroppedMessage.objects.exclude(pk__in=newest).delete()
        doorbell.refresh_pages()
