"""The reduced rights of a job that a stranger's words have started.

It works in a room of its own, outside the workspace, and may also read the shelf beside it.
"""

from dataclasses import replace

from agents_app.brakes.cockpit import cockpit_launch
from agents_app.brakes.limits import Limits
from agents_app.brakes.own_settings import OwnSettings
from agents_app.models.jobs import SHELF
from agents_app.runtime.launch import Launch
from agents_app.workspace.manifest import Manifest

FILE_TOOLS = ["Read", "Write", "Edit", "Glob", "Grep"]


def confine(limits: Limits, room: str) -> Limits:
    """Of the agent's own, only its name and model are left. `room` is below FLEET_HOME."""
    folder = (limits.site.home / room).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return replace(
        limits,
        folder=folder,
        manifest=Manifest(name=limits.manifest.name, model=limits.manifest.model),
        own=OwnSettings({}, {}, {}),
        colleagues=[limits.folder, *limits.colleagues],
        read_only=[folder.parent / SHELF],
        writable=[],
        shown=[],
    )


def confined_launch(limits: Limits) -> Launch:
    """With no source of settings, it loads no CLAUDE.md, not even one that it has written."""
    return replace(cockpit_launch(limits), sources=[], builtin_tools=FILE_TOOLS)
