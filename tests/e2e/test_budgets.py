"""A budget against the real binary, whose scripted replies take 1,100 tokens each."""

import pytest

from agents_app.runtime.scripted import Call, Say
from tests.e2e.installation import wait_for

REPLY_COST = 0.006


def test_a_runaway_is_stopped_and_resumed_and_a_kill_loses_no_cost(fleet):
    folder = fleet.hire("Digger", budget={"job": {"cost_usd": 2.5 * REPLY_COST}})
    fleet.up()
    gate = fleet.model.gate()

    def digs(request):
        for _ in range(4):
            yield Call("Read", file_path=str(folder / "agent.json"))
        gate.wait(60)
        yield Say("Dug enough.")

    job = fleet.order("Digger, dig", digs)
    wait_for(lambda: fleet.open_decisions(job))
    assert (fleet.state(job), len(fleet.model.requests)) == ("queued", 3)
    assert "$0.018 of $0.015" in fleet.page(job)

    fleet.answer(job, "yes")
    wait_for(lambda: len(fleet.model.requests) == 5)
    # Claude Code writes its transcript a moment later, and would repeat a step that is not in it.
    [transcript] = fleet.user_home.glob(".claude/projects/*/*.jsonl")
    wait_for(lambda: transcript.read_text().count('"type":"tool_result"') == 4)
    [process] = fleet.agents()
    process.kill()
    wait_for(lambda: len(fleet.model.requests) == 6)
    gate.set()

    done = fleet.outcome(job)
    assert (done["result"], done["cost_usd"]) == ("Dug enough.", pytest.approx(5 * REPLY_COST))
    assert "5,500 of 400,000,000 tokens" in fleet.web.get("/budgets/").text
