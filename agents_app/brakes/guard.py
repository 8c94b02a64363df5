"""What Fleet itself says to a call during a run, and which brake a refused call has hit."""

import ipaddress
import os
import re
import socket
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from django.utils.translation import gettext_noop

from agents_app.brakes.commands import split_words
from agents_app.brakes.compiler import compile_brakes
from agents_app.brakes.limits import Limits
from agents_app.brakes.own_settings import parse_rules
from agents_app.brakes.site import project_name
from agents_app.runtime.stream import ToolCall
from agents_app.text import Refusal
from agents_app.workspace.manifest import ascii_host
from agents_app.workspace.rules import Rule

OUTSIDE = gettext_noop("It is outside the agent's paths.")

_READS = {"Read": "file_path", "Glob": "path", "Grep": "path"}
_EDITS = {"Write": "file_path", "Edit": "file_path"}


def reads_outside(limits: Limits, call: ToolCall) -> bool:
    """Claude Code refuses such a read itself, unless a trusted folder adds directories."""
    path = _path(limits, call) if call.tool in _READS else None
    if path is None or limits.can_read(path):
        return False
    site = limits.site
    # Claude Code parks long outputs in these two, for the model to read back.
    own_session = project_name(limits.folder)[:200]
    in_transcripts = path.is_relative_to(site.transcripts) and path != site.transcripts
    if in_transcripts and path.relative_to(site.transcripts).parts[0][:200] == own_session:
        return False
    return not path.is_relative_to(site.temp_for(limits.folder))


def domain_of(call: ToolCall) -> str:
    """The host that a call asks to reach, if that is what it asks."""
    if call.tool == "SandboxNetworkAccess":
        return str(call.arguments["host"]).lower().rstrip(".")
    # Browsers and Python disagree about where a host ends if a backslash is near it.
    url = str(call.arguments.get("url")).replace("\\", "/")
    with suppress(ValueError):
        if call.tool == "WebFetch":
            return ascii_host(urlsplit(url).hostname or "").rstrip(".")
    return ""


def allows_domain(limits: Limits, host: str) -> bool:
    """True if it is listed, False if the owner has to be asked. This machine is refused."""
    if _is_this_machine(host):
        raise Refusal("No agent may reach this machine.")
    if any(rule.covers_domain(host) for rule in limits.rules("ask")):
        return False
    is_listed = any(fnmatchcase(host, domain) for domain in limits.manifest.domains)
    return is_listed or any(rule.covers_domain(host) for rule in limits.rules("allow"))


def rule_that_denies(limits: Limits, call: ToolCall) -> Rule | None:
    """Claude Code does not say which rule it was."""
    return next((rule for rule in deny_rules(limits) if covers(limits, rule, call)), None)


def deny_rules(limits: Limits) -> list[Rule]:
    """The owner's own come first."""
    compiled = parse_rules(compile_brakes(limits)["permissions"].get("deny", []))
    return [*limits.own.rules("deny"), *limits.rules("deny"), *compiled]


def covers(limits: Limits, rule: Rule, call: ToolCall) -> bool:
    folder, home = limits.folder, limits.site.user_home
    if call.tool == "Bash":
        command = str(call.arguments.get("command"))
        if rule.tool not in ("Read", "Edit") or rule.content is None:
            return rule.covers_command(command)
        paths = _paths_in(command, folder, home)
        return any(rule.covers_path(rule.tool, path, folder, home) for path in paths)
    if path := _path(limits, call):
        tools = ["Read", "Edit"] if call.tool in _EDITS else ["Read"]
        return str(rule) == call.tool or any(
            rule.covers_path(tool, path, folder, home) for tool in tools
        )
    if host := domain_of(call):
        return rule.covers_domain(host)
    return fnmatchcase(call.tool, rule.tool) or call.tool.startswith(f"{rule.tool}__")


def _path(limits: Limits, call: ToolCall) -> Path | None:
    text = call.arguments.get({**_READS, **_EDITS}.get(call.tool, ""))
    if call.tool == "Glob":  # Its pattern can lead elsewhere too.
        fixed = re.split(r"[*?[{]", str(call.arguments.get("pattern")), maxsplit=1)[0]
        text = os.path.join(str(text or "."), os.path.dirname(fixed))
    return _resolve(text, limits.folder, limits.site.user_home) if isinstance(text, str) else None


@lru_cache(maxsize=1)  # Each rule in turn asks about the same command.
def _paths_in(command: str, folder: Path, home: Path) -> list[Path]:
    return [_resolve(word, folder, home) for word in dict.fromkeys(split_words(command))]


def _resolve(text: str, folder: Path, home: Path) -> Path:
    text = f"{home}{text[1:]}" if text.startswith("~/") else text
    return Path(os.path.realpath(folder / text.replace("\x00", "")))


def _is_this_machine(host: str) -> bool:
    """By the name alone. Looking it up would already tell a stranger's server what was asked."""
    host = host.strip("[]")
    with suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # Takes 127.1 and 2130706433 too.
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
