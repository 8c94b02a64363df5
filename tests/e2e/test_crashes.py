"""kill -9 and freezes, of every kind of process."""

import signal
import time
from functools import partial

import psutil
import pytest

from agents_app.runtime.scripted import Call, Say
from tests.e2e.installation import ROLES, is_alive, wait_for
from tests.e2e.scripts import ask, asks, thinks_until
from tests.marks import thorough

SHELL = {".claude/settings.json": {"permissions": {"allow": ["Bash"]}}}


def sleepers(fleet):
    return fleet.find(lambda process: process.cmdline() == ["sleep", "600"])


def start_long_command(fleet, name):
    """A job whose first run is deep in a shell command, and a second job queued behind it."""
    fleet.hire(name, SHELL)

    def script(request):
        yield Call("Bash", command="(setsid sleep 600 &) ; tail -f /dev/null", timeout=600_000)
        yield Say("Back again.")

    job = fleet.order(f"{name}, work", script)
    queued = fleet.order(f"{name}, then this")
    wait_for(lambda: sleepers(fleet))
    [agent] = fleet.agents()
    return job, queued, agent, [agent, *agent.children(recursive=True), *sleepers(fleet)]


def test_no_process_outside_the_installation_can_become_a_victim(running):
    stranger = psutil.Process()
    assert [running.above(stranger, role) for role in ROLES] == [None] * len(ROLES)


@pytest.mark.parametrize("victim", [*ROLES[:3], *map(thorough, ROLES[3:])])
def test_a_job_resumes_by_itself_with_no_orphan_and_never_two_processes(running, victim):
    job, queued, agent, family = start_long_command(running, victim.capitalize())
    running.above(agent, victim).kill()

    def is_done():
        assert len({*running.agents(), *filter(is_alive, [agent])}) <= 1
        return running.state(queued) == "done"

    wait_for(is_done)
    assert running.outcome(job)["result"] == "Back again."
    wait_for(lambda: not any(map(is_alive, family)), 5)
    assert "The process died. Fleet resumes the job." in running.page(job)


@pytest.mark.parametrize("number", [signal.SIGKILL, thorough(signal.SIGINT)])
def test_ending_the_supervisor_leaves_nothing_and_the_next_start_goes_on(fleet, number):
    fleet.up()
    job, queued, _, family = start_long_command(fleet, "Worker")
    assert fleet.stop(number) == (0 if number == signal.SIGINT else -9)
    assert not any(map(is_alive, family))

    fleet.up()
    assert fleet.outcome(job)["result"] == "Back again."
    assert fleet.outcome(queued)["state"] == "done"
    assert ("The process died" in fleet.page(job)) == (number == signal.SIGKILL)


def test_a_job_resumes_twice_at_most(running):
    running.hire("Doomed")
    job = running.order("Doomed, think", thinks_until(running.model.gate()))
    queued = running.order("Doomed, then this")
    for attempt in (1, 2, 3):
        wait_for(lambda count=attempt: len(running.model.requests_for("Doomed, think")) == count)
        running.agents()[0].kill()

    failed = running.outcome(job)
    assert failed["state"] == "failed"
    assert "died 3 times" in failed["result"]
    assert running.outcome(queued)["state"] == "done"


def has_started_for(fleet, agent, order, seconds):
    """Whether the process has computed for so long, or has already reached the model."""
    return sum(agent.cpu_times()[:2]) >= seconds or fleet.model.requests_for(order)


@pytest.mark.thorough
def test_a_worker_killed_at_any_early_moment_loses_and_doubles_nothing(running):
    running.hire("Early")
    for step in range(8):
        order = f"Early, take {step}"
        gate = running.model.gate()
        job = running.order(order, thinks_until(gate))
        agent = wait_for(running.agents)[0]
        worker = running.above(agent, "worker")
        wait_for(partial(has_started_for, running, agent, order, step * 0.08))
        worker.kill()
        gate.set()
        running.reach(job, "done")
        last = running.model.requests_for(order)[-1]
        assert last.text.count(f"-order-{job}.md.") == 1


def test_a_crash_while_waiting_parks_the_job(running):
    running.hire("Waiter")
    job = running.order("Waiter, book it", asks)
    running.reach(job, "waiting")
    running.above(running.agents()[0], "worker").kill()
    running.reach(job, "parked")
    running.answer(job, "The blue one")

    assert running.outcome(job)["state"] == "done"
    assert running.model.requests_for("Waiter, book it")[-1].text.count("The blue one") == 1


def test_a_crash_just_after_an_answer_does_not_repeat_it(running):
    running.hire("Heard")
    gate = running.model.gate()

    def script(request):
        yield ask()
        yield from thinks_until(gate)(request)

    job = running.order("Heard, book it", script)
    running.answer(job, "The blue one")
    wait_for(lambda: len(running.model.requests_for("Heard, book it")) == 2)
    running.agents()[0].kill()
    gate.set()

    assert running.outcome(job)["state"] == "done"
    assert running.model.requests_for("Heard, book it")[-1].text.count("The blue one") == 1


@pytest.mark.thorough
def test_dead_and_wedged_children_are_restarted(fleet):
    fleet.environment["FLEET_WEDGED_SECONDS"] = "4"
    fleet.up()

    for name, blow in [("cockpit", "kill"), ("cockpit", "suspend"), ("chores", "kill")]:
        child, returns = fleet.child(name), fleet.said.count("is back")
        getattr(child, blow)()
        wait_for(lambda child=child: not is_alive(child))
        wait_for(lambda returns=returns: fleet.said.count("is back") > returns)
        assert fleet.is_healthy()

    # One of the idle workers holds the queue's lock, and takes it to the grave.
    [sentinel] = fleet.child("agents").children()
    for process in sentinel.children():
        process.kill()
    assert fleet.outcome(fleet.order("Anna, still there?"))["state"] == "done"
    assert "The agents process stopped answering" in fleet.said

    gate = fleet.model.gate()
    job = fleet.order("Anna, think", thinks_until(gate))
    wait_for(lambda: fleet.model.requests_for("Anna, think"))
    fleet.above(fleet.agents()[0], "worker").suspend()
    gate.set()
    assert fleet.outcome(job)["state"] == "done"
    assert "frozen worker" in fleet.said


def test_silence_stops_a_job_but_sleep_and_waiting_do_not(fleet):
    fleet.environment.update(FLEET_SILENCE_SECONDS="5", FLEET_WEDGED_SECONDS="5")
    fleet.up()
    gate = fleet.model.gate()
    sleeper = fleet.order("Anna, think", thinks_until(gate))
    waiter = fleet.order("Charly, book it", asks)
    fleet.reach(waiter, "waiting")

    everything = fleet.processes()
    fleet.supervisor.send_signal(signal.SIGSTOP)
    for process in everything:
        process.suspend()
    time.sleep(9)  # The machine sleeps for longer than either limit.
    for process in everything:
        process.resume()
    fleet.supervisor.send_signal(signal.SIGCONT)
    fleet.reach(fleet.order("Bea, still there?"), "done")  # By then each watch has seen the clock.
    gate.set()
    assert fleet.outcome(sleeper)["state"] == "done"
    assert "restarting" not in fleet.said

    silent = fleet.outcome(fleet.order("Anna, hang", thinks_until(fleet.model.gate())))
    assert silent["state"] == "failed"
    assert "was silent for 5 seconds" in silent["result"]
    assert fleet.state(waiter) == "waiting"
    assert len(fleet.agents()) == 1
