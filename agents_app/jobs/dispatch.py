"""Offers queued jobs to the workers, and lets exactly one of them claim each."""

from datetime import datetime
from typing import IO

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agents_app import clusters, locks
from agents_app.disk import disk_fault
from agents_app.jobs.budget_alerts import review_unannounced
from agents_app.jobs.gauges import Gauges
from agents_app.jobs.holds import note_attempt
from agents_app.jobs.missing import missing_grants
from agents_app.jobs.routing import conversation_for
from agents_app.jobs.slots import Plan, plan_slots
from agents_app.jobs.states import ask_to_stop, move
from agents_app.models import Hold, Job, Run
from agents_app.workspace.documents import BrokenFile
from agents_app.workspace.landing import git_fault

OFFER_SECONDS = 3

# Built once, because each order waits for them.
_OPEN_RUNS = Run.objects.open().select_related("job").only("agent", "stop_as", "job__state")
_QUEUE = (
    Job.objects.filter(state=Job.State.QUEUED)
    .order_by("-pk")
    .values_list("pk", "agent", "room", "tally")
)
_IN_ORDER = Job.objects.select_related("agent", "tally").order_by("pk")


def dispatch() -> None:
    """Safe to call at any time and as often as one likes: only a claim starts a process."""
    now = timezone.now()
    plan = _plan(now)
    for job in plan.start:
        if job.offered_at is None or abs(now - job.offered_at).total_seconds() > OFFER_SECONDS:
            with transaction.atomic():
                Job.objects.filter(pk=job.pk).update(offered_at=now)
                offer(job)
    if plan.park:
        ask_to_stop(Run.objects.filter(pk__in=[run.pk for run in plan.park]), Run.Outcome.PARKED)
    review_unannounced(plan.over_budget)


def offer(job: Job) -> None:
    """If it is not the job's turn, the worker's claim finds that out."""
    clusters.enqueue(clusters.AGENTS, "agents_app.runner.task.run_job", job.pk)


@transaction.atomic
def claim(job_id: int) -> tuple[Run, IO[str]] | None:
    """A new run and its lock, which is taken before anyone else can see the run."""
    plan = _plan(timezone.now())
    job = next((job for job in plan.start if job.pk == job_id), None)
    if job is None:
        Job.objects.filter(pk=job_id).update(offered_at=None)  # So that its turn is not missed.
        return None
    fields = {"conversation": job.conversation or conversation_for(job), "not_before": None}
    if not move(job, [Job.State.QUEUED], Job.State.RUNNING, **fields):
        return None
    if plan.is_attempt:
        note_attempt()
    run = Run.objects.create(job=job, agent=job.agent)
    lock = locks.try_lock(run.lock_name)
    if lock is None:
        raise RuntimeError(f"Another process holds the lock of {run}, which is new.")
    return run, lock


def _plan(now: datetime) -> Plan:
    queued = [job for job in _candidates() if job.room or not missing_grants(job.agent)]
    if not queued or disk_fault() or git_fault():
        return Plan()
    runs = list(_OPEN_RUNS.all())
    try:
        gauges = Gauges(runs)
    except BrokenFile:
        return Plan()
    over_budget = [(job, gauge) for job in queued for gauge in gauges.holding(job)]
    held = {job for job, _ in over_budget}
    free = [job for job in queued if job not in held]
    plan = plan_slots(free, runs, list(Hold.objects.all()), settings.FLEET_SLOTS, now)
    plan.over_budget = over_budget
    return plan


def _candidates() -> list[Job]:
    """Each agent's next new job, and all that have run before: their own budget may hold those."""
    next_of_each = {(agent, room, tally): pk for pk, agent, room, tally in _QUEUE.all()}
    return list(_IN_ORDER.filter(pk__in=next_of_each.values())) if next_of_each else []
