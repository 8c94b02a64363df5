"""A call of a connection's tool: as a request before the gate, and what its answer becomes."""

import hashlib
import json
import mimetypes
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.crew.sync import follow_rename
from agents_app.models import Agent
from agents_app.system.text import Refusal, clip, headline
from agents_app.tools.outside import DOWNLOADS, MAX_INLINE_CHARACTERS, marked, outside_text
from agents_app.workspace.locale import in_english
from agents_app.workspace.manifest import MANIFEST, read_manifest
from agents_app.workspace.reading import BrokenFile
from agents_app.workspace.saving import save_once
from gate_app.approvals.actions import Action, Answer, Frozen, Target, Writer
from gate_app.connections.client import OutcomeUnknown, Result, call_tool, refresh_tools
from gate_app.models import Connection, ConnectionTool
from gate_app.wording import lazy_refusal

_PLAIN_KEY = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


@dataclass(frozen=True)
class Argument:
    """One value in a call, under the path of keys and positions that leads to it."""

    label: str
    value: str
    is_text: bool

    def __str__(self) -> str:
        return (
            f"• {self.label}: “{self.value}”" if self.is_text else f"• {self.label}: {self.value}"
        )


class Call(Frozen):
    agent: int
    """Whose it is. The same call by another agent is another request."""
    connection: str
    tool: str
    fingerprint: str
    """Of this very connection, and of the tool's description and schema."""
    arguments: str
    """As JSON of its own, because the canonical form has no long integers and makes 1.0 a 1."""

    @property
    def rows(self) -> list[Argument]:
        values = json.loads(self.arguments)
        return list(_flattened(values, [])) if values else []


def target_of(connection: Connection) -> Target:
    return Target(f"{connection} ({connection.address})", "")


class CallWriter(Writer[Call]):
    def __init__(self, connection: Connection, agent: Agent) -> None:
        self.target = target_of(connection)
        self._connection = connection
        self._agent = agent

    def write(self, key: str, content: Call) -> Answer:
        self._agent.refresh_from_db()  # The server has had time to start since the last check.
        _check_still_allowed(content, self._agent)
        try:
            result = call_tool(
                self._connection,
                content.tool,
                json.loads(content.arguments),
                fingerprint=content.fingerprint,
                approved=True,
            )
        except OutcomeUnknown as error:
            # The gate takes a refusal to mean that nothing has happened.
            raise ConnectionError(str(error)) from None
        with suppress(Refusal, OSError):  # The call has been made, whatever became of the folder.
            follow_rename(self._agent)
        for_agent = hand_over(self._agent, self._connection, result)
        return Answer(result.text, for_agent, failed=result.is_error)

    def find(self, key: str, content: Call) -> list[str]:
        """Find nothing, but raise if the server is not there, which saves the approval."""
        refresh_tools(self._connection)
        return []

    def differences(self, number: str, content: Call) -> list[str]:
        raise NotImplementedError("A call cannot be read back.")


class CallAction(Action[Call]):
    name = "call"
    schema = Call
    template = "gate/call.html"
    is_document = False
    is_call = True

    def title(self, content: Call) -> str:
        values = ", ".join(row.value for row in content.rows if row.is_text)
        title = _("{tool} in {connection}").format(tool=content.tool, connection=content.connection)
        return f"{title}: {headline(values, 80)}" if values else title

    def fields(self, content: Call) -> dict[str, str]:
        return {row.label: row.value for row in content.rows}

    def lines(self, content: Call) -> list[str]:
        rows = [str(row) for row in content.rows] or [_("It has no arguments.")]
        return [_("Tool: {tool}").format(tool=content.tool), *rows]

    def cautions(self, content: Call, defaults: Sequence[str]) -> Iterator[str]:
        try:
            self.writer_for(content)
        except Refusal as refusal:
            yield _("{cause} It cannot be approved.").format(cause=refusal)

    def writer_for(self, content: Call) -> CallWriter:
        agent = Agent.objects.get(pk=content.agent)
        return CallWriter(_check_still_allowed(content, agent), agent)


def hand_over(agent: Agent, connection: Connection, result: Result) -> str:
    """Word a server's answer for the agent, and save its files and any long text.

    The call has been made by now, so a file that cannot be saved is no reason to refuse.
    """
    source, stem = f"the connection {connection}", f"{DOWNLOADS}/{connection}"
    with in_english():
        try:
            parts = [outside_text(agent, source, result.text, f"{stem}.md")]
        except (Refusal, OSError) as error:
            start = marked(source, clip(result.text, MAX_INLINE_CHARACTERS))
            parts = [f"The answer is long, and could not be saved. {error} It starts:", start]
        for media_type, content in result.files:
            ending = mimetypes.guess_extension(media_type) or ".bin"
            name = f"{stem}-{hashlib.sha256(content).hexdigest()[:8]}{ending}"
            try:
                parts.append(f"It came with a file, also data: {save_once(agent, name, content)}")
            except (Refusal, OSError) as error:
                parts.append(f"It came with a file, which could not be saved. {error}")
    return "\n".join(parts)


def _check_still_allowed(call: Call, agent: Agent) -> Connection:
    """Return the call's connection, unless anything that the request rested on has changed."""
    tools = ConnectionTool.objects.filter(connection__name=call.connection, name=call.tool)
    tool = tools.filter(listed=True).first()
    follow_rename(agent)
    if not Connection.objects.filter(name=call.connection).exists():
        cause = gettext_lazy("The connection {connection} has been removed.")
    elif not agent.present or not _is_granted(call.connection, agent):
        cause = gettext_lazy("{agent} no longer has the connection {connection}.")
    elif tool is None or tool.mode == ConnectionTool.Mode.OFF:
        cause = gettext_lazy("{tool} is switched off, or its server no longer has it.")
    elif tool.fingerprint != call.fingerprint:
        cause = gettext_lazy("{tool} or its connection has changed since the request.")
    else:
        return tool.connection
    raise lazy_refusal(cause, agent=agent, connection=call.connection, tool=call.tool)


def _is_granted(connection: str, agent: Agent) -> bool:
    """Say whether agent.json grants the connection, and refuse if it has a mistake."""
    try:
        return connection in read_manifest(agent.path).connections
    except BrokenFile:
        cause = gettext_lazy("{file} has a mistake, so it grants no connection.")
        raise lazy_refusal(cause, file=f"{agent.folder}/{MANIFEST}") from None


def _flattened(value: Any, path: list[str]) -> Iterator[Argument]:
    """Yield every value, even an empty one. An odd key is quoted, so it passes for no other."""
    if value and isinstance(value, dict):
        for key, inner in value.items():
            label = key if _PLAIN_KEY.fullmatch(key) else json.dumps(key, ensure_ascii=False)
            yield from _flattened(inner, [*path, label])
    elif value and isinstance(value, list):
        for position, inner in enumerate(value, start=1):
            yield from _flattened(inner, [*path, str(position)])
    else:
        is_text = isinstance(value, str) and value != ""
        label = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ".join(path)
        yield Argument(label, value if is_text else _spelt(value), is_text)


def _spelt(value: Any) -> str:
    text = json.dumps(value)
    words = {
        "true": _("yes"),
        "false": _("no"),
        "null": _("no value"),
        '""': _("empty text"),
        "[]": _("empty list"),
        "{}": _("no fields"),
    }
    return words.get(text, text)
