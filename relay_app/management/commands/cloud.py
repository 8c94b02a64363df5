"""`fleet cloud`: sets up and checks the mailbox in Azure, and manages the phones' tokens."""

import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents_app.management.base import FAILED, LEVELS, FleetCommand, is_yes, local_day, table
from agents_app.system import locks
from agents_app.system.text import Refusal
from relay_app.config import relay_config
from relay_app.management.steps import add_step
from relay_app.models import Device
from relay_app.setup import deployment, devices, provisioning
from relay_app.setup.check import check_connections
from relay_app.setup.deployment import STANDARD_INPUT, read_json_object
from relay_app.setup.provisioning import check_prerequisites


class Command(FleetCommand):
    help = "Set up the mailbox in Azure, manage device tokens, and check each leg."

    def add_arguments(self, parser: CommandParser) -> None:
        steps = parser.add_subparsers(dest="step", metavar="STEP")
        setup = add_step(steps, "setup", "Make or update the whole mailbox, and check it.")
        setup.add_argument("folder", nargs="?", type=Path, help="Default: state/cloud.")
        setup.add_argument("--location", help="The region, such as swedencentral. Needed once.")
        setup.add_argument(
            "--yes", action="store_true", help="Do not ask, unless a resource would be deleted."
        )
        add_step(steps, "infra", "Copy out the OpenTofu files.").add_argument(
            "folder", nargs="?", type=Path, help="Default: state/cloud."
        )
        add_step(steps, "zip", "Build the Function's zip.").add_argument(
            "file", nargs="?", type=Path, default=Path(deployment.FUNCTION_ZIP)
        )
        add_step(steps, "connect", "Read `tofu output -json` into state/.env.").add_argument(
            "file", nargs="?", type=str.lstrip, default=STANDARD_INPUT, help="Default: the input."
        )
        device = add_step(steps, "device", "Manage the phones that may post voice notes.")
        actions = device.add_subparsers(dest="action", metavar="ACTION")
        add_step(actions, "list", "List them. This is the default.")
        add_step(actions, "add", "Make a token, and print it once.").add_argument("name", nargs="+")
        add_step(actions, "revoke", "Take a token back.").add_argument("name", nargs="+")
        add_step(
            steps, "check", "Check each leg, with a remedy for each fault. This is the default."
        )

    def handle(self, *, step: str | None, **options: Any) -> None:
        folder = options.get("folder") or settings.FLEET_STATE / "cloud"
        match step, options.get("action"):
            case "setup", _:
                self._setup(folder.resolve(), options["location"], options["yes"])
            case "infra", _:
                self._infra(folder)
            case "zip", _:
                self._zip(options["file"])
            case "connect", _:
                self._connect(options["file"])
            case "device", "add":
                self._add(" ".join(options["name"]))
            case "device", "revoke":
                self._revoke(" ".join(options["name"]))
            case "device", _:
                self._list()
            case _:
                self._check()

    def _setup(self, folder: Path, location: str | None, yes: bool) -> None:
        lock = locks.try_lock("cloud-setup")
        if lock is None:
            raise Refusal(_("`fleet cloud setup` is running already."))
        with lock:
            variables = provisioning.choose_variables(folder, location)
            deployment.copy_infrastructure(folder)
            self._tell(_("Checking the tools and your rights …"))
            findings = check_prerequisites(variables)
            if any(finding.level == "error" for finding in findings):
                self.show_findings(findings)  # This ends the command.
            self._tell(table([LEVELS[one.level], one.rule, one.message] for one in findings))
            try:
                self._provision(folder, variables["location"], yes)
            except Refusal as refusal:
                self._tell(f"\n{refusal}")
                raise CommandError(
                    _("The set-up is not finished. {advice}").format(advice=_resume_advice())
                ) from None
            except KeyboardInterrupt:
                raise CommandError(
                    _("The set-up was stopped. {advice}").format(advice=_resume_advice())
                ) from None

    def _provision(self, folder: Path, location: str, yes: bool) -> None:
        self._tell(
            "\n"
            + _(
                "Working out what to change. For that, OpenTofu registers the resource "
                "providers that main.tf names in your subscription, which is free …"
            )
        )
        with provisioning.planned(folder, location) as plan:
            if not self._is_agreed(plan.changes, yes):
                return
            plan.apply()
        for name in provisioning.connect(folder):
            self._tell(
                _("{name} is also set in the environment, which wins. Unset it.").format(name=name)
            )
        self._tell(
            "\n"
            + _("Saved the mailbox's settings. Keep {folder}, and keep it private.").format(
                folder=folder
            )
        )
        self._tell(_("Deploying the Function, which takes some minutes …"))
        provisioning.deploy_function(folder, self._tell)
        self._tell(
            "\n" + _("Checking each leg. Restart Fleet afterwards, so that it has the settings.")
        )
        self.show_findings(provisioning.package_and_check(folder))

    def _is_agreed(self, changes: list[provisioning.Change], yes: bool) -> bool:
        actions = {
            "create": pgettext("resource", "create"),
            "update": pgettext("resource", "update"),
            "replace": pgettext("resource", "replace"),
            "delete": pgettext("resource", "delete"),
        }
        rows = table(
            [actions.get(change.action, change.action), change.address, change.name]
            for change in changes
        )
        self._tell(rows or _("The resources in Azure are up to date."))
        self._tell(
            "\n"
            + _(
                "Then Fleet saves the keys in state/.env, and deploys the Function's "
                "code.\n"
                "Azure charges a monthly base fee for Service Bus, and the rest by use."
            )
        )
        doomed = ", ".join(change.address for change in changes if change.destroys)
        if doomed:
            self._tell(_("This DELETES, with all that they hold: {doomed}.").format(doomed=doomed))
        elif yes:
            return True
        if not self.wants_json and sys.stdin.isatty():
            with suppress(EOFError):
                if is_yes(input(_("Go ahead? [y/N] "))):
                    return True
        elif yes:
            raise Refusal(_("--yes does not cover a deletion. Agree to it in a terminal."))
        self.show(
            {"changes": [asdict(change) for change in changes]},
            _("Nothing was made. To go ahead, answer yes in a terminal, or add --yes."),
        )
        return False

    def _tell(self, progress: str) -> None:
        if self.wants_json:
            self.stderr.write(progress)
        else:
            self.say(progress)

    def _infra(self, folder: Path) -> None:
        files = deployment.copy_infrastructure(folder)
        self.show(
            {"folder": str(folder.resolve()), "files": files},
            _(
                "The OpenTofu files are in {folder}. Run `tofu init` and `tofu apply` "
                "there.\n"
                "The state file that they write holds secrets: keep it, and keep it "
                "private."
            ).format(folder=folder),
        )

    def _zip(self, path: Path) -> None:
        deployment.write_function(path)
        self.show(
            {"file": str(path.resolve())},
            _(
                "Wrote {path}. `tofu output -raw deploy_command` prints the command that "
                "deploys it."
            ).format(path=path),
        )

    def _connect(self, name: str) -> None:
        if name == STANDARD_INPUT and sys.stdin.isatty():
            raise Refusal(deployment.connect_advice())
        variables = deployment.variables_in(read_json_object(name, deployment.MAX_OUTPUT_BYTES))
        deployment.save_variables(variables)
        overridden = deployment.overridden(variables)
        lines = [
            _("Saved {count} settings in {file}.").format(
                count=len(variables), file=settings.FLEET_STATE / ".env"
            ),
            *(
                _("{name} is also set in the environment, which wins. Unset it.").format(name=name)
                for name in overridden
            ),
            _("Restart Fleet, then run `fleet cloud check`."),
        ]
        self.show({"saved": list(variables), "overridden": overridden}, "\n".join(lines))

    def _list(self) -> None:
        data = list(Device.objects.order_by("name").values("name", "created_at"))
        rows = table(
            [one["name"], _("added {day}").format(day=local_day(one["created_at"]))] for one in data
        )
        self.show(data, rows or _("No device yet. Run `fleet cloud device add iPhone`."))

    def _add(self, name: str) -> None:
        mailbox = relay_config().mailbox_url.rstrip("/")
        device, token = devices.add_device(name)
        url = mailbox and f"{mailbox}/api/voice"
        rows = table([["URL", url or _("(not set up yet)")], ["Authorization", f"Bearer {token}"]])
        self._announce(
            {"name": device.name, "token": token, "url": url},
            _(
                'Put these into the Shortcut on "{device}". The token is not shown again.\n\n{rows}'
            ).format(device=device, rows=rows)
            + "\n",
            until_then=_("Until then, the token does not work."),
        )

    def _revoke(self, name: str) -> None:
        name = devices.revoke_device(name)
        self._announce(
            {"name": name},
            _('Removed "{name}".').format(name=name),
            until_then=_("Until then, its token STILL WORKS."),
        )

    def _announce(self, data: dict[str, str], text: str, until_then: str) -> None:
        fault = devices.tell_mailbox()
        if fault:
            news = _(
                "The change could not be sent to the mailbox: {fault}\n"
                "The relay sends it once it is connected, and so does `fleet cloud "
                "check`. {until_then}"
            ).format(fault=fault, until_then=until_then)
        else:
            news = _("The change is on its way to the mailbox.")
        self.show(data | {"sent": not fault, "fault": fault}, f"{text}\n{news}")
        if fault:
            sys.exit(FAILED)

    def _check(self) -> None:
        self.show_findings(check_connections())


def _resume_advice() -> str:
    return _(
        "Run `fleet cloud setup` again as before. It keeps what is done, and goes on from there."
    )
