"""Invented words that are as unevenly frequent as a language's, for the search to work on."""

import random
from itertools import accumulate

SYLLABLES = (  # noqa: SIM905
    "an ge bot ver trag rah men lie fer ung kun de mül ler stra ße be richt ter min preis lis te "
    "pro jekt lei tung prü fen zah len werk statt fäh re ko sten plan schlüs sel quo ta work shop"
).split()

_dice = random.Random(1)
WORDS = ["".join(_dice.choices(SYLLABLES, k=_dice.randint(2, 4))) for _ in range(30_000)]
"""The most frequent first."""
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(dice, length):
    return " ".join(dice.choices(WORDS, cum_weights=_ZIPF, k=length))
