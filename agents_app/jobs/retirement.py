"""Takes an agent out of the crew, and brings it back. Its folder and its history stay."""

from django.db import transaction
from django.utils.translation import gettext as _

from agents_app.jobs.crew import locate_agent, refresh_crew
from agents_app.jobs.names import fold
from agents_app.models import Agent, Job
from agents_app.text import Refusal


@transaction.atomic
def retire_agent(agent: Agent) -> None:
    unfinished = agent.jobs.filter(state__in=Job.UNFINISHED).order_by("pk")
    if job := unfinished.first():
        raise Refusal(
            _("{agent} has not finished “{job}”. Let it end or cancel it first.").format(
                agent=agent, job=job
            )
        )
    Agent.objects.filter(pk=agent.pk).update(retired=True)
    refresh_crew()


@transaction.atomic
def bring_back_agent(agent: Agent) -> None:
    """Of two agents with one name the older keeps it, so this would stop its successor."""
    crew = refresh_crew()
    agent.refresh_from_db()
    wanted = {fold(name) for name in [agent.name, *agent.aliases]}
    for other in crew:
        taken = [name for name in [other.name, *other.aliases] if fold(name) in wanted]
        if taken and other != agent:
            cause = _('"{name}" is now taken by {folder}/. Give that agent another name first.')
            raise Refusal(cause.format(name=taken[0], folder=other.folder))
    Agent.objects.filter(pk=agent.pk).update(retired=False)
    locate_agent(agent)
    if not agent.present:
        raise Refusal(agent.absence)
