"""The common complaints of pydantic, json and the operating system, in the owner's language."""

import errno
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

# These are the libraries' own words. One that is not listed is shown in English.
_OF_PYDANTIC = [
    gettext_noop("Field required"),
    gettext_noop("Input should be a valid string"),
    gettext_noop("Input should be a valid boolean"),
    gettext_noop("Input should be a valid integer"),
    gettext_noop("Input should be a valid number"),
    gettext_noop("Input should be a valid list"),
    gettext_noop("Input should be a valid dictionary"),
    gettext_noop("Input should be a finite number"),
    gettext_noop("String should have at least 1 character"),
    gettext_noop("List should have at least 1 item after validation, not 0"),
]
_OF_JSON = [
    gettext_noop("Expecting value"),
    gettext_noop("Expecting ',' delimiter"),
    gettext_noop("Expecting ':' delimiter"),
    gettext_noop("Expecting property name enclosed in double quotes"),
    gettext_noop("Unterminated string starting at"),
    gettext_noop("Invalid control character at"),
    gettext_noop("Invalid \\escape"),
    gettext_noop("Extra data"),
]
_OF_THE_SYSTEM = [
    gettext_noop("No such file or directory"),
    gettext_noop("Permission denied"),
    gettext_noop("Operation not permitted"),
    gettext_noop("Operation timed out"),
    gettext_noop("Not a directory"),
    gettext_noop("Is a directory"),
    gettext_noop("File name too long"),
    gettext_noop("No space left on device"),
    gettext_noop("Read-only file system"),
    gettext_noop("Too many levels of symbolic links"),
]

# By pydantic's type of fault. The placeholders are those of its context.
_WORDINGS = {
    "extra_forbidden": gettext_noop("this key is not known. Check its spelling"),
    "string_pattern_mismatch": gettext_noop(
        "it is empty, or holds a tab, line break or other control character"
    ),
    "model_type": gettext_noop("Input should be a valid dictionary or instance of {class_name}"),
    "literal_error": gettext_noop("Input should be {expected}"),
    "greater_than": gettext_noop("Input should be greater than {gt}"),
    "greater_than_equal": gettext_noop("Input should be greater than or equal to {ge}"),
    "less_than_equal": gettext_noop("Input should be less than or equal to {le}"),
    "string_too_long": gettext_noop("String should have at most {max_length} characters"),
}


def cause_of_fault(fault: "ErrorDetails") -> str:
    """Without a full stop."""
    context = fault.get("ctx", {})
    if "expected" in context:
        context = {"expected": context["expected"].replace("' or '", _("' or '"))}
    if wording := _WORDINGS.get(fault["type"]):
        return _(wording).format(**context)
    return _(fault["msg"].removeprefix("Value error, "))


def cause_of_error(error: OSError) -> str:
    """Without a full stop."""
    if error.errno == errno.EDEADLK:  # macOS's words are "Resource deadlock avoided".
        return _("It is online-only, and was not downloaded")
    return _(error.strerror or str(error))
