"""Drives orders through the real processes while they are killed and frozen."""

import time
from random import Random

from tests.chaos.crew import FOLDER, hire_crew
from tests.chaos.mayhem import Mayhem
from tests.chaos.owner import Owner
from tests.chaos.phone import PUBLIC_URL
from tests.chaos.promises import CHECKS
from tests.chaos.records import rows
from tests.e2e.installation import is_alive, wait_for
from tests.stand_ins.dovecot import shared_server
from tests.stand_ins.https import trusting_variables
from tests.stand_ins.service_bus import ServiceBus
from tests.stand_ins.teams import Teams

STALL_SECONDS = 150


def run_chaos(fleet, *, seed, orders, pause):
    """The seed fixes the orders and the choice of blows, but not the instant at which each lands.

    Returns a line on what happened.
    """
    with ServiceBus(lock_seconds=5) as bus, Teams() as teams:
        teams.rate_limits = []
        fleet.environment |= {**bus.environment, **teams.environment}
        fleet.environment |= {"FLEET_PARK_AFTER_SECONDS": "1.5", "FLEET_CONVERSATION_SECONDS": "0"}
        fleet.environment |= {**trusting_variables(), "FLEET_WATCH_SECONDS": "3"}
        fleet.environment["FLEET_PUBLIC_URL"] = PUBLIC_URL
        fleet.json("agents")
        hire_crew(fleet)
        mailbox = shared_server().new_account([FOLDER])
        mailbox.set_up(fleet.home / "state")
        fleet.up()
        wait_for(lambda: "Fleet is watching" in fleet.web.get("/schedules/").text)
        owner = Owner(fleet, bus, teams, mailbox, Random(seed), orders)
        mayhem = Mayhem(fleet, Random(seed), pause=pause)
        mayhem.start()
        try:
            _work(fleet, owner, until=lambda: not owner.to_give or mayhem.fault)
            _work(fleet, owner, until=lambda: mayhem.fault or not _has_queue(fleet))
        finally:
            mayhem.end()
        _work(fleet, owner, until=lambda: not owner.waits_for())
        assert fleet.stop() == 0

        assert [process for process in mayhem.seen if is_alive(process)] == []
        assert mayhem.doubled == []
        for check in CHECKS:
            check(fleet, owner)

    kills = sum(count for (blow, _), count in mayhem.blows.items() if blow == "kill")
    [[jobs, runs]] = rows(fleet, "SELECT COUNT(DISTINCT job_id), COUNT(*) FROM agents_app_run")
    return (
        f"Seed {seed}: {orders} orders, {jobs} jobs, {runs} runs, {len(owner.answers)} decisions, "
        f"{kills} kills ({mayhem.blows['kill', 'supervisor']} of the supervisor), "
        f"{mayhem.blows.total() - kills} freezes, {owner.retries} retries by the owner, "
        f"{len(owner.undone)} undos, {owner.renames} renames, {len(owner.mails)} mails, "
        f"{len(owner.on_phone)} decisions on the phone"
    )


def _has_queue(fleet):
    return rows(fleet, "SELECT id FROM agents_app_job WHERE state = 'queued'")


def _work(fleet, owner, *, until):
    done, since = None, time.monotonic()
    while not until():
        owner.take_turn()
        time.sleep(0.1)
        [[now_done]] = rows(fleet, "SELECT COUNT(*) FROM agents_app_job WHERE state = 'done'")
        if now_done != done:
            done, since = now_done, time.monotonic()
        if time.monotonic() - since > STALL_SECONDS:
            raise AssertionError(f"Nothing moves: {owner.waits_for()}")
