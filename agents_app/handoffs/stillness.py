"""Tells cheaply that nothing in a folder has changed, however many files it holds."""

import os
from collections.abc import Callable
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

FILES_A_LOOK = 25


class Stillness:
    """A file that comes, goes or is replaced changes the folder's own time, and shows at once.

    One that is overwritten in place does not, nor does a change within a subfolder. So the files
    take turns in being looked at, and so do the subfolders.
    """

    def __init__(self, folder: Path, matters: Callable[[str], bool]) -> None:
        self._folder = str(folder)
        self._times = {self._folder: _times(self._folder)}
        folders: list[str] = []
        files: list[str] = []
        for place, folder_names, file_names in os.walk(folder):
            folder_names[:] = filter(matters, folder_names)
            folders += [os.path.join(place, name) for name in folder_names]
            files += [os.path.join(place, name) for name in file_names if matters(name)]
        self._times |= {path: _times(path) for path in [*folders, *files]}
        self._turns = [(cycle(paths), min(len(paths), FILES_A_LOOK)) for paths in (folders, files)]

    def began_before(self, moment: datetime) -> bool:
        """A file's clock is coarse, so a second change right after the first would not show."""
        return max(changed for changed, _ in self._times.values()) / 1e9 < moment.timestamp()

    def lasts(self) -> bool:
        due = [path for paths, count in self._turns for path in islice(paths, count)]
        return all(_times(path) == self._times[path] for path in [self._folder, *due])


def _times(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0
    return status.st_ctime_ns, status.st_mtime_ns
