"""What a job sends besides its own requests, and a fleet whose chores are slow."""

from pathlib import Path

import pytest

from agents_app.runtime.installation import ESSENTIAL_ONLY
from agents_app.runtime.scripted import _Handler
from tests.e2e.installation import wait_for


def test_a_job_makes_no_side_request_unless_the_owner_wants_that(fleet, monkeypatch):
    seen, parse_request = [], _Handler.parse_request

    def note_request(handler):
        seen.append(handler.raw_requestline.decode())
        return parse_request(handler)

    monkeypatch.setattr(_Handler, "parse_request", note_request)
    del fleet.environment[ESSENTIAL_ONLY]
    # Whatever is meant for another host ends at the scripted model too, which refuses it.
    model = fleet.environment["ANTHROPIC_BASE_URL"]
    fleet.environment.update(HTTPS_PROXY=model, HTTP_PROXY=model, NO_PROXY="127.0.0.1")

    fleet.reach(fleet.up().order("Anna, summarise the week for me, please"), "done")
    assert seen == ["POST /v1/messages?beta=true HTTP/1.1\r\n"]

    (fleet.home / "state/.env").write_text(f"{ESSENTIAL_ONLY}=0\n")
    fleet.reach(fleet.order("Charly, summarise the week for me, please"), "done")
    assert len(seen) > len(fleet.model.requests) == 2


@pytest.mark.thorough
def test_slow_chores_on_every_worker_are_not_cut_off(fleet, tmp_path):
    fleet.environment["FLEET_WEDGED_SECONDS"] = "3"
    fleet.up()
    marks = [tmp_path / f"done-{number}" for number in range(3)]
    chores = [("chores", "os.system", f"sleep 12; touch '{mark}'") for mark in marks]
    fleet.run(
        "shell", "-c", f"from agents_app.system.queue import *\nfor one in {chores}: enqueue(*one)"
    )

    wait_for(lambda: all(map(Path.exists, marks)) or "restarting" in fleet.said)

    assert "restarting" not in fleet.said
