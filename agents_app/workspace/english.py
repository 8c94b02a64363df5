"""Words a text for an agent, a script or a look-up, whatever the owner's language is."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings
from django.utils import translation
from django.utils.functional import Promise

from agents_app.workspace.language import ENGLISH, LOCALES


def in_english() -> AbstractContextManager[None]:
    return _speaking(LOCALES[ENGLISH])


def in_every_language(words: str | Promise) -> list[str]:
    """To find a stored text again, whichever language it was written in."""
    texts = []
    for locale in LOCALES.values():
        with _speaking(locale):
            texts.append(str(words))
    return texts


@contextmanager
def _speaking(locale: str) -> Iterator[None]:
    """After `translation.override`, a thread would no longer follow the owner's choice."""
    before = translation.get_language()
    translation.activate(locale)
    try:
        yield
    finally:
        if before == settings.LANGUAGE_CODE:
            translation.deactivate()
        else:
            translation.activate(before)
