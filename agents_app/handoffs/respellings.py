"""Tells a row whose name was respelled from a new case."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from agents_app.models import Agent, BoardMemory
from agents_app.workspace.boards import signs_of
from agents_app.workspace.cases import company_key, find_case, without_legal_form
from agents_app.workspace.markup import loosely

SHORTEST_WORD_WITH_A_SLIP = 5


def find_respellings(memory: BoardMemory, keys: Collection[str]) -> dict[str, str]:
    """For each key that is new on the board, the key that the same row had before."""
    gone = [key for key in memory.statuses if key not in keys]
    just_gone = [key for key in memory.present if key not in keys]
    respellings = {}
    for new in (key for key in keys if key not in memory.present):
        fitting = [old for old in just_gone if _is_retyped(memory.agent, old, new)]
        if new not in memory.statuses:
            fitting += [old for old in gone if is_same_name(old, new)]
        if fitting:
            respellings[new] = fitting[0]
    return respellings


def is_same_name(old: str, new: str) -> bool:
    """Brückner and Brueckner GmbH, however much time lies between them."""
    is_alike = company_key(old) == company_key(new)
    return is_alike and _numbers(old) == _numbers(new) and signs_of(old) == signs_of(new)


def _is_retyped(agent: Agent, old: str, new: str) -> bool:
    """More is let pass where one edit takes a row away and brings another."""
    if _numbers(old) != _numbers(new) or signs_of(old) not in ([], signs_of(new)):
        return False
    if company_key(old) == company_key(new) or _differs_by_a_slip(old, new):
        return True
    case = find_case(agent, new)
    names = {company_key(name) for name in [case.slug, *case.customers]} if case else set()
    return {company_key(old), company_key(new)} <= names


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
