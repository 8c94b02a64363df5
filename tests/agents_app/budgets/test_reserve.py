"""A share of the subscription's limit is kept for the owner's own orders."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from agents_app.budgets.limits import read_budgets
from agents_app.budgets.reserve import record_windows
from agents_app.jobs.control import tell_job
from agents_app.jobs.dispatch import claim
from agents_app.jobs.orders import start_automatic_job
from agents_app.jobs.queue import move_to_front
from agents_app.models import Job
from agents_app.runtime.stream import WindowUsed
from agents_app.schedules.recurring import run_schedule_now
from agents_app.workspace.editing import version_of
from agents_app.workspace.reading import BrokenFile
from tests.steps import order


@pytest.fixture(autouse=True)
def budgets(workspace):
    (workspace / "budgets.json").write_text('{"reserve_percent": 20}')
    return workspace / "budgets.json"


def report(percent, hours=1, name="five_hour"):
    record_windows([WindowUsed(name, percent, timezone.now() + timedelta(hours=hours))])


def scheduled(agent, origin="schedule", **more):
    return start_automatic_job(agent, "Brief", origin=origin, background="", hops=0, **more)


@pytest.mark.parametrize(
    ("percent", "hours", "waits"), [(80, 1, True), (79, 1, False), (99, -1, False)]
)
def test_an_unattended_job_waits_while_only_the_reserve_is_left(anna, owner, percent, hours, waits):
    report(percent, hours)
    report(5, 100, "seven_day")
    job = scheduled(anna)
    assert ("kept for your own orders" in owner.get(job.get_absolute_url()).text) == waits
    assert (claim(job.pk) is None) == waits


def test_without_a_reserve_nothing_waits(anna, budgets):
    budgets.unlink()
    report(100)
    assert claim(scheduled(anna).pk)


def test_the_owners_order_overtakes_the_waiting_job_of_the_same_agent(anna):
    report(90)
    scheduled(anna)
    assert claim(order("Prepare the meeting", to=anna).pk)


def test_a_job_that_the_owner_writes_to_starts(anna):
    report(90)
    job = scheduled(anna)
    tell_job(job.pk, "Now, please", origin=Job.Origin.COCKPIT)
    assert claim(job.pk)


def test_the_answer_that_an_order_waits_for_starts(anna, charly):
    report(90)
    asking = order("Ask Charly", to=anna)
    answer = scheduled(charly, "handoff", parent=asking)
    assert claim(answer.pk) is None
    Job.objects.filter(pk=asking.pk).update(state=Job.State.PARKED)
    assert claim(answer.pk)


def test_so_does_the_answer_that_this_answer_waits_for(anna, charly, hire):
    report(90)
    asking = order("Ask Charly", to=anna)
    answer = scheduled(charly, "handoff", parent=asking)
    further = scheduled(hire("Otto"), "handoff", parent=answer)
    Job.objects.filter(pk=answer.pk).update(state=Job.State.PARKED)
    assert claim(further.pk) is None
    Job.objects.filter(pk=asking.pk).update(state=Job.State.PARKED)
    assert claim(further.pk)


def test_a_schedule_that_the_owner_starts_by_hand_does_not_wait(hire):
    report(90)
    bea = hire("Bea", schedules=[{"name": "Plan", "when": "0 3 1 1 *", "task": "Plan."}])
    assert claim(run_schedule_now(bea, "Plan").pk)


def test_a_job_that_the_owner_moves_to_the_front_starts(anna):
    report(90)
    job = scheduled(anna)
    move_to_front(job.pk)
    assert claim(job.pk)


@pytest.mark.parametrize(("typed", "saved"), [("30", 30), (" 30 % ", 30), ("", 0), ("off", 0)])
def test_the_page_saves_it(owner, budgets, typed, saved):
    assert 'name="reserve_percent" value="20"' in owner.get("/budgets/").text
    owner.post("/budgets/", {"reserve_percent": typed, "version": version_of([budgets])})
    assert read_budgets().reserve_percent == saved


@pytest.mark.parametrize("value", [0.2, 100, -1, "a fifth", True])
def test_anything_but_a_whole_percentage_is_refused(owner, budgets, value):
    answer = owner.post("/budgets/", {"reserve_percent": value, "version": version_of([budgets])})
    assert "is not a share" in answer.text and read_budgets().reserve_percent == 20
    budgets.write_text(json.dumps({"reserve_percent": value}))
    with pytest.raises(BrokenFile, match="from 0 to 99"):
        read_budgets()
