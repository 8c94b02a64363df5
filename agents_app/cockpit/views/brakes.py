"""The Brakes page."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents_app.brakes.audit.differences import common_differences
from agents_app.brakes.audit.report import Audit, all_limits, audit_member
from agents_app.brakes.drill.results import Result
from agents_app.brakes.site import this_site
from agents_app.jobs.crew import refresh_crew
from agents_app.jobs.drills import results_of
from agents_app.models import Agent, Drill

# An audit rests on any file that an instruction or a hook names, so none is kept for later.
AGENTS_A_PAGE = 10


@dataclass(frozen=True)
class Member:
    agent: Agent
    audit: Audit
    drill: Drill | None

    @property
    def drill_is_stale(self) -> bool:
        return self.drill is not None and self.drill.fingerprint != self.audit.fingerprint

    def results(self) -> list[Result]:
        return results_of(self.drill) if self.drill else []

    def failures(self) -> list[Result]:
        stored = self.drill.results if self.drill else []
        return [Result(**result) for result in stored if not result["held"]]


def brakes(request: HttpRequest) -> HttpResponse:
    site = this_site()
    crew = sorted(refresh_crew(), key=lambda agent: (not agent.broken, not agent.problems))
    page = Paginator(crew, AGENTS_A_PAGE).get_page(request.GET.get("page"))
    drills = Drill.objects.in_bulk([agent.pk for agent in page])
    members = [Member(agent, audit_member(site, agent), drills.get(agent.pk)) for agent in page]
    members.sort(key=lambda member: (not member.audit.errors, not member.audit.findings))
    context = {
        "page": page,
        "members": members,
        "drills_to_go": sum(agent.drill_wanted for agent in crew),
        "limits": all_limits(),
        "differences": common_differences(site),
    }
    return render(request, "brakes/brakes.html", context)
