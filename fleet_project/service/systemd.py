"""The service as a systemd user unit."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.system.text import Refusal
from fleet_project.service.base import (
    RESTART_SECONDS,
    STOP_SECONDS,
    Service,
    ServiceFault,
    home_tag,
    run_program,
    service_command,
)

UNIT = """\
# Written by `fleet service install`, which replaces it. Settings belong in state/.env.
[Unit]
Description=Fleet ({home})
StartLimitIntervalSec=0

[Service]
Type=exec
{start}
{environment}
Restart=always
RestartSec={restart_seconds}
# The supervisor stops its children itself, so that their runs count as interrupted.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec={stop_seconds}
# Standard output is where `fleet up` prints sign-in links.
StandardOutput=null
StandardError=journal
SyslogIdentifier=fleet

[Install]
WantedBy=default.target
"""


class SystemdUnit(Service):
    system = "systemd"

    def __init__(self) -> None:
        configuration = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.name = f"fleet-{home_tag()}.service"
        self.file = configuration / "systemd" / "user" / self.name
        self.log = f"journalctl --user -u {self.name}"

    def render(self, variables: Mapping[str, str]) -> bytes:
        if re.search(r"""["'\\]""", sys.executable):
            raise Refusal(
                _(
                    "systemd starts no program with a quote or backslash in its path: "
                    "{executable}\n"
                    "Install Fleet in another folder."
                ).format(executable=sys.executable)
            )
        lines = [f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()]
        return UNIT.format(
            home=str(settings.FLEET_HOME).replace("%", "%%"),
            start=_start_line(),
            environment="\n".join(lines),
            restart_seconds=RESTART_SECONDS,
            stop_seconds=STOP_SECONDS,
        ).encode()

    def runs_this_python(self) -> bool:
        return os.fsencode(_start_line()) in self.file.read_bytes().splitlines()

    def start(self) -> None:
        _systemctl("daemon-reload")
        _systemctl("enable", self.name)
        _systemctl("restart", self.name)

    def remove(self) -> None:
        try:
            _systemctl("disable", "--now", self.name)
        finally:
            (self.file.parent / "default.target.wants" / self.name).unlink(missing_ok=True)
            self.file.unlink(missing_ok=True)
        _systemctl("daemon-reload")

    def is_active(self) -> bool:
        return _systemctl("show", "--property=ActiveState", "--value", self.name) == "active"

    def lingers(self) -> bool:
        with suppress(ServiceFault):  # It knows no user who is neither logged in nor lingering.
            answer = run_program(
                "loginctl", "show-user", str(os.getuid()), "--property=Linger", "--value"
            )
            return answer.strip() == "yes"
        return False


def _systemctl(*arguments: str) -> str:
    return run_program("systemctl", "--user", *arguments).strip()


def _start_line() -> str:
    """Return the unit's ExecStart. The colon keeps systemd from filling in $VARIABLES."""
    python, *arguments = service_command()
    return f"ExecStart={_quoted(f':{python}')} {' '.join(arguments)}"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
