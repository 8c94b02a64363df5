"""A moment in words, always with its weekday."""

from datetime import datetime

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import pgettext


def for_owner(moment: datetime) -> str:
    return date_format(timezone.localtime(moment), pgettext("date format", "D j M Y, H:i"))


def for_agent(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%A, %Y-%m-%d at %H:%M}"
