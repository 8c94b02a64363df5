"""The crew, and each agent's pages."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents_app.cockpit.inbox_rows import inbox_rows, sort_inbox
from agents_app.handoffs.drops import list_inbox
from agents_app.jobs.crew import refresh_crew
from agents_app.models import Agent, Job

PAGE_SIZE = 50


@dataclass(frozen=True)
class Member:
    agent: Agent
    jobs: list[Job]
    """Its unfinished jobs, the one that says most about it first."""


def crew_at_work() -> list[Member]:
    rank = [Job.State.RUNNING, Job.State.WAITING, Job.State.PARKED, Job.State.QUEUED]
    unfinished = Job.objects.filter(state__in=rank).order_by("pk")
    jobs = sorted(unfinished, key=lambda job: rank.index(Job.State(job.state)))
    return [
        Member(agent, [job for job in jobs if job.agent_id == agent.pk]) for agent in refresh_crew()
    ]


def crew(request: HttpRequest) -> HttpResponse:
    return render(request, "crew/crew.html", {"crew": crew_at_work()})


def find_agent(folder: str) -> Agent:
    present = {agent.folder: agent for agent in refresh_crew()}
    return present.get(folder) or get_object_or_404(Agent, folder=folder)


def inbox(request: HttpRequest, folder: str) -> HttpResponse:
    agent = find_agent(folder)
    files = Paginator(sort_inbox(agent, list_inbox(agent)), PAGE_SIZE)
    page = files.get_page(request.GET.get("page"))
    context = {"agent": agent, "page": page, "rows": inbox_rows(agent, page)}
    return render(request, "crew/inbox.html", context)


def history(request: HttpRequest, folder: str) -> HttpResponse:
    agent = find_agent(folder)
    page = Paginator(agent.jobs.order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "crew/history.html", {"agent": agent, "page": page})
