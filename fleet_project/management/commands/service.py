"""`fleet service`: installs, removes or describes this home's service."""

import sys
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.management.base import FAILED, FleetCommand, table
from fleet_project.service.base import Service, ServiceFault
from fleet_project.service.control import Status, install, read_status, this_service, uninstall


class Command(FleetCommand):
    help = "Keep Fleet running, through launchd or a systemd user unit."
    needs_home = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action",
            nargs="?",
            choices=["install", "uninstall", "status"],
            default="status",
            help="Installing again restarts it. Default: status.",
        )

    def handle(self, *, action: str, **options: Any) -> None:
        service = this_service()
        if action == "install":
            self._install(service)
        elif action == "uninstall":
            self._uninstall(service)
        else:
            status = read_status(service)
            self._report(status, _summary(status), failed=status.installed and not status.active)

    def _install(self, service: Service) -> None:
        before = read_status(service)
        try:
            install(service)
        except ServiceFault as fault:
            summary = _(
                "The service's file is written, but {system} did not start it. Run this "
                "again in a login session of your own, without sudo."
            ).format(system=service.system)
            self._report(read_status(service, str(fault)), summary, failed=True)
            return
        summary = _("The service is installed, and Fleet is starting. {advice}").format(
            advice=_sign_in_advice()
        )
        if before.running and not before.active:
            summary = _(
                "The service is installed. Fleet is running in a terminal: stop it "
                "there, and the service takes over. {advice}"
            ).format(advice=_sign_in_advice())
        self._report(read_status(service), summary)

    def _uninstall(self, service: Service) -> None:
        try:
            was_installed = uninstall(service)
        except ServiceFault as fault:
            summary = _("The service's file is removed, but {system} did not stop it.").format(
                system=service.system
            )
            self._report(read_status(service, str(fault)), summary, failed=True)
            return
        removed = _("The service is stopped and removed. Your home is untouched.")
        self._report(read_status(service), removed if was_installed else _("There was no service."))

    def _report(self, status: Status, summary: str, *, failed: bool = False) -> None:
        lines = [summary, *(f"  ! {note}" for note in [status.fault, *status.notes] if note)]
        if status.installed:
            lines += ["", table([[_("File"), status.file], [_("Log"), status.log]])]
        self.show(asdict(status), "\n".join(lines))
        if failed:
            sys.exit(FAILED)


def _summary(status: Status) -> str:
    by_hand = (
        _("Fleet is running in a terminal, at {url}.").format(url=status.url)
        if status.running
        else ""
    )
    if not status.installed:
        return (
            _("No service is installed. `fleet service install` makes one. {by_hand}")
            .format(by_hand=by_hand)
            .strip()
        )
    if not status.active:
        hint = by_hand or _("Its log may say why.")
        return _("The service is installed, but not running. {hint}").format(hint=hint)
    if not status.running:
        return _("The service is starting. If this lasts, its log says why.")
    return _("The service is running, at {url}. {advice}").format(
        url=status.url, advice=_sign_in_advice()
    )


def _sign_in_advice() -> str:
    return _("`fleet login` prints a sign-in link.")
