"""Which files a call is taken to read."""

import pytest
from asgiref.sync import async_to_sync

from agents_app.runner.readings import Readings
from agents_app.runtime.stream import ToolCall, ToolOutput
from tests.steps import order, start


@pytest.fixture
def run(anna):
    (anna.path / "sub").mkdir()
    for name in ["a.md", "b.md", "with space.txt", "2", "sub/a.md"]:
        (anna.path / name).write_text(name)
    (anna.path / "link.md").symlink_to("../CLAUDE.md")
    return start(order("Read", to=anna))


def recorded(run, *commands, failed=False):
    readings = Readings(run)

    async def make_calls():
        for command in commands:
            readings.before(ToolCall("1", "Bash", {"command": command}))
            readings.after(ToolOutput("1", "", failed))
        await readings.flush()

    async_to_sync(make_calls)()
    return sorted(run.job.readings.values_list("path", flat=True))


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("cat a.md 'with space.txt' 2>&1 | head -n 3", ["a.md", "with space.txt"]),
        ("cat a.md > b.md; cat ./a.md", ["a.md"]),
        ("cp a.md b.md", ["a.md"]),
        ("pandoc a.md -o b.md", ["a.md"]),
        ("grep -n b.md a.md", ["a.md"]),
        ("tr a b < a.md", ["a.md"]),
        ("cat *.md", ["a.md", "b.md"]),
        ("cd sub && cat a.md", ["sub/a.md"]),
        ("cd nowhere; cat a.md", ["a.md"]),
        ("(cd sub; ls); cat a.md", ["a.md"]),
        ("ls # it's here\ncat b.md", ["b.md"]),
        ("cat > new.md <<'END'\ncat a.md\nEND", []),
        ("rm a.md; ls b.md; echo cat a.md", []),
        ("cat link.md ../CLAUDE.md sub missing.md \x00", []),
    ],
)
def test_a_shell_command_counts_for_the_files_that_it_plainly_reads(run, command, paths):
    assert recorded(run, command) == paths


def test_the_working_directory_lasts_into_the_next_call(run):
    assert recorded(run, "cd sub", "cat a.md") == ["sub/a.md"]


def test_a_call_that_fails_has_read_nothing(run):
    assert recorded(run, "cat a.md", failed=True) == []


def test_a_copy_that_cannot_be_kept_breaks_nothing(run, settings):
    (settings.FLEET_STATE / "readings").write_text("In the way")
    assert recorded(run, "cat a.md") == ["a.md"]
