"""The real `fleet relay`, alone and under `fleet up`, with a Service Bus on loopback."""

import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from relay_app.cloud.envelopes import Envelope
from tests.e2e.installation import FLEET, wait_for
from tests.stand_ins.service_bus import ServiceBus

START = datetime.now(UTC) - timedelta(hours=1)


@pytest.fixture
def bus(fleet):
    with ServiceBus(lock_seconds=5) as bus:
        fleet.environment.update(bus.environment)
        yield bus


@contextmanager
def relay(fleet):
    """It ends by kill -9."""
    with fleet.output.open("a") as log:
        process = subprocess.Popen(
            [FLEET, "relay"], env=fleet.environment, cwd=fleet.user_home, stdout=log, stderr=log
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def say(bus, number, message_id=None):
    """Ten notes share each second, so that the order of the queue has to hold as well."""
    envelope = Envelope(
        id=message_id or f"note-{number}",
        source="voice",
        spoken_at=START + timedelta(seconds=number // 10),
        text=f"Anna, note {number}",
    )
    bus.put("owner", envelope.model_dump_json(), envelope.id)


def column(fleet, query):
    with closing(sqlite3.connect(fleet.home / "state/fleet.sqlite3", timeout=20)) as database:
        return [value for (value,) in database.execute(query)]


def notes(fleet):
    """The number of each job's note, oldest job first."""
    orders = column(fleet, "SELECT text FROM agents_app_job ORDER BY id")
    return [int(order.split()[-1]) for order in orders]


def is_done(fleet, bus):
    query = "SELECT id FROM relay_app_incoming WHERE state = 'stored' LIMIT 1"
    return not bus.messages("owner") and not column(fleet, query)


@pytest.mark.timeout(420)
@pytest.mark.thorough
def test_a_thousand_messages_give_a_thousand_jobs_in_order_whatever_happens(fleet, bus):
    def send(first, last):
        for number in range(first, last):
            say(bus, number)
            if number % 10 == 9:
                say(bus, number // 2)

    def interrupt_when_busy():
        waiting = len(bus.messages("owner"))
        wait_for(lambda: len(bus.messages("owner")) <= waiting - 20)

    for first in (0, 250, 500):
        send(first, first + 125)
        with relay(fleet):
            interrupt_when_busy()
            bus.drop_connections()
            send(first + 125, first + 250)
            interrupt_when_busy()
        assert bus.messages("owner")
    with relay(fleet):
        interrupt_when_busy()
        bus.restart()
        send(750, 1000)
        wait_for(lambda: is_done(fleet, bus), 300)
        assert notes(fleet) == list(range(1000))

        say(bus, 7)
        say(bus, 7, "said-again")
        wait_for(lambda: is_done(fleet, bus))

    assert notes(fleet) == [*range(1000), 7]
    assert not bus.dead_letters
    assert "Traceback" not in fleet.said


def test_fleet_starts_without_its_mailbox_and_keeps_one_relay_alive(fleet, bus):
    bus.stop()
    fleet.environment["FLEET_WEDGED_SECONDS"] = "4"
    fleet.up()
    wait_for(lambda: "out of reach" in (fleet.home / "state/logs/relay.log").read_text())
    assert "already running" in fleet.run("relay", status=2).stderr

    bus.start()
    for number, mishap in enumerate([signal.SIGKILL, signal.SIGSTOP]):
        fleet.child("relay").send_signal(mishap)
        say(bus, number)
        wait_for(lambda count=number + 1: fleet.said.count("relay process is back") == count, 90)
        wait_for(lambda: is_done(fleet, bus))

    assert notes(fleet) == [0, 1]
    assert "relay process ended" in fleet.said and "relay process stopped answering" in fleet.said
    assert wait_for(lambda: bus.messages("control"))
    assert fleet.stop() == 0


def test_a_bad_setting_is_said_and_stops_only_the_relay(fleet):
    assert "Neither a mailbox nor Teams" in fleet.run("relay", status=2).stderr
    fleet.environment.update(FLEET_TEAMS_APP_ID="app", FLEET_QUIET_HOURS="at night")

    fleet.up()

    assert "FLEET_QUIET_HOURS" in fleet.said
    assert fleet.is_healthy() and not fleet.child("relay")


@pytest.mark.thorough
def test_the_demo_has_a_relay_that_knows_nothing_of_the_owners_services(fleet, bus):
    owners = {"FLEET_TEAMS_APP_ID": "a", "fleet_speech_key": "b", "FLEET_TRYTON_PASSWORD": "c"}
    fleet.environment.update(owners, FLEET_BC_COMPANY="d")

    fleet.up("--demo")

    seen = wait_for(lambda: fleet.child("relay")).environ()
    assert not {*owners, *bus.environment, "FLEET_BC_COMPANY"} & set(seen)
    assert not bus.connections
