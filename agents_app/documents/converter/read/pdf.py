"""Reads a PDF, page by page. PDFium gives the text, and pypdf the comments and form fields."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from typing import Any

import pypdfium2
from pypdf import PdfReader
from pypdfium2 import raw

from agents_app.documents.converter.read.notation import (
    TICKED,
    UNTICKED,
    Attachment,
    link,
    mark,
    or_marked,
)
from agents_app.documents.converter.read.pages import open_pdf
from agents_app.documents.converter.read.pdf_grids import find_grids
from agents_app.documents.converter.read.pdf_layout import (
    Layout,
    lines_of,
    mark_struck_words,
    text_columns,
)
from agents_app.documents.converter.read.pdf_text import Box, PageText
from agents_app.system.text import Refusal

MAX_PAGES = 1_000
NO_TEXT = "[No text: this page is empty, or a scan. Look at it as a picture.]"

_DRAWING_PATHS = 10
_FIELD_HEIGHT = 12
_MARKUP = {"/Highlight": "highlighted", "/Underline": "underlined", "/StrikeOut": "struck out"}
_DRAWN = {"/Ink": "handwriting", "/Stamp": "stamp", "/Redact": "marked for redaction"}


def read(content: bytes) -> Iterator[str | Attachment]:
    document, layout = open_pdf(content), Layout()
    if len(document) > MAX_PAGES:
        raise Refusal(f"It has more than the limit of {MAX_PAGES:,} pages. Split it first.")
    annotations = _Annotations(content)
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield "[This is an XFA form, whose content only Adobe Reader shows.]"
    for index in range(len(document)):
        yield f"\n## Page {index + 1} of {len(document)}\n"
        yield _page(document, index, layout, annotations)
    for index in range(document.count_attachments()):
        attached = document.get_attachment(index)
        try:
            yield Attachment(attached.get_name(), bytes(attached.get_data()))
        except pypdfium2.PdfiumError:
            yield mark("attachment that could not be read", attached.get_name())


@or_marked("page")
def _page(
    document: pypdfium2.PdfDocument, index: int, layout: Layout, annotations: "_Annotations"
) -> str:
    with closing(document[index]) as page:
        text = PageText(page)
        notes = annotations.read(index, text)
        lines = list(_arranged(text, layout)) or [NO_TEXT]
        if text.is_doubtful:
            lines.append("[A font does not say what its characters mean, so some may be wrong.]")
        return "\n".join(filter(None, [*lines, *_not_text(page, text, lines), notes]))


def _arranged(text: PageText, layout: Layout) -> Iterator[str]:
    words, sideways = text.words, text.sideways
    mark_struck_words(words, text.strokes)
    for grid in find_grids(text.rules):
        if table := grid.write([word for word in [*words, *sideways] if grid.holds(word)]):
            first = next((index for index, word in enumerate(words) if grid.holds(word)), 0)
            words = [*words[:first], table, *(one for one in words[first:] if not grid.holds(one))]
            sideways = [word for word in sideways if not grid.holds(word)]
    for column in text_columns(words):
        yield from layout.write(lines_of(column))
    if sideways:
        yield mark("sideways", " ".join(word.text for word in sideways))
    if text.slanted:
        yield mark("slanted", text.slanted.strip())


def _not_text(page: pypdfium2.PdfPage, text: PageText, lines: list[str]) -> Iterator[str]:
    found = Counter(map(_kind, page.get_objects()))
    if found["picture"]:
        yield mark("pictures on this page", str(found["picture"]))
    has_table = any("\n|---" in line for line in lines)
    if text.has_drawing or (found["shape"] >= _DRAWING_PATHS and not has_table):
        yield mark("drawings on this page")
    if found["invisible"]:
        yield "[Some of this text is invisible, as is text that was recognised in a scan.]"


def _kind(thing: pypdfium2.PdfObject) -> str:
    if thing.type == raw.FPDF_PAGEOBJ_TEXT:
        mode = raw.FPDFTextObj_GetTextRenderMode(thing)
        return "invisible" if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE else "text"
    return {raw.FPDF_PAGEOBJ_IMAGE: "picture", raw.FPDF_PAGEOBJ_PATH: "shape"}.get(thing.type, "")


class _Annotations:
    def __init__(self, content: bytes) -> None:
        self._content = content

    @cached_property
    def _pages(self) -> Any:
        return PdfReader(BytesIO(self._content)).pages

    @or_marked("comments or form fields")
    def read(self, index: int, text: PageText) -> str:
        """Return a page's comments and links, and put its form fields among its words."""
        found = [one.get_object() for one in self._pages[index].annotations or []]
        notes = [_annotation(one, text) for one in found if isinstance(one, dict)]
        return "\n".join(dict.fromkeys(filter(None, notes)))


@or_marked("comment or form field")
def _annotation(note: Any, text: PageText) -> str:
    kind = note.get("/Subtype")
    if kind == "/Widget":
        box = _area(note["/Rect"], text)
        text.words.append(replace(box, bottom=box.top + _FIELD_HEIGHT, text=_field(note)))
        return ""
    if kind == "/Link":
        target = note["/A"]["/URI"] if "/A" in note and "/URI" in note["/A"] else ""
        return link(_words_under(note, text) or "link", str(target)) if target else ""
    marks = []
    if kind in _MARKUP:
        marks.append(mark(_MARKUP[kind], _words_under(note, text)))
    elif kind in _DRAWN:
        marks.append(mark(_DRAWN[kind]))
    elif kind == "/FileAttachment":
        marks.append(mark("file pinned to the page, not read"))
    if "/Contents" in note and kind != "/Popup":
        author = note.get_inherited("/T", "someone")
        marks.append(mark(f"comment by {author}", str(note["/Contents"])))
    return " ".join(marks)


def _field(widget: Any) -> str:
    kind, value = widget.get_inherited("/FT"), widget.get_inherited("/V", "")
    name = widget.get_inherited("/T", "")
    if kind == "/Btn" and ("/AS" in widget or value):
        return UNTICKED if widget.get("/AS", value) == "/Off" else TICKED
    if kind == "/Sig":
        value = "signed, which Fleet does not verify" if value else "not signed"
    return mark(f"field {name}", "; ".join(value) if isinstance(value, list) else str(value))


def _words_under(note: Any, text: PageText) -> str:
    corners = note["/QuadPoints"] if "/QuadPoints" in note else note["/Rect"]
    areas = [_area(corners[start : start + 8], text) for start in range(0, len(corners), 8)]
    return " ".join(
        word.text
        for word in text.words
        if any(area.gap_to(word) < -1 and area.is_level_with(word) for area in areas)
    )


def _area(corners: Any, text: PageText) -> Box:
    xs, ys = [float(x) for x in corners[::2]], [float(y) for y in corners[1::2]]
    return text.box(min(xs), min(ys), max(xs), max(ys))
