"""Real jobs that destroy files or fill the disk, and the owner who gets them back."""

import pytest
from playwright.sync_api import expect

from agents_app.runtime.scripted import Call
from tests.e2e.installation import Installation, wait_for
from tests.e2e.scripts import makes


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("history"), FLEET_MAX_RUN_MB="60") as installation:
        yield installation.up()


def test_the_owner_undoes_a_job_and_restores_one_of_its_files(running, page):
    folder = running.hire("Wiper", {"notes.md": "My notes\n"}, write=["../team-cases"])
    (case := running.workspace / "team-cases/acme.md").parent.mkdir()
    case.write_text("The only copy\n")
    wipe = Call("Bash", command=": > ../team-cases/acme.md; echo Rubbish > notes.md")
    job = running.order("Wiper, tidy up", makes(wipe))
    running.reach(job, "done")
    assert case.read_text() == ""

    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(running.json("login")["url"])
    page.goto(f"{running.url}/jobs/{job}/")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#story")).to_contain_text("You undid this job. Files put back: 2.")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert (case.read_text(), (folder / "notes.md").read_text()) == (
        "The only copy\n",
        "My notes\n",
    )

    page.goto(f"{running.url}/agents/wiper/files/notes.md")
    page.get_by_role("link", name="Versions").click()
    page.get_by_text("After Wiper's job").click()
    expect(page.locator(".diff .added")).to_have_text("+Rubbish")
    page.get_by_role("button", name="Restore this version").click()
    expect(page.locator("summary", has_text="After Wiper's job")).to_contain_text("In place")
    assert (folder / "notes.md").read_text() == "Rubbish\n"


def test_a_write_elsewhere_that_the_owner_allows_can_be_undone(running):
    running.hire("Guest")
    (new := running.user_home / "Documents/new.md").parent.mkdir()
    job = running.order("Guest, write", makes(Call("Write", file_path=str(new), content="New")))
    running.answer(job, "yes")
    running.reach(job, "done")
    assert new.read_text() == "New"

    assert running.json("undo", job)["restored"] == [str(new)]
    assert not new.exists()


def test_a_run_that_fills_the_disk_is_stopped_and_one_within_the_limit_is_not(running):
    folder = running.hire("Filler")
    fill = "mkdir node_modules; head -c 80000000 /dev/urandom > node_modules/x; sleep 100"
    job = running.outcome(running.order("Filler, fill it", makes(Call("Bash", command=fill))))
    assert job["state"] == "failed"
    assert "The job wrote more than 60 MB" in job["result"]

    some = Call("Bash", command="head -c 30000000 /dev/urandom > node_modules/y; sleep 1.5")
    assert running.outcome(running.order("Filler, a little", makes(some)))["state"] == "done"
    assert (folder / "node_modules/y").stat().st_size == 30_000_000


def test_a_job_waits_for_the_owners_rebase_with_a_notice(running):
    running.hire("Patient")
    running.git("add", "-A")
    running.git("commit", "-m", "Mine")
    running.git("-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD~1")
    job = running.order("Patient, work")
    wait_for(lambda: "A git rebase is under way" in running.web.get("/").text)
    assert running.state(job) == "queued"

    running.git("rebase", "--abort")
    running.reach(job, "done")
    wait_for(lambda: "Jobs wait for git" not in running.web.get("/").text)
