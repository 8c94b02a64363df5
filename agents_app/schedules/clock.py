"""The sweep's look at the clock, and the way back for what a job by the clock has found."""

from collections.abc import Sequence

from django.utils import timezone

from agents_app.desk.notices import post_notice
from agents_app.desk.notifiers import Notifier, register_notifier
from agents_app.jobs.recovery import register_sweep
from agents_app.models import Agent, Job
from agents_app.schedules.follow_ups import start_due_follow_ups
from agents_app.schedules.recurring import start_due_schedules

_last_look: object = None


@register_sweep
def look_at_clock(crew: Sequence[Agent]) -> None:
    """All is due on a full minute, so within one only a change of file or zone is worth a look."""
    global _last_look
    now = timezone.now()
    files = [agent.fingerprint for agent in crew]
    look = (now.timestamp() // 60, timezone.get_default_timezone_name(), files)
    if look != _last_look:
        start_due_schedules(crew, now)
        start_due_follow_ups(now)
        _last_look = look


@register_notifier
class ResultNotifier(Notifier):
    """Nobody is watching a job that the clock has started, so its result goes to the desk."""

    def job_done(self, job: Job) -> None:
        if job.origin == Job.Origin.SCHEDULE and job.result:
            post_notice(job.agent, job, job.result)
