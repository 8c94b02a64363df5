"""Writes an agent's brakes into its folder, for `claude` in a terminal."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from agents_app.brakes.compiler import compile_brakes
from agents_app.brakes.limits import GUARDED, Limits
from agents_app.brakes.own_settings import (
    LOCAL_SETTINGS,
    SERVERS,
    Settings,
    merge,
    open_settings,
    with_overlay,
    without_overlay,
)
from agents_app.brakes.sharing import mark_shared_folders
from agents_app.brakes.toolchains import all_but_the_system, create_python
from agents_app.runtime.launch import SERVER
from agents_app.workspace.editing import replace_file
from agents_app.workspace.manifest import is_placeholder
from agents_app.workspace.reading import format_json

LAUNCHER = ".claude/fleet-mcp.local.sh"
SERVER_ENTRY = {"command": "sh", "args": [LAUNCHER]}


def terminal_settings(limits: Limits) -> Settings:
    """Compile the brakes in the form that a terminal session needs."""
    launcher = shlex.quote(str(limits.folder / LAUNCHER))
    # A job has memory.md in its prompt. An import in CLAUDE.md would follow the agent's links.
    memory = {"type": "command", "command": f"[ ! -f {launcher} ] || sh {launcher} memory"}
    extras = {"enabledMcpjsonServers": [SERVER], "hooks": {"SessionStart": [{"hooks": [memory]}]}}
    settings = merge(compile_brakes(limits), extras)
    files = settings["sandbox"]["filesystem"]
    # Once this file changes, a session that is running ignores its "allowRead". With all of the
    # root closed, no command would start any more.
    if "/" in files.get("denyRead", []):
        rest = [path for path in files["denyRead"] if path != "/"]
        files["denyRead"] = list(dict.fromkeys([*map(str, all_but_the_system()), *rest]))
    # On Linux the sandbox reaches its proxy by a socket, which a session keeps in this folder.
    if sys.platform == "linux" and (temp := limits.site.environment.get("TMPDIR")):
        files["allowRead"] = [*files.get("allowRead", []), temp]
    return settings


def write_brakes(limits: Limits) -> None:
    """Write the brakes into settings.local.json. This may walk the agent's folders."""
    create_python(limits.site)
    mark_shared_folders(limits.site, limits.folder, limits.writable)
    brakes = terminal_settings(limits)
    present = open_settings(limits.folder, LOCAL_SETTINGS).data  # It may be edited during the walk.
    if present != (settings := with_overlay(without_overlay(present), brakes)):
        _write_if_changed(limits.folder, LOCAL_SETTINGS, format_json(settings))


def write_server_entry(limits: Limits, folder_name: str) -> None:
    """Add Fleet's MCP server to the folder's .mcp.json.

    The entry is the same on every machine. The paths are in a launcher that git leaves out.
    """
    fleet = shlex.join([sys.executable, "-P", "-m", "fleet_project"])
    command = f'{fleet} "${{1:-mcp}}" -- {shlex.quote(folder_name)}'
    variables = {"FLEET_HOME": limits.site.home, "FLEET_WORKSPACE": limits.site.workspace}
    lines = [f"export {name}={shlex.quote(str(path))}" for name, path in variables.items()]
    text = "\n".join(["# Written by Fleet.", "cd /", *lines, f"exec {command}\n"])
    _write_if_changed(limits.folder, LAUNCHER, text)

    if limits.own.servers.get(SERVER) != SERVER_ENTRY:
        data = open_settings(limits.folder, SERVERS).data
        data["mcpServers"] = {**limits.own.servers, SERVER: SERVER_ENTRY}
        _write_if_changed(limits.folder, SERVERS, format_json(data))


def clear_placeholders(folder: Path) -> None:
    """Delete the empty files that the sandbox leaves when it is killed in mid-command."""
    for place in (folder, folder / ".claude"):
        with suppress(OSError), os.scandir(place) as entries:
            for entry in entries:
                is_guarded = place != folder or entry.name.startswith(".") or entry.name in GUARDED
                if is_guarded and is_placeholder(entry.stat(follow_symlinks=False)):
                    os.unlink(entry.path)


def _write_if_changed(folder: Path, name: str, text: str) -> None:
    """Write a file of the agent's. If its folder was just renamed, fail and do not make it anew."""
    path = folder / name
    if not path.is_file() or path.read_bytes() != text.encode():
        (folder / ".claude").mkdir(exist_ok=True)
        replace_file(path, text)
