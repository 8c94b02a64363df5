"""`fleet relay`: runs the process that connects to the mailbox, Teams and peers."""

import signal
from contextlib import suppress
from typing import Any

from django.core.management.base import CommandError
from django.utils.translation import gettext as _

from agents_app.management.base import FleetCommand
from agents_app.system.text import Refusal
from relay_app.config import relay_config
from relay_app.mailbox.process import claim_relay, run_relay
from relay_app.mailbox.status import has_work


class Command(FleetCommand):
    help = "Carry voice, Teams and peers' messages. `fleet up` does this for you."
    offers_json = False

    def handle(self, **options: Any) -> None:
        config = relay_config()
        if not has_work(config):
            raise Refusal(
                _(
                    "Neither a mailbox nor Teams is set up, and there is no peer. `fleet "
                    "help cloud` and `fleet help peer` say how."
                )
            )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), claim_relay() as lock:
            self.say(_("The relay is running."))
            stuck = run_relay(config, lock)
            raise CommandError(
                _("The relay's {stuck} loop is stuck, so the relay ends.").format(stuck=stuck)
            )
        self.say(_("The relay has stopped."))
