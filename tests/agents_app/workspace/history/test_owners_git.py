"""Jobs and the owner's own git commands in one workspace."""

import os
import subprocess
from collections import defaultdict
from contextlib import suppress
from random import Random

import pytest

from agents_app.health.alarms import review_git_hold
from agents_app.jobs.changes import commit_owners_edits
from agents_app.jobs.control import cancel_job
from agents_app.jobs.dispatch import claim
from agents_app.models import Notice
from agents_app.workspace.history.git import git_fault
from tests.agents_app.workspace.history.acts import begin, put, undo, versions_at
from tests.git import git
from tests.marks import thorough
from tests.places import command
from tests.steps import finish, order, start


def try_git(workspace, *arguments):
    with suppress(subprocess.CalledProcessError):
        git(workspace, "-c", "core.editor=true", *arguments)


def lock_index(workspace):
    (workspace / ".git/index.lock").touch()
    os.utime(workspace / ".git/index.lock", (1000, 1000))


@pytest.fixture
def diverged(workspace):
    """The branches main and side, which conflict."""
    git(workspace, "branch", "side")
    for branch in ["side", "main"]:
        git(workspace, "checkout", branch)
        put(workspace, {"CLAUDE.md": branch})
        git(workspace, "commit", "-am", branch)


@pytest.mark.parametrize(
    ("into", "out", "words"),
    [
        ("rebase side", "rebase --abort", "A git rebase is under way"),
        ("merge side", "merge --abort", "A git merge is under way"),
        ("cherry-pick side", "cherry-pick --abort", "A git cherry-pick is under way"),
        ("bisect start", "bisect reset", "A git bisect is under way"),
        ("checkout --detach", "checkout main", "Git is on no branch"),
        (None, None, "index.lock. If no git command is running, delete"),
    ],
)
def test_an_unsafe_state_holds_the_job_with_one_notice(workspace, diverged, anna, into, out, words):
    try_git(workspace, *into.split()) if into else lock_index(workspace)
    job = order("Work", to=anna)
    for _sweep in range(2):
        review_git_hold([anna])

    assert claim(job.pk) is None
    assert words in command("jobs", job.pk)
    assert words in Notice.objects.get(dismissed=False).text

    git(workspace, *out.split()) if out else (workspace / ".git/index.lock").unlink()
    review_git_hold([anna])
    assert Notice.objects.get().dismissed
    assert finish(start(job)).state == "done"


def test_a_rebase_that_stops_during_a_run_gets_no_commit_and_its_abort_loses_nothing(
    workspace, diverged, anna
):
    run = start(order("Work", to=anna))
    try_git(workspace, "rebase", "side")
    put(anna.path, {"offer.md": "The job's"})
    finish(run)
    git(workspace, "rebase", "--abort")

    assert (anna.path / "offer.md").read_text() == "The job's"
    assert "A git rebase is under way" in Notice.objects.get().text
    finish(begin(anna))
    assert git(workspace, "show", "HEAD:anna/offer.md") == "The job's"


COMMANDS = [
    "add -A",
    "add -f bea/a.md",
    "commit -m Mine",
    "commit -am Mine",
    "commit --amend -am New",
    "stash",
    "stash pop",
    "reset --hard",
    "reset --hard HEAD~1",
    "reset --soft HEAD~1",
    "checkout -f side",
    "checkout -f main",
    "checkout --detach",
    "rm --cached -r bea/cases",
    "rebase side",
    "rebase --exec false HEAD~1",
    "merge side",
    "revert HEAD",
    "clean -fdx bea",
    "reflog expire --expire=now --all",
    "gc --prune=now",
    "lock",
]
WAYS_OUT = ["rebase --abort", "merge --abort", "revert --abort", "checkout -f main"]


@pytest.mark.parametrize("seed", [1, 2, *map(thorough, range(3, 9))])
def test_every_version_comes_back_whatever_the_owner_does_with_git(
    workspace, bea, team, outside, owner, seed
):
    random = Random(seed)
    put(bea.path, {".gitignore": "*.log\n"})
    git(workspace, "add", "-A")
    git(workspace, "commit", "-m", "Hire Bea")
    git(workspace, "tag", "hired")
    git(workspace, "branch", "side")
    files = [bea.path / "a.md", bea.path / "cases/b.md", bea.path / "c.log"]
    files += [team / "d.md", outside / "e.md"]
    seen, jobs = defaultdict(set), []

    def read():
        return {file: file.read_text() if file.exists() else None for file in files}

    def edit(who):
        for file in random.sample(files, 2):
            if random.random() < 0.2:
                file.unlink(missing_ok=True)
            else:
                put(file.parent, {file.name: f"{who} {random.random()}\n"})

    def use_git():
        words = random.choice(COMMANDS)
        if words == "lock":
            lock_index(workspace)
        elif "HEAD" not in words or git(workspace, "rev-list", "hired..HEAD"):  # Bea stays hired.
            try_git(workspace, *words.split())

    def mend_git():
        (workspace / ".git/index.lock").unlink(missing_ok=True)
        for words in WAYS_OUT:
            if git_fault():
                try_git(workspace, *words.split())

    def run_a_job():
        job = order("Work", to=bea)
        if git_fault():
            assert claim(job.pk) is None
            cancel_job(job.pk)
            mend_git()
            return
        before, run = read(), start(job)
        commit_owners_edits(run)
        edit("Job")
        if random.random() < 0.3:
            use_git()
        after = read()
        finish(run)
        assert read() == after
        changes = {
            file: (before[file], after[file]) for file in files if before[file] != after[file]
        }
        jobs.append((job, changes))
        for file, sides in changes.items():
            seen[file].update(sides)

    def undo_a_job():
        mend_git()
        team.mkdir(exist_ok=True)
        if jobs:
            (job, changes), expected = jobs.pop(random.randrange(len(jobs))), read()
            is_one_lost = any(
                new is None and expected[file] not in (old, new)
                for file, (old, new) in changes.items()
            )
            for file, (old, new) in changes.items():
                if expected[file] == new and not (old is None and is_one_lost):
                    expected[file] = old
            undo(job)
            assert read() == expected

    acts = [run_a_job, use_git, lambda: edit("Owner"), undo_a_job]
    for act in random.choices(acts, [4, 5, 2, 1], k=60):
        act()
        team.mkdir(exist_ok=True)  # Git removes a folder with its last file, which holds jobs.
        if not (bea.path / "agent.json").exists():
            mend_git()
            git(workspace, "checkout", "hired", "--", "bea/agent.json")

    mend_git()
    assert sum(map(len, seen.values())) > 20
    for file, texts in seen.items():
        offered = versions_at(owner, f"/agents/bea/versions/{file}")
        for text in sorted(texts - {None}):
            assert owner.post(offered[text]).status_code == 200
            assert file.read_text() == text
    git(workspace, "fsck", "--no-dangling")
