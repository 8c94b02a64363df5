"""Writes and reads the signed invitations, makes their senders peers, and removes a peer."""

import base64
import itertools
import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _
from pydantic import BaseModel

from agents_app.desk.decisions import withdraw
from agents_app.desk.notices import dismiss, on_desk
from agents_app.jobs.control import cancel_job
from agents_app.models import Decision, Job
from agents_app.system import doorbell
from agents_app.system.text import Refusal, accept_text, headline, number, reveal
from agents_app.workspace.reading import cause_of_error
from relay_app.cloud.envelopes import CONTROL_QUEUE, OWNER_QUEUE
from relay_app.config import RelayConfig, relay_config
from relay_app.models import Peer
from relay_app.peers.crypto import INVITATION, fingerprint_digits, own_key, sign, verify
from relay_app.peers.receiving import find_peer
from relay_app.peers.sending import PEERS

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

PREFIX = "fleet1"
MAX_INVITATION_LENGTH = 5_000
MAX_NAME_LENGTH = 60


def parse_address(address: str, what: str) -> re.Match[str]:
    """Parse a peer queue's connection string, which is a secret that no refusal repeats.

    The whole string must fit, because the SDK obeys further fields and the last of two.
    """
    if parts := _ADDRESS.fullmatch(address):
        return parts
    raise Refusal(
        _(
            "{what} is not the connection string of one queue in Azure Service Bus: "
            "Endpoint=sb://NAME.servicebus.windows.net/;SharedAccessKeyName=…;SharedAccessKey=…;EntityPath=…"
        ).format(what=what)
    )


def own_address(config: RelayConfig) -> str:
    """Return the address that our invitations give out, or "" if we have no peer queue."""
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


@dataclass(frozen=True)
class Invitation:
    key: str
    name: str
    address: str = field(repr=False)


class _InvitationContent(BaseModel):
    name: str
    address: str = ""


def write_invitation(name: str) -> str:
    """Return our invitation, in letters and digits that no program takes for markup."""
    card = _InvitationContent(name=accept_name(name), address=own_address(relay_config()))
    signed = sign(INVITATION, card.model_dump_json().encode())
    return PREFIX + base64.b32encode(signed).decode().rstrip("=").lower()


def read_invitation(text: str) -> Invitation:
    if len(text) > MAX_INVITATION_LENGTH:
        raise Refusal(
            _("An invitation has at most {limit} characters.").format(
                limit=number(MAX_INVITATION_LENGTH)
            )
        )
    line = re.sub(r"[^a-z0-9]", "", text.lower())
    if not line.startswith(PREFIX):
        raise Refusal(
            _('This is not an invitation. One starts with "{prefix}".').format(prefix=PREFIX)
        )
    code = line.removeprefix(PREFIX).upper()
    try:
        key, content = verify(INVITATION, base64.b32decode(code + "=" * (-len(code) % 8)))
        card = _InvitationContent.model_validate_json(content)
    except (ValueError, Refusal):
        raise Refusal(_("The invitation is damaged. Copy all of it, and nothing else.")) from None
    if card.address:
        parse_address(card.address, _("The invitation's address"))
    return Invitation(key, card.name, card.address)


def accept_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(accept_text(name, _("name")).split()))
    if len(name) > MAX_NAME_LENGTH:
        fault = _("The name has {count} characters; the limit is {limit}.").format(
            count=number(len(name)), limit=MAX_NAME_LENGTH
        )
    elif reveal(name) != name:
        fault = _("The name holds characters that cannot be seen: {name}.").format(
            name=reveal(name)
        )
    else:
        return name
    raise Refusal(_("{fault} Choose another with --name.").format(fault=fault))


def propose_peer(invitation: Invitation, name: str | None, folder: Path | None) -> Peer:
    """Return the unsaved row for an invitation. A known key keeps its row and threads."""
    if invitation.key == own_key():
        raise Refusal(
            _("This is your own invitation. Send it to your colleague, and accept theirs.")
        )
    peer = Peer.objects.filter(key=invitation.key).first() or Peer(key=invitation.key)
    peer.name = accept_name(name or peer.name or invitation.name)
    if (twin := find_peer(peer.name)) and twin != peer:
        raise Refusal(
            _('Another peer is called "{twin}". Choose a name with --name.').format(twin=twin)
        )
    peer.slug = peer.slug or _free_slug(peer.name)
    peer.shared_folder = _accept_folder(folder) if folder else ""
    peer.address = "" if folder else _accept_address(invitation)
    peer.present, peer.fault = True, ""
    return peer


@transaction.atomic
def pair(peer: Peer, fingerprint: str) -> None:
    """Save a peer, if the owner has typed its fingerprint."""
    if re.sub(r"[\W_]", "", fingerprint.lower()) != fingerprint_digits(peer.key):
        raise Refusal(
            _(
                "That is not this invitation's fingerprint, so nothing was paired. If "
                "you typed it right, the invitation is not your colleague's."
            )
        )
    peer.save()
    try:
        peer.shelf.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"{peer.shelf}: {cause_of_error(error)}.") from None
    doorbell.ring(PEERS)
    doorbell.refresh_pages()


@transaction.atomic
def remove_peer(name: str) -> Peer:
    peer = find_peer(" ".join(name.split()))
    if peer is None:
        known = ", ".join(map(str, Peer.objects.filter(present=True)))
        raise Refusal(
            _('No peer is called "{name}". Peers: {known}.').format(
                name=headline(name), known=known or _("none")
            )
        )
    Peer.objects.filter(pk=peer.pk).update(
        present=False, address="", shared_folder="", fault="", auto_replies=False
    )
    withdraw(Decision.objects.filter(peerrequest__peer=peer))
    dismiss(on_desk(peer.notice_key))
    folders = f"{peer.folder.relative_to(settings.FLEET_HOME)}/"
    for job in Job.objects.filter(confined_dir__startswith=folders, state__in=Job.UNFINISHED):
        cancel_job(job.pk)
    doorbell.refresh_pages()
    return peer


def _free_slug(name: str) -> str:
    """Find an unused folder name. A removed peer keeps its own, so no namesake gets its shelf."""
    stem = slugify(name)[:60] or "peer"
    slugs = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(slug for slug in slugs if not Peer.objects.filter(slug=slug).exists())


def _accept_folder(folder: Path) -> str:
    path = os.path.abspath(os.path.expanduser(folder))
    if not os.path.isdir(path):
        raise Refusal(_("There is no folder {path}.").format(path=path))
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        raise Refusal(_("You may not read and write in {path}.").format(path=path))
    if os.path.ismount(path):
        raise Refusal(
            _(
                "{path} is a whole drive, and would look like an empty folder while it "
                "is away. Choose a folder on it."
            ).format(path=path)
        )
    return path


def _accept_address(invitation: Invitation) -> str:
    remedy = _("Name a folder that you both sync, with --folder.")
    if not invitation.address:
        raise Refusal(
            _("The invitation names no Service Bus queue. {remedy}").format(remedy=remedy)
        )
    if not own_address(relay_config()):
        raise Refusal(
            _("You have no peer queue for the answers (see docs/phone.md). {remedy}").format(
                remedy=remedy
            )
        )
    return invitation.address
