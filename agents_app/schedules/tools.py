"""The tools for follow-ups and the morning brief."""

from datetime import date, datetime, time, timedelta
from typing import Annotated

from django.utils import timezone
from pydantic import Field

from agents_app.models import FollowUp, Job
from agents_app.schedules.follow_ups import propose
from agents_app.schedules.overview import overview
from agents_app.schedules.wording import for_agent
from agents_app.tools.marking import marked
from agents_app.tools.registry import Arguments, Caller, register_tool
from agents_app.workspace.timetables import moment_of

MAX_TASK_LENGTH = 2000

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 12, 31))]
Clock = Annotated[str, Field(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]


class ProposeFollowUp(Arguments):
    day: Day = Field(description="As YYYY-MM-DD.")
    time: Clock = Field("09:00", description="As HH:MM, in the owner's time zone.")
    task: str = Field(
        min_length=1,
        max_length=MAX_TASK_LENGTH,
        description="What to do then and why, with the case and its files, in plain text.",
    )


@register_tool()
def propose_follow_up(caller: Caller, arguments: ProposeFollowUp) -> str:
    """Propose that you take something up again on a later day, once, and go on working.

    If the owner accepts, you get a new job at that time with exactly this task, and without this
    conversation. You are not told of a no, so keep the date on your board too.
    """
    wall = datetime.combine(arguments.day, time.fromisoformat(arguments.time))
    due_at = moment_of(wall, timezone.get_default_timezone())
    job = caller.run.job if caller.run else None
    follow_up = propose(caller.agent, job, arguments.task.replace("\r\n", "\n"), due_at)
    if follow_up.state == FollowUp.State.ACCEPTED:
        return "The owner has already accepted this follow-up."
    return f"The follow-up for {for_agent(due_at)} is on the owner's desk. It runs only on a yes."


class ReadOverview(Arguments):
    days: int = Field(3, ge=1, le=31, description="How far back to list jobs that have ended.")


def _may_see_overview(caller: Caller) -> bool:
    """Not in a job that a handoff, a dropped file or a peer has brought about."""
    job = caller.run.job if caller.run else None
    is_owners = job is None or job.from_owner or job.origin == Job.Origin.SCHEDULE
    return caller.agent.dispatcher and is_owners


@register_tool(offered=_may_see_overview)
def read_overview(caller: Caller, arguments: ReadOverview) -> str:
    """List the whole crew's jobs, what is undecided on the desk, and what is due within a week.

    It gives titles and dates, and no results or files. Use it for the morning brief.
    """
    since = timezone.now() - timedelta(days=arguments.days)
    job = caller.run.job if caller.run else None
    return marked("Fleet's records and the crew's boards", overview(job, since))
