"""What launchd and systemd have in common."""

import hashlib
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.system.text import headline
from agents_app.workspace.reading import cause_of_error

RESTART_SECONDS = 10
STOP_SECONDS = 60
"""How long the supervisor gets to interrupt its runs."""


class ServiceFault(Exception):
    """The system did not do what it was asked."""


class Service(ABC):
    """This home's service. Whether it is installed or not, it has a name and a file."""

    system: str
    name: str
    file: Path
    log: str
    """A command that shows what the supervisor said."""

    @abstractmethod
    def render(self, variables: Mapping[str, str]) -> bytes: ...

    @abstractmethod
    def runs_this_python(self) -> bool:
        """Return False once Fleet has been moved, or installed anew elsewhere."""

    @abstractmethod
    def start(self) -> None:
        """Start or restart the service now, and have it start at each login."""

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def is_active(self) -> bool: ...

    def lingers(self) -> bool | None:
        """Return whether it runs while the owner is logged out, or None where it cannot."""
        return None

    def notes(self) -> list[str]:
        """Return what the owner should know about the installed service on this system."""
        return []


def home_tag() -> str:
    return hashlib.sha256(bytes(settings.FLEET_HOME)).hexdigest()[:8]


def service_command() -> list[str]:
    return [sys.executable, "-P", "-m", "fleet_project", "up", "--no-browser"]


def run_program(*command: str) -> str:
    """Run one of the system's programs and return its output, or raise ServiceFault."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=STOP_SECONDS + 10,
            check=False,
        )
    except OSError as error:
        raise ServiceFault(f"{command[0]}: {cause_of_error(error)}.") from None
    except subprocess.TimeoutExpired:
        raise ServiceFault(_("{program} does not answer.").format(program=command[0])) from None
    if done.returncode:
        cause = headline(done.stderr, 300) or _("exit status {returncode}").format(
            returncode=done.returncode
        )
        raise ServiceFault(f"{command[0]}: {cause.rstrip('.')}.")
    return done.stdout
