"""Fills in the text of the Office files, PDFs and mails that the index has by name alone.

A conversion may take a minute, so it holds no lock that a search or the indexing needs.
"""

import math
import re
import time

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents_app.documents.conversion import load_input
from agents_app.documents.limits import READING
from agents_app.documents.previews import plain_cause
from agents_app.documents.reading import document_text
from agents_app.models import SearchEntry
from agents_app.search.files import MAX_FILE_BYTES, path_of
from agents_app.search.spelling import index_words
from agents_app.system import doorbell, locks, queue
from agents_app.system.text import Refusal, storable
from agents_app.workspace.locale import ENGLISH, current_language

LOCK = "search-documents"
CHORE_SECONDS = 20

# The reader gives a table's columns letters and its rows numbers, which are not the document's.
_ADDRESSES = re.compile(r"^\|[^|\n]*(?:\| [A-Z]{1,3} )+\|\n\|---.*|^\| \d+ (?=\|)", re.MULTILINE)
_ADVICE_FOR_AGENTS = re.compile(r" Ask the owner .*?\.(?= |$)")
_SCANNED_PAGE = re.compile(r"^\[No text: .*\]$", re.MULTILINE)
_UNREAD_PART = re.compile(r"^# File (.*)\n+\[not read: (.*)\]$", re.MULTILINE)


def waiting() -> QuerySet[SearchEntry]:
    return SearchEntry.objects.filter(is_waiting=True)


def convert_all() -> None:
    """Convert every waiting document, however long it takes."""
    with locks.holding(LOCK):
        _convert_until(math.inf)


def ask_for_conversion() -> None:
    """Queue the chore if a document waits, and nothing converts yet."""
    if waiting().exists() and not locks.is_held(LOCK):
        queue.enqueue(queue.CHORES, "agents_app.search.converting.convert_some")


def convert_some() -> None:
    """Convert for a while as a chore, and queue another if more is left."""
    if lock := locks.try_lock(LOCK):
        with lock:
            _convert_until(time.monotonic() + CHORE_SECONDS)
        ask_for_conversion()


def _convert_until(deadline: float) -> None:
    """Take the newest first, since the owner most likely looks for what has just come."""
    while entry := waiting().select_related("agent").order_by("pk").last():
        text, fault = _read(entry)
        # If the file has changed meanwhile, this entry is gone, and another waits in its place.
        SearchEntry.objects.filter(pk=entry.pk, stamp=entry.stamp).update(
            text=text,
            words=index_words(f"{entry.title} {text}"),
            fault=storable(_ADVICE_FOR_AGENTS.sub("", fault)),
            is_waiting=False,
        )
        doorbell.refresh_pages()
        if time.monotonic() > deadline:
            break


def _worded(cause: str) -> str:
    """Put the converter's refusal, which is written for agents, into the owner's language."""
    return cause if current_language() == ENGLISH else f"{plain_cause(Refusal(cause))}."


def _read(entry: SearchEntry) -> tuple[str, str]:
    """Return a document's text, and why all or a part of it is missing."""
    assert entry.agent
    try:
        content = load_input(entry.agent, path_of(entry.source, entry.title), READING)
        text = document_text(entry.title.rpartition("/")[2], content, with_attachments=True)
    except (Refusal, OSError) as fault:
        return "", _worded(str(fault))
    faults = [f"{name}: {_worded(cause)}" for name, cause in _UNREAD_PART.findall(text)]
    text, scans = _SCANNED_PAGE.subn("", _ADDRESSES.sub("", text))
    if scans:
        faults.append(_("Pages without text, such as scans: {count}.").format(count=scans))
    if len(text) > MAX_FILE_BYTES:
        faults.append(_("Only its first megabyte is searched."))
    return text[:MAX_FILE_BYTES], " ".join(faults)
