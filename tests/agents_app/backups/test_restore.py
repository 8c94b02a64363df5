"""A backup comes back whole in another place, or nothing changes."""

import io
import json
import os
import tarfile
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone
from dotenv import dotenv_values

from agents_app.backups.archive import Relocation
from agents_app.backups.create import make_backup
from agents_app.backups.retention import BackupKind
from agents_app.models import Agent, Event, Job, Reading, Run, SearchEntry
from agents_app.search.indexing import catch_up
from agents_app.system import locks
from gate_app.approvals.verification import first_fault
from gate_app.models import LedgerEntry
from relay_app.models import Peer, PeerMessage, Thread
from tests.gate_app.quoting import approve, preview, quote, work
from tests.git import git
from tests.places import at_home, command
from tests.stand_ins.postgres import shared_server
from tests.steps import finish, order, start

KEPT = [Event, Job, Run, LedgerEntry, PeerMessage]


@pytest.fixture
def backup(hire, django_capture_on_commit_callbacks):
    """Of a fleet with a written quote, and with a value of each kind that a table can hold."""
    otto = hire("Otto", tools=["preview_quote"])
    run = start(order('Otto, "Grüße" \u2028\\ 🙂\nand more'))
    finish(run)
    Run.objects.update(cost=Decimal("0.123456"))
    peer = Peer.objects.create(name="Ben", slug="ben", key="k")
    thread = Thread.objects.create(peer=peer, subject="Hello")
    thread.messages.create(peer=peer, state="sent", message_id="1", payload=b"\x00\xff\n")
    with django_capture_on_commit_callbacks(execute=True):
        work(approve(preview(otto)))
    return make_backup(BackupKind.MANUAL).path


@pytest.fixture
def bare_backup(anna):
    return make_backup(BackupKind.MANUAL).path


def rows():
    return [list(model.objects.order_by("pk").values()) for model in KEPT]


def files(home):
    paths = [path for path in home.rglob("*") if "run" not in path.relative_to(home).parts]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def repacked(path, *extra, label=None, without=""):
    with tarfile.open(path) as old, tarfile.open(copy := path.with_name("x.tgz"), "w:gz") as new:
        for member in old:
            content = old.extractfile(member).read() if member.isfile() else b""
            if label and member.name == "fleet-backup.json":
                content = json.dumps(json.loads(content) | label).encode()
            member.size = len(content)
            if not (without and member.name.startswith(without)):
                new.addfile(member, io.BytesIO(content))
        for name, kind, target in extra:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            new.addfile(member)
    return copy


def test_a_home_in_another_place_has_its_rows_history_and_brakes(backup, hire, settings, tmp_path):
    old, history = settings.FLEET_HOME, settings.FLEET_WORKSPACE
    anna = hire("Anna", read=[f"{old}/agents/otto/cases"], watch_inbox=True)
    (anna.path / "inbox").mkdir()
    (anna.path / "inbox/old.md").write_text("From before the watch began")
    Agent.objects.filter(pk=anna.pk).update(watching_since=timezone.now())
    deny = {"permissions": {"deny": [f"Read(/{anna.path}/private/**)"]}}
    (anna.path / ".claude/settings.json").write_text(json.dumps(deny))
    (anna.path / "rates").symlink_to(history / "library/rates.md")
    Reading.objects.create(job=Job.objects.first(), agent=anna, path=f"{history}/library/rates.md")
    (old / "state/.env").write_text(
        f"\ufeffFLEET_WORKSPACE={history}\r\nFLEET_DATABASE_URL=sqlite:///{old}/db\r\n"
        f"FLEET_CLAUDE_PATH=/gone/claude\r\nSOME_KEY=/a+b\r\nFLEET_PORT=1\r\nNOTES={old}/erp\r\n"
    )
    catch_up()
    backup, before, head = (
        make_backup(BackupKind.MANUAL).path,
        rows(),
        git(history, "rev-parse", "@"),
    )

    with at_home(tmp_path / "Büro (neu)", workspace=(crew := tmp_path / "crew (neu)")) as home:
        (home / "state/.env").write_text("FLEET_PORT=2\n")
        said = json.loads(command("restore", backup, "--json"))

        assert rows() == before
        assert first_fault() is None
        assert git(crew, "merge-base", head, "@") == head
        git(crew, "fsck", "--strict")
        for name in ["agent.json", ".claude/settings.json", ".claude/settings.local.json"]:
            assert str(old) not in (crew / "anna" / name).read_text()
        restored = Agent.objects.get(pk=anna.pk)
        assert restored.reach["deny"] == [f"Read(/{tmp_path}/crew \\(neu\\)/anna/private/**)"]
        assert f"{crew}/otto/cases" in restored.reach["paths"]
        assert (crew / "anna/rates").readlink() == crew / "library/rates.md"
        assert Reading.objects.get().label == "library/rates.md"
        variables = dotenv_values(home / "state/.env")
        assert variables.pop("FLEET_DATABASE_URL", None) == os.getenv("FLEET_DATABASE_URL")
        assert variables == {
            "SOME_KEY": "/a+b",
            "NOTES": f"{home}/erp",
            "FLEET_PORT": "2",
            "FLEET_WORKSPACE": str(crew),
        }
        assert "FLEET_CLAUDE_PATH was taken out" in said["notes"][0]
        assert said["set_aside"] == []
        catch_up()
        assert SearchEntry.objects.filter(kind="order")
        assert not {"replaced", "unpacked"} & {path.name for path in (home / "state").iterdir()}
        assert restored.watching_since.timestamp() > (crew / "anna/inbox/old.md").stat().st_ctime
        assert order("Anna, go on").pk == before[1][-1]["id"] + 1


def test_a_home_is_replaced_only_on_request_and_is_then_set_aside(backup, settings, tmp_path):
    (settings.FLEET_STATE / "secret_key").write_text("the same fleet")
    backup, before = make_backup(BackupKind.MANUAL).path, rows()
    with at_home(tmp_path / "later") as home:
        later = {"state/secret_key": "the same fleet", "state/fleet.sqlite3": "damaged" * 99}
        later |= {"erp/Q-2099-0002.json": "{}", "agents/notes.md": "Mine"}
        for name, text in later.items():
            (home / name).parent.mkdir(exist_ok=True)
            (home / name).write_text(text)
        untouched = files(home)
        with pytest.raises(CommandError, match=r"in use already.*--replace"):
            command("restore", backup)
        assert files(home) == untouched

        command("restore", backup, "--replace")

        [aside] = home.glob("state/replaced/*")
        assert {name: (aside / name).read_text() for name in later} == later
        assert rows() == before
        assert not (home / "agents/notes.md").exists()
        assert len(list(home.glob("erp/Q-*"))) == 2


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError(28, "No space left on device")])
def test_a_restore_that_breaks_off_puts_everything_back(bare_backup, tmp_path, monkeypatch, fault):
    def break_off(*arguments):
        connection.cursor().execute("CREATE TABLE half (id)")
        raise fault

    monkeypatch.setattr("agents_app.backups.restore.load_tables", break_off)
    with at_home(tmp_path / "other") as home:
        (home / "agents").mkdir()
        (home / "agents/notes.md").write_text("Mine")
        before = files(home)

        with pytest.raises((CommandError, KeyboardInterrupt)):
            command("restore", bare_backup, "--replace")

        assert files(home) == before


def test_a_home_in_use_is_refused(bare_backup, settings):
    before = files(settings.FLEET_HOME)
    with pytest.raises(CommandError, match=r"in use already.*--replace"):
        command("restore", bare_backup)
    assert files(settings.FLEET_HOME) == before


def test_a_home_whose_restore_was_killed_does_not_open(workspace, settings):
    command("jobs")
    (settings.FLEET_STATE / "unfinished-restore").touch()
    with pytest.raises(CommandError, match="A restore was cut off"):
        command("jobs")


@pytest.mark.parametrize("lock", [locks.SUPERVISOR, "children", "relay"])
def test_a_running_fleet_is_refused(bare_backup, lock):
    with locks.holding(lock), pytest.raises(CommandError, match="Stop it first"):
        command("restore", bare_backup, "--replace")


def test_a_bad_archive_is_refused_and_changes_nothing(bare_backup, tmp_path):
    whole, outside = bare_backup.read_bytes(), str(tmp_path / "user")

    def refused(path, cause):
        with pytest.raises(CommandError, match=cause) as caught:
            command("restore", path)
        assert caught.value.returncode == 2
        assert files(home) == before
        assert not list(tmp_path.rglob("planted"))

    def holding(content):
        (tmp_path / "bad.tgz").write_bytes(content)
        return tmp_path / "bad.tgz"

    with at_home(tmp_path / "new") as home:
        before = files(home)
        refused(tmp_path / "missing", "There is no file")
        refused(tmp_path, "is not a file")
        for content in [b"", b"Dear Anna"]:
            refused(holding(content), "not a Fleet backup")
        refused(repacked(bare_backup, without="fleet-backup.json"), "not a Fleet backup")
        for end in [40, len(whole) // 2, -1]:
            refused(holding(whole[:end]), "cut short or damaged")
        refused(holding(whole[:-8] + bytes(8)), "cut short or damaged")
        refused(repacked(bare_backup, without="database"), "cut short or damaged")
        refused(repacked(bare_backup, label={"format": 3}), "newer Fleet")
        refused(repacked(bare_backup, label={"migrations": [["gate_app", "9999"]]}), "newer Fleet")
        for extra in [
            [("workspace/../../../planted", tarfile.REGTYPE, "")],
            [(f"{outside}/planted", tarfile.REGTYPE, "")],
            [("erp/a", tarfile.SYMTYPE, outside), ("erp/a/planted", tarfile.REGTYPE, "")],
            [("erp/a", tarfile.SYMTYPE, outside), ("erp/a/planted", tarfile.SYMTYPE, "x")],
            [("state/.env", tarfile.SYMTYPE, f"{outside}/planted")],
            [("erp/planted", tarfile.LNKTYPE, str(bare_backup))],
            [("erp/planted", tarfile.FIFOTYPE, "")],
        ]:
            refused(repacked(bare_backup, *extra), "leads out of one")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"/a/Büro/agents/anna"', '"/crew/anna"'),
        ('"/a/B\\u00fcro/erp"', '"/b/erp"'),
        ('"Read(//a/Büro/erp/**)"', '"Read(//b/erp/**)"'),
        ("\"sh '/a/Büro/x.sh'\"", "\"sh '/b/x.sh'\""),
        ('"/a/Büro2/erp"', '"/a/Büro2/erp"'),
        ('"/mnt/a/Büro/erp"', '"/mnt/a/Büro/erp"'),
    ],
)
def test_only_whole_paths_are_moved(before, after):
    assert Relocation({"/a/Büro": "/b", "/a/Büro/agents": "/crew"}).in_json(before) == after


@pytest.mark.thorough
def test_a_fleet_moves_to_postgresql_is_replaced_there_and_moves_back(backup, tmp_path):
    before = rows()
    with at_home(tmp_path / "server", database_url=shared_server().new_database()):
        command("restore", backup)
        assert rows() == before
        later = order("Otto, later")
        with pytest.raises(CommandError, match="cut short or damaged"):
            command("restore", repacked(backup, without="database/gate_app_l"), "--replace")
        assert Job.objects.last() == later

        said = json.loads(command("restore", backup, "--replace", "--json"))

        assert rows() == before
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT max(id) FROM {said['set_aside'][1].split()[-1]}.agents_app_job")
            assert cursor.fetchone() == (later.pk,)
        work(approve(preview(Agent.objects.get(), quote(customer="Later"))))
        backup, before = make_backup(BackupKind.MANUAL).path, rows()
    with at_home(tmp_path / "back"):
        command("restore", backup)
        assert rows() == before
        assert first_fault() is None
