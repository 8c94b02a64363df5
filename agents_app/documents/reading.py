"""Reads documents as text: the tool for agents, and plain functions for the rest of Fleet."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field

from agents_app.brakes.guard import Detour
from agents_app.documents.conversion import convert, load_input
from agents_app.documents.converter.formats import FORMATS
from agents_app.documents.exchange import Files, Result
from agents_app.documents.limits import READING
from agents_app.models import Agent
from agents_app.runtime.stream import ToolCall
from agents_app.system.downloads import received_name
from agents_app.system.text import Refusal, storable
from agents_app.tools.outside import outside_text
from agents_app.tools.registry import Arguments, Caller, Label, tool
from agents_app.workspace.saving import save_once

EXTRACTS = "extracts"
MAX_PAGES = 20

READABLE = tuple(FORMATS)
_SAVE_AS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], ".docx"),
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], ".xlsx"),
    **dict.fromkeys([".ppt", ".odp", ".key"], ".pptx"),
    **dict.fromkeys([".7z", ".rar"], ".zip"),
}


@dataclass(frozen=True)
class Pages:
    total: int
    pictures: dict[int, bytes]  # A JPEG for each page number, which starts at 1.


def document_text(name: str, content: bytes, *, with_attachments: bool = False) -> str:
    """Return a file's text, or raise `Refusal`. It saves nothing.

    The files inside a mail, an archive or a document are listed. `with_attachments` adds their
    own text, each under a heading with its name.
    """
    return storable(_read(name, content, "text" if with_attachments else "names").text)


def render_pages(content: bytes, first: int, last: int, pixels: int = 1_500) -> Pages:
    """Draw those pages of a PDF that lie in the range, with `pixels` on the longer side."""
    files = {"document": content}
    drawn = convert("read.pages:render", files, READING, first=first, last=last, pixels=pixels)
    return Pages(int(drawn.text), {int(page): picture for page, picture in drawn.files.items()})


class ReadDocument(Arguments):
    path: Label
    pages: str | None = Field(
        None,
        pattern=r"^[1-9]\d{0,5}( ?- ?[1-9]\d{0,5})?$",
        coerce_numbers_to_str=True,
        description=f"To see up to {MAX_PAGES} pages of a PDF as pictures, such as 3 or 1-5.",
    )


@tool(gettext_lazy("Read {subject}"), subject="path")
def read_document(caller: Caller, arguments: ReadDocument) -> str:
    """Read a Word, Excel or PowerPoint file, a .pdf, .eml, .msg, .zip, .csv or .vtt as text.

    What is not plain text is marked in [brackets]. Never run soffice.
    """
    agent, path = caller.agent, PurePosixPath(arguments.path)
    _check_suffix(path)
    if arguments.pages and path.suffix.lower() != ".pdf":
        raise Refusal(
            "Only a PDF can be shown as pictures, and soffice does not run in your sandbox. "
            "Leave out `pages` to check the text. For the layout of your own Word file, "
            "look at make_pdf of the same Markdown. make_pptx says itself what does not fit."
        )
    content = load_input(agent, str(path), READING)
    stem = received_name(path.stem[:50])
    place = f"{stem}-{hashlib.sha256(content).hexdigest()[:8]}"
    try:
        if arguments.pages:
            return _save_pages(agent, content, arguments.pages, f"$TMPDIR/pages/{place}")
        result = _read(path.name, content, "files")
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None
    folder = f"{EXTRACTS}/{place}"
    text = storable("\n".join([*_save_attachments(agent, result.files, folder), result.text]))
    reply = outside_text(agent, "a document", text, f"{EXTRACTS}/{stem}.txt")
    return f"Each [file] below is saved in {folder}/.\n{reply}" if result.files else reply


def vet_read(call: ToolCall) -> None:
    """Send an agent to `read_document` where Claude Code's own Read would fail or flood it."""
    if call.tool != "Read":
        return
    suffix = PurePosixPath(str(call.arguments.get("file_path"))).suffix.lower()
    if suffix == ".pdf" and call.arguments.get("pages"):  # Read would need poppler for that.
        advice = "Call read_document with this path and these pages, which gives you pictures."
    elif suffix == ".msg" or (suffix == ".eml" and "limit" not in call.arguments):
        advice = "Call read_document with this path, which decodes the mail and its attachments."
    else:
        return
    raise Detour(advice, _("Fleet told it which tool reads that file."))


def _check_suffix(path: PurePosixPath) -> None:
    suffix = path.suffix.lower()
    if suffix in _SAVE_AS:
        raise Refusal(f"Fleet reads no {suffix}. Ask the owner for {path} as {_SAVE_AS[suffix]}.")
    if suffix not in READABLE:
        raise Refusal(f"{path} is none of {', '.join(READABLE)}. For text and images, use Read.")


def _read(name: str, content: bytes, attachments: str) -> Result:
    _check_suffix(PurePosixPath(name))
    return convert("read.text:read", {storable(name): content}, READING, attachments=attachments)


def _save_attachments(agent: Agent, files: Files, folder: str) -> Iterator[str]:
    """Save the files that are not there yet, and yield a mark for each that is not in its place."""
    for name, content in files.items():
        if ".." in name.split("/"):  # The converter has met a stranger's file, and is not trusted.
            raise Refusal("The converter named a file outside its folder.")
        try:
            path = save_once(agent, f"{folder}/{name}", content)
        except Refusal as refusal:
            yield f"[not saved: {refusal}]"
        else:
            if path != f"{folder}/{name}":
                yield f"[{name} was changed since it was saved. The original is {path}]"


def _save_pages(agent: Agent, content: bytes, wanted: str, folder: str) -> str:
    first, last = (int(wanted.split("-")[end]) for end in (0, -1))
    if not 0 <= last - first < MAX_PAGES:
        raise Refusal(f"Ask for 1 to {MAX_PAGES} pages at a time, with the first one first.")
    pages = render_pages(content, first, last)
    if not pages.pictures:
        raise Refusal(f"Its last page is {pages.total}.")
    paths = [
        save_once(agent, f"{folder}/page-{number}.jpg", picture)
        for number, picture in pages.pictures.items()
    ]
    return "\n".join([f"Its last page is {pages.total}. Look at these with Read:", *paths])
