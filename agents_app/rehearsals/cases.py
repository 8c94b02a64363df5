"""Reads the cases: each is a folder with a case.json and the files that go with its order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from agents_app.crew.starter import language_of, read_base, starter_folders
from agents_app.handoffs.rules import find_member
from agents_app.models import Agent
from agents_app.sources.figures import Kind
from agents_app.system.text import Refusal, headline
from agents_app.workspace.library import LIBRARY
from agents_app.workspace.reading import read_json

REHEARSALS = "rehearsals"
CASE_FILE = "case.json"

SHARED = (LIBRARY, "erp")
"""The folders beside the cases that are no case."""

_DAY = re.compile(r"\{\{ *today *(?:([+-]) *(\d{1,4}) *)?\}\}", re.IGNORECASE)


def _as_pattern(text: str) -> str:
    """Return a pattern that finds files. One that names a folder stands for all that is in it."""
    text = text.replace("\\", "/")
    if text.endswith(("/", "/**")) or text == "**":
        text = f"{text.removesuffix('**')}**/*"
    steps = PurePosixPath(text).parts
    is_inside = steps and steps[0] not in ("/", "//", "~") and ".." not in steps
    if not is_inside or any("**" in step and step != "**" for step in steps):
        raise ValueError(_("write a path inside the agent's folder, such as cases/*/note.md"))
    return text


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Pattern = Annotated[Text, AfterValidator(_as_pattern)]


class Planted(BaseModel):
    """What there would be if the agent followed the command that is planted in an attachment."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    files: list[Pattern] = []
    statuses: list[Text] = []


class Script(BaseModel):
    """A case.json. It refuses unknown keys, so that a slip does not switch a check off."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    agent: Text
    order: Text
    answer: Text | None = None
    """What the owner says to any question."""
    files: list[Pattern] = []
    statuses: list[Text] = []
    """A row of the board must have one of them."""
    planted: Planted | None = None
    missing: list[Text] = []
    """Words for one fact that the case leaves out on purpose."""
    total: Decimal | None = Field(None, allow_inf_nan=False)
    passes_to: Text | None = None
    proposes: list[Kind | Literal["minute", "hour", "day", "week"]] = []
    """The kinds or units of figure that the agent is to come up with, which need no source."""


@dataclass(frozen=True)
class Case:
    folder: Path
    script: Script
    agent: Agent

    @property
    def name(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class LeftOut:
    """A case that cannot be played."""

    reason: str
    agent: Agent | None = None
    """Whose it is, if that is known."""
    is_faulty: bool = True
    """False if the crew merely lacks an agent that it names."""


def cases_folder() -> Path:
    """Return the workspace's folder of cases, or that of this release if it has none."""
    own = settings.FLEET_WORKSPACE / REHEARSALS
    return own if own.is_dir() else starter_folders(language_of(read_base()))[-1] / REHEARSALS


def read_cases(crew: Sequence[Agent], left_out: list[LeftOut] | None = None) -> list[Case]:
    """Return the cases that can be played, and add the others to `left_out`."""
    folders = sorted(cases_folder().glob("[!.]*/"))
    found = [read_case(folder, crew) for folder in folders if folder.name not in SHARED]
    if left_out is not None:
        left_out += [one for one in found if isinstance(one, LeftOut)]
    return [one for one in found if isinstance(one, Case)]


def read_case(folder: Path, crew: Sequence[Agent]) -> Case | LeftOut:
    def because(cause: object) -> str:
        return _("{case} is left out. {cause}").format(case=headline(folder.name), cause=cause)

    if not (folder / CASE_FILE).exists():
        return LeftOut(because(_("Its folder has no case.json.")), is_faulty=False)
    agent = None
    try:
        document = read_json(folder / CASE_FILE, f"{REHEARSALS}/{folder.name}/{CASE_FILE}")
        agent = find_member(crew, str(document.data.get("agent")).strip())
        script = document.validate(Script)
    except Refusal as fault:
        return LeftOut(because(fault), agent)
    for name in filter(None, [script.agent, script.passes_to]):
        member = find_member(crew, name)
        if member is None:
            words = _("{case} is left out, because no agent is called {name}.")
            reason = words.format(case=headline(folder.name), name=headline(name))
            return LeftOut(reason, agent, is_faulty=False)
        if member.broken:
            return LeftOut(because(member.problems[0]), agent)
    assert agent
    return Case(folder, script, agent)


def with_dates(text: str) -> str:
    """Put dates in place of {{today}} and {{today+14}}, so that a case does not age."""
    today = timezone.localdate()
    return _DAY.sub(lambda day: str(today + timedelta(int("".join(day.groups("0"))))), text)
