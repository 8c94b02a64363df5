"""A checkout of Fleet is never made the home."""

import os
import subprocess
import sys

import pytest

from fleet_project import cli
from fleet_project.config import find_home


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    """Runs `fleet jobs` up to where Django takes over, and gives the home."""

    def fleet(home=""):
        monkeypatch.setenv("FLEET_HOME", str(home))
        cli.main()
        return find_home()

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", os.environ.get("DJANGO_SETTINGS_MODULE", ""))
    monkeypatch.setattr(sys, "argv", ["fleet", "jobs"])
    monkeypatch.setattr(cli.FleetUtility, "execute", lambda self: None)
    return fleet


@pytest.fixture
def clone(tmp_path):
    """At `~/fleet`, which `~/Fleet` leads to, as on a Mac."""
    clone = tmp_path / "fleet"
    (clone / "fleet_project").mkdir(parents=True)
    for name in ["manage.py", "fleet_project/cli.py"]:
        (clone / name).touch()
    if not (tmp_path / "Fleet").exists():
        (tmp_path / "Fleet").symlink_to(clone)
    subprocess.run(["git", "init", "-q", clone], check=True)
    return clone


def staged(clone):
    subprocess.run(["git", "-C", clone, "add", "-A"], check=True)
    return subprocess.check_output(["git", "-C", clone, "ls-files"], text=True).split()


def test_the_default_home_may_be_a_repository_of_the_owners(fleet, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "Fleet"], check=True)
    assert fleet() == tmp_path / "Fleet"


def test_a_clone_in_the_default_place_gets_a_home_beside_it_for_good(fleet, clone, tmp_path):
    assert fleet() == tmp_path / "Fleet-home"
    assert staged(clone) == ["fleet_project/cli.py", "manage.py"]
    clone.rename(tmp_path / "source")
    assert fleet() == tmp_path / "Fleet-home"


@pytest.mark.parametrize("inside", ["", "my/home"])
def test_a_new_home_in_a_checkout_is_refused(fleet, clone, capsys, inside):
    with pytest.raises(SystemExit, match="2"):
        fleet(clone / inside)
    assert "is in Fleet's checkout" in capsys.readouterr().err
    assert not (clone / inside / "state").exists()


@pytest.mark.parametrize("inside", ["", "Büro [1]"])
def test_a_home_that_is_in_a_checkout_stays_and_is_hidden_from_git(fleet, clone, inside):
    home = clone / inside
    for name in ["state/secret_key", "agents/anna/cases/acme.md", "erp/customers.csv"]:
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text("private")
    assert fleet(inside and home) == home
    listed = (clone / ".git/info/exclude").read_bytes()
    fleet(inside and home)
    assert (clone / ".git/info/exclude").read_bytes() == listed
    assert (home / "state/secret_key").read_text() == "private"
    assert staged(clone) == ["fleet_project/cli.py", "manage.py"]
