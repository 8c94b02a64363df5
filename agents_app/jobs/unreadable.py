"""Tells the owner of the files that Fleet could not read."""

import time
from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.jobs.alarms import Alarm
from agents_app.jobs.crew import refresh_crew
from agents_app.jobs.recovery import register_sweep
from agents_app.models import Agent
from agents_app.text import headline, storable
from agents_app.workspace.causes import cause_of_error
from agents_app.workspace.failed_reads import recent_failures

MAX_NAMES = 5
RETRY_SECONDS = 60

_alarm = Alarm(gettext_lazy("Files could not be read"))
_next_try = 0.0


@register_sweep
def watch_failed_reads(crew: Sequence[Agent]) -> None:
    failures = recent_failures()
    if failures and any(agent.broken for agent in crew):
        _read_crew_again()
    lines = [
        f"- {headline(storable(path), 300)}: {cause_of_error(failures[path])}."
        for path in sorted(failures)[:MAX_NAMES]
    ]
    if len(failures) > MAX_NAMES:
        lines.append("- …")
    advice = _(
        "Pages, searches and jobs may lack what is in them. Check that the drive or the sync "
        "client is running, and have it keep these files on this device. On a Mac, also look "
        "under Privacy & Security in System Settings."
    )
    _alarm.set("\n".join([*lines, "", advice]) if failures else "")


def _read_crew_again() -> None:
    """An agent's files are otherwise read only when they change, and coming online is no change."""
    global _next_try
    if time.monotonic() >= _next_try:
        _next_try = time.monotonic() + RETRY_SECONDS
        refresh_crew(afresh=True)
