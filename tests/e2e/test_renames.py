"""A folder is renamed under a parked job and under a running one."""

from agents_app.runtime.scripted import Call, Say
from tests.e2e.installation import Installation, wait_for
from tests.e2e.scripts import asks


def test_a_parked_job_resumes_its_session_in_the_renamed_folder(tmp_path):
    with Installation(tmp_path, FLEET_PARK_AFTER_SECONDS="0.2") as fleet:
        old = fleet.hire("Anna")
        job = fleet.up().order("Anna, book a room", asks)
        fleet.reach(job, "parked")
        old.rename(fleet.workspace / "sales")
        fleet.answer(job, "The blue one")

        ended = fleet.outcome(job)
        assert (ended["result"], ended["folder"]) == ("Thank you.", "sales")
        resumed = fleet.model.requests[-1].text
        assert f"is now {fleet.workspace / 'sales'}" in resumed and "session is gone" not in resumed
        assert not old.exists()
        assert fleet.git("status", "--porcelain") == ""


def test_a_running_job_never_works_in_the_folder_that_took_its_name(running):
    old, new = running.hire("Mia"), running.workspace / "moved"
    renamed = running.model.gate()

    def writes(request):
        yield Call("Write", file_path=str(old / "first.md"), content="First")
        renamed.wait(60)
        yield Call("Write", file_path=str(old / "second.md"), content="Astray")
        yield Call("Write", file_path=str(new / "second.md"), content="Second")
        yield Say("Written.")

    job = running.order("Mia, write twice", writes)
    wait_for(lambda: len(running.model.requests_for("Mia, write twice")) == 2)
    old.rename(new)
    running.hire("Mia")
    renamed.set()

    assert running.outcome(job)["result"] == "Written."
    assert (new / "second.md").read_text() == "Second" and not (old / "second.md").exists()
    page = running.page(job)
    assert "/agents/moved/files/first.md" in page and "/agents/moved/files/second.md" in page
    sessions = running.user_home / ".claude/projects"
    assert not list(sessions.glob("*-mia/*")) and len(list(sessions.glob("*-moved/*.jsonl"))) == 1
