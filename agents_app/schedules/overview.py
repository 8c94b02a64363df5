"""The cockpit's records in a few lines, for the morning brief.

They name what there is and do not quote it: no result, answer, file or word of a peer.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents_app.desk.kinds import kind_of
from agents_app.jobs.asking import QUESTION
from agents_app.models import Agent, Decision, FollowUp, Job, Notice
from agents_app.schedules.follow_ups import FOLLOW_UP
from agents_app.text import headline
from agents_app.workspace.pipeline import Urgency, read_pipeline

MAX_LINES = 20
MAX_WORDS_LENGTH = 120
TITLED_KINDS = [QUESTION, "handoff", "approval", FOLLOW_UP]
"""The titles of other kinds quote commands, instructions or peers."""


def overview(asking: Job | None, since: datetime) -> str:
    jobs = Job.objects.select_related("agent").exclude(pk=asking.pk if asking else 0)
    troubled = Notice.objects.filter(dismissed=False, trouble=True).values("job")
    stuck = jobs.filter(
        Q(finished_at__gte=since) | Q(pk__in=troubled),
        state__in=[Job.State.FAILED, Job.State.BLOCKED],
    )
    done = jobs.filter(state=Job.State.DONE, finished_at__gte=since)
    sections = [
        _desk(),
        _jobs("Failed or blocked", stuck.order_by("-finished_at")),
        _jobs("Unfinished", jobs.filter(state__in=Job.UNFINISHED).order_by("pk")),
        _jobs(f"Done since {_time(since)}", done.order_by("-finished_at")),
        *_boards(),
        _follow_ups(),
    ]
    return "\n\n".join(sections)


def _desk() -> str:
    decisions = Decision.objects.open().select_related("agent", "job")
    lines = [_decision_line(decision) for decision in decisions[:MAX_LINES]]
    return _section("Undecided on the desk", lines, decisions.count())


def _decision_line(decision: Decision) -> str:
    speaker = kind_of(decision).speaker(decision)
    line = f"{decision.kind}, {speaker}, since {_time(decision.created_at)}"
    job = decision.job
    if decision.kind in TITLED_KINDS and not (job and _is_a_peers(job)):
        line += f": {_short(decision.title)}"
    if job and job.state in (Job.State.WAITING, Job.State.PARKED):
        line += f" (job {job.pk} waits)"
    return line


def _jobs(heading: str, jobs: QuerySet[Job]) -> str:
    return _section(heading, [_job_line(job) for job in jobs[:MAX_LINES]], jobs.count())


def _job_line(job: Job) -> str:
    line = f"Job {job.pk}, {job.agent}, {job.state}, {_time(job.finished_at or job.created_at)}"
    if _is_a_peers(job):
        return f"{line}: for a peer"
    cause = f" (cause: {_short(job.result)})" if job.is_retryable else ""
    return f"{line}: {_short(str(job))}{cause}"


def _is_a_peers(job: Job) -> bool:
    return job.origin == Job.Origin.PEER or bool(job.room)


def _boards() -> list[str]:
    pipeline = read_pipeline(Agent.objects.crew(), timezone.localdate())
    sections = []
    for urgency, heading in [
        (Urgency.OVERDUE, "Overdue"),
        (Urgency.TODAY, "Due today"),
        (Urgency.WEEK, "Due in the next 7 days"),
    ]:
        lines = [
            f"{item.row.due}, {item.agent}, {_short(item.row.case)}: {_short(item.row.next_step)}"
            for item in pipeline.items
            if item.urgency == urgency
        ]
        sections.append(_section(heading, lines, len(lines)))
    if unread := [agent.name for agent, _ in pipeline.problems]:
        sections.append(_section("Boards that cannot be read", unread, len(unread)))
    return sections


def _follow_ups() -> str:
    soon = FollowUp.objects.accepted().filter(due_at__lte=timezone.now() + timedelta(days=7))
    lines = [
        f"{_time(one.due_at)}, {one.decision.agent}: {_short(one.task)}" for one in soon[:MAX_LINES]
    ]
    return _section("Follow-ups in the next 7 days", lines, soon.count())


def _section(heading: str, lines: Sequence[str], count: int) -> str:
    shown = [f"- {line}" for line in lines[:MAX_LINES]]
    more = [f"… and {count - len(shown)} more"] if count > len(shown) else []
    return "\n".join([f"## {heading}: {count}", *shown, *more])


def _short(text: str) -> str:
    return headline(text, MAX_WORDS_LENGTH)


def _time(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"
