"""A home on a small file system of its own, which is filled to the last byte."""

import subprocess
from contextlib import suppress

import pytest

from agents_app.runtime.scripted import Say
from tests.e2e.installation import Installation, wait_for
from tests.e2e.scripts import ask, thinks_until


@pytest.fixture
def cramped(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=130m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a tmpfs needs root on Linux.")
    try:
        with Installation(tmp_path, FLEET_HOME=str(disk / "Fleet")) as fleet:
            fleet.home, fleet.workspace = disk / "Fleet", disk / "Fleet/agents"
            yield fleet
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def fill(path):
    with suppress(OSError), path.open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(1 << 20))


def asks(request):
    answer = yield ask("Which room?")
    yield Say(f"Booked: {'the blue one' in answer}")


def test_a_full_disk_is_named_and_what_was_accepted_goes_on_afterwards(cramped):
    fleet, gate = cramped.up(), cramped.model.gate()
    asking = fleet.order("Otto, book a room", asks)
    [decision] = wait_for(lambda: fleet.open_decisions(asking))
    running = fleet.order("Anna, think", thinks_until(gate))
    wait_for(lambda: fleet.model.requests_for("Anna, think"))
    accepted = [running, fleet.order("Anna, and then this")]

    fill(ballast := fleet.home.parent / "ballast")
    gate.set()
    for _ in range(200):  # SQLite's log has room left that it has claimed earlier.
        response = fleet.post("/orders/", text=f"Lukas, {'more ' * 19_000}")
        if response.status_code != 302:
            break
        accepted.append(int(response.headers["Location"].split("/")[2]))
    assert (response.status_code, "The disk is full" in response.text) == (507, True)
    refused = fleet.run("order", f"Lukas, {'more ' * 19_000}", status=1)
    assert "The disk is full" in refused.stderr and "Traceback" not in refused.stderr
    assert "The disk is full" in fleet.page(accepted[1])
    wait_for(lambda: "The disk is full" in fleet.said)

    ballast.unlink()
    assert fleet.post(f"/desk/{decision}/decide/", answer="the blue one").status_code == 200
    for job in [asking, *accepted]:
        fleet.reach(job, "done")
    jobs = {job["id"]: job["result"] for job in fleet.json("jobs")}
    assert sorted(jobs) == [asking, *accepted]
    assert jobs[asking] == "Booked: True"
    assert fleet.git("fsck", "--no-dangling") == ""
    assert "Traceback" not in fleet.said
