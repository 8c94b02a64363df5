"""Reads an agent's board, as models and people write it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from django.utils.translation import gettext as _

from agents_app.models import Agent
from agents_app.text import Refusal, number
from agents_app.workspace.dates import DATE, read_date
from agents_app.workspace.documents import BrokenFile, not_utf8
from agents_app.workspace.markup import loosely, read_inline, without_struck, words
from agents_app.workspace.paths import open_file
from agents_app.workspace.statuses import read_statuses
from agents_app.workspace.tables import TableLine, table_lines

MAX_NOTE_BYTES = 500_000

# Where a table has several headings of one kind, the earliest here counts.
_HEADINGS = {
    "case": "case, cases, case name, Fall, Vorgang, opportunity, deal, Chance, Verkaufschance, "
    "lead, customer, client, account, company, Kunde, Firma, Unternehmen, project, Projekt, "
    "tender, Ausschreibung, topic, Thema, title, Titel, name",
    "status": "status, statuses, current status, aktueller Status, state, stage, Stand, Phase, "
    "Zustand",
    "next_step": "next step, next steps, next action, next, action, to do, nächster Schritt, "
    "nächste Schritte, nächste Aktion, Aktion, Aufgabe",
    "due": "due, due date, due by, due on, deadline, fällig, fällig am, fällig bis, Fälligkeit, "
    "Frist, Termin, Wiedervorlage, bis, bis wann, when, wann, date, Datum",
}
_SIGN = re.compile(r"(?<=[^\W\d_])(\++|#)(?![^\W\d_]|\+)")
_SPELLINGS = {kind: list(map(loosely, names.split(","))) for kind, names in _HEADINGS.items()}


@dataclass(frozen=True)
class Row:
    case: str
    key: str
    link: str
    statuses: list[str]
    status_text: str
    next_step: str
    due: date | None
    due_text: str


@dataclass(frozen=True)
class Board:
    rows: list[Row] = field(default_factory=list)
    """In the file's order. A case that is listed twice has two rows with one key."""
    problem: str = ""
    exists: bool = True


def read_board(agent: Agent) -> Board:
    if not os.path.lexists(agent.path / agent.board):
        return Board(exists=False)
    name = f"{agent.folder}/{agent.board}"
    try:
        return Board(list(parse_board(read_note(agent, agent.board), name)))
    except Refusal as refusal:
        return Board(problem=str(refusal))


def read_note(agent: Agent, path: str) -> str:
    """The text of a board or a case."""
    name = f"{agent.folder}/{path}"
    try:
        with open_file(agent, path) as file:
            content = file.read(MAX_NOTE_BYTES + 1)
    except Refusal as refusal:
        raise BrokenFile(name, 1, str(refusal).removeprefix(f"{path}: ")) from None
    if len(content) > MAX_NOTE_BYTES:
        raise BrokenFile(
            name,
            1,
            _("it has more than {limit} bytes. Archive a part.").format(
                limit=number(MAX_NOTE_BYTES)
            ),
        )
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8(name, error) from None


def case_key(name: str) -> str:
    """What stays the same when a case's name is dressed up or retyped. C++ and C# stay apart."""
    pieces = _SIGN.split(read_inline(name).text)
    pieces[::2] = [" ".join(words(piece)) for piece in pieces[::2]]
    return " ".join(filter(None, pieces))


def signs_of(key: str) -> list[str]:
    return re.findall("[+#]+", key)


@lru_cache(maxsize=256)  # Live pages read every board again and again.
def parse_board(text: str, name: str) -> list[Row]:
    """The rows of every table that has a case and a status column."""
    rows: list[Row] = []
    width, columns, found = 0, dict[str, int](), False
    for line in table_lines(text, name):
        starts_table = line.above_ruler and not (columns and line.follows_table)
        if (headings := _columns(line, name)) or starts_table:
            width, columns, found = len(line.cells), headings, found or bool(headings)
        elif columns and (line.fenced or line.follows_table):
            rows += _row(line, width, columns, name)
    if not found:
        raise BrokenFile(
            name, 1, _("no table has a Case and a Status column. Add that heading row.")
        )
    return rows


def _columns(line: TableLine, name: str) -> dict[str, int]:
    """Where each column is, if this line heads a board."""
    if not (line.above_ruler or (line.fenced and not line.follows_table)):
        return {}
    headings = [loosely(re.split(r"(?<=\w)\W*[(/]", read_inline(c).text)[0]) for c in line.cells]
    columns = {
        kind: headings.index(present[0])
        for kind, spellings in _SPELLINGS.items()
        if (present := [spelling for spelling in spellings if spelling in headings])
    }
    if not {"case", "status"} <= columns.keys():
        return {}
    if headings.count(headings[columns["status"]]) > 1:
        raise BrokenFile(name, line.number, _("two columns hold a status. Rename one."))
    return columns


def _row(line: TableLine, width: int, columns: dict[str, int], name: str) -> Iterator[Row]:
    if len(line.cells) == 1:  # A subheading within the table.
        return
    cells = {kind: "".join(line.cells[index : index + 1]) for kind, index in columns.items()}
    if fault := _shift(line, width, columns, cells):
        raise BrokenFile(name, line.number, fault)
    standing = without_struck(cells["case"])
    case = read_inline(standing if case_key(standing) else cells["case"])
    statuses = read_statuses(cells["status"])
    if not case_key(case.text):
        if statuses:
            raise BrokenFile(name, line.number, _("this row has a status but no case. Name it."))
        return
    if not case_key(standing):  # The whole case is struck out.
        statuses, cells = [], {}
    shown = {kind: read_inline(without_struck(cell), ", ").text for kind, cell in cells.items()}
    yield Row(
        case=case.text,
        key=case_key(case.text),
        link=case.link,
        statuses=statuses,
        status_text=shown.get("status", ""),
        next_step=shown.get("next_step", ""),
        due=read_date(shown.get("due", "")),
        due_text=shown.get("due", ""),
    )


def _shift(line: TableLine, width: int, columns: dict[str, int], cells: dict[str, str]) -> str:
    """Why the cells may not stand under their headings. The last ones may be left out."""
    count = len(line.cells)
    counted = _("this row has {count} cells, but its table has {width} columns.").format(
        count=count, width=width
    )
    dated = {kind for kind, cell in cells.items() if DATE.fullmatch(cell)}
    if count > width and (any(line.cells[width:]) or "due" not in dated):
        return " ".join([counted, _("Write a | inside a cell as \\|.")])
    if count < width and (count <= max(columns["case"], columns["status"]) or dated - {"due"}):
        return " ".join([counted, _("Add the missing cell.")])
    if "status" in dated:
        return _("this row has a date in the Status column. Put each cell under its heading.")
    return ""
