"""Tells cheaply that nothing in a folder has changed, however many files it holds."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

FILES_A_LOOK = 25


class Stillness:
    """A file that comes, goes or is replaced changes the folder's own time, and shows at once.

    One that is overwritten in place does not, so the files take turns in being looked at.
    """

    def __init__(self, folder: Path, matters: Callable[[str], bool]) -> None:
        self._folder = str(folder)
        self._own_times = _times(self._folder)
        self._files: dict[str, tuple[int, int]] = {}
        with suppress(OSError), os.scandir(folder) as entries:
            self._files = {one.path: _times(one.path) for one in entries if matters(one.name)}
        self._turns = cycle(self._files)

    def began_before(self, moment: datetime) -> bool:
        """A file's clock is coarse, so a second change right after the first would not show."""
        latest = max(changed for changed, _ in [self._own_times, *self._files.values()])
        return latest / 1e9 < moment.timestamp()

    def lasts(self) -> bool:
        due = islice(self._turns, min(len(self._files), FILES_A_LOOK))
        is_same = _times(self._folder) == self._own_times
        return is_same and all(_times(path) == self._files[path] for path in due)


def _times(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0
    return status.st_ctime_ns, status.st_mtime_ns
