"""Plays one case. This runs in a process of its own, whose home is the twin."""

import json
import time
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.files import File
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.budgets.usage import why_over_budget
from agents_app.crew.sync import refresh_crew
from agents_app.desk.decisions import decide
from agents_app.desk.kinds import NO, TERMINAL
from agents_app.jobs.dispatch import why_held
from agents_app.jobs.orders import place_order
from agents_app.jobs.questions import PERMISSION, QUESTION, REQUEST
from agents_app.jobs.routing import choose_route
from agents_app.models import Agent, Decision, Event, Hold, Job
from agents_app.rehearsals.cases import CASE_FILE, Case, LeftOut, read_case
from agents_app.rehearsals.judging import judge, written_texts
from agents_app.rehearsals.twin import CASE, FORMER_FOLDERS
from agents_app.runner.task import run_job
from agents_app.system.text import Refusal, clip

MAX_RUNS = 8
MAX_SHOWN_FILES = 20
MAX_SHOWN_LENGTH = 20_000


def play_case() -> dict[str, Any]:
    """Give the case's order, stand in for the owner until the job ends, and return its record."""
    folder = settings.FLEET_HOME / CASE
    if settings.FLEET_HOME.parts[-3:] != ("state", "run", "rehearsal") or Job.objects.exists():
        raise Refusal("This command is a step of `fleet rehearse`, and runs only in its twin.")
    refresh_crew()
    for name, former in json.loads((settings.FLEET_HOME / FORMER_FOLDERS).read_bytes()).items():
        Agent.objects.filter(folder=name).update(former_folders=former)
    case = read_case(folder, refresh_crew())
    if isinstance(case, LeftOut):
        raise Refusal(case.reason)
    with ExitStack() as stack:
        attached = [path for path in sorted(folder.iterdir()) if path.name != CASE_FILE]
        files = [File(stack.enter_context(path.open("rb")), path.name) for path in attached]
        route = choose_route(case.script.order, to=case.agent)
        job = place_order(case.script.order, origin=Job.Origin.TERMINAL, files=files, route=route)
    stop = _run_to_the_end(job, case)
    texts = list(written_texts(job).items())[:MAX_SHOWN_FILES]
    return {
        "is_held": Hold.objects.exists(),
        "order": job.text,
        "state": job.state,
        "result": clip(stop or job.result, MAX_SHOWN_LENGTH),
        "cost": str(sum(run.cost for run in job.runs.all())),
        "checks": judge(job, case, stop),
        "story": _story(job),
        "files": {path: clip(text, MAX_SHOWN_LENGTH) for path, text in texts},
    }


def _run_to_the_end(job: Job, case: Case) -> str:
    """Run the job until it ends or is passed on. Return what else stopped it, or nothing."""
    for _run in range(MAX_RUNS):
        run_job(job.pk)
        job.refresh_from_db()
        if not job.is_unfinished or job.agent != case.agent:
            return ""
        if hold := Hold.objects.first():
            return f"{hold}. {hold.detail}".strip()
        if why_over_budget(job):
            return _("The case has used its share of the cap.")
        if job.not_before:
            time.sleep(max((job.not_before - timezone.now()).total_seconds(), 0))
        _answer(case)
    return why_held(job, [], timezone.now()) or _(
        "The job had not ended after {count} runs."
    ).format(count=MAX_RUNS)


def _answer(case: Case) -> None:
    """Answer each question as the case says, and say no to a permission or asking a colleague."""
    words = case.script.answer or _("I do not know. Mark it as missing, and go on without it.")
    for decision in Decision.objects.open().filter(kind__in=[QUESTION, PERMISSION, REQUEST]):
        decide(decision.pk, words if decision.kind == QUESTION else NO, channel=TERMINAL)


def _story(job: Job) -> list[dict[str, Any]]:
    """Return what was said and called, with what came back from the calls that failed."""
    events = [
        event
        for event in job.events.all()
        if event.kind != Event.Kind.OUTPUT or event.data.get("failed")
    ]
    return [{"kind": event.kind, "text": clip(event.text, MAX_SHOWN_LENGTH)} for event in events]
