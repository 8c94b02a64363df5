"""Tells bulk from work. Bulk stays on disk, but has no history: neither copies nor commits."""

import os
from collections import Counter
from collections.abc import Collection, Mapping

from agents_app.models import Bulk
from agents_app.workspace.places import Place

MAX_NEW_FILES = 1_000
MAX_NEW_BYTES = 200_000_000
MAX_FOLDER_PATH_BYTES = 500
"""It bounds the depth of a walk, and with a file's name it fits an index of PostgreSQL."""

_NAMES = {".git", "node_modules", ".venv", "site-packages"}


def is_bulk_folder(path: str) -> bool:
    """Whether the path alone says so."""
    is_too_deep = len(os.fsencode(path)) > MAX_FOLDER_PATH_BYTES
    return is_too_deep or os.path.basename(path).lower() in _NAMES


def known_bulk() -> list[Place]:
    return [Place(row.agent, row.path) for row in Bulk.objects.select_related("agent")]


def find_new_bulk(sizes: Mapping[str, int], new_folders: Collection[str]) -> set[str]:
    """The innermost of a run's new folders that hold too much. `sizes` are of its new files.

    A folder that was there before never becomes bulk, so work that grows keeps its history.
    """
    files, total = Counter[str](), Counter[str]()
    for path, size in sizes.items():
        files[os.path.dirname(path)] += 1
        total[os.path.dirname(path)] += size
    bulk = set()
    for folder in sorted(new_folders, reverse=True):  # Each comes before the one that holds it.
        if files[folder] > MAX_NEW_FILES or total[folder] > MAX_NEW_BYTES:
            bulk.add(folder)
        else:
            files[os.path.dirname(folder)] += files[folder]
            total[os.path.dirname(folder)] += total[folder]
    return {folder for folder in bulk if not lies_in(os.path.dirname(folder), bulk)}


def lies_in(path: str, folders: Collection[str]) -> bool:
    """Whether a relative path is one of these, or below one."""
    while path and path not in folders:
        path = path.rpartition("/")[0]
    return bool(path)
