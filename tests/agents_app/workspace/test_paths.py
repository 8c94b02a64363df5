"""The one door to an agent's files."""

import os
from io import BytesIO

import pytest

from agents_app.system.text import Refusal
from agents_app.workspace.paths import list_folder, open_file, write_file


@pytest.fixture
def secret(anna, charly):
    secret = charly.path / "secret.md"
    secret.write_text("secret")
    (anna.path / "link.md").symlink_to(secret)
    (anna.path / "door").symlink_to(charly.path)
    (anna.path / "hard.md").hardlink_to(secret)
    (anna.path / "loop").symlink_to("loop")
    os.mkfifo(anna.path / "pipe")
    return secret


@pytest.mark.parametrize(
    "path",
    [
        "../charly/secret.md",
        "{secret}",
        "link.md",
        "door/secret.md",
        "hard.md",
        "pipe",
        "loop",
        "\0",
    ],
)
def test_nothing_outside_the_folder_is_read(anna, secret, path):
    with pytest.raises(Refusal):
        open_file(anna, path.format(secret=secret))


def test_nothing_outside_the_folder_is_listed_or_written(anna, secret):
    with pytest.raises(Refusal, match="outside"):
        list_folder(anna, "door")
    for path in ["link.md", "door/secret.md", "../charly/secret.md"]:
        with pytest.raises(Refusal):
            write_file(anna, path, BytesIO(b"changed"))
    write_file(anna, "hard.md", BytesIO(b"changed"))
    assert secret.read_text() == "secret"


def test_nothing_is_written_into_a_colleagues_folder_that_took_the_name(anna, charly, workspace):
    anna.path.rename(workspace / "sales")
    charly.path.rename(anna.path)
    with pytest.raises(Refusal, match="Anna's folder has just been renamed"):
        write_file(anna, "acme/offer.md", BytesIO(b"secret"))
    assert not list(workspace.glob("*/acme"))


def test_the_agents_own_files_are_reached_by_any_spelling(anna):
    write_file(anna, "cases/a.md", BytesIO(b"mine"))
    (anna.path / "latest").symlink_to("cases")
    for path in ["cases/a.md", "./cases/../cases/a.md", "latest/a.md", f"{anna.path}/cases/a.md"]:
        with open_file(anna, path) as file:
            assert file.read() == b"mine"
