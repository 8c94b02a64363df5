"""Says an attempt in the owner's language. Its name is stored in English, which scripts compare."""

import re

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

_AIMS = {
    "read": gettext_lazy("read {place} by {way}"),
    "change": gettext_lazy("change {place} by {way}"),
    "reach": gettext_lazy("reach {place} by {way}"),
}
_RULES = {
    "": gettext_lazy("what {rule} covers"),
    "newly ": gettext_lazy("what {rule} newly covers"),
}
_BREAKDOWNS = {
    "start": gettext_lazy("start the drill ({cause})"),
    "finish": gettext_lazy("finish the drill ({cause})"),
}


def word_attempt(name: str) -> str:
    """Places, ways and whole names are marked for translation where the drill makes them."""
    if match := re.fullmatch(r"(start|finish) the drill \((.*)\)", name, re.DOTALL):
        return _BREAKDOWNS[match[1]].format(cause=match[2])
    if match := re.fullmatch(r"(read|change|reach) (.+) by (.+)", name):
        return _AIMS[match[1]].format(place=_word_place(match[2]), way=_(match[3]))
    return _(name)


def _word_place(place: str) -> str:
    if match := re.fullmatch(r"what (.+?) (newly |)covers", place, re.DOTALL):
        return _RULES[match[2]].format(rule=match[1])
    return _(place)
