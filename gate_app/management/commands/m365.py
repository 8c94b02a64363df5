"""`fleet m365`"""

import sys
import webbrowser
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.management.base import FAILED, FleetCommand
from agents_app.system.text import Refusal
from gate_app.m365 import sign_in
from gate_app.m365.checks import read_status
from gate_app.m365.config import CRM_GRANTS, GRAPH_SCOPES, bare, crew_grants, needed_scopes
from gate_app.m365.sign_in import configured, log_in, log_out


class Command(FleetCommand):
    help = "Sign in to Microsoft 365 for the agents, see how that stands, or sign out."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=["status", "login", "logout"])
        parser.add_argument(
            "--device-code", action="store_true", help="Sign in with a code, on another device."
        )
        parser.add_argument(
            "--no-browser", action="store_true", help="Only print the sign-in's address."
        )

    def handle(
        self, *, action: str | None, device_code: bool, no_browser: bool, **options: Any
    ) -> None:
        self.opens_browser = not no_browser
        if action == "logout":
            text = (
                _("Fleet has deleted its tokens.") if log_out() else _("Fleet was not signed in.")
            )
            self.show({"signed_in": False}, text)
            return
        if action == "login":
            self._log_in(device_code)
        self._status()

    def _log_in(self, device_code: bool) -> None:
        configured()
        asked = needed_scopes(crew_grants())
        if not asked:
            raise Refusal(
                _(
                    'No agent needs Microsoft 365 yet. Under "tools" in an agent.json, add '
                    "one of {graph_scopes}; or, with FLEET_M365_DATAVERSE_URL set, "
                    "{crm_grants}."
                ).format(
                    graph_scopes=", ".join(GRAPH_SCOPES), crm_grants=_(" or ").join(CRM_GRANTS)
                )
            )
        names = [bare(scope) for scopes in asked.values() for scope in scopes]
        self._prompt(_("Fleet asks for {names}.").format(names=", ".join(names)))
        flow = (
            sign_in.with_device_code(self._prompt)
            if device_code
            else sign_in.in_browser(self._visit)
        )
        try:
            log_in(asked, flow)
        except KeyboardInterrupt:
            self._prompt("\n" + _("Nothing was changed."))
            sys.exit(FAILED)

    def _visit(self, address: str) -> None:
        self._prompt(
            _("Sign in with a browser on this machine:\n{address}").format(address=address)
        )
        if self.opens_browser:
            webbrowser.open(address)

    def _prompt(self, text: str) -> None:
        if self.wants_json:
            self.stderr.write(text)
        else:
            self.say(text)

    def _status(self) -> None:
        status = read_status()
        lines = [
            _("Signed in as {user}.").format(user=status.user),
            _("Permissions: {scopes}").format(scopes=", ".join(status.scopes)),
        ]
        lines = lines if status.signed_in else []
        lines += [f"{one.message} {one.remedy}".rstrip() for one in status.findings]
        self.show(asdict(status), "\n".join(lines))
        if any(finding.level == "error" for finding in status.findings):
            sys.exit(FAILED)
