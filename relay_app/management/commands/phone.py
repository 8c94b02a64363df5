"""`fleet phone`: pairs, lists and revokes phones."""

from io import StringIO
from typing import Any

import segno
from django.conf import settings
from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.management.base import FleetCommand, local_time, table
from agents_app.system.text import Refusal
from relay_app.management.steps import add_step
from relay_app.models import Phone
from relay_app.phone.pairing import CODE_MINUTES, make_offer, phone_named, revoke
from relay_app.phone.reach import save_address, serve_command

WHITE_ON_BLACK = "\x1b[97;40m{}\x1b[0m"


class Command(FleetCommand):
    help = "Open the cockpit on your phone."

    def add_arguments(self, parser: CommandParser) -> None:
        steps = parser.add_subparsers(dest="step", metavar="STEP")
        add_step(steps, "pair", "Show a QR code that pairs one phone.")
        add_step(steps, "list", "List the paired phones. This is the default.")
        add_step(steps, "revoke", "Lock a phone out.").add_argument("name", nargs="+")
        address = add_step(steps, "address", "Set the address at which your proxy serves Fleet.")
        address.add_argument("url", help='An https address, or "" for none.')

    def handle(self, *, step: str | None, **options: Any) -> None:
        match step:
            case "pair":
                self._pair()
            case "revoke":
                phone = phone_named(" ".join(options["name"]))
                revoke(phone)
                self.show({"name": phone.name}, _("{phone} is locked out.").format(phone=phone))
            case "address":
                self.show(
                    {"url": save_address(options["url"])},
                    _("Saved. {advice}").format(advice=_restart_advice()),
                )
            case _:
                self._list()

    def _pair(self) -> None:
        if not settings.FLEET_PUBLIC_URL:
            raise Refusal(
                _(
                    "Fleet has no address for phones yet. With Tailscale:\n\n"
                    "1. Install it on this machine and on the phone, and sign in to both "
                    "with the same account.\n"
                    "2. Run `{serve}`. It prints an https address.\n"
                    "3. Run `fleet phone address ADDRESS`.\n"
                    "4. {restart}\n"
                    "5. Run `fleet phone pair` again."
                ).format(serve=serve_command(), restart=_restart_advice())
            )
        offer = make_offer()
        if not self.wants_json:
            self._draw(offer.url)
        self.show(
            {"url": offer.url, "code": offer.code, "warning": offer.warning},
            _(
                "Scan this with the phone's camera, or open {url}\n"
                "Or open {public_url} and type {code}.\n"
                "It works once, within {code_minutes} minutes.\n"
                "{warning}"
            )
            .format(
                url=offer.url,
                public_url=settings.FLEET_PUBLIC_URL,
                code=offer.code,
                code_minutes=CODE_MINUTES,
                warning=offer.warning,
            )
            .strip(),
        )

    def _draw(self, url: str) -> None:
        """Draw a QR code. A camera needs the same colours on a light terminal as on a dark one."""
        picture = StringIO()
        segno.make(url).terminal(picture, compact=True)
        for line in picture.getvalue().splitlines():
            self.stdout.write(WHITE_ON_BLACK.format(line) if self.stdout.isatty() else line)

    def _list(self) -> None:
        phones = list(Phone.objects.order_by("name").values("name", "paired_at", "last_used_at"))
        rows = [
            [one["name"], _("last used {time}").format(time=local_time(one["last_used_at"]))]
            for one in phones
        ]
        self.show(phones, table(rows) or _("No phone is paired. Run `fleet phone pair`."))


def _restart_advice() -> str:
    return _("Restart Fleet: stop `fleet up` and start it again, or run `fleet service install`.")
