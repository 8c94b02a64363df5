"""Words a text in English for an agent or a script, whatever the owner's language is."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import translation


@contextmanager
def in_english() -> Iterator[None]:
    """`translation.override` would leave the thread tied to the language of the moment."""
    is_nested = translation.get_language() is None
    translation.deactivate_all()
    try:
        yield
    finally:
        if not is_nested:
            translation.deactivate()
