"""What a Mac's disk does differently: online-only files, and names in any capitals."""

import errno
import io
import os
import unicodedata
from contextlib import contextmanager

import pytest


def _refuse(place, *_):
    raise OSError(errno.EDEADLK, "Resource deadlock avoided", place)


class _Dataless(io.FileIO):
    read = readall = readinto = _refuse


@contextmanager
def online_only(*paths):
    """These files are listed and open, but each read fails. These folders cannot be listed."""
    statuses = [os.stat(path) for path in paths]
    real_open = io.open

    def is_away(place):
        return any(os.path.samestat(os.stat(place), status) for status in statuses)

    def open_file(*arguments, **options):
        file = real_open(*arguments, **options)
        if not is_away(file.fileno()):
            return file
        with file:
            return _Dataless(os.dup(file.fileno()))

    def guarded(function):
        return lambda place, *rest: _refuse(place) if is_away(place) else function(place, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("io.open", open_file)
        patch.setattr("builtins.open", open_file)
        for name in ["pread", "scandir", "listdir"]:
            patch.setattr(os, name, guarded(getattr(os, name)))
        yield


def ignore_spelling(monkeypatch):
    """Paths that differ in capitals or in the form of their accents are the same file."""

    def fold(path):
        return unicodedata.normalize("NFD", str(path)).lower()

    monkeypatch.setattr("os.path.samefile", lambda one, other: fold(one) == fold(other))
