"""The owner's time zone and language, either of which may change while a process runs."""

from agents_app.workspace.language import follow_language
from agents_app.workspace.time_zone import follow_time_zone


def follow_locale() -> None:
    follow_time_zone()
    follow_language()
