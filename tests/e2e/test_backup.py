"""A backup of a running fleet, restored as on another machine."""

from tests.e2e.installation import Installation
from tests.e2e.scripts import asks

ORDER = "Anna, book a room"


def test_a_parked_job_resumes_its_session_on_another_machine(fleet, tmp_path):
    fleet.environment["FLEET_PARK_AFTER_SECONDS"] = "0.2"
    job = fleet.up().order(ORDER, asks)
    fleet.reach(job, "parked")
    backup = fleet.json("backup", fleet.user_home)["file"]
    fleet.stop()

    (root := tmp_path / "other").mkdir()
    with Installation(root) as other:
        other.model.scripts[ORDER] = asks
        assert "!" not in other.run("restore", backup).stdout  # It had no credential to miss.
        other.up().answer(job, "The blue one")
        other.reach(job, "done")

        assert "Thank you." in other.page(job)
        [resumed] = other.model.requests
        assert "Which room?" in str(resumed.body["messages"][1:])
        assert "session is gone" not in resumed.text
        assert resumed.text.count("The blue one") == 1
        folder = other.workspace / "anna"
        assert str(resumed.folder).partition(" (was ")[0] == str(folder)  # Claude Code names both.
        brakes = (folder / ".claude/settings.local.json").read_text()
        assert str(root) in brakes
        assert f"{tmp_path}/Fleet" not in brakes
