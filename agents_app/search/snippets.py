"""Cuts the passage around a find out of a text, and marks the finds in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from agents_app.search.spelling import MAX_QUERY_LENGTH, Term, spellings

BLOCK = 4000
BEFORE = 70
LENGTH = 240

Pieces = list[tuple[str, bool]]
"""A text in pieces, each with whether it is a find."""


def snippet(text: str, terms: Sequence[Term]) -> Pieces:
    start, end = _first_find(text, terms)
    left, right = max(start - BEFORE, 0), max(start - BEFORE + LENGTH, LENGTH, end)
    before, after = text[left:start], text[end:right]
    if left:
        before = "… " + re.sub(r"^\S*\s", "", before)
    if right < len(text):
        after = re.sub(r"\s\S*$", "", after) + " …"
    return marked(" ".join((before + text[start:end] + after).split()), terms)


def marked(text: str, terms: Sequence[Term]) -> Pieces:
    pieces: Pieces = []
    position = 0
    for start, end in sorted(_finds(text, terms)):
        if start > position:
            pieces.append((text[position:start], False))
        before = pieces.pop()[0] if pieces and pieces[-1][1] else ""  # The two touch or overlap.
        pieces.append((before + text[max(start, position) : end], True))
        position = max(position, end)
    return [*pieces, (text[position:], False)] if text[position:] else pieces


def _first_find(text: str, terms: Sequence[Term]) -> tuple[int, int]:
    """Of the longest term that is there, which tells the most. Blocks spare reading it all."""
    for term in sorted(terms, key=lambda term: -len(term[0])):
        for offset in range(0, len(text), BLOCK):
            block = text[offset : offset + BLOCK + MAX_QUERY_LENGTH]
            if _holds(block, term) and (find := next(_finds(block, [term]), None)):
                return offset + find[0], offset + find[1]
    return 0, 0


def _holds(text: str, forms: Sequence[str]) -> bool:
    return any(form in spelling for spelling in spellings(text) for form in forms)


def _finds(text: str, terms: Sequence[Term]) -> Iterator[tuple[int, int]]:
    forms = tuple(form for term in terms for form in term)
    for word in re.finditer(r"\S+", text):
        for start, end in _places_in_word(word[0], forms):
            yield word.start() + start, word.start() + end


@lru_cache(maxsize=4096)
def _places_in_word(word: str, forms: Term) -> list[tuple[int, int]]:
    return sorted(_finds_in_word(word, forms)) if _holds(word, forms) else []


def _finds_in_word(word: str, forms: Sequence[str]) -> Iterator[tuple[int, int]]:
    added = map(_added_lengths, " " + word, word)
    for spelling, lengths in zip(spellings(word), zip(*added, strict=True), strict=True):
        ends = list(accumulate(lengths))
        for form in forms:
            for find in re.finditer(re.escape(form), spelling):
                last = max(bisect_left(ends, find.end()) + 1, bisect_right(ends, find.end()))
                yield bisect_right(ends, find.start()), last


@lru_cache(maxsize=4096)
def _added_lengths(before: str, letter: str) -> tuple[int, ...]:
    """In each spelling. A letter may become two or none, depending on the one before it."""
    pairs = zip(spellings(before + letter), spellings(before), strict=True)
    return tuple(len(both) - len(one) for both, one in pairs)
