"""Finds the words and the ruled lines of a PDF's page, and where each of them stands."""

import ctypes
import math
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from agents_app.documents.converter.read.notation import subscript, superscript
from agents_app.documents.converter.read.symbols import symbol

MAX_RULES = 20_000  # A page with more is a drawing.
MAX_SKEW = math.radians(15)  # A crooked scan is within this, and a watermark beyond it.
UNKNOWN = "\N{REPLACEMENT CHARACTER}"
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_SYMBOL_FONT = re.compile(r"(Wingdings|Webdings|Symbol)[- ]?([23])?")
_HYPHEN_AT_LINE_END = (2, 0xFFFE)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


@dataclass(slots=True)
class Box:
    """A piece of text or a line, measured in points from the top left."""

    left: float
    top: float
    right: float
    bottom: float
    text: str = ""

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def gap_to(self, other: "Box") -> float:
        """Measure the horizontal distance, which is negative where the two overlap."""
        return max(other.left - self.right, self.left - other.right)

    def is_level_with(self, other: "Box") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.4 * min(self.height, other.height)

    def extend(self, other: "Box", text: str) -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.text += text


class _Letter(NamedTuple):
    box: Box  # As it stands when the page is turned so that the letter is upright.
    baseline: float
    turns: int


class PageText:
    """A page, turned so that most of its text is upright. The words are in the file's order."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page = page
        self._text = page.get_textpage()
        self._handle = self._text.raw
        count = self._text.count_chars()
        sample = Counter(map(self._turns_of, range(0, count, 1 + count // 200)))
        self._turns = max(sample, key=sample.__getitem__, default=0)
        self.words: list[Box] = []
        self.sideways: list[Box] = []
        self.slanted = ""  # Such as a watermark, whose letters would fall among the words.
        self.is_doubtful = False  # Whether a font fails to say what its characters mean.
        self._collect(count)
        self.has_drawing = False  # Whether any line is curved or slanted.
        self.strokes: list[Box] = []  # Level lines that are no part of a larger shape.
        self.rules = list(islice(self._rules(), MAX_RULES))

    def box(self, left: float, bottom: float, right: float, top: float, text: str = "") -> Box:
        """Make a box of a rectangle in the PDF's own coordinates."""
        return _turned(Box(left, -top, right, -bottom, text), self._turns)

    def _rules(self) -> Iterator[Box]:
        """Yield the straight pieces of the page's visible paths."""
        for path in self._page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
            fill, is_stroked = ctypes.c_int(), ctypes.c_int()
            raw.FPDFPath_GetDrawMode(path, fill, is_stroked)
            matrix, parent = path.get_matrix(), path.container
            while parent is not None:
                matrix, parent = matrix.multiply(parent.get_matrix()), parent.container
            points = [(kind, *matrix.on_point(x, y)) for kind, x, y in _segments(path)]
            pieces = [
                self.box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
                for (_, x0, y0), (kind, x1, y1) in pairwise(points)
                if kind == raw.FPDF_SEGMENT_LINETO
            ]
            is_curved = any(kind == raw.FPDF_SEGMENT_BEZIERTO for kind, _, _ in points)
            if is_curved or any(min(one.height, one.right - one.left) > 1 for one in pieces):
                self.has_drawing = True
            elif pieces and _height_with_stroke(path) < 4:
                self.strokes.append(max(pieces, key=lambda one: one.right - one.left))
            # A filled area is a cell's shading, unless it is so thin that it shows as a line.
            if is_stroked or any(0 < max(one.height, one.right - one.left) < 3 for one in pieces):
                yield from pieces

    def _turns_of(self, index: int) -> int:
        return round(float(raw.FPDFText_GetCharAngle(self._handle, index)) / (math.pi / 2)) % 4

    def _is_slanted(self, index: int) -> bool:
        """Tell by the baseline. PDFium's angle of a letter also counts the lean of italics."""
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        return abs(math.remainder(math.atan2(matrix.b, matrix.a), math.pi / 2)) > MAX_SKEW

    def _collect(self, count: int) -> None:
        letters: list[_Letter] = []
        is_apart = False
        for index in range(count):
            code = min(raw.FPDFText_GetUnicode(self._handle, index), sys.maxunicode)
            if chr(code).isspace():
                is_apart = True
                continue
            if self._is_slanted(index):
                self.slanted += " " * is_apart + self._meaning(index, code)
                is_apart = False
                continue
            letter = self._letter(index, code)
            if letters and not _continues(letters[-1], letter, is_apart):
                self._add(letters)
                letters = []
            if (
                letters
                and letter.box.left == letters[-1].box.left
                and RIGHT_TO_LEFT.match(chr(code))
            ):
                letters.insert(-1, letter)  # PDFium reverses the letters of a ligature too.
            else:
                letters.append(letter)
            is_apart = False
        if letters:
            self._add(letters)

    def _letter(self, index: int, code: int) -> _Letter:
        area, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetLooseCharBox(self._handle, index, area)
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        turns = self._turns_of(index)
        box = Box(area.left, -area.top, area.right, -area.bottom, self._meaning(index, code))
        return _Letter(_turned(box, turns), (-y.value, -x.value, y.value, x.value)[turns], turns)

    def _meaning(self, index: int, code: int) -> str:
        if code in _HYPHEN_AT_LINE_END:
            return "-"
        is_plain = unicodedata.category(chr(code)) not in ("Cc", "Co")
        if is_plain and raw.FPDFText_HasUnicodeMapError(self._handle, index) != 1:
            return _LIGATURES.get(code) or chr(code)
        name = ctypes.create_string_buffer(100)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        if font := _SYMBOL_FONT.search(name.value.decode(errors="replace")):
            return symbol(code, " ".join(filter(None, font.groups())))
        self.is_doubtful = True
        return chr(code) if is_plain and code < 0x7F else UNKNOWN

    def _add(self, letters: list[_Letter]) -> None:
        base = max(letters, key=lambda letter: letter.box.height)
        left, right = min(one.box.left for one in letters), max(one.box.right for one in letters)
        word = Box(left, base.box.top, right, base.box.bottom, _spelt(letters, base))
        if base.turns == self._turns:
            self.words.append(word)
        else:
            self.sideways.append(_turned(word, (self._turns - base.turns) % 4))


def _continues(last: _Letter, letter: _Letter, is_apart: bool) -> bool:
    """Tell whether a letter belongs to the word. PDFium may put a break before a raised one."""
    if last.turns != letter.turns or not last.box.is_level_with(letter.box):
        return False
    gap = last.box.gap_to(letter.box) / (max(last.box.height, letter.box.height) or 1)
    return gap < 0.1 and bool(_shift(last, letter)) if is_apart else gap < 0.5


def _shift(base: _Letter, letter: _Letter) -> int:
    """Return 1 for a letter that is small and raised against the base, and -1 for a lowered one."""
    rise, height = base.baseline - letter.baseline, base.box.height
    if abs(rise) < 0.05 * height or letter.box.height > 0.9 * height:
        return 0
    return 1 if rise > 0 else -1


def _spelt(letters: list[_Letter], base: _Letter) -> str:
    """Join a word's letters, so that 10⁶ or a price with a footnote becomes no other figure."""
    pieces = []
    for shift, run in groupby(letters, lambda letter: _shift(base, letter)):
        text = "".join(letter.box.text for letter in run)
        pieces.append(superscript(text) if shift > 0 else subscript(text) if shift else text)
    # Characters beyond the first plane may come as two halves.
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _turned(box: Box, turns: int) -> Box:
    for _ in range(turns):
        box = Box(box.top, -box.right, box.bottom, -box.left, box.text)
    return box


def _height_with_stroke(path: pypdfium2.PdfObject) -> float:
    _, bottom, _, top = path.get_bounds()
    return float(top - bottom)


def _segments(path: pypdfium2.PdfObject) -> Iterator[tuple[int, float, float]]:
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        yield raw.FPDFPathSegment_GetType(segment), x.value, y.value
