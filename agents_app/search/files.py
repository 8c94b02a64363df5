"""Keeps the entries for an agent's files level with its folder."""

import codecs
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from django.urls import reverse

from agents_app.models import Agent, SearchEntry, SearchMark
from agents_app.search.entries import Shift, entry_for, replace_entries, stamp_of
from agents_app.search.sources import Document
from agents_app.text import Refusal
from agents_app.workspace.failed_reads import is_failed_read, noting_failure
from agents_app.workspace.inbox import INBOX, is_order_record
from agents_app.workspace.paths import open_file

SOURCE = "file"
MAX_FILE_BYTES = 1_000_000
BATCH = 20

_NOT_WORK = ("node_modules", "__pycache__")


def mark_name(agent: Agent) -> str:
    return f"files-{agent.pk}"


def index_files(agent: Agent, mark: SearchMark, shift: Shift) -> None:
    """While nothing changes, this costs one `stat` a file and no query."""
    files = dict(_walk(agent, shift)) if agent.present or agent.retired else {}
    rules = stamp_of(agent.reach.get("deny"), agent.folder)  # Each entry's link has the folder.
    stamp = stamp_of(rules, files)
    if stamp == mark.stamp:
        return
    entries = SearchEntry.objects.filter(agent=agent, kind=SearchEntry.Kind.FILE)
    known = dict(entries.values_list("key", "stamp"))
    paths = {stamp_of(agent.pk, path): path for path in files}
    stamps = {key: stamp_of(rules, files[path]) for key, path in paths.items()}
    changed = [key for key in known | stamps if known.get(key) != stamps.get(key)]
    for start in range(0, len(changed), BATCH):
        keys, new = [], []
        for key in changed[start : start + BATCH]:
            try:
                if key in paths:
                    new.append(entry_for(SOURCE, key, _read(agent, paths[key]), stamps[key]))
            except (Refusal, OSError) as error:
                if is_failed_read(error.__cause__ or error):
                    stamp = ""  # The next look tries again.
                    continue
            keys.append(key)
        if keys:
            replace_entries(SOURCE, keys, new)
            shift.has_written = True
        if start + BATCH < len(changed):
            shift.check_time()
    shift.has_written |= mark.stamp != stamp
    mark.stamp = stamp
    mark.save()


def may_be_shown(entry: SearchEntry) -> bool:
    """Since it was indexed, a file may have been deleted, closed by a rule or made a link."""
    assert entry.agent
    try:
        open_file(entry.agent, entry.title).close()
    except Refusal:
        return False
    return True


def _walk(agent: Agent, shift: Shift) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Only names and times come from here. What is in a file comes through `open_file`."""
    root, folders = agent.path, [""]
    while folders:
        folder = folders.pop()
        place = f"{root}/{folder}".removesuffix("/")
        with suppress(OSError), noting_failure(place), os.scandir(place) as items:
            for item in items:
                shift.check_time()
                name = item.name
                if name.startswith(".") or name in _NOT_WORK:
                    continue
                if item.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{name}/")
                elif folder == f"{INBOX}/" and is_order_record(name):
                    continue  # It is found as its order.
                elif item.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):
                        status = item.stat(follow_symlinks=False)
                        yield folder + name, (status.st_ino, status.st_ctime_ns, status.st_size)


def _read(agent: Agent, path: str) -> Document:
    """A file that is not text is found by its name."""
    with open_file(agent, path) as file, noting_failure(agent.path / path):
        start = file.read(MAX_FILE_BYTES)
        modified = min(max(os.fstat(file.fileno()).st_mtime, 0), time.time())
    text = ""
    if b"\x00" not in start and not start.startswith(b"%PDF"):
        with suppress(UnicodeDecodeError):
            text = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
    link = reverse("files", args=[agent.folder, path])
    written_at = datetime.fromtimestamp(modified, UTC)
    return Document(SearchEntry.Kind.FILE, path, text, link, written_at, agent.pk)
