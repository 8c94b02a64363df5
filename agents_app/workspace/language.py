"""Keeps a process in the owner's language.

That is FLEET_LANGUAGE, or else the one chosen in the cockpit, the profile's, or English.
"""

import re
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import trans_real

from agents_app.text import Refusal
from agents_app.workspace.profile import read_profile

ENGLISH, GERMAN = "en", "de"
LOCALES = {ENGLISH: "en-gb", GERMAN: "de"}

_GERMAN = re.compile(r"(de|deutsch|german)\b", re.IGNORECASE)


def follow_language() -> None:
    """Unlike `translation.activate`, this reaches every thread, open socket and card."""
    locale = LOCALES.get(settings.FLEET_LANGUAGE or _chosen() or _of_profile(), LOCALES[ENGLISH])
    if locale != settings.LANGUAGE_CODE:
        settings.LANGUAGE_CODE = locale
        trans_real._default = None  # type: ignore[attr-defined]


def choose_language(language: str) -> None:
    if language not in LOCALES:
        raise Refusal(_("Fleet speaks English (en) and German (de)."))
    if settings.FLEET_LANGUAGE not in ("", language):
        raise Refusal(_("FLEET_LANGUAGE sets the language. Remove it to choose one here."))
    _choice().write_text(language)
    follow_language()


def _choice() -> Path:
    return settings.FLEET_STATE / "language"


def _chosen() -> str:
    with suppress(FileNotFoundError):
        return _choice().read_text().strip()
    return ""


def _of_profile() -> str:
    with suppress(Refusal):
        return GERMAN if _GERMAN.match(read_profile().language) else ""
    return ""
