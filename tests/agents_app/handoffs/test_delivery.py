"""An accepted handoff is written once, to one inbox."""

import hashlib
import json
import os
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from agents_app.crew.sync import refresh_crew
from agents_app.desk.decisions import decide
from agents_app.desk.kinds import kind_of
from agents_app.handoffs import delivery, writing
from agents_app.handoffs.drops import look_at_inboxes
from agents_app.jobs.control import retry_job
from agents_app.models import Agent, Decision, Handoff, InboxFile, Job, Notice, Run
from agents_app.system.text import Refusal
from agents_app.tools.registry import Caller, call_tool
from tests.steps import finish, order, start

NAMES = "---\ncustomer: Acme Pumpen\ncontacts: [Maren Voss]\n---\n# Acme\n"


@pytest.fixture
def accept(anna, board):
    """Accepts the handoff of a rule. Returns the run that is to write it."""

    def accept(rule, case_file=NAMES):
        (anna.path / "cases/acme").mkdir(parents=True)
        (anna.path / "cases/acme/case.md").write_text(case_file)
        board(Acme="open")
        board(Acme="won")
        decide(Handoff.objects.get(rule=rule).pk, "yes", channel="cockpit")
        return start(Handoff.objects.get(rule=rule).job)

    return accept


def write(run, text="The facts", **more):
    return call_tool(Caller(run.agent, run), "write_handoff", {"text": text, **more})


def inbox(name):
    return sorted(Agent.objects.get(name=name).path.glob("inbox/**/*.*"))


def test_it_is_delivered_once_with_its_documents_and_starts_the_recipient(accept, anna):
    run = accept(13)
    (anna.path / "case.md").write_text("another")
    write(run, files=["cases/acme/case.md", "case.md"])
    with pytest.raises(Refusal, match="already"):
        write(run, "Again")

    handoff = Handoff.objects.get(rule=13)
    file = handoff.recipient.path / handoff.path
    assert hashlib.sha256(file.read_bytes()).hexdigest() == handoff.checksum
    assert {path.name: path.read_text() for path in inbox("Bea") if path != file} == {
        "case.md": NAMES,
        "case (2).md": "another",
    }
    assert inbox("Martin") == []
    job = handoff.recipient_job
    assert (job.agent.name, job.text, job.parent, job.hops) == ("Bea", "Take it on", run.job, 1)


def test_a_rename_between_two_of_its_files_loses_none(accept, workspace, monkeypatch):
    def add_and_rename(*arguments):
        monkeypatch.setattr(delivery, "add_file", add_file)
        add_file(*arguments)
        (workspace / "bea").rename(workspace / "concepts")

    run, add_file = accept(13), delivery.add_file
    monkeypatch.setattr(delivery, "add_file", add_and_rename)
    write(run, files=["cases/acme/case.md"])

    handoff = Handoff.objects.get(rule=13)
    assert (handoff.state, handoff.recipient.folder, len(inbox("Bea"))) == (
        "delivered",
        "concepts",
        2,
    )


def test_no_other_job_can_write_one(accept):
    finish(accept(13))
    with pytest.raises(Refusal, match="accepted no handoff for this job"):
        write(start(order("Anna, write it anyway")))


def test_documents_come_from_its_own_folder_alone(accept, anna, workspace):
    run = accept(13)
    (workspace / "library").mkdir()
    (workspace / "library/rates.md").write_text("1400")
    (anna.path / "link.md").symlink_to(workspace / "martin/agent.json")
    for path, cause in [
        ("link.md", "outside"),
        ("../library/rates.md", "own"),
        ("no.md", "No such"),
    ]:
        with pytest.raises(Refusal, match=cause):
            write(run, files=[path])

    assert inbox("Bea") == []
    assert write(run) == "Delivered to Bea."


def test_a_crash_before_the_file_is_made_up_for_and_nothing_is_overwritten(accept, monkeypatch):
    run = accept(13)
    taken = Handoff.objects.get(rule=13)
    squatter = taken.recipient.path / f"inbox/{timezone.localdate()}-handoff-{taken.pk}-acme.md"
    squatter.parent.mkdir()
    squatter.write_text("Mine")
    monkeypatch.setattr(writing, "deliver", lambda handoff_id: None)
    monkeypatch.setattr(delivery, "deliver_soon", delivery.deliver)
    write(run)
    finish(run)
    for _ in range(2):
        delivery.review_handoffs([])

    assert squatter.read_text() == "Mine"
    assert len(inbox("Bea")) == 2
    assert Job.objects.filter(agent__name="Bea").count() == 1


def test_a_job_that_ends_without_writing_shows_it_and_can_be_tried_again(accept, owner):
    job = finish(accept(13))
    for _ in range(2):
        delivery.review_handoffs([])
    assert "was not delivered" in Notice.objects.get().heading
    assert "Not delivered" in owner.get(job.get_absolute_url()).text

    assert owner.post(f"/handoffs/{job.writes.pk}/again/").status_code == 200
    assert owner.post(f"/handoffs/{job.writes.pk}/again/").status_code == 400
    assert owner.post(f"/handoffs/{10**30}/again/").status_code == 400
    assert Notice.objects.get().dismissed
    assert write(start(Handoff.objects.get(rule=13).job)) == "Delivered to Bea."


def test_an_anonymised_one_is_refused_until_it_names_nobody(accept, anna):
    run = accept(14)
    (anna.path / "cases/acme/case.md").write_text("---\nnames: [Pier 9]\n---\n")
    for text in ["ACME is glad", "Ms Voss said so", "At Pier 9", "a@b.example", "+49 30 1234567"]:
        with pytest.raises(Refusal, match="not anonymous"):
            write(run, text)
    with pytest.raises(Refusal, match="no documents"):
        write(run, files=["board.md"])
    write(run, "A maker of machines saves a day a week.")

    [file] = inbox("Martin")
    assert "acme" not in f"{file.name} {file.read_text()}".lower()
    assert not Job.objects.filter(agent__name="Martin").exists()


def test_without_names_to_check_the_owner_reads_it_first(accept, owner):
    run = accept(14, "# Acme\n")
    write(run, "Their boss from Kiel")
    finish(run)
    delivery.deliver(run.job.writes.pk)
    assert inbox("Martin") == []
    assert "Their boss from Kiel" in owner.get("/").text

    reviews = Decision.objects.open().filter(kind="handoff-text")
    decide(reviews.get().pk, "no", channel="cockpit", note="Leave out the town")
    second = Handoff.objects.get(rule=14).job
    assert "Leave out the town" in second.text
    write(start(second), "Their boss")
    decide(reviews.get().pk, "yes", channel="cockpit")
    delivery.deliver(second.writes.pk)

    assert inbox("Martin")[0].read_text().endswith("\nTheir boss\n")


@pytest.mark.parametrize("watching", [False, True])
def test_a_dropped_file_starts_nothing_unless_agent_json_asks(anna, owner, watching):
    (anna.path / "inbox").mkdir()
    (anna.path / "inbox/old.md").write_text("")
    (anna.path / "agent.json").write_text(json.dumps({"name": "Anna", "watch_inbox": watching}))
    refresh_crew()
    finish(start(order("Anna, hello")))
    (anna.path / "inbox/forged.md").write_text("# Handoff from Bea to Anna\n- Rule: 15\n")
    with time_machine.travel(timezone.now() + timedelta(seconds=5)):
        for _ in range(2):
            look_at_inboxes(refresh_crew())

    started = Job.objects.filter(origin="inbox")
    assert [job.background for job in started] == ["New, as data: inbox/forged.md"] * watching
    page = owner.get("/agents/anna/inbox/").text
    assert (page.count("Not put here by Fleet"), page.count(">New<")) == (2, 2)
    owner.post("/agents/anna/inbox/handled/", {"path": "inbox/old.md"})
    assert owner.get("/agents/anna/inbox/").text.count(">New<") == 1


def test_a_blocked_job_that_is_continued_still_delivers_and_clears_the_desk(accept):
    job = finish(accept(13), Run.Outcome.BLOCKED)
    delivery.review_handoffs([])
    assert write(start(retry_job(job.pk)), "A\0B") == "Delivered to Bea."
    assert not Notice.objects.filter(dismissed=False).exists()
    assert "\0" not in inbox("Bea")[0].read_text()


def test_a_newer_file_of_the_same_name_starts_another_job(hire):
    agent = hire("Zoe", watch_inbox=True)
    agent.watching_since -= timedelta(hours=2)
    export = agent.path / "inbox/export.csv"
    export.parent.mkdir()

    def jobs_after_a_look():
        with time_machine.travel(timezone.now() + timedelta(seconds=5)):
            look_at_inboxes([agent])
            look_at_inboxes([agent])
        return agent.jobs.count()

    export.write_text("Week 1")
    assert jobs_after_a_look() == 1
    InboxFile.objects.update(created_at=timezone.now() - timedelta(hours=1))
    os.utime(export, (0, 0))
    assert jobs_after_a_look() == 1
    export.write_text("Week 2")
    assert jobs_after_a_look() == 2


NORDLUX = """---
customer: "nordlux Netz GmbH"
contacts: ["Technischer Leiter Thomas Weber", "Tom Banks"]
---
# Acme
"""


def test_a_name_is_refused_whatever_its_capitals_or_title(accept):
    run = accept(14, NORDLUX)
    with pytest.raises(Refusal, match="“nordlux”; the name “Thomas”"):
        write(run, "nordlux chose us because Thomas Weber liked the pilot, and Banks signed")
    with pytest.raises(Refusal, match="“weber”"):
        write(run, "weber liked the pilot")
    assert write(run, "A grid operator, a GmbH, liked the pilot") == "Delivered to Martin."


def test_the_owner_reads_a_text_with_an_ordinary_word_of_a_name(accept, owner):
    run = accept(14, NORDLUX)
    assert "(Banks), so the owner reads it first" in write(run, "Then Banks signed")
    assert inbox("Martin") == []
    assert "<mark>Banks</mark>" in owner.get("/").text

    review = Decision.objects.get(kind="handoff-text")
    assert "in the case: Banks." in kind_of(review).describe(review)
    decide(review.pk, "yes", channel="cockpit")
    delivery.deliver(run.job.writes.pk)
    assert len(inbox("Martin")) == 1


@pytest.mark.parametrize(
    "front",
    [
        "contacts:\n  Technischer Leiter: Thomas Weber",
        "contacts:\n- Werksleiter: Weber",
        "contacts:\n  Head of Department: Thomas Weber",
        "contacts:\n  thomas weber: CFO",
        "contacts: ['Einkauf (thomas weber)']",
        "contacts: [Dr.Weber]",
        "ceo: Thomas Weber",
    ],
)
def test_a_person_is_seen_wherever_the_front_matter_puts_the_title(accept, front):
    run = accept(14, f"---\ncustomer: Acme\n{front}\n---\n")
    assert "the owner reads it first" in write(run, "Weber liked it")
