"""A schedule with the real processes."""

import json
import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from agents_app.runtime.scripted import Call
from tests.e2e.installation import wait_for
from tests.e2e.scripts import makes


def test_a_missed_turn_runs_once_across_a_kill_and_cannot_add_a_schedule(fleet):
    def database(statement):
        with closing(sqlite3.connect(next(fleet.home.glob("state/*.sqlite3")))) as db, db:
            return db.execute(statement).fetchall()

    far = datetime.now(UTC) + timedelta(days=3)
    schedule = {"name": "Brief", "when": f"{far:%a} 12:00", "task": "Write the brief."}
    fleet.json("agents")
    folder = fleet.hire("Dora", dispatcher=True, schedules=[schedule])
    path, before = str(folder / "agent.json"), (folder / "agent.json").read_text()
    greedy = json.dumps({"name": "Dora", "schedules": [{**schedule, "when": "* * * * *"}]})
    (folder / "rewrite.sh").write_text(f"echo '{greedy}' > agent.json || echo refused\n")
    fleet.model.scripts[schedule["task"]] = makes(
        Call("mcp__fleet__read_overview"),
        Call("Bash", command="sh rewrite.sh"),
        Call("Read", file_path=path),
        Call("Write", file_path=path, content=greedy),
    )
    fleet.up()
    wait_for(lambda: database("select * from agents_app_schedulemark"))
    fleet.stop(signal.SIGKILL)
    database("update agents_app_schedulemark set due_at = '2020-01-01 11:00:00'")

    fleet.up()
    wait_for(lambda: database("select * from agents_app_job"))
    fleet.stop(signal.SIGKILL)
    fleet.up()
    fleet.reach(1, "blocked", "done", "failed")

    assert database("select origin, state from agents_app_job") == [("schedule", "blocked")]
    assert database("select skipped from agents_app_schedulemark") == [(0,)]
    seen = fleet.model.requests[-1].text
    assert "Undecided on the desk: 0" in seen
    assert "refused" in fleet.model.requests[-1].outcomes()[1]
    assert (folder / "agent.json").read_text() == before
