"""An agent's rehearsal: what it may cost, the button, and the latest reports."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agents_app.cockpit.replies import action, say
from agents_app.cockpit.views.agents import find_agent
from agents_app.models import Rehearsal
from agents_app.rehearsals.report import latest_reports
from agents_app.rehearsals.running import (
    cap_for,
    cases_for,
    current_rehearsal,
    describe_no_case,
    request_rehearsal,
    stop_rehearsal,
    survey_cases,
)
from agents_app.system.text import Refusal


def rehearsal(request: HttpRequest, folder: str) -> HttpResponse:
    agent = find_agent(folder)
    cases, left_out = survey_cases(agent)
    context = {
        "agent": agent,
        "cases": cases,
        "left_out": left_out,
        "problem": "" if cases else describe_no_case(agent, left_out),
        "cap": cap_for(cases),
        "current": current_rehearsal(),
        "latest": Rehearsal.objects.filter(Q(agent=agent) | Q(agent=None)).order_by("pk").last(),
        "reports": latest_reports(agent),
    }
    return render(request, "crew/rehearsal.html", context)


@action
def start(request: HttpRequest, folder: str) -> HttpResponse:
    agent = find_agent(folder)
    cap = cap_for(cases_for(agent))
    if request.POST.get("cap") != str(cap):
        raise Refusal(_("The cases have changed, and so has the cap. Reload the page."))
    request_rehearsal(agent, cap)
    return say()


@action
def stop(request: HttpRequest) -> HttpResponse:
    stop_rehearsal()
    return say()
