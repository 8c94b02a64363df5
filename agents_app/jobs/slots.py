"""The policy for slots: which jobs start now, and which waiting runs make room."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.disk import disk_fault
from agents_app.jobs.gauges import Gauge, why_over_budget
from agents_app.jobs.missing import granted_folder_fault
from agents_app.models import Hold, Job, Run
from agents_app.workspace.landing import git_fault


@dataclass
class Plan:
    start: list[Job] = field(default_factory=list)
    park: list[Run] = field(default_factory=list)
    over_budget: list[tuple[Job, Gauge]] = field(default_factory=list)
    is_attempt: bool = False
    """Whether the job that starts is to find out if the reason for a hold has passed."""


def plan_slots(
    queued: Sequence[Job], runs: Sequence[Run], holds: Sequence[Hold], slots: int, now: datetime
) -> Plan:
    """Jobs start oldest first, and none overtakes an earlier job of the same agent.

    A confined job is the exception: it comes after all others, and leaves the last slot free.
    """
    plan = Plan()
    if not all(hold.retry_at and hold.retry_at <= now for hold in holds):
        return plan

    queued = sorted(queued, key=lambda job: bool(job.room))
    next_of_agent = {job.agent_id: job for job in reversed(queued)}
    ready = [job for job in queued if job is next_of_agent[job.agent_id] and _is_ready(job, now)]
    if holds:
        # The agents take turns at trying, in case only one agent's requests are refused.
        turn = sum(hold.attempts for hold in holds if hold.reason == Hold.Reason.ACCOUNT)
        ready, plan.is_attempt = [ready[turn % len(ready)]] if ready else [], True

    busy = {run.agent_id: run for run in runs}
    waiting = [run for run in runs if run.job.state == Job.State.WAITING and not run.stop_as]
    free = slots - len(runs)
    coming_free = sum(1 for run in runs if run.stop_as)
    for job in ready:
        if job.room and (free < 2 or job.agent_id in busy):
            continue
        if job.agent_id in busy:
            if busy[job.agent_id] in waiting:
                waiting.remove(busy[job.agent_id])
                plan.park.append(busy[job.agent_id])
        elif free > 0:
            free -= 1
            plan.start.append(job)
        elif coming_free > 0:
            coming_free -= 1
        elif waiting:
            plan.park.append(waiting.pop(0))
    return plan


def why_held(job: Job, holds: Sequence[Hold], now: datetime) -> str:
    """What keeps a queued job from starting, other than its turn."""
    if job.state != Job.State.QUEUED:
        return ""
    if holds:
        return f"{holds[0]}."
    if not job.agent.present:
        return job.agent.absence
    if job.agent.broken:
        return str(job.agent.problems[0])
    if not job.room and (fault := granted_folder_fault(job.agent)):
        return fault
    if job.room and settings.FLEET_SLOTS < 2:
        return _("A peer's job never takes the last slot, so FLEET_SLOTS must be at least 2.")
    if reason := disk_fault() or git_fault() or why_over_budget(job):
        return reason
    if job.not_before and job.not_before > now:
        return _("The model's service is not answering. Fleet tries again shortly.")
    return ""


def _is_ready(job: Job, now: datetime) -> bool:
    backing_off = job.not_before is not None and job.not_before > now
    return job.agent.present and not job.agent.broken and not backing_off
