"""Questions and permission prompts: waiting, parking and resuming."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents_app.runtime.scripted import Call, Say
from tests.e2e.installation import wait_for
from tests.e2e.scripts import ask, asks, makes

ASK_FIRST = {".claude/settings.json": {"permissions": {"ask": ["Edit(./offers/**)"]}}}


def park(fleet, job, name):
    """A waiting job parks as soon as other work needs its agent."""
    fleet.reach(job, "waiting")
    other = fleet.order(f"{name}, meanwhile")
    fleet.reach(job, "parked")
    fleet.reach(other, "done")


def test_an_answer_sent_twice_arrives_once_in_the_same_process(running):
    running.hire("Twice")
    job = running.order("Twice, book it", asks)
    running.reach(job, "waiting")
    [item] = [item for item in running.json("desk") if item["job"] == job]
    assert (item["kind"], item["title"]) == ("question", "Which room?")

    with ThreadPoolExecutor() as pool:
        path = f"/desk/{item['id']}/decide/"
        replies = list(pool.map(lambda _: running.post(path, answer="The blue one"), range(4)))

    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]
    late = running.run("decide", item["id"], "The red one", status=1)
    assert "Already answered in the cockpit: The blue one" in late.stdout
    assert running.outcome(job)["result"] == "Thank you."
    assert running.model.requests_for("Twice, book it")[-1].text.count("The blue one") == 1
    assert "Parked until" not in running.page(job)


def test_a_parked_job_keeps_its_session_to_itself(running):
    running.hire("Keeper")
    job = running.order("Keeper, book it", asks)
    park(running, job, "Keeper")
    running.run("decide", running.open_decisions(job)[0], "-5 is fine")

    assert running.outcome(job)["result"] == "Thank you."
    assert "book it" not in running.model.requests_for("Keeper, meanwhile")[0].text.split("git")[-1]
    _, resumed = running.model.requests_for("Keeper, book it")
    assert resumed.text.count("-5 is fine") == 1
    assert len(resumed.outcomes()) == 1


def test_a_lost_session_starts_afresh_from_order_checkpoint_and_answer(running):
    running.hire("Amnesiac")

    def script(request):
        yield Say("Going on.") if "that session is gone" in request.text else ask()

    job = running.order("Amnesiac, book it", script)
    park(running, job, "Amnesiac")
    shutil.rmtree(next(running.user_home.glob(".claude/projects/*amnesiac")))
    running.answer(job, "The blue one")

    assert running.outcome(job)["result"] == "Going on."
    fresh = running.model.requests_for("Amnesiac, book it")[-1]
    assert fresh.outcomes() == []
    for part in ["Which room?", "The blue one", "Read the case. Left: the sheet."]:
        assert fresh.text.count(part) == 1
    assert "The Claude session is gone" in running.page(job)


def test_an_unreadable_session_counts_as_lost(running):
    running.hire("Garbled")

    def script(request):
        yield Say("Going on.") if "that session is gone" in request.text else ask()

    job = running.order("Garbled, book it", script)
    park(running, job, "Garbled")
    for transcript in running.user_home.glob(".claude/projects/*garbled/*.jsonl"):
        transcript.write_text("garbage")
    running.answer(job, "The blue one")

    assert running.outcome(job)["result"] == "Going on."


def test_several_options_can_be_picked(running):
    running.hire("Caterer")
    job = running.order("Caterer, cater", makes(ask(options=["Tea", "Juice"], multiple=True)))
    running.answer(job, ["Tea", "Juice"])
    assert running.outcome(job)["result"].startswith("Tea\nJuice")


def test_a_permission_prompt_covers_one_call_and_a_no_carries_the_owners_words(running):
    folder = running.hire("Careful", ASK_FIRST)
    calls = [Call("Write", file_path=str(folder / f"offers/{n}.md"), content="x") for n in "ab"]
    job = running.order("Careful, offer", makes(*calls))
    running.reach(job, "waiting")
    assert not (folder / "offers").exists()
    running.answer(job, "yes")
    running.answer(job, "no", note="One is enough")

    assert "did not allow this call: no\n\nOne is enough" in running.outcome(job)["result"]
    assert [path.name for path in folder.glob("offers/*")] == ["a.md"]


def test_a_yes_given_while_parked_covers_that_very_call_and_no_other(running):
    folder = running.hire("Patient", ASK_FIRST)
    seen, changed = (
        Call("Write", file_path=str(folder / "offers/a.md"), content=text) for text in ("5", "500")
    )
    job = running.order("Patient, offer", makes(seen, changed, seen))
    park(running, job, "Patient")
    running.answer(job, "yes")
    running.answer(job, "no")

    assert running.outcome(job)["state"] == "done"
    assert (folder / "offers/a.md").read_text() == "5"


@pytest.mark.thorough
def test_an_answer_around_the_instant_of_parking_arrives_once(fleet):
    fleet.environment["FLEET_PARK_AFTER_SECONDS"] = "0.2"
    fleet.up()
    for step in range(12):
        order = f"Anna, book room {step}"
        job = fleet.order(order, asks)
        wait_for(lambda job=job: fleet.open_decisions(job))
        time.sleep(step * 0.07)  # Spreads the answers from before parking to after it.
        fleet.answer(job, f"Answer {step}!")
        fleet.reach(job, "done")
        assert fleet.model.requests_for(order)[-1].text.count(f"Answer {step}!") == 1


def test_a_waiting_job_gives_up_the_last_slot(fleet):
    fleet.environment["FLEET_SLOTS"] = "1"
    fleet.up()
    waiting = fleet.order("Anna, book it", asks)
    fleet.reach(waiting, "waiting")

    fleet.reach(fleet.order("Charly, hello"), "done")
    assert fleet.state(waiting) == "parked"
