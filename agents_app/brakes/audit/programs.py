"""Finds faults in what runs outside the sandbox: hooks, helper commands and MCP servers."""

import os
import shutil
from collections.abc import Iterator

from django.utils.translation import gettext as _

from agents_app.brakes.audit.loading import Trace, simple_commands
from agents_app.brakes.commands import OutsideCommand, outside_commands
from agents_app.brakes.limits import Limits
from agents_app.brakes.own_settings import OwnSettings
from agents_app.checks import Finding
from agents_app.runtime.launch import SERVER


def program_findings(limits: Limits) -> Iterator[Finding]:
    for command in outside_commands(limits.own):
        yield from _missing(limits, command)
        yield from _loading(limits, command)
    for command in outside_commands(OwnSettings(limits.user, {}, {})):
        for found in _loading(limits, command):
            message = _("Your user settings apply in a terminal. {message}").format(
                message=found.message
            )
            yield Finding("warning", found.rule, message, found.remedy)
    for name in dict.fromkeys([*limits.own.servers, *limits.manifest.servers]):
        if name != SERVER:
            message = _(
                "The MCP server {name} runs outside the sandbox, so no brake "
                "binds what its tools read, write or send."
            ).format(name=name)
            remedy = _("Allow only those of its tools that you trust unasked.")
            yield Finding("warning", "mcp-server", message, remedy)


def _missing(limits: Limits, command: OutsideCommand) -> Iterator[Finding]:
    """A hook that cannot start does not stop the call that it should check."""
    rule = "mcp-missing" if command.is_server else "hook-missing"
    programs = [words[0] for words in simple_commands(command.words) if words]
    search = limits.site.environment.get("PATH", "")
    for path in dict.fromkeys(command.scripts(limits.folder, limits.site.user_home)):
        is_started = any(word.endswith(f"/{path.name}") for word in programs)
        if not os.path.exists(path):
            if not (path.name in programs and shutil.which(path.name, path=search)):
                message = _("{what} names {path}, which does not exist.").format(
                    what=command.what, path=path
                )
                yield Finding("error", rule, message, _("Correct the path, or remove the entry."))
        elif is_started and not os.access(path, os.X_OK):
            message = _("{what} cannot start, because {path} is not executable.").format(
                what=command.what, path=path
            )
            yield Finding("error", rule, message, _("Run `chmod +x` on it."))


def _loading(limits: Limits, command: OutsideCommand) -> Iterator[Finding]:
    """The gravest risk stands for all."""
    risks = list(Trace(limits, limits.folder).risks(command.words))
    if risks:
        risk = min(risks, key=lambda risk: risk.level != "error")
        message = _("{what} could run the agent's code outside the sandbox: {cause}.").format(
            what=command.what, cause=risk.cause
        )
        rule = "mcp-loads" if command.is_server else "hook-loads"
        yield Finding(risk.level, rule, message, risk.remedy)
