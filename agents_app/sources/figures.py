"""Finds the figures in German and English text, whatever their spelling."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from agents_app.sources.words import (
    COUNTED,
    CURRENCIES,
    LENGTHS,
    MONTHS,
    NUMBERS,
    PLACES,
    SCALES,
    UNITS,
)


class Kind(StrEnum):
    AMOUNT = "amount"
    PERCENT = "percent"
    QUANTITY = "quantity"
    CELL = "cell"
    """A number that stands alone in a table's cell or a record's field, and may be of any kind."""
    NUMBER = "number"
    DATE = "date"
    MAIL = "mail"
    PHONE = "phone"


@dataclass(frozen=True, slots=True)
class Figure:
    kind: Kind
    text: str
    start: int
    line: int
    key: str
    """The same for each spelling. A date's is "2027-03-05", with "?" for a part left out."""
    value: Decimal | None = None
    unit: str = ""
    step: Decimal = Decimal(0)
    """What the writer may have rounded to: 1,000 for "48k", and 0 for an exact number."""
    is_claim: bool = True
    """If not, it can be a source but needs none, such as a year or a number in words."""
    other_key: str = ""
    """A second way to read it, as for 03/05/2027."""


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_GAP = r"[ \u00a0\u202f]"
_CURRENCY = rf"(?:{_any_of(CURRENCIES)})"
_MONTH = rf"(?!(?-i:may) [a-z])(?a:{_any_of(MONTHS)})\b"  # "2 may be named" is no date.
_DIGITS = (
    r"(?:[1-9]\d{0,2}(?:[.,'\u2019 \u00a0\u202f]\d{3}(?!\d)){1,4}(?:[.,]\d{1,4})?"
    r"|\d{1,12}(?:[.,]\d{1,16})?)"
)
_SCALE = rf"(?:{_any_of(SCALES)})(?![^\W\d])"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_ORDINAL = r"(?:\.|st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d(?!\d)"
_TO = rf"{_GAP}?(?:[-\u2013/]|bis|to|und|and){_GAP}?"

_DATES = [
    re.compile(rf"(?<![\w.,/]){pattern}", re.IGNORECASE)
    for pattern in (
        rf"(?P<year>{_YEAR})-(?P<month>\d\d)-(?P<day>\d\d)(?:T[\d:.+Z-]+|(?!\d))",
        rf"(?:(?P<first>{_DAY})\.{_TO})?(?P<day>{_DAY})\. ?(?P<month>1[0-2]|0?[1-9])\."
        rf"(?:(?P<year> ?{_YEAR}|\d\d(?![.,]?\d))|(?!\d))",
        rf"(?P<day>{_DAY})/(?P<month>{_DAY})/(?P<year>{_YEAR}|\d\d\b)",
        rf"(?:(?P<first>{_DAY}){_ORDINAL}{_TO})?(?P<day>{_DAY}){_ORDINAL}{_GAP}?(?:of )?"
        rf"(?P<month>{_MONTH})(?:\.?,?{_GAP}(?P<year>{_YEAR}))?",
        rf"(?P<month>{_MONTH})\.?{_GAP}(?:(?P<first>{_DAY})[-\u2013])?(?P<day>{_DAY})(?:st|nd|rd|th)?"
        rf"(?![\w%]|[.,:]\d)(?:,?{_GAP}(?P<year>{_YEAR}))?",
        rf"(?P<month>{_MONTH})\.?{_GAP}(?P<year>{_YEAR})",
        rf"(?P<month>0[1-9]|1[0-2])/(?P<year>{_YEAR})",
    )
]
_MAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
_PHONE = re.compile(
    r"(?<![\w.,/+-])(?:(?:\+|\(?0)\d{1,5}\)?(?:(?: ?[/\u2013-] ?| )?\(?\d{1,9}\)?){1,6}"
    r"|\(?\d{3}\)?[ -]\d{3}-\d{4})(?![\w:]|[.,]\d)"
)
_ADDRESSES = re.compile(
    r"\]\([^()\n]{1,500}\)|\b(?:https?://|www\.)\S+"
    r"|(?<![\w./-])[\w./-]{1,200}\.(?:md|txt|pdf|docx|xlsx|pptx|csv|json|eml|msg|vtt|zip|png|jpg)\b"
    r"(?:[:,] ?\d{1,3}(?:[-\u2013]\d{1,3})?(?= ?(?:[|);]|$)))?"  # A line in it.
)
_LABELS = re.compile(
    r"^[ \t>#*-]{0,12}\d{1,2}(?:[.)]|(?:\.\d{1,2}){2,3}\.?)(?= )"
    r"|^#{1,6} \d{1,2}(?:\.\d{1,2})?\.?(?= [^\W\d])"
    r"|^\| ?\d{1,3}(?:\.\d{1,2})?\.? ?(?=\||, [^\W\d])|^ *\d{1,6}[\t→]|\[\^?\d{1,3}\]"
    r"|\b\d{1,2}(?::\d\d){1,2}(?:\.\d+)?|\b\d{1,2}(?:\.\d\d)? ?(?:Uhr|[ap]\.?m\b)"
    rf"|\b(?:{_any_of(PLACES)}){_GAP}\d{{1,3}}(?:\.\d{{1,2}})?(?:[-\u2013]\d{{1,3}}"
    r"|(?:,| and| und) \d{1,3}(?= ?[);|]|[.:,](?!\d)|$))*(?![\d%]|[.,]\d)"
    r"|§§ ?\d+[a-z]?(?:(?:,| and| und) \d+[a-z]?\b)*"
    r"|(?:§|#|\b(?:ISO|IEC|DIN|EN|Nr|No|Pos|Position|Item|TOP|Phase|Step|Schritt|Section|Abschnitt"
    r"|Kapitel|Chapter|Seite|page|Table|Tabelle|Slide|Folie|Art|Abs|Anlage|Annex|Los|Lot|Version"
    r"|Job|Order|Request|Rule|Regel|KW|Microsoft|Office|Dynamics|Windows))\.? ?\d+(?:[./-]\d+)*",
    re.MULTILINE,
)
_NUMBER = re.compile(
    rf"(?:(?<![^\W\d])(?P<before>{_CURRENCY}){_GAP}?|(?<![\w/])(?<![^\W\d]-)(?<!\d[.,]))"
    rf"(?P<digits>{_DIGITS})(?![.,]?\d)(?:[.,][-\u2013]{{1,2}})?"
    rf"(?:{_GAP}?(?P<scale>{_SCALE})(?:\.(?={_GAP}{_CURRENCY}))?)?"
    rf"(?:{_GAP}?(?P<percent>%|prozent\w*|per ?cent|pct\b|v\. ?H\.)"
    rf"|(?(before)(?!)|{_GAP}?(?P<after>{_CURRENCY})(?![^\W\d]))"
    rf"|(?=[ \u00a0\u202f-]?(?P<noun>[^\W\d_]+))|)",
    re.IGNORECASE,
)
_IN_WORDS = re.compile(r"\b(?=(?P<word>[^\W\d_]{3,20}(?:-[a-z]{3,5}\b)?)(?:[ -](?P<noun>\w+))?)")
_HEDGE = re.compile(
    r"(?:~|≈|\b(?:ca|circa|rund|rd|etwa|knapp|gut|fast|ungefähr|über|about|around|roughly|approx"
    r"|approximately|nearly|almost|some|over|under)\b\.?)[ *]*$",
    re.IGNORECASE,
)
_OPENS_CELL = re.compile(r"(?:^|[|;,:=\t])[ *\"]*$")
_CLOSES_CELL = re.compile(r"[ *\"]*(?:$|[|;,}\t\r\n])")
_RANGE = re.compile(rf"{_GAP}?(?:[-\u2013]|bis|to){_GAP}?")


def find_figures(text: str) -> list[Figure]:
    """Return a text's figures in order. Links, file names, times and numbering hold none."""
    figures: list[Figure] = []
    offset = 0
    for number, line in enumerate(text.split("\n")):
        figures += sorted(_Line(line, number, offset).figures(), key=lambda one: one.start)
        offset += len(line) + 1
    return figures


class _Line:
    """Takes the figures out of one line, the most distinct kinds first."""

    def __init__(self, text: str, number: int, offset: int) -> None:
        self._text = self._rest = text
        self._number = number
        self._offset = offset

    def figures(self) -> Iterator[Figure]:
        if "@" in self._text:
            for match in self._take(_MAIL):
                yield self._figure(Kind.MAIL, match, match[0].lower())
        yield from self._in_words()
        if not re.search(r"\d", self._rest):
            return
        self._take(_ADDRESSES)
        if re.match(r"#+ \d\.\d\. ", self._rest):
            self._take(_LABELS)  # A heading's "2.1." is no date.
        for pattern in _DATES:
            for match in self._take(pattern):
                yield from self._dates(match)
        for match in self._take(_PHONE, min_digits=8):
            digits = re.sub(r"\D", "", match[0].replace("(0)", "")).lstrip("0")
            yield self._figure(Kind.PHONE, match, f"tel:{digits[-9:]}")
        self._take(_LABELS)
        matches = list(_NUMBER.finditer(self._rest))
        for match, following in zip(matches, [*matches[1:], None], strict=False):
            is_range = following and _RANGE.fullmatch(self._rest, match.end(), following.start())
            is_bare = not any(match.group("before", "after", "percent"))
            yield self._numeric(match, following if following and is_range and is_bare else match)

    def _take(self, pattern: re.Pattern[str], min_digits: int = 0) -> list[re.Match[str]]:
        """Return a pattern's matches, and hide them from later patterns."""
        matches = []

        def hide(match: re.Match[str]) -> str:
            if min_digits and sum(map(str.isdigit, match[0])) < min_digits:
                return match[0]
            matches.append(match)
            return "\0" * len(match[0])

        self._rest = pattern.sub(hide, self._rest)
        return matches

    def _figure(self, kind: Kind, match: re.Match[str], key: str, other_key: str = "") -> Figure:
        start = self._offset + match.start()
        return Figure(kind, match[0], start, self._number, key, other_key=other_key)

    def _dates(self, match: re.Match[str]) -> Iterator[Figure]:
        parts = match.groupdict()
        month = int(parts["month"]) if parts["month"].isdigit() else MONTHS[parts["month"].lower()]
        year = f"20{parts['year'].strip()}"[-4:] if parts["year"] else "?"
        if not parts.get("day"):
            yield self._figure(Kind.DATE, match, f"{year}-{month:02}-?")
        for day in map(int, filter(None, [parts.get("first"), parts.get("day")])):
            swapped = f"{year}-{day:02}-{month:02}" if "/" in match[0] and day <= 12 else ""
            keys = (swapped, "") if month > 12 else (f"{year}-{month:02}-{day:02}", swapped)
            if keys[0]:
                yield self._figure(Kind.DATE, match, *keys)

    def _numeric(self, match: re.Match[str], measure: re.Match[str]) -> Figure:
        """Read a number. In a range such as "3-5 %", `measure` is the end that has the unit."""
        before = self._rest[max(match.start() - 20, 0) : match.start()]
        value = _value_of(match["digits"])
        sign = measure["before"] or measure["after"] or ""
        currency, scale = CURRENCIES.get(sign.lower(), ("", 1))
        scale *= SCALES.get((match["scale"] or measure["scale"] or "").lower(), 1)
        noun, end = (measure["noun"] or "").lower(), match.end()
        kind, unit, is_claim = Kind.NUMBER, "", True
        if currency:
            kind, unit = Kind.AMOUNT, currency
        elif measure["percent"]:
            kind = Kind.PERCENT
        elif noun in LENGTHS or (re.fullmatch(_YEAR, match[0]) and noun not in UNITS):
            is_claim = False
        elif noun in UNITS or any(word in noun for word in COUNTED):
            kind, unit, end = Kind.QUANTITY, UNITS.get(noun, ""), max(end, match.end("noun"))
        elif _OPENS_CELL.search(before) and _CLOSES_CELL.match(self._rest, end):
            kind, is_claim = Kind.CELL, value > 1
        elif match.start("noun") == end or re.fullmatch(r"\d{5,}", match[0]):
            is_claim = False  # A name such as 3PL, a postcode or a reference.
        else:
            is_claim = value * scale >= (10 if noun else 100)
        exponent = int((value.normalize() if _HEDGE.search(before) else value).as_tuple().exponent)
        is_rounded = scale > 1 or _HEDGE.search(before) or kind == Kind.PERCENT or value >= 100
        step = Decimal(scale).scaleb(exponent) if is_rounded else Decimal(0)
        text, start = self._text[match.start() : end], self._offset + match.start()
        value, is_claim = value * scale, is_claim and value > 0
        return Figure(kind, text, start, self._number, key_of(value), value, unit, step, is_claim)

    def _in_words(self) -> Iterator[Figure]:
        for match in _IN_WORDS.finditer(self._rest):
            word, noun = match["word"].lower(), (match["noun"] or "").lower()
            if word not in NUMBERS:
                word, _hyphen, noun = word.partition("-")
            if word in NUMBERS:
                value = Decimal(NUMBERS[word] * SCALES.get(noun, 1))
                kind = Kind.PERCENT if noun in ("prozent", "percent", "per") else Kind.NUMBER
                start, unit = self._offset + match.start(), UNITS.get(noun, "")
                yield Figure(
                    kind, word, start, self._number, key_of(value), value, unit, is_claim=False
                )


def key_of(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _value_of(digits: str) -> Decimal:
    """Read a number in either language. A last group of three digits counts as thousands."""
    *groups, last = re.split(r"\D", digits)
    marks = set(re.findall(r"\D", digits))
    if groups and (len(last) != 3 or len(marks) > 1 or groups[0] == "0" or len(groups[0]) > 3):
        return Decimal(f"{''.join(groups)}.{last}")
    return Decimal("".join([*groups, last]))
