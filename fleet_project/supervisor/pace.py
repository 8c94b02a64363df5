"""How often the supervisor looks: each second while there is work, and less often at rest."""

from time import monotonic

from django.conf import settings

from agents_app.models import Job

TICK_SECONDS = 1.0
REST_TICK_SECONDS = 3.0
REST_AFTER_SECONDS = 30

_WORK = Job.objects.filter(state__in=[Job.State.QUEUED, *Job.ACTIVE]).values("pk")


class Pace:
    """An order never waits for a tick, because it rings the workers itself."""

    def __init__(self) -> None:
        self._busy_at = monotonic()

    def look(self) -> None:
        if _WORK.exists():
            self._busy_at = monotonic()

    @property
    def seconds(self) -> float:
        if monotonic() - self._busy_at < REST_AFTER_SECONDS:
            return TICK_SECONDS
        # A child is pinged at one tick and heard at the next, which must be before it is given up.
        return min(REST_TICK_SECONDS, float(settings.FLEET_WEDGED_SECONDS) / 3)
