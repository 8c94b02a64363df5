"""A short chaos run. `scripts/chaos` does the long one."""

import pytest

from tests.chaos.run import run_chaos


@pytest.mark.thorough
def test_every_promise_holds_while_processes_are_killed_and_frozen(fleet):
    print(run_chaos(fleet, seed=1, orders=16, pause=2))
