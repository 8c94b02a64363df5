"""The service as a launchd agent."""

import os
import plistlib
import re
import shlex
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.runtime.installation import CLOUDS, token_advice
from agents_app.system.variables import stored_variables
from fleet_project.service.base import (
    RESTART_SECONDS,
    STOP_SECONDS,
    Service,
    ServiceFault,
    home_tag,
    run_program,
    service_command,
)

WITHOUT_KEYCHAIN = ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", *CLOUDS]


class LaunchdAgent(Service):
    system = "launchd"

    def __init__(self) -> None:
        self.name = f"local.fleet.{home_tag()}"
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"
        self._log_file = settings.FLEET_STATE / "logs" / "supervisor.log"
        self.log = shlex.join(["tail", str(self._log_file)])
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self.name}"

    def render(self, variables: Mapping[str, str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": service_command(),
                "EnvironmentVariables": dict(variables),
                "RunAtLoad": True,
                "KeepAlive": True,
                "ThrottleInterval": RESTART_SECONDS,
                "ExitTimeOut": STOP_SECONDS,
                "ProcessType": "Interactive",  # Otherwise its CPU and disk are throttled.
                "MaterializeDatalessFiles": True,  # Otherwise online-only files cannot be read.
                "StandardOutPath": os.devnull,  # That is where `fleet up` prints sign-in links.
                "StandardErrorPath": str(self._log_file),
            }
        )

    def runs_this_python(self) -> bool:
        return self._installed().get("ProgramArguments") == service_command()

    def notes(self) -> list[str]:
        notes = []
        if not self._installed().get("MaterializeDatalessFiles"):
            notes.append(_("It cannot read online-only files. Run `fleet service install` again."))
        if not any(map(stored_variables().get, WITHOUT_KEYCHAIN)):
            notes.append(
                _(
                    "Under launchd, Claude Code may not find the sign-in in your keychain. {advice}"
                ).format(advice=token_advice())
            )
        return notes

    def start(self) -> None:
        self._log_file.parent.mkdir(exist_ok=True)
        self._unload()
        run_program("launchctl", "enable", self._target)
        run_program("launchctl", "bootstrap", self._domain, str(self.file))

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)
        self._unload()

    def is_active(self) -> bool:
        return bool(re.search(r"^\s*state = running$", self._description(), re.MULTILINE))

    def _installed(self) -> dict[str, object]:
        with suppress(ValueError, ExpatError):
            return dict(plistlib.loads(self.file.read_bytes()))
        return {}

    def _description(self) -> str:
        """Return what launchd prints about the service, or nothing unless it is loaded."""
        with suppress(ServiceFault):
            return run_program("launchctl", "print", self._target)
        return ""

    def _unload(self) -> None:
        """Stop the service and wait, since `bootout` may return while it is still ending."""
        if not self._description():
            return
        with suppress(ServiceFault):
            run_program("launchctl", "bootout", self._target)
        deadline = time.monotonic() + STOP_SECONDS + 5
        while self._description():
            if time.monotonic() > deadline:
                raise ServiceFault(
                    _("`launchctl bootout {target}` does not stop it.").format(target=self._target)
                )
            time.sleep(0.1)
