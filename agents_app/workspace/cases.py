"""Finds a case's folder by the name that a board or an agent gives it."""

import posixpath
import re
from dataclasses import dataclass, field

from agents_app.models import Agent
from agents_app.text import Refusal
from agents_app.workspace.boards import case_key, read_note, signs_of
from agents_app.workspace.markup import loosely, read_inline
from agents_app.workspace.paths import list_folder

CASES = "cases"
CASE_FILE = "case.md"

_LEGAL_FORM = re.compile(
    r"(?: (?:gmbh|ggmbh|mbh|ag|kg|kgaa|ohg|gbr|ug|se|eg|e v|e k|co|inc|ltd|limited|llc|llp|plc"
    r"|corp|corporation|sa|s a|sas|sarl|srl|spa|s p a|bv|b v|nv|n v|ab|oy|aps|a s|pty))+$"
)


@dataclass(frozen=True)
class Case:
    slug: str
    path: str
    """Of its case.md, relative to the agent's folder."""
    title: str
    names: list[str]
    customers: list[str]
    problem: str = ""
    asides: list[str] = field(default_factory=list)
    """What else in its front matter may be a name."""


def find_case(agent: Agent, name: str, link: str = "") -> Case | None:
    """By link, slug, heading or customer. The first that fits decides, if it fits only one."""
    slugs = _slugs(agent)
    linked = _linked_slug(agent, link)
    if linked in slugs and (case := _read_case(agent, linked)):
        return case
    key = case_key(name)
    if not key:
        return None
    exact = [slug for slug in slugs if case_key(slug) == key]
    by_slug = exact or [slug for slug in slugs if loosely(slug) == loosely(key)]
    found = _read_cases(agent, by_slug, key)
    if len(found) != 1:
        cases = found or _read_cases(agent, slugs, key)
        found = (
            [case for case in cases if case_key(case.title) == key]
            or [case for case in cases if loosely(case.title) == loosely(key)]
            or [case for case in cases if company_key(key) in map(company_key, case.customers)]
        )
    return found[0] if len(found) == 1 else None


def without_legal_form(key: str) -> str:
    return _LEGAL_FORM.sub("", key)


def company_key(name: str) -> str:
    """The same for Brückner GmbH and Brueckner."""
    return loosely(without_legal_form(case_key(name)))


def _slugs(agent: Agent) -> list[str]:
    try:
        return [entry.name for entry in list_folder(agent, CASES) if entry.is_folder]
    except Refusal:
        return []


def _linked_slug(agent: Agent, link: str) -> str:
    """A link may start from the board's folder or from the agent's."""
    target = link.partition("#")[0]
    for start in (posixpath.dirname(agent.board), "") if target else ():
        place = posixpath.normpath(agent.path / start / target)
        if place.startswith(cases := f"{agent.path}/{CASES}/"):
            return place.removeprefix(cases).partition("/")[0]
    return ""


def _read_cases(agent: Agent, slugs: list[str], key: str) -> list[Case]:
    """A slug has no signs, so only its heading shows that c-training is C++ and not C#."""
    cases = [case for slug in slugs if (case := _read_case(agent, slug))]
    wanted = signs_of(key)
    return [one for one in cases if not wanted or signs_of(case_key(one.title)) in ([], wanted)]


def _read_case(agent: Agent, slug: str) -> Case | None:
    # Only a process that reads a case needs PyYAML.
    from agents_app.workspace.front_matter import read_names, split_front_matter

    path = f"{CASES}/{slug}/{CASE_FILE}"
    title = slug
    try:
        if not any(entry.name == CASE_FILE for entry in list_folder(agent, f"{CASES}/{slug}")):
            return None
        front, body = split_front_matter(read_note(agent, path), f"{agent.folder}/{path}")
        if heading := re.search(r"^# +(.{1,500})", body, re.MULTILINE):
            title = read_inline(heading[1]).text
        names = read_names(front, f"{agent.folder}/{path}")
    except Refusal as refusal:
        return Case(slug, path, title, [], [], str(refusal))
    return Case(slug, path, title, names.everyone, names.customers, asides=names.asides)
