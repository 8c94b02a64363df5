"""agent.json: who an agent is."""

import os
import re
import stat
import unicodedata
import uuid
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

from agents_app.system.registry import Registry
from agents_app.system.text import number, storable
from agents_app.workspace.reading import (
    BrokenFile,
    JsonDocument,
    noting_failure,
    read_json,
    read_text,
)
from agents_app.workspace.schedules import Schedules

MANIFEST = "agent.json"
HANDOFF_RULES = "handoffs.json"
ID_FILE = ".claude/fleet-id"
MAX_HOST_LENGTH = 253
GRANTED_TOOLS = ["WebSearch", "Skill", "Agent"]
MAX_LIMIT = 10**12

Measure = Literal["cost_usd", "tokens", "runs"]
MEASURES: tuple[Measure, ...] = ("cost_usd", "tokens", "runs")


grantable_tools = Registry(*GRANTED_TOOLS)
"""Claude Code's, above, and those of Fleet's that are registered as needing a grant."""

connection_lists = Registry[Callable[[], Iterable[str]]]()
"""Each gives names that may stand under "connections"."""

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=60, pattern=r"^[^\p{Cc}]*$"),
]
Place = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\p{Cc}]+$")]


def ascii_host(host: str) -> str:
    """Spell a host as it goes over the wire. Python's codec would make straße.de strasse.de."""
    if len(host) > MAX_HOST_LENGTH:
        return host
    labels = unicodedata.normalize("NFKC", host).lower().split(".")
    return ".".join(
        label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in labels
    )


def _as_domain(text: str) -> str:
    domain = ascii_host(text.strip())
    if not re.fullmatch(r"(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)+", domain):
        cause = _("{text} is not a domain. Write example.com or *.example.com")
        raise ValueError(cause.format(text=text))
    return domain


def _as_limit(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError(_("write a number without quotes, or null for no limit"))
    if value is not None and not (type(value) in (int, float) and 0 < value <= MAX_LIMIT):
        cause = _("write a number above 0 and up to {most}, or null for no limit")
        raise ValueError(cause.format(most=number(MAX_LIMIT)))
    return value


def _as_allowance(value: Any) -> Any:
    if value is None:
        return dict.fromkeys(MEASURES)
    if not isinstance(value, dict | Allowance):
        raise ValueError(_('write limits such as {"cost_usd": 20}, or null for none'))
    return value


class BudgetSection(BaseModel):
    """A part of a budget. It refuses unknown keys, so that a slip is not taken for no limit."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @property
    def sections(self) -> dict[str, "Allowance"]:
        return {name: value for name, value in self if isinstance(value, Allowance)}


class Allowance(BudgetSection):
    """The limits of one budget. One that is left out is inherited, and null switches it off."""

    cost_usd: Annotated[float | None, BeforeValidator(_as_limit)] = None
    tokens: Annotated[int | None, BeforeValidator(_as_limit)] = None
    runs: Annotated[int | None, BeforeValidator(_as_limit)] = None

    def over(self, inherited: Self) -> Self:
        return inherited.model_copy(update=self.model_dump(exclude_unset=True))


AllowanceField = Annotated[Allowance, BeforeValidator(_as_allowance)]


class Budget(BudgetSection):
    """An agent's own limits, for each job and each day."""

    job: AllowanceField = Allowance()
    day: AllowanceField = Allowance()


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    name: Name
    aliases: list[Name] = []
    role: Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00]*$")] = ""
    model: Name | None = None
    dispatcher: bool = False
    board: Place = "board.md"
    watch_inbox: bool = False
    read: list[Place] = []
    write: list[Place] = []
    domains: list[Annotated[str, AfterValidator(_as_domain)]] = []
    tools: list[Name] = []
    servers: list[Name] = []
    connections: list[Annotated[Name, AfterValidator(str.lower)]] = []
    upload_to: Place | None = None
    spokesman: bool = False
    schedules: Schedules = []
    budget: Budget = Budget()


def agent_folders(workspace: Path) -> list[str]:
    """List the names of the workspace's folders that have an agent.json."""
    names = sorted(os.listdir(workspace)) if workspace.is_dir() else []
    return [
        name
        for name in names
        if not name.startswith(".")
        and storable(name) == name
        and _has_manifest(os.path.join(workspace, name))
    ]


def read_identity(folder: Path) -> uuid.UUID | None:
    """Read which agent a folder is, if it says so."""
    try:
        return uuid.UUID(read_text(folder / ID_FILE, ID_FILE, limit=100).strip())
    except (BrokenFile, OSError, ValueError):
        return None


def is_placeholder(status: os.stat_result) -> bool:
    """Recognise the empty, read-only file with which bubblewrap protects a missing one."""
    return stat.S_ISREG(status.st_mode) and status.st_size == 0 and not status.st_mode & 0o222


def _has_manifest(folder: str) -> bool:
    try:
        with noting_failure(folder):
            return not is_placeholder(os.lstat(os.path.join(folder, MANIFEST)))
    except OSError:
        return False


def read_manifest(folder: Path) -> Manifest:
    return open_manifest(folder).validate(Manifest)


def open_manifest(folder: Path) -> JsonDocument:
    return read_json(folder / MANIFEST, f"{folder.name}/{MANIFEST}")


def unknown_keys(document: JsonDocument) -> list[str]:
    """Warn of each key or tool that does nothing, which is most often a typing slip."""
    warnings = []
    for key in document.data:
        if key not in Manifest.model_fields and not key.startswith("$"):
            guesses = get_close_matches(key.lower(), Manifest.model_fields, n=1)
            fault = _('"{key}" is not known and does nothing.').format(key=key)
            fault = " ".join([fault, *map(_suggest, guesses)])
            warnings.append(str(BrokenFile(document.name, document.line_of([key]), fault)))
    tools = document.data.get("tools")
    for name in tools if isinstance(tools, list) else []:
        if isinstance(name, str) and (fault := tool_fault(name.strip())):
            warnings.append(
                str(BrokenFile(document.name, document.line_of(["tools", name]), fault))
            )
    return warnings


def tool_fault(name: str) -> str:
    """Say why this entry under "tools" would do nothing, or "" if it works."""
    if name in grantable_tools:
        return ""
    known = {tool.lower(): tool for tool in sorted(grantable_tools)}
    guesses = get_close_matches(name.lower().removeprefix("mcp__fleet__"), known, n=1, cutoff=0.75)
    choices = _("Choose from {tools}.").format(tools=", ".join(known.values()))
    hint = _suggest(known[guesses[0]]) if guesses else choices
    return _('"{name}" is not a tool that can be granted. {hint}').format(name=name, hint=hint)


def granted_connections(folder: Path) -> list[str]:
    """List the connections that agent.json names. A broken file grants none."""
    try:
        return list(dict.fromkeys(read_manifest(folder).connections))
    except BrokenFile:
        return []


def connection_fault(name: str) -> str:
    """Say why this entry under "connections" gives no tools, or "" if there is such a one."""
    known = [one for names in connection_lists for one in names()]
    if name.lower() in known:
        return ""
    guesses = get_close_matches(name.lower(), known, n=1)
    hint = _suggest(guesses[0]) if guesses else _("Add it under Connections, or take it out.")
    return _('There is no connection "{name}", so its tools are missing. {hint}').format(
        name=name, hint=hint
    )


def _suggest(name: str) -> str:
    return _('Did you mean "{name}"?').format(name=name)
