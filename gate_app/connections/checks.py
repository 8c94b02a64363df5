"""The connections' lines in `fleet doctor`, and their share in backups."""

from collections.abc import Iterator

from django.db import DatabaseError
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.backups.registry import Part
from agents_app.system.checks import Finding
from agents_app.system.text import Refusal
from gate_app.connections.commands import refuse_agents_places
from gate_app.connections.store import read_address, require_keys
from gate_app.models import Connection
from gate_app.wording import day


class ConnectionsPart(Part):
    advice = {
        "state/connections": gettext_lazy(
            "Enter your connections' keys again, and each address with ***, or sign in to them, "
            "under Settings, Connections."
        )
    }


def check_connections() -> Iterator[Finding]:
    """Report how each connection last did, and what would stop it now. No server is started."""
    try:
        connections = list(Connection.objects.all())
    except DatabaseError:  # The database has a line of its own.
        return
    for connection in connections:
        if fault := _fault_of(connection):
            remedy = _("Once that is mended, `fleet connect list {name}` tries it again.")
            yield Finding("error", "connection", fault, remedy.format(name=connection.name))
        elif connection.listed_at:
            message = _("{name} last answered on {day}.").format(
                name=connection.name, day=day(timezone.localdate(connection.listed_at))
            )
            yield Finding("ok", "connection", message)


def _fault_of(connection: Connection) -> str:
    try:
        address, keys = read_address(connection), require_keys(connection)
        if connection.command:
            refuse_agents_places(address.words, keys)
    except Refusal as refusal:
        return _("{name} is not available. {cause}").format(name=connection.name, cause=refusal)
    return connection.fault
