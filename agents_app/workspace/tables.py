"""Finds the lines of a Markdown file that belong to tables.

A Markdown parser would drop surplus cells and rows after a blank line without a word. On a board,
the first is a fault to report and the second is a case to keep.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _

from agents_app.text import number
from agents_app.workspace.documents import BrokenFile

MAX_ROW_LENGTH = 5_000

_CONFLICT = re.compile(r"(?:<{7}|>{7})(?: |$)")
_FENCE = re.compile(r"\s*(?:[-*] |\d+\. )?(`{3,}(?=[^`]*$)|~{3,}(?!.*~))")
_COMMENT_OR_CODE = re.compile(r"`[^`]*`|<!--.*?(-->|$)")
_CELL = re.compile(r"((?:\\.|`[^`|]*\|[^`| ]*`|\[\[[^\[\]]*\]\]|[^|])*)\|")
_RULER = re.compile(r"[\s|:+]*[-=\u2013\u2014][-=\u2013\u2014\s|:+]*")


@dataclass(frozen=True)
class TableLine:
    number: int
    cells: list[str]
    fenced: bool
    """It starts with a bar, which prose does not."""
    follows_table: bool
    above_ruler: bool


def table_lines(text: str, name: str) -> Iterator[TableLine]:
    """Each visible line with a bar in it, except for rulers and quotations."""
    lines = list(_visible_lines(text, name))
    for index, line in enumerate(lines):
        if "|" not in line or line.startswith(">") or _RULER.fullmatch(line):
            continue
        if len(line) > MAX_ROW_LENGTH:
            raise BrokenFile(
                name,
                index + 1,
                _("a row may have {limit} characters.").format(limit=number(MAX_ROW_LENGTH)),
            )
        below = "".join(lines[index + 1 : index + 2])
        yield TableLine(
            number=index + 1,
            cells=_cells(line),
            fenced=line.startswith("|"),
            follows_table=index > 0 and "|" in lines[index - 1],
            above_ruler="|" in below and bool(_RULER.fullmatch(below)),
        )


def _cells(line: str) -> list[str]:
    closed = line if line.endswith("|") and not line.endswith("\\|") else f"{line} |"
    return [cell.strip().replace("\\|", "|") for cell in _CELL.findall(closed.removeprefix("|"))]


def _visible_lines(text: str, name: str) -> Iterator[str]:
    """Every line, with code blocks and comments blanked."""
    closing, opened, hides_rows = "", 0, False
    for row, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if _CONFLICT.match(line):
            raise BrokenFile(name, row, _("this is a merge conflict. Keep one version."))
        if closing == "-->" and closing in line:
            closing, line = "", line.partition("-->")[2]
        if closing:
            hides_rows |= "|" in line
            if line.strip().startswith(closing) and not line.strip().strip(closing[0]):
                closing = ""
            yield ""
            continue
        opened, hides_rows = row, False
        if fence := _FENCE.match(line):
            closing, line = fence[1], ""
        elif any(found[1] == "" for found in _COMMENT_OR_CODE.finditer(line)):
            closing = "-->"
        yield _COMMENT_OR_CODE.sub(lambda found: found[0] * (found[1] is None), line).strip()
    if closing and hides_rows:
        raise BrokenFile(
            name,
            opened,
            _("what starts here hides rows. Close it with {closing}.").format(closing=closing),
        )
