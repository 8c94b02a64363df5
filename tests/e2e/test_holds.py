"""No login, a usage limit, an overloaded service: each holds, says so once, and goes on."""

import json
import time

import pytest

from agents_app.runtime.scripted import Fault
from tests.e2e.installation import wait_for
from tests.marks import thorough

NO_CREDIT = "Your credit balance is too low"
SPENT = "You have reached your specified API usage limits. You will regain access on 2027-01-01."
DISABLED = "This organization has been disabled."


def sign_in_with_subscription(fleet):
    """What `claude` leaves on a Linux machine, with a made-up token."""
    del fleet.environment["ANTHROPIC_API_KEY"]
    token = {
        "accessToken": "dummy-token",
        "refreshToken": None,
        "expiresAt": int(time.time() + 86400) * 1000,
        "scopes": ["user:inference"],
        "subscriptionType": "max",
    }
    (fleet.user_home / ".claude").mkdir()
    (fleet.user_home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": token}))


def test_without_any_sign_in_orders_wait_until_a_key_appears(fleet):
    del fleet.environment["ANTHROPIC_API_KEY"]
    fleet.up()
    job = fleet.order("Anna, hello")
    wait_for(lambda: "Held until Claude Code is signed in" in fleet.page(job))

    for text in (fleet.said, fleet.web.get("/").text):
        assert "ANTHROPIC_API_KEY=" in text
        assert "fleet up --demo" in text
    assert "no sign-in and no API key" in fleet.run("doctor", status=1).stdout
    assert fleet.model.requests == []

    (fleet.home / "state/.env").write_text("ANTHROPIC_API_KEY=dummy\n")
    assert fleet.outcome(job)["state"] == "done"
    assert "not signed in" not in fleet.web.get("/").text


def test_a_subscription_works_and_its_limit_holds_until_the_stated_time(fleet):
    sign_in_with_subscription(fleet)
    assert "uses your Claude sign-in" in fleet.up().said
    resets_at = int(time.time()) + 8
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": str(resets_at),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }
    fleet.model.fault = Fault(429, "rate_limit_error", "Limit reached", headers)
    job = fleet.order("Anna, hello")
    wait_for(lambda: "The usage limit is reached" in fleet.page(job))
    fleet.model.fault = None

    fleet.reach(job, "done")
    assert time.time() >= resets_at
    assert fleet.model.requests[-1].headers["authorization"] == "Bearer dummy-token"


@pytest.mark.parametrize(
    ("fault", "notice"),
    [
        (Fault(401, "authentication_error", "Expired"), "Claude Code is not signed in"),
        thorough(Fault(429, "rate_limit_error", "Slow down"), "The usage limit is reached"),
        thorough(Fault(400, "invalid_request_error", DISABLED), "refuses your requests."),
        thorough(Fault(400, "invalid_request_error", NO_CREDIT), "The usage limit is reached"),
        thorough(Fault(400, "invalid_request_error", SPENT), "The usage limit is reached"),
        thorough(Fault(403, "permission_error", "No permission"), "refuses your requests."),
    ],
)
def test_a_hold_gives_one_notice_and_ends_by_itself(running, fault, notice):
    running.model.fault = fault
    asked = len(running.model.requests)
    jobs = [running.order(f"{name}, hello {fault.status}") for name in ("Anna", "Charly", "Anna")]
    wait_for(lambda: len(running.model.requests) >= asked + 4)
    wait_for(lambda: "Held until" in running.page(jobs[0]))

    assert running.web.get("/").text.count(notice) == 1
    assert {running.state(job) for job in jobs} <= {"queued", "running"}
    assert running.page(jobs[0]).count("Held until") == 1

    running.model.fault = None
    assert [running.outcome(job)["result"] for job in jobs] == ["Done."] * 3
    assert notice not in running.web.get("/").text


@pytest.mark.thorough
def test_an_overloaded_service_is_tried_again_at_growing_intervals(running):
    assert "uses an API key" in running.said
    times = []

    def script(request):
        times.append(time.monotonic())
        yield Fault(529, "overloaded_error", "Overloaded")

    job = running.order("Anna, are you there?", script)
    wait_for(lambda: len(times) >= 5)
    assert running.state(job) in ("queued", "running")
    del running.model.scripts["Anna, are you there?"]

    assert times[4] - times[3] >= 4
    assert running.outcome(job)["result"] == "Done."


def test_a_reserve_of_the_subscription_and_the_share_from_the_cache_follow_the_replies(fleet):
    sign_in_with_subscription(fleet)
    fleet.model.server.cached_tokens = 3300
    report = {"status": "allowed", "5h-utilization": "0.85", "5h-reset": int(time.time()) + 3600}
    fleet.model.server.headers = {
        f"anthropic-ratelimit-unified-{k}": str(report[k]) for k in report
    }
    fleet.up()
    (fleet.workspace / "budgets.json").write_text('{"reserve_percent": 20}')

    assert fleet.outcome(fleet.order("Anna, hello"))["state"] == "done"
    assert "85% used" in fleet.web.get("/budgets/").text
    assert [week["cache_share"] for week in fleet.json("insights")] == [0.75]
    assert ">75%</td>" in fleet.web.get("/insights/").text
