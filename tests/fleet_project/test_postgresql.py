"""On PostgreSQL, writers take turns, and connections outlive forks and restarts."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection, transaction

from agents_app.desk.decisions import decide
from agents_app.jobs.dispatch import claim
from agents_app.jobs.questions import ask_question
from agents_app.models import Agent, Run
from fleet_project.postgresql import base
from gate_app.approvals import ledger
from gate_app.models import LedgerEntry
from tests.stand_ins.postgres import shared_server
from tests.steps import order, start

pytestmark = [
    pytest.mark.skipif(connection.vendor != "postgresql", reason="Set TEST_DATABASE=postgresql."),
    pytest.mark.django_db(transaction=True),
]


def race(step, entries):
    """Each in a thread with a connection of its own, all starting at once."""
    line = threading.Barrier(len(entries))

    def run(entry):
        try:
            connection.ensure_connection()
            line.wait()
            return step(entry)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(entries)) as pool:
        return list(pool.map(run, entries))


def session():
    with connection.cursor() as cursor:
        return cursor.execute("SELECT pg_backend_pid()").fetchone()[0]


def test_racing_claims_start_each_job_once_and_keep_to_the_slots(hire, settings):
    settings.FLEET_SLOTS = 2
    jobs = [order("One", to=hire(name)).pk for name in ["Anna", "Otto", "Lukas"]]
    claims = list(filter(None, race(claim, jobs * 3)))
    for _, lock in claims:
        lock.close()
    assert sorted(run.job_id for run, _ in claims) == jobs[:2]
    assert Run.objects.count() == 2


def test_of_racing_answers_one_counts(anna):
    decision = ask_question(start(order("One")).job, "Which?")
    verdicts = race(lambda word: decide(decision.pk, word, channel="cockpit"), "abcdefgh")
    assert sum(verdict.counted for verdict in verdicts) == 1
    assert len({verdict.decision.answer for verdict in verdicts}) == 1
    assert LedgerEntry.objects.count() == 1


def test_racing_writers_leave_the_ledger_one_chain(anna):
    decision = ask_question(start(order("One")).job, "Which?")
    race(lambda name: [ledger.append(name, decision) for _ in range(5)], "abcdefgh")
    entries = list(LedgerEntry.objects.order_by("number"))
    assert [entry.number for entry in entries] == list(range(1, 41))
    assert [one.previous for one in entries] == [ledger.GENESIS, *map(ledger.hash_of, entries[:-1])]


def test_a_lone_write_waits_its_turn_but_not_for_ever_and_a_read_never(anna, monkeypatch):
    def rename_and_read(name):
        with pytest.raises(OperationalError, match="lock timeout"):
            Agent.objects.update(name=name)
        return Agent.objects.get().name

    monkeypatch.setattr(base, "PATIENCE_SECONDS", 0.1)
    with transaction.atomic():
        assert race(rename_and_read, ["Late"]) == ["Anna"]
    assert race(lambda name: Agent.objects.update(name=name), ["Next"]) == [1]


@pytest.mark.parametrize("closes", [False, True])
def test_a_forked_child_leaves_its_parents_session_alone(closes):
    def child():
        if closes:
            connection.close()
        assert session() != ours

    ours = session()
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert session() == ours


def test_a_restart_is_waited_out_but_an_open_transaction_fails_whole(anna):
    server = shared_server()
    server.stop()
    starting = threading.Timer(0.3, server.start)
    starting.start()
    assert Agent.objects.update(role="Kept") == 1
    starting.join()

    @transaction.atomic
    def write_across_a_restart():
        Agent.objects.update(role="Lost")
        server.stop()
        server.start()
        Agent.objects.update(name="Lost")

    with pytest.raises(OperationalError):
        write_across_a_restart()
    assert Agent.objects.values_list("name", "role").get() == ("Anna", "Kept")
