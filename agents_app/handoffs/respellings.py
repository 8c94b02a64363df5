"""Tells a row whose name was respelled from a new case."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from agents_app.models import Agent, BoardMemory
from agents_app.workspace.boards import signs_of
from agents_app.workspace.cases import company_key, find_case, without_legal_form
from agents_app.workspace.markup import loosely

SHORTEST_WORD_WITH_A_SLIP = 5
MAX_RETYPED_ROWS = 20


def find_respellings(memory: BoardMemory, keys: Collection[str]) -> dict[str, str]:
    """For each key that is new on the board, the key that the same row had before."""
    arrived = sorted(set(keys) - set(memory.present))
    gone = {name_key(key): key for key in memory.statuses if arrived and key not in keys}
    just_gone = [key for key in memory.present if key not in keys]
    # An edit that swaps many rows is no correction, and comparing each with each would be slow.
    is_correction = max(len(arrived), len(just_gone)) <= MAX_RETYPED_ROWS
    respellings = {}
    for new in arrived:
        old = gone.get(name_key(new))
        if old not in just_gone and new in memory.statuses:
            continue  # It is back under a name that it had before.
        if old is None and just_gone and is_correction:
            old = _retyped_from(memory.agent, new, just_gone)
        if old:
            respellings[new] = old
    return respellings


def name_key(key: str) -> tuple[str, ...]:
    """The same for Brückner and Brueckner GmbH, and not for phase 1.1 and phase 11."""
    return company_key(key), *_numbers(key), *signs_of(key)


def _retyped_from(agent: Agent, new: str, just_gone: list[str]) -> str | None:
    """More is let pass where one edit takes a row away and brings another."""
    case = find_case(agent, new)
    names = {company_key(name) for name in [case.slug, *case.customers]} if case else set()
    for old in just_gone:
        if _numbers(old) != _numbers(new) or signs_of(old) not in ([], signs_of(new)):
            continue
        both = {company_key(old), company_key(new)}
        if len(both) == 1 or both <= names or _differs_by_a_slip(old, new):
            return old
    return None


def _differs_by_a_slip(old: str, new: str) -> bool:
    """By a letter of a long word. In a short one, as in "lot A" and "lot B", that is the name."""
    before, after = (list(map(loosely, without_legal_form(key).split())) for key in (old, new))
    return len(before) == len(after) and all(
        one == other
        or (
            min(len(one), len(other)) >= SHORTEST_WORD_WITH_A_SLIP
            and max(len(one), len(other)) - _common_letters(one, other) == 1
        )
        for one, other in zip(before, after, strict=True)
    )


def _common_letters(one: str, other: str) -> int:
    return sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())


def _numbers(key: str) -> list[str]:
    return re.findall(r"\d+", key)
