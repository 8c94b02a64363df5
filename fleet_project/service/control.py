"""Installs, removes and describes this home's service, and picks the variables that it gets."""

import os
import platform
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.cockpit.sign_in import cockpit_url
from agents_app.runtime.installation import CERTIFICATES, PROXIES, provider_variables
from agents_app.system import locks
from agents_app.system.secrets import is_secret
from agents_app.system.text import Refusal
from agents_app.system.variables import stored_variables
from agents_app.workspace.reading import cause_of_error
from fleet_project.service.base import Service, ServiceFault, service_command
from fleet_project.service.launchd import LaunchdAgent
from fleet_project.service.systemd import SystemdUnit

SERVICE_MARK = "FLEET_AS_SERVICE"
CARRIED = [
    "PATH",
    "LANG",
    "LC_*",
    "TZ",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "CLAUDE_CONFIG_DIR",
    *CERTIFICATES,
    *PROXIES,
]

_UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


def is_service() -> bool:
    """Return whether launchd or systemd started this process, so nobody reads its output."""
    return SERVICE_MARK in os.environ


@dataclass(frozen=True)
class Status:
    system: str
    name: str
    file: str
    installed: bool
    active: bool
    """The system has the service's process."""
    running: bool
    """Fleet runs for this home, as the service or in a terminal."""
    url: str | None
    lingering: bool | None
    log: str
    only_in_shell: list[str]
    fault: str
    notes: list[str]


def this_service() -> Service:
    return LaunchdAgent() if platform.system() == "Darwin" else SystemdUnit()


def install(service: Service) -> None:
    _refuse_another_database()
    variables = _service_variables()
    for name, value in {**variables, "Python's path": service_command()[0]}.items():
        if _UNWRITABLE.search(name + value):
            raise Refusal(
                _(
                    "{name} holds a line break, a control character or bytes that are not "
                    "UTF-8, which a service's file cannot hold."
                ).format(name=name)
            )
    content = service.render(variables)
    draft = service.file.with_suffix(".tmp")
    try:
        service.file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.chmod(0o644)  # launchd refuses a file that others may write.
        draft.replace(service.file)
    except OSError as error:
        raise Refusal(
            _("{file} cannot be written: {cause}.").format(
                file=service.file, cause=cause_of_error(error)
            )
        ) from None
    service.start()


def uninstall(service: Service) -> bool:
    """Remove the service, and return whether there was one."""
    if not service.file.exists():
        return False
    try:
        service.remove()
    except OSError as error:
        raise Refusal(
            _("{file} cannot be removed: {cause}.").format(
                file=service.file, cause=cause_of_error(error)
            )
        ) from None
    return True


def read_status(service: Service, fault: str = "") -> Status:
    installed, running = service.file.exists(), locks.is_held(locks.SUPERVISOR)
    try:
        active = installed and service.is_active()
    except ServiceFault as error:
        active, fault = False, fault or str(error)
    lingering = service.lingers() if installed else None
    return Status(
        system=service.system,
        name=service.name,
        file=str(service.file),
        installed=installed,
        active=active,
        running=running,
        url=cockpit_url() if running else None,
        lingering=lingering,
        log=service.log,
        only_in_shell=_left_behind(),
        fault=fault,
        notes=_notes(service, lingering) if installed else [],
    )


def _service_variables() -> dict[str, str]:
    """Return the variables for the service's file. Others may read it, so none is a secret."""
    carried = {
        name: value
        for name, value in os.environ.items()
        if value and any(fnmatchcase(name, pattern) for pattern in CARRIED)
    }
    carried |= {name: value for name, value in _only_in_shell().items() if _is_fleets(name)}
    for name in carried.keys() & {"FLEET_WORKSPACE", "FLEET_CLAUDE_PATH"}:
        carried[name] = str(getattr(settings, name))  # The service starts in another folder.
    harmless = {name: value for name, value in carried.items() if not is_secret(name, value)}
    return dict(
        sorted((harmless | {"FLEET_HOME": str(settings.FLEET_HOME), SERVICE_MARK: "1"}).items())
    )


def _left_behind() -> list[str]:
    """Return the variables that Fleet has in this shell, and that the service would lack."""
    wanted, carried = provider_variables(os.environ), _service_variables()
    return sorted(
        name
        for name in _only_in_shell()
        if (name in wanted or _is_fleets(name)) and name not in carried
    )


def _refuse_another_database() -> None:
    if "FLEET_DATABASE_URL" in map(str.upper, _left_behind()):
        raise Refusal(
            _(
                "FLEET_DATABASE_URL holds a password and is set only in this shell, so "
                "the service would start on another database. Move it to {file} first."
            ).format(file=settings.FLEET_STATE / ".env")
        )


def _only_in_shell() -> dict[str, str]:
    stored = stored_variables()
    return {
        name: value for name, value in os.environ.items() if value not in ("", stored.get(name))
    }


def _is_fleets(name: str) -> bool:
    return name.upper().startswith("FLEET_")


def _notes(service: Service, lingering: bool | None) -> list[str]:
    notes = []
    if not service.runs_this_python():
        notes.append(_("It starts another copy of Fleet than this. Run `fleet service install`."))
    if names := _left_behind():
        notes.append(
            _(
                "Set only in this shell, and so not for the service: {names}. Put what "
                "it needs into {file}, and run `fleet service install` again."
            ).format(names=", ".join(names), file=settings.FLEET_STATE / ".env")
        )
    if set(names) & set(PROXIES):
        notes.append(_("A proxy in state/.env serves the agents, but not the relay or the gate."))
    if lingering is False:
        notes.append(
            _(
                "It runs only while you are logged in. `loginctl enable-linger` keeps it "
                "running, and starts it at boot."
            )
        )
    return [*notes, *service.notes()]
