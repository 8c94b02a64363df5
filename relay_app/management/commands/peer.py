"""`fleet peer`: invites, accepts, lists and removes peers."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.management.adoption import is_attended
from agents_app.management.base import FleetCommand, is_yes, table
from agents_app.system.text import Refusal
from agents_app.workspace.profile import read_profile
from relay_app.management.steps import add_step
from relay_app.models import Peer
from relay_app.peers.crypto import fingerprint_of, own_key
from relay_app.peers.pairing import (
    pair,
    propose_peer,
    read_invitation,
    remove_peer,
    write_invitation,
)


class Command(FleetCommand):
    help = "Pair with a colleague's installation, so that your agents can talk."

    def add_arguments(self, parser: CommandParser) -> None:
        steps = parser.add_subparsers(dest="step", metavar="STEP")
        invite = add_step(steps, "invite", "Print an invitation, and your fingerprint.")
        invite.add_argument("--name", help="What they will see. Default: your profile's name.")
        accept = add_step(steps, "accept", "Pair with the sender of an invitation.")
        accept.add_argument("invitation", nargs="+")
        accept.add_argument("--name", help="What you call them. Default: the invitation's name.")
        accept.add_argument("--folder", type=Path, help="One that you both sync. Default: Azure.")
        accept.add_argument("--fingerprint", help="Theirs, as they told it to you.")
        add_step(steps, "list", "List the peers. This is the default.")
        remove = add_step(steps, "remove", "Stop talking to a peer. Its threads are kept.")
        remove.add_argument("name", nargs="+")

    def handle(self, *, step: str | None, **options: Any) -> None:
        match step:
            case "invite":
                self._invite(options["name"] or read_profile().name)
            case "accept":
                invitation = read_invitation("".join(options["invitation"]))
                peer = propose_peer(invitation, options["name"], options["folder"])
                pair(peer, options["fingerprint"] or self._confirm(peer))
                self._welcome(peer)
            case "remove":
                peer = remove_peer(" ".join(options["name"]))
                self.show(
                    {"name": peer.name},
                    _("Removed {peer}. The threads are kept.").format(peer=peer),
                )
            case _:
                self._list()

    def _invite(self, name: str) -> None:
        if not name:
            raise Refusal(_("Your profile has no name yet. Give one with --name."))
        invitation, fingerprint = write_invitation(name), fingerprint_of(own_key())
        self.show(
            {"invitation": invitation, "fingerprint": fingerprint},
            _(
                "Send this line to your colleague alone, for `fleet peer accept`:\n\n"
                "{invitation}\n\n"
                "Your fingerprint is {fingerprint}. Tell it to them by phone or in "
                "person.\n"
                "Then accept their invitation."
            ).format(invitation=invitation, fingerprint=fingerprint),
        )

    def _confirm(self, peer: Peer) -> str:
        fingerprint = fingerprint_of(peer.key)
        facts = _("The invitation from {peer} has the fingerprint {fingerprint}.").format(
            peer=peer, fingerprint=fingerprint
        )
        if self.wants_json or not is_attended():
            raise Refusal(
                _(
                    "{facts} Ask for theirs by phone or in person, and give it with --fingerprint."
                ).format(facts=facts)
            )
        self.say(_("{facts}\nAsk for theirs by phone or in person.").format(facts=facts))
        try:
            answer = input(_("Is it the same? [y/N] "))
        except (EOFError, KeyboardInterrupt):
            answer = ""
        if not is_yes(answer):
            raise Refusal(_("Nothing was paired."))
        return fingerprint

    def _welcome(self, peer: Peer) -> None:
        option = " --folder DIR" if peer.shared_folder else ""
        self.show(
            _describe(peer),
            _(
                "Paired with {peer}, whose fingerprint is {fingerprint}.\n"
                "What you put into {shelf} may be read to answer them.\n\n"
                "Before you write, they have to accept you too. Send them what `fleet "
                "peer invite` prints.\n"
                "They run `fleet peer accept INVITATION{option}`, and compare your "
                "fingerprint: {own_fingerprint}."
            ).format(
                peer=peer,
                fingerprint=fingerprint_of(peer.key),
                shelf=peer.shelf,
                option=option,
                own_fingerprint=fingerprint_of(own_key()),
            ),
        )

    def _list(self) -> None:
        data = [_describe(peer) for peer in Peer.objects.filter(present=True).order_by("name")]
        rows = table(
            [one["name"], one["fingerprint"], one["folder"] or "Service Bus", one["fault"]]
            for one in data
        )
        self.show(data, rows or _("No peer yet. Run `fleet peer invite`."))


def _describe(peer: Peer) -> dict[str, object]:
    return {
        "name": peer.name,
        "fingerprint": fingerprint_of(peer.key),
        "transport": "folder" if peer.shared_folder else "bus",
        "folder": peer.shared_folder,
        "shelf": str(peer.shelf),
        "auto_replies": peer.auto_replies,
        "fault": peer.fault,
    }
