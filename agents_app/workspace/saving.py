"""Saves a file for an agent, but only where it could have written one itself."""

import os
from io import BytesIO
from itertools import count
from pathlib import Path

from agents_app.models import Agent
from agents_app.text import Refusal
from agents_app.workspace.paths import is_temporary, resolve, write_file
from agents_app.workspace.rules import Rule


def save_for(agent: Agent, path: str, content: bytes) -> str:
    """Overwrites nothing: a name that is taken gets a number. Returns the path that was used."""
    wanted = resolve(agent, path)
    if (wanted.is_absolute() and not is_temporary(agent, wanted)) or not wanted.name:
        raise Refusal(f"{path} is not a file's name in {agent}'s own folder.")
    names = (wanted.with_stem(f"{wanted.stem} ({number})") for number in count(2))
    place = wanted
    _check_writable(agent, place)
    while os.path.lexists(agent.path / place):
        place = next(names)
    _check_writable(agent, place)
    write_file(agent, str(place), BytesIO(content), overwrite=False)
    return str(place)


def _check_writable(agent: Agent, place: Path) -> None:
    folder = agent.path.resolve()
    if "no_edit" not in agent.reach:
        raise Refusal(f"{agent}'s limits are not known, so nothing is saved for it.")
    if any(part.startswith(".") for part in place.parts):
        raise Refusal(f"{place} is a hidden name, which may be taken for configuration.")
    for rule in map(Rule.parse, agent.reach["no_edit"]):
        if rule.covers_path("Edit", folder / place, folder, Path(agent.reach["home"])):
            raise Refusal(f"{agent} may not write {place}, by the rule {rule}.")
