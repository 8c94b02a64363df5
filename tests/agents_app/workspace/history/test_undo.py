"""Whatever a job overwrites can be had back."""

import json
import os
import re
import shutil
import stat

import pytest
from django.core.management import CommandError

from agents_app.brakes.limits import read_limits
from agents_app.brakes.offers import Offer
from agents_app.brakes.site import this_site
from agents_app.brakes.terminal import write_brakes, write_server_entry
from agents_app.crew.sync import refresh_crew
from agents_app.desk.decisions import decide
from agents_app.jobs import changes
from agents_app.jobs import undo as undoing
from agents_app.jobs.control import retry_job
from agents_app.models import Change, Decision, Run
from agents_app.workspace.history.copies import VERSIONS
from agents_app.workspace.history.snapshots import take_snapshot
from tests.agents_app.workspace.history.acts import (
    begin,
    call,
    changed,
    put,
    undo,
    versions_at,
    working,
)
from tests.git import git
from tests.steps import finish, order, start

ORIGINALS = "Edit(./cases/*/originals/**)"


def test_a_write_at_the_instant_of_a_rename_is_not_left_in_the_old_folder(anna):
    run, old = begin(anna), anna.path
    new = old.rename(old.with_name("sales"))
    call(run, "Write", file_path=old / "cases/a/offer.md")
    put(old, {"cases/a/offer.md": "Offer"})
    finish(run)

    assert (new / "cases/a/offer.md").read_text() == "Offer" and not old.exists()
    assert changed(run.job) == {"cases/a/offer.md": "added"}


def test_undo_puts_back_what_was_changed_added_and_deleted_as_a_new_commit(workspace, anna):
    put(anna.path, {"notes.md": "Mine", "run.sh": "echo"})
    (anna.path / "run.sh").chmod(0o750)
    (anna.path / "cases").mkdir()
    with working(anna, "Tidy up") as job:
        put(anna.path, {"notes.md": "", "cases/acme/new.md": "New"})
        (anna.path / "run.sh").unlink()

    restored = ["cases/acme/new.md", "notes.md", "run.sh"]
    assert undo(job) == {"restored": restored, "left": [], "reasons": {}}
    assert (anna.path / "notes.md").read_text() == "Mine"
    assert stat.S_IMODE((anna.path / "run.sh").stat().st_mode) == 0o750
    assert list((anna.path / "cases").iterdir()) == []
    assert git(workspace, "log", "-3", "--format=%an: %s").splitlines() == [
        "Owner: Undo: Tidy up",
        "Anna: Tidy up",
        "Owner: Edits in anna/ outside a job",
    ]
    assert git(workspace, "diff", "HEAD~2", "--", ":!anna/inbox") == ""
    assert git(workspace, "status", "--porcelain") == ""

    head = git(workspace, "rev-parse", "HEAD")
    assert undo(job) == {"restored": [], "left": [], "reasons": {}}
    assert git(workspace, "rev-parse", "HEAD") == head


def test_granted_folders_and_staged_and_ignored_files_come_back(workspace, bea, team, outside):
    files = [team / "a.md", outside / "b.md", bea.path / "staged.md", bea.path / "ignored.log"]
    for file in files:
        file.write_text(f"Only copy of {file.name}")
    put(bea.path, {".gitignore": "*.log\n"})
    git(workspace, "add", "bea/staged.md")
    with working(bea, "Empty them") as job:
        for file in files:
            file.write_text("")

    assert git(workspace, "log", "--format=%an", "--", "team-cases").split() == ["Bea", "Owner"]
    names = ["../team-cases/a.md", str(outside / "b.md"), "ignored.log", "staged.md"]
    assert undo(job)["restored"] == names
    assert [file.read_text() for file in files] == [f"Only copy of {file.name}" for file in files]
    assert git(workspace, "diff", "--cached", "--name-only") == "bea/staged.md"


def test_a_change_in_a_granted_folder_leads_to_its_file_and_versions(bea, outside, owner):
    put(outside, {"a.md": "Mine"})
    with working(bea) as job:
        put(outside, {"a.md": "The job's"})

    page = owner.get(job.get_absolute_url()).text
    file, versions = re.findall(r'<a href="([^"]+)">(?:Open the file|Versions)<', page)
    assert owner.get(file).status_code == 200
    assert list(versions_at(owner, versions)) == ["The job's", "Mine"]


def test_a_single_file_that_is_allowed_during_the_run_comes_back(anna, outside):
    put(outside, {"a.md": "Mine", "other.md": "Mine"})
    run = begin(anna)
    for text in ["First", "Second"]:
        changes.record_before_writing(run, outside / "a.md")
        put(outside, {"a.md": text, "other.md": "The owner's edit"})

    assert undo(finish(run))["restored"] == [str(outside / "a.md")]
    assert (outside / "a.md").read_text() == "Mine"


def test_an_agent_that_is_linked_in_has_a_history(workspace, anna, outside, owner):
    anna.path.rename(outside / "anna")
    anna.path.symlink_to(outside / "anna")
    put(anna.path, {"notes.md": "Mine\n"})
    with working(anna) as job:
        put(anna.path, {"notes.md": ""})

    assert "-Mine" in owner.get(f"/changes/{Change.objects.get().pk}/").text
    assert undo(job)["restored"] == ["notes.md"]
    assert (outside / "anna/notes.md").read_text() == "Mine\n"


def test_a_file_that_has_changed_since_is_named_and_left_alone(anna, owner):
    put(anna.path, {"a.md": "1", "b.md": "1", "gone.md": "1"})
    with working(anna) as job:
        put(anna.path, {"a.md": "2", "b.md": "2", "new.md": "2"})
        (anna.path / "gone.md").unlink()
    put(anna.path, dict.fromkeys(["b.md", "new.md", "gone.md"], "3"))

    assert f"/jobs/{job.pk}/undo/" in owner.get(job.get_absolute_url()).text
    said = owner.post(f"/jobs/{job.pk}/undo/").text
    assert said == "Files put back: 1. Left as they are: 3."
    texts = {file.name: file.read_text() for file in anna.path.glob("*.md")}
    assert texts == {"a.md": "1", "b.md": "3", "new.md": "3", "gone.md": "3"}
    assert undo(job)["left"] == ["b.md", "gone.md", "new.md"]
    assert owner.get(job.get_absolute_url()).text.count("b.md: It has changed since.") == 1


def test_a_job_of_two_runs_is_undone_whole_but_not_over_an_edit_between_them(anna):
    put(anna.path, {"a.md": "0", "b.md": "0"})
    run = begin(anna)
    put(anna.path, {"a.md": "1", "b.md": "1"})
    finish(run, Run.Outcome.FAILED)
    put(anna.path, {"b.md": "The owner's"})
    run = start(retry_job(run.job_id))
    put(anna.path, {"a.md": "2", "b.md": "The owner's, and more"})

    done = undo(finish(run))
    assert (done["restored"], done["left"]) == (["a.md"], ["b.md"])
    assert (anna.path / "a.md").read_text() == "0"


def test_what_no_agent_can_write_is_not_the_jobs(anna):
    with working(anna) as job:
        put(anna.path, {"CLAUDE.md": "The owner's", "inbox/drop.md": "Dropped", "a.md": "Work"})
    assert changed(job) == {"a.md": "added"}


def rule(agent, verdict, text=ORIGINALS):
    put(agent.path, {".claude/settings.json": json.dumps({"permissions": {verdict: [text]}})})


@pytest.mark.parametrize(
    ("verdict", "text"), [("deny", ORIGINALS), ("ask", ORIGINALS), ("deny", "Read(originals/**)")]
)
def test_what_the_owner_files_under_a_rule_during_the_run_is_left(anna, verdict, text):
    rule(anna, verdict, text)
    put(anna.path, {"cases/a/originals/one.txt": "1"})
    filed = ["cases/a/originals/one.txt", "cases/a/originals/two.pdf", "cases/b/originals/new.pdf"]
    with working(anna) as job:
        put(anna.path, dict.fromkeys(filed, "The owner's") | {"cases/a/notes.md": "Work"})

    done = undo(job)
    assert done["restored"] == ["cases/a/notes.md"]
    assert done["reasons"] == dict.fromkeys(filed, "Somebody else may have made this change.")
    assert {(anna.path / path).read_text() for path in filed} == {"The owner's"}


def test_a_rule_counts_although_its_file_is_broken_during_the_run(anna):
    rule(anna, "deny")
    put(anna.path, {"cases/a/originals/one.txt": "1"})
    with working(anna) as job:
        put(anna.path, {"cases/a/originals/two.pdf": "Filed", ".claude/settings.json": "{"})
    assert undo(job)["left"] == ["cases/a/originals/two.pdf"]


@pytest.mark.parametrize("verdict", ["deny", "ask"])
def test_what_the_owner_allowed_in_spite_of_a_rule_is_the_jobs(anna, verdict):
    rule(anna, verdict)
    put(anna.path, {"cases/a/originals/one.txt": "1"})
    allowed, run = anna.path / "cases/a/originals/one.txt", begin(anna)
    if verdict == "deny":
        offer = Offer([ORIGINALS], [str(allowed)], writes=True)
        finish(run, Run.Outcome.BLOCKED, offer=offer)
        decide(Decision.objects.get().pk, "yes", channel="cockpit")
        run = start(run.job)
    else:
        changes.record_before_writing(run, allowed)
    put(allowed.parent, {"one.txt": "The job's", "two.pdf": "The owner's"})

    done = undo(finish(run))
    assert (done["left"], allowed.read_text()) == (["cases/a/originals/two.pdf"], "1")
    assert Change.objects.count() == 2


def test_a_moved_file_stays_if_it_cannot_go_back(anna):
    put(anna.path, {"a.md": "First", "b.md": "Second", "c.md": "Third"})
    with working(anna) as job:
        (anna.path / "b.md").rename(anna.path / "moved.md")
        (anna.path / "c.md").rename(anna.path / "a.md")
    put(anna.path, {"b.md": "Later", "c.md": "Later"})

    assert undo(job)["restored"] == []
    assert [(anna.path / name).read_text() for name in ["moved.md", "a.md"]] == ["Second", "Third"]


def test_a_change_within_one_tick_of_the_clock_and_of_the_same_size_is_seen(anna):
    put(anna.path, {"a.md": "1400"})
    times = (anna.path / "a.md").stat()
    with working(anna) as job:
        put(anna.path, {"a.md": "9900"})
        os.utime(anna.path / "a.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert changed(job) == {"a.md": "changed"}


def test_odd_names_and_swaps_of_files_folders_and_links_are_undone(anna, outside, owner):
    names = ["-rf", ":(top)x", "line\nbreak", "<b>測試", os.fsdecode(b"M\xfcller"), ".fleet-x"]
    originals = dict.fromkeys([*names, "was-file", "was-folder/a.md", "was-empty"], "Mine")
    put(anna.path, originals)
    put(outside, {"a.md": "Secret"})
    (anna.path / "link").symlink_to("was-file")
    with working(anna) as job:
        put(anna.path, dict.fromkeys(names, ""))
        shutil.rmtree(anna.path / "was-folder")
        (anna.path / "was-folder").symlink_to(outside)
        for name in ["was-file", "was-empty", "link"]:
            (anna.path / name).unlink()
        put(anna.path, {"was-file/deep/a.md": "x", "link": "x"})
        (anna.path / "was-empty").mkdir()
        os.mkfifo(anna.path / "pipe")

    assert "<b>測試" not in owner.get(job.get_absolute_url()).text
    for change in Change.objects.all():
        assert "Secret" not in owner.get(f"/changes/{change.pk}/").text
        assert "Secret" not in versions_at(owner, f"/changes/{change.pk}/versions/")
    assert undo(job)["left"] == []
    assert {path: (anna.path / path).read_text() for path in originals} == originals
    assert os.readlink(anna.path / "link") == "was-file"
    assert (outside / "a.md").read_text() == "Secret"


def test_undo_writes_through_no_link_that_was_planted_afterwards(anna, outside):
    put(anna.path, {"cases/a.md": "Mine", "cases/gone.md": "Mine", "hard.md": "Mine"})
    with working(anna) as job:
        put(anna.path, {"cases/a.md": "Job", "cases/new.md": "Job", "hard.md": "Job"})
        (anna.path / "cases/gone.md").unlink()
    (anna.path / "cases").rename(outside / "cases")
    (anna.path / "cases").symlink_to(outside / "cases")
    os.link(anna.path / "hard.md", outside / "hard.md")

    assert undo(job)["left"] == ["cases/a.md", "cases/gone.md"]
    texts = {file.name: file.read_text() for file in outside.rglob("*.md")}
    assert texts == {"a.md": "Job", "new.md": "Job", "hard.md": "Job"}


def test_files_in_a_nested_repository_come_back_and_its_git_folder_is_left_alone(anna):
    put(anna.path, {"site/index.md": "Mine"})
    with working(anna) as job:
        git(anna.path / "site", "init")
        put(anna.path, {"site/index.md": ""})

    done = undo(job)
    assert (done["restored"], done["left"]) == (["site/index.md"], ["site/.git"])


def test_history_follows_a_renamed_agent_also_for_a_colleague_who_wrote_there(anna, hire, owner):
    put(anna.path, {"shared/a.md": "Mine\n"})
    with working(hire("Ben", write=["../anna/shared"])) as job:
        put(anna.path, {"shared/a.md": ""})
    anna.path.rename(anna.path.with_name("sales"))
    refresh_crew()

    assert "Mine\n" in versions_at(owner, "/agents/sales/versions/shared/a.md")
    assert undo(job)["restored"] == ["../sales/shared/a.md"]
    assert (anna.path.with_name("sales") / "shared/a.md").read_text() == "Mine\n"


@pytest.mark.parametrize("stray", [{}, {"anna/.claude/stray": ""}, {"anna/agent.json": "{}"}])
def test_a_rename_while_the_run_is_compared_deletes_nothing(workspace, anna, monkeypatch, stray):
    def rename_first(*arguments):
        monkeypatch.setattr(changes, "take_snapshot", take_snapshot)
        anna.path.rename(workspace / "sales")
        put(workspace, stray)
        return take_snapshot(*arguments)

    put(anna.path, {"a.md": "Mine", "b.md": "Mine"})
    with working(anna) as job:
        put(anna.path, {"a.md": ""})
        monkeypatch.setattr(changes, "take_snapshot", rename_first)

    assert changed(job) == {"a.md": "changed"}
    assert git(workspace, "status", "--porcelain", "sales" if stray else ".") == ""


def test_brakes_that_are_written_during_a_rename_do_not_bring_the_old_folder_back(anna):
    limits = read_limits(this_site(), anna.folder)
    anna.path.rename(anna.path.with_name("sales"))

    with pytest.raises(FileNotFoundError):
        write_brakes(limits)
    with pytest.raises(FileNotFoundError):
        write_server_entry(limits, anna.folder)
    assert not anna.path.exists()


def test_two_jobs_in_one_folder_do_not_undo_each_others_work(workspace, bea, hire, team):
    first = begin(bea)
    call(first, "Write", file_path=team / "bea.md")
    put(team, {"bea.md": "Bea's"})
    second = begin(hire("Ben", write=["../team-cases"]))
    call(second, "Bash", command="echo > ../team-cases/ben.md")
    for run in (first, second):
        call(run, "Edit", file_path=team / "both.md")
    put(team, {"ben.md": "Ben's", "both.md": "Both"})
    finish(first)
    finish(second)

    done = undo(first.job)
    assert done["restored"] == ["../team-cases/bea.md"]
    assert done["reasons"] == {"../team-cases/both.md": "Somebody else may have made this change."}
    assert undo(second.job)["restored"] == ["../team-cases/ben.md"]
    assert git(workspace, "log", "--format=%an", "--", team / "bea.md").split() == ["Owner", "Bea"]


def test_an_edit_long_after_a_crash_is_not_undone_with_the_job(anna, settings):
    run = begin(anna)
    os.utime(settings.FLEET_STATE / "run/locks" / run.lock_name, (1000, 1000))
    put(anna.path, {"a.md": "Written while Fleet was down"})
    assert undo(finish(run))["left"] == ["a.md"]


def test_an_undo_that_was_cut_off_is_finished_by_the_next(workspace, anna, monkeypatch):
    put(anna.path, {"a.md": "1"})
    with working(anna) as job:
        put(anna.path, {"a.md": "2"})
    with monkeypatch.context() as patch:
        patch.setattr(undoing, "commit_path", lambda *paths, **options: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            undo(job)

    assert undo(job)["restored"] == ["a.md"]
    assert git(workspace, "show", "HEAD:anna/a.md") == "1"


def test_a_damaged_copy_is_never_put_in_place(anna):
    put(anna.path, {"a.md": "1400"})
    with working(anna) as job:
        put(anna.path, {"a.md": "New"})
    VERSIONS.path(Change.objects.get().old_checksum).write_text("9900")

    assert undo(job)["reasons"] == {"a.md": "Fleet's copy of this version is damaged."}
    assert (anna.path / "a.md").read_text() == "New"


def test_undo_is_refused_with_the_cause(workspace, anna):
    with working(anna) as job:
        put(anna.path, {"a.md": "Work"})
    later = order("More", to=anna)
    with pytest.raises(CommandError, match=f"Job {later.pk} has not ended"):
        undo(later)
    run = start(later)
    with pytest.raises(CommandError, match=f"Anna is at work.*job {later.pk}"):
        undo(job)
    finish(run)
    git(workspace, "checkout", "--detach")
    with pytest.raises(CommandError, match="on no branch"):
        undo(job)
    git(workspace, "checkout", "main")
    assert undo(job)["restored"] == ["a.md"]
    job.pk = 999
    with pytest.raises(CommandError, match="There is no job 999"):
        undo(job)


def test_a_file_is_restored_to_any_version_and_the_one_it_replaces_is_kept(workspace, anna, owner):
    put(anna.path, {"a.md": "Committed by hand"})
    git(workspace, "add", "anna")
    git(workspace, "commit", "-m", "Mine")
    put(anna.path, {"a.md": "Edited"})
    for text in ["First job", "Second job"]:
        with working(anna):
            put(anna.path, {"a.md": text})
    put(anna.path, {"a.md": "Never committed"})

    url = "/agents/anna/versions/a.md"
    assert url in owner.get("/agents/anna/files/a.md").text
    versions = versions_at(owner, url)
    assert set(versions) == {"Committed by hand", "Edited", "First job", "Second job"}
    assert owner.get(url).text.count('<details id="version-') == 4
    for text, address in versions.items():
        for _click in range(2):
            assert owner.post(address).status_code == 200
        assert (anna.path / "a.md").read_text() == git(workspace, "show", "HEAD:anna/a.md") == text
    assert git(workspace, "log", "--format=%s").count("Restore an earlier version of a.md") == 4

    (anna.path / "a.md").unlink()
    assert url in owner.get("/agents/anna/files/a.md").text
    owner.post(versions_at(owner, url)["Never committed"])
    assert (anna.path / "a.md").read_text() == "Never committed"
    assert owner.post(versions["Edited"].replace("/restore/", "x/restore/")).status_code == 404
    assert owner.get("/agents/anna/versions//etc/passwd").status_code == 404


def test_a_job_that_has_only_its_commit_shows_its_diff_and_is_undone(anna, owner):
    put(anna.path, {"a[1].md": "Mine\n", "deep/a[1].md": "Other\n"})
    with working(anna) as job:
        put(anna.path, {"a[1].md": "Job\n", "deep/a[1].md": "Else\n"})
    Change.objects.update(mode=0, old_mode=0, old_checksum="")
    anna.path.rename(anna.path.with_name("sales"))

    assert "-Mine" in owner.get(f"/changes/{Change.objects.get(path='a[1].md').pk}/").text
    assert undo(job)["restored"] == ["a[1].md", "deep/a[1].md"]
    assert (anna.path.with_name("sales") / "deep/a[1].md").read_text() == "Other\n"
