"""Whether one absolute path lies in another, by their text alone.

`Path.is_relative_to` says the same at twenty times the cost, and the brakes ask it of every pair.
"""

from collections.abc import Iterable
from pathlib import Path


def is_within(path: Path, roots: Iterable[Path | str]) -> bool:
    """A root lies within itself."""
    return _closed(path).startswith(tuple(map(_closed, roots)))


def overlaps(path: Path, others: Iterable[Path]) -> bool:
    """Whether it lies within any of the others, or holds one."""
    text = _closed(path)
    return any(text.startswith(other) or other.startswith(text) for other in map(_closed, others))


def _closed(path: Path | str) -> str:
    return str(path).removesuffix("/") + "/"
