"""`fleet connect`"""

import os
import sys
import webbrowser
from argparse import SUPPRESS
from getpass import getpass
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents_app.management.base import FAILED, LEVELS, FleetCommand, table
from agents_app.system.text import Refusal, headline, reveal
from gate_app.connections import store
from gate_app.connections.client import disconnect, try_server
from gate_app.models import Connection

SCRIPT_ENDINGS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".jar")


class Command(FleetCommand):
    help = "Connect an MCP server, sign in to it, and set which of its tools need your approval."
    command: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action")
        usage = "fleet connect add NAME [--key KEY] [--json] (--url URL | -- COMMAND...)"
        add = actions.add_parser("add", usage=usage, help="Add a server by its URL or command.")
        show = actions.add_parser("list", help="List the connections, or ask one for its tools.")
        login = actions.add_parser("login", help="Sign in with a browser.")
        change = actions.add_parser("set", help="Set tools' modes, a key, or the address.")
        remove = actions.add_parser("remove", help="Remove a connection with its keys.")
        for action in (add, show, login, change, remove):
            action.add_argument("name", nargs="?" if action is show else None)
            action.add_argument(
                "--json", action="store_true", default=SUPPRESS, help="Print JSON alone."
            )
        change.add_argument("modes", nargs="*", metavar="TOOL=MODE", help="free, gated or off")
        change.add_argument("--remove-key", action="append", default=[], metavar="KEY")
        for action in (add, change):
            action.add_argument("--url", default="", help="The server's address.")
            action.add_argument(
                "--key",
                action="append",
                default=[],
                metavar="KEY",
                help="A header, or a command's variable. Fleet asks for its value.",
            )
        login.add_argument("--client-id", help="Of a client that you have registered there.")
        login.add_argument("--client-secret", action="store_true", help="Ask for its secret.")
        login.add_argument("--port", type=int, default=0, help="Where the browser comes back to.")
        login.add_argument("--no-browser", action="store_true", help="Only print the address.")

    def run_from_argv(self, argv: list[str]) -> None:
        """Keep the server's command from the parser, which would take its options for Fleet's."""
        end = argv.index("--") if "--" in argv else len(argv)
        self.command = [_from_anywhere(word) for word in argv[end + 1 :]]
        super().run_from_argv(argv[:end])

    def handle(self, *, action: str | None, name: str | None = None, **options: Any) -> None:
        if self.command and action not in ("add", "set"):
            raise Refusal(_("Only `fleet connect add` and `set` take a command."))
        if name is None:
            self._list()
        elif action == "add":
            self._add(name, options["url"], options["key"])
        elif action == "remove":
            disconnect(connection := store.find_connection(name))
            self.show(
                {"removed": connection.name},
                _("Removed {connection}, with its keys.").format(connection=connection),
            )
        elif action == "set":
            self._set(store.find_connection(name), options)
        else:
            connection = store.find_connection(name)
            if action == "login":
                self._log_in(connection, **options)
            self._check(connection)

    def _list(self) -> None:
        rows = [_data(connection) for connection in Connection.objects.all()]
        states = {
            "ok": LEVELS["ok"],
            "needs-sign-in": pgettext("connection", "needs-sign-in"),
            "failing": pgettext("connection", "failing"),
        }
        lines = [
            [one["name"], states[one["state"]], ", ".join(one["agents"]), one["address"]]
            for one in rows
        ]
        self.show(rows, table(lines) or _("No connection yet. Add one with `fleet connect add`."))

    def _add(self, name: str, url: str, key_names: list[str]) -> None:
        keys = _ask_keys(key_names)
        connection = store.add_connection(name, url=url, command=self.command, keys=keys)
        try:
            try_server(connection)
        finally:
            if not (connection.listed_at or connection.needs_sign_in):
                store.remove_connection(connection)
        if not (connection.listed_at or connection.needs_sign_in):
            raise CommandError(
                _("{fault} Nothing was added.").format(fault=reveal(connection.fault)),
                returncode=FAILED,
            )
        self._describe(connection)

    def _set(self, connection: Connection, options: dict[str, Any]) -> None:
        has_address = bool(options["url"] or self.command)
        changes_access = has_address or options["key"] or options["remove_key"]
        if not options["modes"] and not changes_access:
            raise Refusal(_("Say what to set: TOOL=MODE, --key NAME, --url URL or -- COMMAND."))
        fingerprints = {tool.name: tool.fingerprint for tool in connection.listed_tools()}
        modes = {}
        for setting in options["modes"]:
            tool, _equals, mode = setting.partition("=")
            if tool not in fingerprints:
                raise Refusal(
                    _(
                        '{connection} has no tool "{tool}". `fleet connect list {connection}` '
                        "shows those that it has."
                    ).format(connection=connection, tool=headline(tool, 60))
                )
            modes[fingerprints[tool]] = mode.lower()
        keys = _ask_keys(options["key"])
        store.set_modes(connection, modes)
        if has_address:
            store.set_address(connection, url=options["url"], command=self.command)
        for name in options["remove_key"]:
            store.remove_key(connection, name)
        if keys:
            store.set_keys(connection, keys)
        if changes_access:
            self._check(connection)
        else:
            self._describe(connection)

    def _log_in(
        self,
        connection: Connection,
        *,
        client_id: str | None,
        client_secret: bool,
        port: int,
        no_browser: bool,
        **options: Any,
    ) -> None:
        from gate_app.connections.sign_in import sign_in_from_terminal

        def visit(address: str) -> None:
            self.stderr.write(
                _("Sign in with a browser on this machine:\n{address}").format(address=address), str
            )
            if not no_browser:
                webbrowser.open(address)

        if not 0 <= port < 2**16:
            raise Refusal(_("--port takes a number up to 65535."))
        if client_id:
            store.set_client(
                connection, client_id, _ask(_("Client secret")) if client_secret else ""
            )
        elif client_secret:
            raise Refusal(_("--client-secret goes with --client-id."))
        try:
            sign_in_from_terminal(connection, visit, port)
        except KeyboardInterrupt:
            raise CommandError(_("The sign-in was cancelled."), returncode=FAILED) from None

    def _check(self, connection: Connection) -> None:
        works = try_server(connection)
        self._describe(connection)
        if not works:
            sys.exit(FAILED)

    def _describe(self, connection: Connection) -> None:
        data = _data(connection)
        words = {
            "free": pgettext("tool", "free"),
            "gated": pgettext("tool", "gated"),
            "off": _("off"),
            "new": pgettext("tool", "new"),
            "changed": pgettext("tool", "changed"),
        }
        rows = [
            [
                tool["name"],
                " ".join(words[tool[key]] for key in ("mode", "change") if tool[key]),
                _("hint: reads") if tool["read_only"] else "",
                headline(reveal(tool["description"]), 70),
            ]
            for tool in data["tools"]
        ]
        agents = ", ".join(data["agents"]) or _(
            'none. Add "connections": ["{connection}"] to agent.json.'
        ).format(connection=connection)
        parts = [
            f"{connection}: {connection.address}",
            connection.fault,
            table(rows),
            _("Agents: {agents}").format(agents=agents),
        ]
        self.show(data, "\n".join(filter(None, parts)))


def _data(connection: Connection) -> dict[str, Any]:
    fields = ["name", "mode", "change", "read_only", "description", "schema"]
    trouble = "needs-sign-in" if connection.needs_sign_in else "failing"
    return {
        "name": connection.name,
        "address": connection.address,
        "state": trouble if connection.fault else "ok",
        "fault": connection.fault,
        "keys": connection.key_names,
        "agents": [agent.name for agent in store.agents_with(connection)],
        "tools": list(connection.listed_tools().values(*fields)),
    }


def _from_anywhere(word: str) -> str:
    """Make a path such as ./data or server.py absolute, since the command runs somewhere else."""
    is_script = word.endswith(SCRIPT_ENDINGS) and os.path.isfile(word)
    return os.path.abspath(word) if is_script or word.split("/")[0] in (".", "..") else word


def _ask_keys(names: list[str]) -> dict[str, str]:
    if any(character in name for name in names for character in "=: "):
        raise Refusal(_("--key takes only the name. Fleet then asks for the value."))
    return {name: _ask(name) for name in names}


def _ask(name: str) -> str:
    return getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.readline()
