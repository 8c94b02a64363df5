"""The ledger shows any change, and its export stays text."""

import csv
import io
import json

import pytest
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction

from agents_app.desk.decisions import decide
from agents_app.jobs.questions import ask_question
from agents_app.models import Job
from gate_app.approvals.ledger import hash_of
from gate_app.approvals.permits import permit_path
from gate_app.approvals.verification import first_fault
from gate_app.models import LedgerEntry
from tests.gate_app.quoting import approve, preview, work
from tests.steps import start


@pytest.fixture
def written(otto, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        return work(approve(preview(otto)))


@pytest.fixture
def unguarded(written):
    """As someone who owns the database could."""
    guards = {
        "sqlite": ["TRIGGER ledger_no_update", "TRIGGER ledger_no_delete"],
        "postgresql": ["FUNCTION ledger_refuse CASCADE"],
    }
    with connection.cursor() as cursor:
        for guard in guards[connection.vendor]:
            cursor.execute(f"DROP {guard}")


def test_every_step_and_every_other_decision_is_in_it(written, owner):
    question = ask_question(start(Job.objects.get()).job, "Which room?")
    decide(question.pk, "The blue one", channel="terminal")

    events = list(LedgerEntry.objects.values_list("event", flat=True))
    assert events == [
        "requested",
        "decided",
        "approved",
        "sending",
        "written",
        "read back",
        "decided",
    ]
    assert first_fault() is None
    assert "The blue one" in owner.get("/admin/gate_app/ledgerentry/").text
    assert owner.post("/admin/gate_app/ledgerentry/1/delete/").status_code == 403


def test_the_database_refuses_a_change(written):
    for change in [lambda: LedgerEntry.objects.update(agent="x"), LedgerEntry.objects.all().delete]:
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
            change()


def test_the_first_changed_entry_is_named(unguarded, capsys):
    LedgerEntry.objects.filter(number__in=[2, 5]).update(agent="Mallory")
    with pytest.raises(SystemExit, match="1"):
        call_command("gate", "verify", "--json")
    assert json.loads(capsys.readouterr().out)["bad_entry"] == 2


@pytest.mark.parametrize("gone", [[1], [4], [5, 6]])
def test_a_missing_entry_is_named_even_at_the_end(unguarded, gone):
    LedgerEntry.objects.filter(number__in=gone).delete()
    assert first_fault()[0] == gone[0]


def test_a_chain_with_new_hashes_is_noticed(unguarded):
    previous = "0" * 64
    for entry in LedgerEntry.objects.order_by("number"):
        entry.agent, entry.previous = "Mallory", previous
        previous = entry.hash = hash_of(entry)
        entry.save()
    assert "rewritten" in first_fault()[1]


def test_a_changed_missing_or_stray_approval_file_is_named(written):
    path = permit_path(written.pk)
    true = path.read_text()
    path.write_text(true.replace("cockpit", "terminal"))
    assert first_fault() == (3, f"Request {written.pk}: The approval file's signature is wrong.")
    path.unlink()
    assert first_fault()[0] == 3
    path.write_text(true)
    permit_path(99).write_text(true)
    assert first_fault()[1].startswith("99.json")


def test_the_export_holds_no_formula(hire, tmp_path):
    agent = hire("=2+3", tools=["preview_quote"])
    decide(preview(agent).pk, "no", channel="cockpit", note='@SUM(1);"Zu teuer"\nMüller')
    call_command("gate", "export", str(tmp_path / "ledger.csv"))

    rows = list(csv.DictReader(io.StringIO((tmp_path / "ledger.csv").read_text("utf-8-sig"))))
    assert {row["agent"] for row in rows} == {"'=2+3"}
    assert json.loads(rows[1]["detail"])["note"] == '@SUM(1);"Zu teuer"\nMüller'
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
