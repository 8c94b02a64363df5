"""Names for the files that people upload."""

import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

from agents_app.text import storable


def safe_name(given: str, fallback: str) -> str:
    """One that any disk takes, and that is not hidden."""
    from pathvalidate import sanitize_filename

    path = PurePosixPath(unicodedata.normalize("NFC", storable(given)))
    stem = sanitize_filename(path.stem, "_", max_len=200).lstrip(".") or fallback
    return stem + sanitize_filename(path.suffix, "_", max_len=20)


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """With a number if need be, so that it differs even on a disk that ignores case."""
    folded = {unicodedata.normalize("NFC", name).casefold() for name in taken}
    path, name, copies = PurePosixPath(wanted), wanted, 1
    while name.casefold() in folded:
        copies += 1
        name = f"{path.stem} ({copies}){path.suffix}"
    return name
