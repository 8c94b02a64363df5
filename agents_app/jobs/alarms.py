"""A notice that stands on the desk for as long as its cause does."""

from django.db import transaction

from agents_app.desk.notices import dismiss, post_notice
from agents_app.models import Notice
from agents_app.text import storable


class Alarm:
    def __init__(self, heading: object) -> None:
        self._heading = heading
        self._text: str | None = None

    def set(self, text: str) -> None:
        """Empty when all is well. The sweep calls this each time, so only a change is written."""
        if text == self._text:
            return
        heading = str(self._heading)
        standing = Notice.objects.filter(heading=heading, trouble=True, dismissed=False)
        with transaction.atomic():
            dismiss(standing.exclude(text=storable(text)))
            if text and not standing.exists():
                post_notice(None, None, storable(text), trouble=True, heading=heading)
        self._text = text
