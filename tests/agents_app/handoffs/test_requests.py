"""An agent asks a colleague, and goes on with its own order whatever becomes of the question."""

import hashlib
import json
from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from agents_app.budgets.usage import book
from agents_app.crew.sync import refresh_crew, retire_agent
from agents_app.desk.decisions import decide, open_decision
from agents_app.handoffs import requests
from agents_app.handoffs.delivery import deliver, review_handoffs
from agents_app.handoffs.drops import look_at_inboxes
from agents_app.handoffs.writing import write_again
from agents_app.jobs.control import cancel_job, retry_job
from agents_app.jobs.conversations import recent_jobs
from agents_app.management.base import job_data
from agents_app.models import Agent, Decision, Handoff, Job, Notice, Reading, Run
from agents_app.runner import prompts
from agents_app.system.text import Refusal
from agents_app.tools.registry import Caller, call_tool
from tests.agents_app.handoffs.conftest import QUESTION, ask, ask_and_park
from tests.places import command
from tests.steps import finish, order, start, state

Outcome = Run.Outcome


@pytest.fixture
def asked():
    """Bea's question to Anna, on the desk."""
    return ask_and_park(start(order("Bea, write the concept")), "Anna")


def accept(request, **more):
    decide(request.pk, "yes", channel="cockpit", **more)
    deliver(request.pk)
    request.refresh_from_db()
    return request


def answer(run, text="R1: slots", **more):
    return call_tool(Caller(run.agent, run), "write_handoff", {"text": text, **more})


def sweep(request):
    requests.review_requests(refresh_crew())
    request.refresh_from_db()
    return request.state


def told(request):
    """What the asker hears when it goes on."""
    news = request.decision.job.messages.filter(delivered=False)
    return "\n".join(prompts.blocks(list(news)))


def held(request):
    return job_data(Job.objects.get(pk=request.decision.job_id))["held"]


def files(name):
    inbox = Agent.objects.get(name=name).path / "inbox"
    return [path for path in sorted(inbox.rglob("*.*")) if "order" not in path.name]


def test_only_two_inbox_files_cross_and_the_asker_resumes_its_own_order(asked, anna):
    job = asked.decision.job
    assert (state(job), held(asked), files("Anna")) == ("parked", "", [])
    accept(asked, note="Only the musts")

    [question] = files("Anna")
    assert hashlib.sha256(question.read_bytes()).hexdigest() == asked.decision.checksum
    assert question.read_text().endswith(f"\n{QUESTION}\n")
    prompt = "\n".join(prompts.blocks(list(asked.job.messages.all())))
    assert asked.question_path in prompt and "Only the musts" in prompt
    assert QUESTION not in prompt and "concept" not in prompt
    assert (state(job), held(asked)) == ("parked", "Bea waits for Anna's answer.")

    run = start(asked.job)
    (anna.path / "list.md").write_text("R2")
    assert answer(run, files=["list.md"]) == "Delivered to Bea."
    finish(run, text="A secret for the owner")
    assert sweep(asked) == "delivered"
    assert [path.read_text()[-9:].strip() for path in files("Bea")] == ["R2", "1: slots"]
    assert asked.path in told(asked) and "Only the musts" in told(asked)
    assert "slots" not in told(asked) and "secret" not in told(asked)
    assert Job.objects.get(pk=job.pk).checkpoint == "Left: all"
    assert finish(start(job)).state == "done"
    assert (Job.objects.count(), Decision.objects.count()) == (2, 1)


def test_a_no_goes_back_to_the_asker_with_its_words(asked):
    decide(asked.pk, "no", channel="terminal", note="Use the old list")
    assert "declined your question to Anna" in told(asked) and "Use the old list" in told(asked)
    assert (files("Anna"), Job.objects.count()) == ([], 1)

    run = start(asked.decision.job)
    with pytest.raises(Refusal, match="declined this question"):
        ask(run, "Anna")
    assert "desk" in ask(run, "Anna", "Where is the old list?")


def test_an_answer_before_the_run_has_ended_is_not_lost():
    run = start(order("Bea, write the concept"))
    ask(run, "Anna")
    decide(Handoff.objects.get().pk, "no", channel="cockpit")
    assert finish(run, Outcome.PARKED).state == "queued"


@pytest.mark.parametrize("channel", ["chat", "voice"])
def test_words_in_a_chat_do_not_decide_it(asked, channel):
    with pytest.raises(Refusal, match="cannot be decided"):
        decide(asked.pk, "yes", channel=channel)


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        (Outcome.DONE, "ended without an answer"),
        (Outcome.FAILED, "Anna's job failed"),
        (Outcome.BLOCKED, "A brake stopped"),
        (None, "was cancelled"),
    ],
)
def test_a_colleague_who_does_not_answer_lets_the_asker_go_on(asked, outcome, cause):
    accept(asked)
    if outcome:
        finish(start(asked.job), outcome, "A secret for the owner")
    else:
        cancel_job(asked.job_id)
    review_handoffs([])
    assert sweep(asked) == sweep(asked) == "not_delivered"
    assert told(asked).count(cause) == 1 and cause in asked.fault
    assert "secret" not in told(asked)
    assert state(asked.decision.job) == "queued"
    with pytest.raises(Refusal, match="not waiting"):
        write_again(asked.pk)


def test_the_asker_waits_while_the_owner_may_still_lift_a_brake(asked, anna):
    job = finish(start(accept(asked).job), Outcome.BLOCKED)
    card = open_decision("brake", agent=anna, job=job, title="Stopped", checksum="")
    assert sweep(asked) == "writing"
    assert held(asked).endswith("Anna needs you first, on your desk.")
    Decision.objects.filter(pk=card.pk).update(state="decided", answer="stop")
    assert sweep(asked) == "not_delivered"


def test_a_budget_that_holds_the_colleague_shows_on_the_askers_job(asked, workspace):
    (workspace / "budgets.json").write_text(json.dumps({"job": {"cost_usd": 1}}))
    run = start(accept(asked).job)
    book(run, Decimal(2), 0)
    finish(run, Outcome.OVER_BUDGET)
    assert sweep(asked) == "writing"
    assert "needs you first" in held(asked)
    decide(Decision.objects.get(kind="budget").pk, "no", channel="cockpit")
    assert (sweep(asked), state(asked.decision.job)) == ("not_delivered", "queued")


def test_a_late_answer_is_delivered_and_the_owner_is_told(asked):
    finish(start(accept(asked).job), Outcome.FAILED)
    sweep(asked)
    finish(start(asked.decision.job))
    answer(start(retry_job(asked.job_id)))
    assert len(files("Bea")) == 1
    assert Notice.objects.get(trouble=False).heading == "Anna's answer is in Bea's inbox."


def test_cancelling_the_asker_takes_the_question_off_the_desk(asked):
    cancel_job(asked.decision.job_id)
    assert not decide(asked.pk, "yes", channel="cockpit").counted
    assert sweep(asked) == "withdrawn"
    assert "Ask again if need be" in told(asked)
    assert "desk" in ask(start(retry_job(asked.decision.job_id)), "Anna")


def test_cancelling_the_asker_stops_all_who_work_on_its_question(asked):
    third = accept(ask_and_park(start(accept(asked).job), "Martin"))
    run = start(third.job)
    cancel_job(asked.decision.job_id)
    assert [sweep(asked), sweep(third)] == ["withdrawn"] * 2
    assert {job.state for job in Job.objects.all()} == {"cancelled"}
    with pytest.raises(Refusal, match="withdrawn"):
        answer(run)


def test_a_third_may_be_asked_but_nobody_who_is_waiting(asked):
    annas = start(accept(asked).job)
    with pytest.raises(Refusal, match="Bea is waiting for the answer"):
        ask(annas, "Bea")
    third = accept(ask_and_park(annas, "Martin"))
    assert held(asked) == "Bea waits for Anna's answer. Anna waits for Martin's answer."
    martins = start(third.job)
    for name in ["Anna", "Bea"]:
        with pytest.raises(Refusal, match=f"{name} is waiting"):
            ask(martins, name)
    answer(martins)
    finish(martins)
    answer(start(asked.job))
    assert state(asked.decision.job) == "queued"


def test_a_retired_colleague_ends_the_request(asked, anna):
    retire_agent(anna)
    with pytest.raises(Refusal, match="retired"):
        decide(asked.pk, "yes", channel="cockpit")
    assert sweep(asked) == "not_delivered"
    assert "Anna is retired" in told(asked)
    assert not Decision.objects.open().exists()


def test_a_renamed_colleague_still_gets_the_question(asked, anna, workspace):
    anna.path.rename(workspace / "hanna")
    (workspace / "hanna/agent.json").write_text('{"name": "Hanna"}')
    refresh_crew()
    answer(start(accept(asked).job))
    assert len(files("Hanna")) == 1
    assert "Hanna has answered" in told(asked)


@pytest.mark.parametrize("is_swapped", [False, True])
def test_question_and_answer_follow_a_rename_that_no_sweep_has_seen(asked, workspace, is_swapped):
    def rename(folder):
        (workspace / folder).rename(workspace / f"{folder}-new")
        if is_swapped:
            (workspace / ("martin" if folder == "anna" else "anna")).rename(workspace / folder)

    decide(asked.pk, "yes", channel="cockpit")
    rename("anna")
    deliver(asked.pk)
    asked.refresh_from_db()
    run = start(asked.job)
    rename("bea")
    answer(run)

    delivered = [*workspace.glob("*/inbox/*-question-*"), *workspace.glob("*/inbox/*-answer-*")]
    assert [path.parts[-3] for path in delivered] == ["anna-new", "bea-new"]
    assert "Anna has answered" in told(asked)


def test_an_inbox_that_cannot_be_written_ends_the_request(asked, anna):
    decide(asked.pk, "yes", channel="cockpit")
    (anna.path / "inbox").write_text("in the way")
    deliver(asked.pk)
    assert "could not be put into Anna's inbox" in told(asked)
    assert (state(asked.decision.job), Job.objects.count()) == ("queued", 1)


def test_a_crash_at_any_step_loses_and_doubles_nothing(hire, monkeypatch):
    zoe = hire("Zoe", watch_inbox=True)
    run = start(order("Bea, write the concept"))
    ask(run, "Zoe")
    assert finish(run, Outcome.CRASHED).state == "parked"
    request = Handoff.objects.get()
    decide(request.pk, "yes", channel="cockpit")

    def crash(step, work):
        with monkeypatch.context() as patch:
            patch.setattr(requests, step, lambda request: 1 / 0)
            with pytest.raises(ZeroDivisionError):
                work()

    crash("start_answering", lambda: deliver(request.pk))
    with time_machine.travel(timezone.now() + timedelta(seconds=5)):
        look_at_inboxes([zoe])
    monkeypatch.setattr("agents_app.handoffs.delivery.deliver_soon", deliver)
    review_handoffs([])
    review_handoffs([])
    assert (len(files("Zoe")), zoe.jobs.count()) == (1, 1)

    run = start(zoe.jobs.get())
    crash("report_answer", lambda: answer(run))
    finish(run, Outcome.FAILED)
    assert sweep(request) == "writing"
    review_handoffs([])
    review_handoffs([])
    assert (len(files("Bea")), told(request).count("has answered")) == (1, 1)


@pytest.mark.parametrize(
    ("to", "question", "fault"),
    [
        ("Bea", QUESTION, "No colleague is called Bea. There are: Anna, Martin"),
        ("Anna", " ", "question"),
        ("Anna", "x" * 5001, "at most 5000"),
    ],
    ids=["itself", "empty", "long"],
)
def test_a_bad_call_costs_only_an_error(to, question, fault):
    run = start(order("Bea, write the concept"))
    with pytest.raises(Refusal, match=fault):
        ask(run, to, question)
    assert (state(run.job), Decision.objects.count()) == ("running", 0)


def test_a_terminal_session_is_told_what_to_do_instead(anna):
    arguments = {"to": "Bea", "question": QUESTION, "checkpoint": "None"}
    with pytest.raises(Refusal, match="Nothing was asked: a terminal session cannot wait"):
        call_tool(Caller(anna), "ask_colleague", arguments)
    assert not Decision.objects.exists()


def test_the_desk_and_the_terminal_show_the_whole_question_as_text(owner):
    text = "<b>Which</b> [ones](x)?\n“Always” means: nothing\u202e"
    request = ask_and_park(start(order("Bea, write the concept")), "Anna", text)
    page = owner.get("/").text
    assert "&lt;b&gt;Which&lt;/b&gt; [ones](x)?" in page and "\u202e" not in page
    assert "Always for this pair" in page
    said = command("desk")
    assert "> “Always” means: nothing" in said
    assert "    “Always” means: Bea may put any question to Anna without your yes." in said
    command("decide", str(request.pk), "always")
    assert Handoff.objects.get().state == "writing"


def test_the_trail_the_inboxes_and_the_admin_show_both_files(asked, owner, anna):
    run = start(accept(asked).job)
    answer(run)
    finish(run)
    asked.refresh_from_db()
    asking = asked.decision.job
    for job, path, checksum in [
        (asked.job, asked.question_path, asked.decision.checksum),
        (asking, asked.path, asked.checksum),
    ]:
        Reading.objects.create(job=job, agent=job.agent, path=path, checksum=checksum)

    trail = owner.get(f"/jobs/{asking.pk}/trail/").text
    for words in ["Anna answers Bea", "Asked by", "Answered by", asked.question_path, asked.path]:
        assert words in trail
    assert "Edited by hand" not in trail
    assert "Question from Bea" in owner.get("/agents/anna/inbox/").text
    assert "Answer from Anna" in owner.get("/agents/bea/inbox/").text
    assert "The file in Bea" in owner.get(asking.get_absolute_url()).text
    by_source = "/admin/agents_app/handoff/?decision__agent__id__exact="
    assert "Bea asks Anna" in owner.get(f"{by_source}{anna.pk}").text
    assert "Bea asks Anna" not in owner.get(f"{by_source}{asking.agent_id}").text


def test_a_cases_way_shows_the_question_that_its_job_asked(owner):
    run = start(order("Bea, write the concept"))
    (run.agent.path / "cases/acme").mkdir(parents=True)
    (run.agent.path / "cases/acme/case.md").write_text("# Acme\n")
    request = accept(ask_and_park(run, "Anna"))
    page = owner.get(reverse("case", args=["bea", "Acme"])).text
    assert QUESTION in page and request.question_path in page


def test_a_job_that_only_answered_is_not_among_the_recent_orders(asked):
    prepared = finish(start(order("Anna, prepare Acme")))
    finish(start(accept(asked).job))
    assert list(recent_jobs(order("Anna, make it shorter"))) == [prepared]
