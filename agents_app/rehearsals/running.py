"""Runs a rehearsal case by case within its cap, from the command or on request from the page."""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.budgets.usage import money
from agents_app.crew.sync import refresh_crew
from agents_app.models import Agent, PlayedCase, Rehearsal, Run
from agents_app.rehearsals.cases import REHEARSALS, Case, LeftOut, cases_folder, read_cases
from agents_app.rehearsals.twin import build_twin
from agents_app.runtime.children import Lifeline
from agents_app.runtime.installation import agent_environment
from agents_app.system import doorbell, locks, queue
from agents_app.system.text import Refusal, headline
from agents_app.workspace.locale import current_language, owners_locale

LOCK = "rehearsal"
RECORD = "record.json"
"""In the twin's home: what its process has to report."""
DATABASE = "state/fleet.sqlite3"

CASE_BUDGET = Decimal(2)
LAST_REPLY = Decimal(1)
"""What is kept back from the cap, since a budget stops a job only after the reply under way."""

CASE_SECONDS = 1800
START_SECONDS = 300
KEPT_OF_A_CASE = 5


def survey_cases(agent: Agent | None) -> tuple[list[Case], list[LeftOut]]:
    """Return an agent's cases, or with None the whole crew's, and those that may be missed."""
    left_out: list[LeftOut] = []
    cases = [case for case in read_cases(refresh_crew(), left_out) if agent in (None, case.agent)]
    if agent:
        left_out = [
            one
            for one in left_out
            if one.agent == agent or (one.agent is None and (one.is_faulty or not cases))
        ]
    return cases, left_out


def cases_for(agent: Agent | None) -> list[Case]:
    """Return the cases to play. Raises `Refusal` if there is none."""
    cases, left_out = survey_cases(agent)
    if not cases:
        raise Refusal(describe_no_case(agent, left_out))
    return cases


def describe_no_case(agent: Agent | None, left_out: Sequence[LeftOut]) -> str:
    """Say what to do about having no case to play."""
    if any(one.agent for one in left_out):
        return _("No case can be played until that is mended.")
    own = settings.FLEET_WORKSPACE / REHEARSALS
    words = _(
        'There is no case for {agent}. Copy a folder in {folder}, and change "agent" and '
        "the order in its case.json."
    ).format(agent=agent or _("this crew"), folder=f"{own}/")
    if cases_folder() == own:
        return words
    first = _("That folder does not exist yet, so first copy {shipped} there.")
    return f"{words} {first.format(shipped=cases_folder())}"


def cap_for(cases: Sequence[Case]) -> Decimal:
    """Return the most that these cases may cost, in dollars."""
    return CASE_BUDGET * len(cases) + LAST_REPLY


def current_rehearsal() -> Rehearsal | None:
    """Return the rehearsal that is running or about to. One that a crash broke off is neither."""
    latest = Rehearsal.objects.order_by("pk").last()
    if latest is None or latest.ended_at:
        return None
    if latest.is_started:
        return latest if locks.is_held(LOCK) else None
    return latest if (timezone.now() - latest.created_at).total_seconds() < START_SECONDS else None


@transaction.atomic
def create_rehearsal(agent: Agent | None, cap: Decimal) -> Rehearsal:
    """Record the owner's yes to a rehearsal that costs at most `cap`."""
    if cap <= LAST_REPLY:
        raise Refusal(_("The cap must be above {least}.").format(least=money(LAST_REPLY)))
    if current_rehearsal():
        raise Refusal(_("A rehearsal is under way. Wait for it, or stop it on its page."))
    doorbell.refresh_pages()
    return Rehearsal.objects.create(agent=agent, cap=cap)


@transaction.atomic
def request_rehearsal(agent: Agent, cap: Decimal) -> None:
    """Have a worker rehearse an agent."""
    seconds = CASE_SECONDS * (len(cases_for(agent)) + 1)
    rehearsal = create_rehearsal(agent, cap)
    queue.enqueue(queue.CHORES, f"{__name__}.run_requested", rehearsal.pk, timeout_seconds=seconds)


@owners_locale()
def run_requested(rehearsal_id: int) -> None:
    """Run a rehearsal from the page, unless its task comes twice or too late."""
    if (rehearsal := current_rehearsal()) and rehearsal.pk == rehearsal_id:
        rehearse(rehearsal)


def stop_rehearsal() -> None:
    if rehearsal := current_rehearsal():
        _end(rehearsal, _("You stopped it."))
    doorbell.refresh_pages()  # A page may still show one that a crash broke off.


def rehearse(
    rehearsal: Rehearsal, on_case: Callable[[Case], None] = lambda case: None
) -> list[PlayedCase]:
    """Play the cases one after another, and store what came of each."""
    with locks.holding(LOCK):
        waiting = Rehearsal.objects.filter(pk=rehearsal.pk, is_started=False, ended_at=None)
        if not waiting.update(is_started=True):
            return []
        fault = _("It was broken off.")
        try:
            for case in cases_for(rehearsal.agent):
                on_case(case)
                _play(rehearsal, case)
            fault = ""
        except (Refusal, OSError) as error:
            fault = str(error)
        except KeyboardInterrupt:
            fault = _("You stopped it.")
        finally:
            _end(rehearsal, fault)
    return list(rehearsal.cases.order_by("pk"))


def _play(rehearsal: Rehearsal, case: Case) -> None:
    """Play a case and store it. Raises `Refusal` if the rehearsal cannot go on."""
    budget = min(CASE_BUDGET, rehearsal.cap - rehearsal.cost - LAST_REPLY)
    if budget <= 0:
        raise Refusal(_("The cap leaves nothing for {case} and after.").format(case=case.name))
    crew = [agent for agent in refresh_crew() if not agent.broken or agent == case.agent]
    with build_twin(case, crew, float(budget)) as home:
        record = _run_process(rehearsal, case, home)
    is_held = record.pop("is_held")
    if Decimal(record["cost"]) or not is_held:
        with transaction.atomic():
            rehearsal.cases.create(agent=case.agent, name=case.name, **record)
            same = PlayedCase.objects.filter(agent=case.agent, name=case.name)
            same.exclude(pk__in=same.order_by("-pk")[:KEPT_OF_A_CASE]).delete()
            # The report on a case that was renamed or removed would otherwise stand for ever.
            names = [folder.name for folder in cases_folder().iterdir()]
            PlayedCase.objects.filter(agent=case.agent).exclude(name__in=names).delete()
            doorbell.refresh_pages()
    if is_held:  # No sign-in or a usage limit would stop the next case too.
        raise Refusal(record["result"])


def _run_process(rehearsal: Rehearsal, case: Case, home: Path) -> dict[str, Any]:
    """Run Fleet in the twin with the way to the model and no other variable of the owner's."""
    variables = {
        **agent_environment(),
        "FLEET_HOME": str(home),
        "FLEET_LANGUAGE": current_language(),
        "FLEET_TIME_ZONE": timezone.get_current_timezone_name(),
        "FLEET_CLAUDE_PATH": str(settings.FLEET_CLAUDE_PATH or ""),
        "FLEET_SILENCE_SECONDS": str(settings.FLEET_SILENCE_SECONDS),
        "FLEET_RETRY_SECONDS": "1",
        "FLEET_PARK_AFTER_SECONDS": "0.001",  # A question is answered between two runs.
    }
    lifeline = Lifeline([sys.executable, "-P", "-m", "fleet_project", "play_case"], [])
    log = home / "log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            lifeline.command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=home,
            env=variables,
            pass_fds=lifeline.descriptors,
            start_new_session=True,
        )
    try:
        stop = _watch(rehearsal, case, process)
    finally:
        lifeline.cut()
        process.wait()
    with suppress(FileNotFoundError, ValueError):
        record: dict[str, Any] = json.loads((home / RECORD).read_bytes())
        if not stop:
            return record
    cause = headline(log.read_text(errors="replace").strip().rpartition("\n")[2], 500)
    stop = stop or _("{case} could not be played: {cause}").format(case=case.name, cause=cause)
    if cost := _cost_in(home):
        words = _("Until then, {case} had cost at least {cost}.")
        stop = f"{stop} {words.format(case=case.name, cost=money(cost))}"
    raise Refusal(stop)


def _watch(rehearsal: Rehearsal, case: Case, process: subprocess.Popen[bytes]) -> str:
    """Wait until the twin's process has ended, or return why it has to be stopped."""
    deadline = time.monotonic() + CASE_SECONDS
    with suppress(KeyboardInterrupt):
        while Rehearsal.objects.filter(pk=rehearsal.pk, ended_at=None).exists():
            if process.poll() is not None:
                return ""
            if time.monotonic() > deadline:
                words = _("{case} had not ended after {minutes} minutes.")
                return words.format(case=case.name, minutes=CASE_SECONDS // 60)
            time.sleep(0.25)
    return _("You stopped it.")


def _cost_in(home: Path) -> Decimal:
    """Return what a twin had booked when its process ended without a record."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(home / DATABASE)) as database:
        [cost] = database.execute(f"SELECT TOTAL(cost) FROM {Run._meta.db_table}").fetchone()
        return Decimal(str(cost))
    return Decimal(0)


def _end(rehearsal: Rehearsal, fault: str) -> None:
    Rehearsal.objects.filter(pk=rehearsal.pk).update(ended_at=timezone.now(), fault=fault)
    rehearsal.refresh_from_db()
    doorbell.refresh_pages()
