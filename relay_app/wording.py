"""Words that several parts of the relay need."""

from django.conf import settings
from django.utils.translation import trans_real
from pydantic import ValidationError

from agents_app.workspace.language import ENGLISH, GERMAN, LOCALES


def owners_language() -> str:
    return GERMAN if LOCALES[GERMAN] == settings.LANGUAGE_CODE else ENGLISH


def in_every_language(message: str) -> list[str]:
    """To find a stored text again, although the owner may have changed the language since."""
    return [trans_real.translation(locale).gettext(message) for locale in LOCALES.values()]


def first_fault(error: ValidationError, whole: str) -> str:
    """`whole` names the place of a fault that is in no field."""
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or whole}: {fault['msg']}"
