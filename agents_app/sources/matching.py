"""Decides for each figure of a text whether a source has it, or a plain sum gives it."""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import chain, combinations, permutations

from agents_app.sources.figures import Figure, Kind, find_figures
from agents_app.sources.words import MONTHS, NEAR_DAYS, WEEKDAYS

PASSAGE_REACH = 100
MAX_ROUNDING = Decimal("0.05")
MAX_OPERANDS = 6
MAX_TERMS = 60
NEAR_LINES = 3
TIMES = "\N{MULTIPLICATION SIGN}"

_TOTAL = re.compile(
    r"summe|gesamt|zusammen|netto|brutto|differenz|verbleib|bleib|rest\b|total|\bsum\b|together"
    r"|\bnet\b|gross|difference|remain|leaves|=",
    re.IGNORECASE,
)
_YEARLY = re.compile(r"jahr|jährlich|year|annual|p\. ?a\.", re.IGNORECASE)
_DAY_WORD = re.compile(rf"\b(?:{'|'.join([*NEAR_DAYS, *WEEKDAYS])})\b", re.IGNORECASE)
_MONTH_WORD = re.compile(
    rf"\b(?:in|im|by|bis|until|ab|from|of|anfang|mitte|ende) ((?a:{'|'.join(MONTHS)}))\b(?!,? \d)",
    re.IGNORECASE,
)
_NUMBER_OR_DATE = re.compile(r"[1-9]\d?\.[1-9]\.")
"""In English, "12.5." is a number that ends a sentence."""
_DAYS_IN = {"day": 1, "week": 7}
_MONEY = (Kind.AMOUNT, Kind.CELL)


@dataclass(frozen=True)
class Source:
    """A text that a job was given or read."""

    name: str
    text: str
    doubted: Collection[str] = ()
    """The keys of figures that an agent may have put there without a source."""
    reading: int | None = None
    said_on: date | None = None
    """For the owner's words: the day from which "tomorrow" and "Friday" count."""
    is_general: bool = False
    """It is about no case, so a bare number in it, or a count of something else, is chance."""


@dataclass(frozen=True)
class Evidence:
    passage: str
    source: Source | None = None
    """None if the passage is a calculation."""


Judgement = tuple[Figure, Evidence | None]


class Sources:
    """The figures of all that a job was given or read. The source added first is named first."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self._by_key: dict[str, list[tuple[Figure, Source]]] = defaultdict(list)
        self._values: list[tuple[Decimal, str]] = []
        self._worked_out: dict[str, tuple[Figure, Evidence]] = {}
        for source in sources:
            self.add(source)

    def add(self, source: Source) -> None:
        for figure in [*find_figures(source.text), *_named_days(source)]:
            if figure.key not in source.doubted:
                if figure.value is not None and figure.key not in self._by_key:
                    insort(self._values, (figure.value, figure.key))
                for key in _keys_served_by(figure):
                    self._by_key[key].append((figure, source))

    def look_up(self, figure: Figure) -> Evidence | None:
        """Find the figure itself, or else a number that it is the rounding of."""
        for key in self._keys_for(figure):
            for found, source in self._by_key.get(key, ()):
                is_chance = source.is_general and not _has_same_unit(figure, found)
                if _can_be_same(figure, found) and not is_chance:
                    return Evidence(_passage(source.text, found), source)
        if _NUMBER_OR_DATE.fullmatch(figure.text):
            return self.look_up(*find_figures(figure.text[:-1]))
        earlier, evidence = self._worked_out.get(figure.key, (figure, None))
        return evidence if _can_be_same(figure, earlier) else None

    def judge(self, text: str, today: date) -> list[Judgement]:
        """Return each figure of a text that needs a source, with its evidence if there is any."""
        figures = [one for one in find_figures(text) if one.is_claim or _value(one) > 1]
        evidence = [self.look_up(one) for one in figures]
        lines, sound = text.split("\n"), list[Figure]()
        for index, figure in enumerate(figures):
            if figure.is_claim and not evidence[index]:
                ahead = range(index + 1, min(index + MAX_OPERANDS, len(figures)))
                later = [figures[at] for at in ahead if evidence[at]]
                evidence[index] = self.look_up(figure) or self._work_out(
                    figure, sound[-MAX_TERMS:], later, lines[figure.line], today
                )
            if evidence[index]:
                sound.append(figure)
        return [
            (figure, found)
            for figure, found in zip(figures, evidence, strict=True)
            if figure.is_claim and not _is_today(figure, today)
        ]

    def _keys_for(self, figure: Figure) -> Iterator[str]:
        yield from filter(None, [figure.key, figure.other_key])
        if figure.kind == Kind.DATE and not figure.key.endswith("?"):
            yield f"{figure.key[-5:]} of no year"
        if figure.value and figure.step:
            at = bisect_left(self._values, (figure.value - _leeway(figure), ""))
            while at < len(self._values) and _equals(figure, self._values[at][0]):
                yield self._values[at][1]
                at += 1

    def _work_out(
        self, figure: Figure, earlier: list[Figure], later: list[Figure], line: str, today: date
    ) -> Evidence | None:
        beside = [one for one in [*earlier, *later] if one.line == figure.line][-MAX_OPERANDS:]
        if figure.kind == Kind.DATE:
            calculation = _deadline(figure, beside, today) or self._period(figure, today)
        elif figure.value is None:
            return None
        else:
            results = chain(
                _calculations(figure, earlier, beside, line), _spans(figure, earlier, beside, today)
            )
            calculation = next((words for value, words in results if _equals(figure, value)), "")
        if not calculation:
            return None
        for key in _keys_served_by(figure):
            self._worked_out[key] = figure, Evidence(calculation)
        return Evidence(calculation)

    def _period(self, figure: Figure, today: date) -> str:
        """Explain a date as today plus the days that a source names, as for a quote's validity."""
        for day in _full_dates([figure]):
            for found, _source in self._by_key.get(f"{(day - today).days}", ()):
                if found.unit == "day" and found.kind == Kind.QUANTITY:
                    return f"{today} + {found.text}"
        return ""


def _is_today(figure: Figure, today: date) -> bool:
    return figure.key in (f"{today}", f"?-{today:%m-%d}", f"{today:%Y-%m}-?")


def _named_days(source: Source) -> Iterator[Figure]:
    """Yield the dates that the owner means by "tomorrow", a weekday or "in June"."""
    if not source.said_on:
        return
    for match in _DAY_WORD.finditer(source.text):
        word = match[0].lower()
        days = NEAR_DAYS.get(word) or (WEEKDAYS.get(word, 0) - source.said_on.weekday()) % 7
        yield Figure(Kind.DATE, match[0], match.start(), 0, f"{source.said_on + timedelta(days)}")
    for match in _MONTH_WORD.finditer(source.text):
        month = MONTHS[match[1].lower()]
        year = source.said_on.year + (month < source.said_on.month)
        yield Figure(Kind.DATE, match[0], match.start(), 0, f"{year}-{month:02}-?")


def _keys_served_by(figure: Figure) -> Iterator[str]:
    """Yield a figure's keys. A full date also serves one that leaves out the year or the day."""
    for key in filter(None, [figure.key, figure.other_key]):
        yield key
        if figure.kind == Kind.DATE:
            year, month, day = key.split("-")
            yield f"{month}-{day} of no year" if year == "?" else f"?-{month}-{day}"
            yield f"{year}-{month}-?"


def _can_be_same(claim: Figure, found: Figure) -> bool:
    """Say whether two equal values can mean the same: 12 % is not 12 days, nor 12 days 12 weeks."""
    if claim.unit and found.unit and claim.unit != found.unit:
        return False
    kinds = {claim.kind, found.kind}
    if len(kinds) == 1 or Kind.CELL in kinds or kinds == {Kind.QUANTITY, Kind.NUMBER}:
        return True
    if kinds == {Kind.PERCENT, Kind.NUMBER}:  # Speakers drop the sign, as in "from 2.8 % to 1.5".
        return _value(found) % 1 != 0
    return kinds == {Kind.AMOUNT, Kind.NUMBER} and not found.unit.islower() and _value(found) >= 100


def _has_same_unit(claim: Figure, found: Figure) -> bool:
    """Say whether both name what they measure. A price may stand bare in a table."""
    if found.kind == Kind.QUANTITY:
        return bool(found.unit) and found.unit == claim.unit
    if found.kind in (Kind.NUMBER, Kind.CELL):
        return claim.kind in _MONEY and found.kind == Kind.CELL and _value(found) >= 100
    return found.kind in (claim.kind, Kind.AMOUNT)


def _passage(text: str, figure: Figure) -> str:
    before = text[max(figure.start - PASSAGE_REACH, 0) : figure.start]
    after = text[figure.start : figure.start + len(figure.text) + PASSAGE_REACH]
    is_cut = figure.start > PASSAGE_REACH and "\n" not in before
    goes_on = figure.start + len(after) < len(text) and "\n" not in after
    words = before.rpartition("\n")[2] + after.partition("\n")[0]
    return "…" * is_cut + " ".join(words.split()) + "…" * goes_on


def _value(figure: Figure) -> Decimal:
    return figure.value or Decimal(0)


def _leeway(figure: Figure) -> Decimal:
    return min(figure.step / 2, _value(figure) * MAX_ROUNDING)


def _equals(figure: Figure, value: Decimal) -> bool:
    return abs(_value(figure) - value) <= max(_leeway(figure), Decimal("0.005"))


def _calculations(
    figure: Figure, earlier: list[Figure], beside: list[Figure], line: str
) -> Iterator[tuple[Decimal, str]]:
    """Yield what one plain step gives from the sound figures around this one.

    With all of a text's figures to choose from, some sum would give nearly any number. So an
    operand stands in the figure's own line, unless the line speaks of a total.
    """
    is_total = bool(_TOTAL.search(line))
    earlier = [one for one in earlier if one.value]
    beside = [one for one in beside if one.value]
    above = [one for one in earlier if 0 < figure.line - one.line <= NEAR_LINES][-MAX_OPERANDS:]
    near = [*above, *beside]
    for one, other in permutations(near, 2):
        is_rough = figure.step > 1  # Too many products lie near a round number.
        if (one in beside) + (other in beside) + is_total > is_rough:
            yield from _products(figure, one, other)
    alike = [one for one in (near if is_total else beside) if _can_be_same(figure, one)]
    for one, other in combinations(alike, 2):
        large, small = sorted([one, other], key=_value, reverse=True)
        yield _value(one) + _value(other), f"{one.text} + {other.text}"
        yield _value(large) - _value(small), f"{large.text} - {small.text}"
    yield from _sums([one for one in alike if one in beside])
    if is_total:
        yield from _column_sums(figure, earlier)
    for one in beside:
        if one.kind == figure.kind == Kind.AMOUNT and _YEARLY.search(line):
            yield _value(one) * 12, f"{one.text} {TIMES} 12"
        # A rate or a total is often named once, further up.
        for other in earlier:
            if other.kind == Kind.AMOUNT and one.kind != Kind.AMOUNT and figure.step <= 1:
                yield from _products(figure, other, one)


def _products(figure: Figure, base: Figure, factor: Figure) -> Iterator[tuple[Decimal, str]]:
    value, by = _value(base), _value(factor)
    if base.kind == Kind.PERCENT:
        return
    if figure.kind == Kind.PERCENT:
        if base.line == factor.line == figure.line and _can_be_same(base, factor):
            yield value / by * 100, f"{base.text} ÷ {factor.text}"
            yield abs(value - by) / by * 100, f"({base.text} - {factor.text}) ÷ {factor.text}"
    elif figure.kind == Kind.AMOUNT and base.kind not in _MONEY:
        return
    elif factor.kind == Kind.PERCENT:
        if _can_be_same(figure, base):
            yield value * by / 100, f"{base.text} {TIMES} {factor.text}"
            yield value * (100 + by) / 100, f"{base.text} + {factor.text}"
            yield value * (100 - by) / 100, f"{base.text} - {factor.text}"
    elif factor.kind != Kind.AMOUNT and (figure.kind in _MONEY or base.kind != Kind.AMOUNT):
        yield value * by, f"{base.text} {TIMES} {factor.text}"
        if base.line == factor.line == figure.line:
            yield value / by, f"{base.text} ÷ {factor.text}"


def _column_sums(figure: Figure, earlier: list[Figure]) -> Iterator[tuple[Decimal, str]]:
    """Yield the sums of the lines above, taking the same place in each."""
    rows = defaultdict(list)
    for one in earlier:
        if one.line < figure.line and _can_be_same(figure, one):
            rows[one.line].append(one)
    for place in (-1, 0, -2):
        yield from _sums([row[place] for row in rows.values() if len(row) >= -place])


def _sums(terms: Sequence[Figure]) -> Iterator[tuple[Decimal, str]]:
    """Yield the sum of the last two terms, of the last three, and so on."""
    for count in range(2, len(terms) + 1):
        last = terms[-count:]
        yield sum(map(_value, last), Decimal(0)), " + ".join(one.text for one in last)


def _spans(
    figure: Figure, earlier: list[Figure], beside: list[Figure], today: date
) -> Iterator[tuple[Decimal, str]]:
    """Yield the days to a date in the figure's line, from today or from one of the latest dates."""
    if figure.unit == "day":
        starts = [(today, f"{today}"), *list(_full_dates(earlier).items())[-MAX_OPERANDS:]]
        for end, words in _full_dates(beside).items():
            yield from ((Decimal((end - day).days), f"{words} - {text}") for day, text in starts)


def _full_dates(figures: Iterable[Figure]) -> dict[date, str]:
    dates = {}
    for one in figures:
        with suppress(ValueError, TypeError):  # It is no full date.
            dates[date(*map(int, one.key.split("-")))] = one.text
    return dates


def _deadline(figure: Figure, beside: list[Figure], today: date) -> str:
    """Explain a date as so many days or weeks after today, or after a date in its line."""
    starts = {today: f"{today}", **_full_dates(beside)}
    for span in beside:
        for start, words in starts.items():
            if span.unit in _DAYS_IN and _value(span) < 1_000:
                end = start + timedelta(int(_value(span)) * _DAYS_IN[span.unit])
                if figure.key in (f"{end}", f"?-{end:%m-%d}"):
                    return f"{words} + {span.text}"
    return ""
