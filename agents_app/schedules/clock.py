"""The sweep's look at the clock, and the way back for what a job by the clock has found."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Q
from django.utils import timezone

from agents_app.desk.notices import post_notice
from agents_app.desk.notifiers import Notifier, register_notifier
from agents_app.jobs.recovery import register_sweep, run_each
from agents_app.models import Agent, Hold, Job
from agents_app.schedules.follow_ups import start_due_follow_ups
from agents_app.schedules.recurring import FAR_AHEAD, start_due_schedules

LONGEST_HOLD = timedelta(days=32)

_last_look: object = None


@register_sweep
def look_at_clock(crew: Sequence[Agent]) -> None:
    """All is due on a full minute, so within one only a change of file or zone is worth a look."""
    global _last_look
    now = timezone.now()
    files = [agent.fingerprint for agent in crew]
    look = (now.timestamp() // 60, timezone.get_default_timezone_name(), files)
    if look != _last_look:
        run_each(
            [
                partial(_forget_wrong_times, now),
                partial(start_due_schedules, crew, now),
                partial(start_due_follow_ups, now),
            ]
        )
        _last_look = look


def _forget_wrong_times(now: datetime) -> None:
    """What began to wait while the clock was far ahead would wait until that day comes."""
    ahead = now + FAR_AHEAD
    Job.objects.filter(state=Job.State.QUEUED, not_before__gt=ahead).update(not_before=None)
    Agent.objects.filter(watching_since__gt=ahead).update(watching_since=now)
    # A usage limit may really last for weeks, but not so long, and it cannot begin in the future.
    wrong = Q(created_at__gt=ahead) | Q(retry_at__gt=now + LONGEST_HOLD)
    Hold.objects.filter(wrong).exclude(retry_at=None).update(created_at=now, retry_at=now)


@register_notifier
class ResultNotifier(Notifier):
    """Nobody is watching a job that the clock has started, so its result goes to the desk."""

    def job_done(self, job: Job) -> None:
        if job.origin == Job.Origin.SCHEDULE and job.result:
            post_notice(job.agent, job, job.result)
