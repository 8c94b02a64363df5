"""A whole installation on PostgreSQL."""

import subprocess

import pytest

from agents_app.brakes.site import sandbox_fault
from agents_app.runtime.scripted import Call, Say
from tests.e2e.installation import wait_for
from tests.e2e.scripts import ask
from tests.stand_ins.postgres import Postgres


@pytest.mark.thorough
def test_a_job_outlives_a_restart_of_a_server_that_its_agent_cannot_reach(fleet):
    with Postgres() as server:
        knock = f"(exec 3<>/dev/tcp/127.0.0.1/{server.port}) && echo port-$((40 + 2))"
        assert "port-42" in subprocess.check_output(["bash", "-c", knock], text=True)
        secrets = fleet.home / "state/.env"
        secrets.parent.mkdir(mode=0o700, parents=True)
        url = fleet.environment["FLEET_DATABASE_URL"] = server.new_database()
        secrets.write_text(f"FLEET_DATABASE_URL={url}\n")

        def script(request):
            if not sandbox_fault():
                yield Call("Bash", command=f"env; cat '{secrets}'; {knock}; echo end-$((40 + 2))")
            yield ask("Welcher Hafen?")
            yield Say("Der Rahmenvertrag mit Müller steht.")

        fleet.up()
        job = fleet.order("Anna, frag nach", script)
        fleet.reach(job, "waiting")
        assert all(server.password not in str(agent.environ()) for agent in fleet.agents())
        server.stop()
        server.start()
        fleet.answer(job, "Hamburg")
        fleet.reach(job, "done")
        # What a request has no time to index is left to a chore, which refreshes the page.
        wait_for(lambda: "<mark>Müller</mark>" in fleet.web.get("/search/?q=mueller+vertrag").text)
        assert "restarting" not in fleet.said
        assert fleet.stop() == 0

        seen = fleet.model.requests[-1].text
        assert sandbox_fault() or "end-42" in seen
        assert "port-42" not in seen
        assert server.password not in seen
        assert [hit["kind"] for hit in fleet.json("search", "hamburg")] == ["decision"]
        assert not (fleet.home / "state/fleet.sqlite3").exists()

    said = fleet.run("jobs", status=1).stderr
    assert "The PostgreSQL server of FLEET_DATABASE_URL cannot be used" in said
    assert server.password not in said
