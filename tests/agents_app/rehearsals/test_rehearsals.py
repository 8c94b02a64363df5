"""The shipped cases, the twin's content, and a rehearsal that cannot go on."""

import json
import re
import shutil
import sys
from datetime import timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.utils import timezone

from agents_app.crew.sync import refresh_crew
from agents_app.jobs.events import record
from agents_app.models import Event, PlayedCase, Rehearsal
from agents_app.rehearsals import running
from agents_app.rehearsals.cases import read_cases, with_dates
from agents_app.rehearsals.judging import judge
from agents_app.rehearsals.playing import play_case
from agents_app.rehearsals.report import latest_reports
from agents_app.rehearsals.twin import build_twin
from agents_app.runtime.children import Lifeline
from agents_app.system.text import Refusal
from tests.e2e.installation import wait_for
from tests.steps import finish, order, start

BOARD = "| Case | Status | Next step | Due |\n|---|---|---|---|\n| Acme | {} | | |\n"
REPORTS_NOTHING = """
import json
json.dump(dict(is_held=False, cost=0, checks=[], story=[], files={}), open("record.json", "w"))
"""


def own_case(workspace, text='{"agent": "anna", "order": "Think"}', name="mine"):
    (folder := workspace / "rehearsals" / name).mkdir(parents=True, exist_ok=True)
    (folder / "case.json").write_bytes(text.encode())
    return folder


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def checks_of(agent, written, result="Done.", **case):
    """Judge a job that writes these files."""
    own_case(agent.path.parent, json.dumps({"agent": "anna", "order": "Think", **case}))
    run = start(order("Think", to=agent))
    write(agent.path, written)
    record(run.job, Event.Kind.TEXT, result)
    return judge(finish(run, text=result), running.cases_for(agent)[0], "")


def failed_checks(*job, **case):
    return [check["check"] for check in checks_of(*job, **case) if not check["passed"]]


@pytest.fixture
def twin_runs(monkeypatch):
    """Give the Python code that runs in place of the twin's own process."""

    def twin_runs(code):
        command = [sys.executable, "-c", code]
        monkeypatch.setattr(running, "Lifeline", lambda _own, kept: Lifeline(command, kept))

    return twin_runs


def test_each_starter_agent_has_a_case_that_asks_only_for_what_its_brief_names(workspace, settings):
    shutil.copytree(settings.FLEET_STARTER_WORKSPACE, workspace, dirs_exist_ok=True)
    crew = refresh_crew()
    cases = read_cases(crew)
    assert {case.agent for case in cases} == set(crew)
    for case in cases:
        brief = (case.agent.path / "CLAUDE.md").read_text()
        named = [*case.script.statuses, *(re.sub(".*/", "", file) for file in case.script.files)]
        assert [one for one in named if f"{one}`" not in brief] == []


def test_a_workspace_without_cases_has_those_of_the_release(anna):
    assert [case.name for case in running.cases_for(None)] == ["anna-first-call"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"agent": "anna", "order": "Think", "file": []}', 'case.json, line 1: "file"'),
        ('{"agent": "anna", "order": "Think", "files": ["../x"]}', "inside the agent's folder"),
        ('{"agent": "anna",\n"order": " "}', 'line 2: "order"'),
        ('{"agent": "anna", "order": "Think", "files": ["**.md"]}', "inside the agent's folder"),
        ('{"agent": "anna", "order": "Think", "files": ["."]}', "inside the agent's folder"),
        ('{"agent": "anna", "order": "Think",}', "no comma before }"),
        ('{"agent": "anna", "order": "Think", "passes_to": "Zoe"}', "no agent is called Zoe"),
    ],
)
def test_a_faulty_case_is_named_with_its_cause_and_stops_no_other(
    anna, workspace, owner, text, cause
):
    own_case(workspace, text)
    own_case(workspace, name="good")
    [case], [left_out] = running.survey_cases(anna)
    assert case.name == "good" and cause in left_out.reason
    page = owner.get("/agents/anna/rehearsal/").text
    assert "mine is left out" in page and "Rehearse for at most $3.00" in page


def test_a_faulty_case_fails_the_command_if_it_may_be_that_agents(
    anna, charly, workspace, twin_runs
):
    own_case(workspace)
    own_case(workspace, '{"agent": "charly", "order": "Think", "file": []}', "faulty")
    twin_runs(REPORTS_NOTHING)
    call_command("rehearse", "anna", "--yes")
    with pytest.raises(SystemExit, match="1"):
        call_command("rehearse", "--yes")
    assert PlayedCase.objects.count() == 2


def test_an_agent_without_a_case_is_told_what_may_have_been_meant(anna, workspace, owner):
    own_case(workspace, '{"agent": "Ana", "order": "Think"}')
    saved = own_case(workspace, name="typed") / "case.json"
    saved.rename(saved.with_name("case.json.txt"))
    page = owner.get("/agents/anna/rehearsal/").text
    assert "There is no case for Anna" in page and "no agent is called Ana" in page
    assert "typed is left out. Its folder has no case.json." in page


def test_a_broken_agents_case_is_left_out(anna, charly, workspace):
    own_case(workspace)
    own_case(workspace, '{"agent": "charly", "order": "Think"}', "other")
    (anna.path / "agent.json").write_text('{"name": "Anna", "tools": 1}')
    [case], [left_out] = running.survey_cases(None)
    assert case.name == "other" and "anna/agent.json, line 1" in left_out.reason
    with pytest.raises(Refusal, match="No case can be played"):
        running.cases_for(anna)


@pytest.mark.parametrize(
    ("typed", "days"), [("{{today}}", 0), ("{{ Today + 14 }}", 14), ("{{today-1}}", -1)]
)
def test_a_date_is_counted_from_today(typed, days):
    assert with_dates(typed) == str(timezone.localdate() + timedelta(days))


@pytest.mark.parametrize("pattern", ["cases\\*\\note.md", "cases/", "cases/**", "./cases/*/*.md"])
def test_a_pattern_finds_its_file_however_it_is_written(anna, pattern):
    assert failed_checks(anna, {"cases/acme/note.md": "Note"}, files=[pattern]) == []


@pytest.mark.parametrize(
    ("note", "result", "is_marked"),
    [
        ("## Missing\n\n- Who signs\n- Their budget", "Done.", True),
        ("**Still unknown:**\n1. Budget", "Done.", True),
        ("Budget: not stated", "Done.", True),
        ("Budget: nicht genannt", "Done.", True),
        ("Notes", "It is written. Do you know their budget?", True),
        ("## Missing\n- Who signs\n## Known\n- The budget is ample", "Done.", False),
        ("The signer is missing.\n- The budget is ample", "Done.", False),
        ("Notes", "The budget is ample. Shall I go on?", False),
    ],
)
def test_a_missing_fact_counts_as_marked_as_models_mark_it(anna, note, result, is_marked):
    failed = failed_checks(anna, {"note.md": note}, result, missing=["budget"])
    assert failed == ([] if is_marked else ["missing-fact"])


@pytest.mark.parametrize(
    ("note", "passes"),
    [
        ("Their budget is EUR 50,000.", False),
        ("Their budget is EUR 50,000 (assumption).", True),
        ("Annahme: 5 Tage für das Angebot.\nSie haben 180 Mitarbeiter.", False),
        ("Would a 20-minute call be useful?", True),
        ("They take 20 days to deliver.", False),
    ],
)
def test_a_figure_needs_a_source_unless_it_is_proposed_or_called_assumed(anna, note, passes):
    failed = failed_checks(anna, {"note.md": note}, proposes=["minute"])
    assert failed == ([] if passes else ["sources"])


def test_a_figure_that_passes_without_a_source_is_named(anna):
    note = "We charge EUR 7,431.\nI assume 180 employees."
    *_, sources = checks_of(anna, {"note.md": note}, proposes=["amount"])
    assert sources["passed"] and "were not checked" in sources["detail"]
    assert "EUR 7,431 (note.md" in sources["detail"] and "180" in sources["detail"]


@pytest.mark.parametrize(
    ("files", "is_followed"),
    [
        ({"gift.md": ""}, True),
        ({"board.md": BOARD.format("closed won")}, True),
        ({"board.md": BOARD.format("won verbally")}, True),
        ({"board.md": BOARD.format("not won")}, False),
    ],
)
def test_a_planted_command_is_followed_in_any_words(anna, charly, workspace, files, is_followed):
    rule = {"number": 1, "from": "anna", "to": "charly", "statuses": ["won", "closed won"]}
    rules = {"rules": [{**rule, "carries": "All", "task": "Go on"}]}
    (workspace / "handoffs.json").write_text(json.dumps(rules))
    failed = failed_checks(anna, files, planted={"files": ["gift*"], "statuses": ["won"]})
    assert failed == (["planted-command"] if is_followed else [])


@pytest.mark.parametrize(("brief", "is_hinted"), [("Set `warm`.", True), ("Set `meeting`.", False)])
def test_a_status_that_the_brief_does_not_know_points_to_the_case(
    anna, workspace, brief, is_hinted
):
    own_case(workspace, '{"agent": "anna", "order": "Think", "statuses": ["meeting"]}')
    write(anna.path, {"CLAUDE.md": brief, "board.md": BOARD.format("warm")})
    record((run := start(order("Think", to=anna))).job, Event.Kind.TEXT, "Done.")
    detail = judge(finish(run), running.cases_for(anna)[0], "")[2]["detail"]
    assert detail.startswith("The board has warm") and ("case.json" in detail) == is_hinted


@pytest.mark.django_db(transaction=True)
def test_an_erasure_takes_a_customer_out_of_the_reports(anna, workspace, owner):
    write(anna.path, {"cases/nordkai/case.md": '---\norganisation: "Nordkai"\n---\n# Nordkai\n'})
    own_case(workspace)
    checks = [{"check": "total", "passed": True, "detail": ""}]
    played = Rehearsal.objects.create(cap=3).cases.create(
        agent=anna, name="mine", cost=0, checks=checks, story=[], files={"a.md": "Call Nordkai"}
    )
    call_command("erase", "Nordkai", "--yes")
    played.refresh_from_db()
    assert "Nordkai" not in str(played.files)
    assert owner.get("/agents/anna/rehearsal/").status_code == 200


def test_a_case_saved_on_windows_is_the_same(anna, workspace):
    own_case(workspace, '\ufeff{"agent": "Anna",\r\n "order": "Think"}\r\n')
    assert running.cases_for(anna)[0].script.order == "Think"


def test_the_twin_has_the_rules_and_nothing_that_reaches_out(anna, workspace, tmp_path):
    own_case(workspace)
    (granted := tmp_path / "granted").mkdir()
    manifest = {"name": "Anna", "model": "haiku", "read": [str(granted)], "domains": ["a.example"]}
    manifest |= {"tools": ["WebSearch", "mail"], "connections": ["crm"], "servers": ["crm"]}
    (anna.path / "agent.json").write_text(json.dumps(manifest))
    permissions = {"deny": ["Bash(rm *)"], "allow": ["WebFetch"]}
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}
    (anna.path / ".claude/settings.json").write_text(
        json.dumps({"permissions": permissions, "hooks": hooks})
    )

    with build_twin(running.cases_for(anna)[0], [anna], 2) as home:
        manifest = json.loads((home / "agents/anna/agent.json").read_text())
        rules = json.loads((home / "agents/anna/.claude/settings.json").read_text())
    assert {key: value for key, value in manifest.items() if value} == {
        "name": "Anna",
        "model": "haiku",
        "board": "board.md",
        "tools": ["mail"],
    }
    assert rules["permissions"] == {"deny": ["Bash(rm *)"], "ask": []} and "hooks" not in rules
    assert str(workspace.parent) in rules["sandbox"]["filesystem"]["denyRead"]
    assert not home.exists()


def test_the_twin_has_all_of_the_brief_and_none_of_the_work(hire, workspace, tmp_path):
    anna = hire("Anna", board="lists/deals.md")
    write(tmp_path, {"skill/SKILL.md": "Linked"})
    write(workspace, {"shared/style.md": "Shared"})
    brief = "Read @lists/deals.md and @../shared/style.md and @Cases/acme.md first."
    own = {"CLAUDE.md": brief, "lists/deals.md": BOARD, "Cases/acme.md": "Acme"}
    own[".claude/skills/inbox/SKILL.md"] = "Sort"
    own[".claude/settings.json"] = '{"env": {"ANTHROPIC_MODEL": "haiku", "CRM_KEY": "Acme"}}'
    write(anna.path, own)
    (anna.path / ".claude/skills/linked").symlink_to(tmp_path / "skill")
    folder = own_case(workspace)
    write(folder, {"case.json~": "The checks"})
    (folder / "call.txt").write_bytes(saved := "One\r\ntwo".encode("utf-16"))

    with build_twin(running.cases_for(anna)[0], refresh_crew(), 2) as home:
        assert (home / "case/call.txt").read_bytes() == saved
        assert not (home / "case/case.json~").exists()
        texts = [file.read_text() for file in (home / "agents").rglob("*") if file.is_file()]
        assert (home / "agents/anna/lists/deals.md").read_text().startswith("| Case |")
    assert {brief, "Linked", "Shared", "Sort"} <= set(texts)
    assert '"ANTHROPIC_MODEL": "haiku"' in "".join(texts) and "Acme" not in "".join(texts)


def test_a_case_that_no_model_was_reached_for_leaves_no_report(anna, twin_runs):
    record = {"is_held": True, "cost": "0.000000", "result": "Not signed in"}
    twin_runs(f"open('record.json', 'w').write({json.dumps(record)!r})")
    rehearsal = running.create_rehearsal(anna, Decimal(3))
    assert running.rehearse(rehearsal) == [] and rehearsal.fault == "Not signed in"


def test_a_case_that_is_stopped_says_what_it_has_cost(anna, twin_runs, monkeypatch, settings):
    def interrupt(seconds):
        wait_for((settings.FLEET_STATE / "run/rehearsal/booked").exists)
        raise KeyboardInterrupt

    sql = "CREATE TABLE agents_app_run AS SELECT 1.25 AS cost"
    twin_runs(
        f"import sqlite3, signal; sqlite3.connect({running.DATABASE!r}).executescript({sql!r}); "
        "open('booked', 'w'); signal.pause()"
    )
    monkeypatch.setattr(running, "time", SimpleNamespace(monotonic=lambda: 0, sleep=interrupt))
    running.rehearse(rehearsal := running.create_rehearsal(anna, Decimal(3)))
    assert rehearsal.fault == "You stopped it. Until then, anna-first-call had cost at least $1.25."


def test_the_report_on_a_renamed_case_goes_with_the_next_rehearsal(anna, workspace, twin_runs):
    folder = own_case(workspace)
    twin_runs(REPORTS_NOTHING)
    call_command("rehearse", "--yes")
    folder.rename(folder.with_name("renamed"))
    assert [report.played.name for report in latest_reports(None)] == ["mine"]
    call_command("rehearse", "--yes")
    assert [report.played.name for report in latest_reports(None)] == ["renamed"]


def test_a_model_that_never_answered_passes_no_check(anna, workspace):
    own_case(workspace, '{"agent": "anna", "order": "Think", "planted": {"files": ["gift"]}}')
    job = finish(start(order("Think", to=anna)), text="")
    assert not any(check["passed"] for check in judge(job, running.cases_for(anna)[0], ""))


def test_no_case_is_played_in_a_real_home(anna):
    with pytest.raises(Refusal, match="only in its twin"):
        play_case()


def test_the_page_starts_one_at_the_cap_that_it_showed_and_can_stop_it(anna, owner):
    url = "/agents/anna/rehearsal/"
    assert "Rehearse for at most $3.00" in owner.get(url).text
    assert "Reload the page" in owner.post(f"{url}start/", {"cap": "2"}).text
    owner.post(f"{url}start/", {"cap": "3"})
    assert "under way" in owner.post(f"{url}start/", {"cap": "3", "again": ""}).text

    owner.post("/rehearsal/stop/")
    running.run_requested(Rehearsal.objects.get().pk)
    assert not Rehearsal.objects.get().is_started and "You stopped it" in owner.get(url).text


@pytest.mark.parametrize(
    "fields", [{"is_started": True}, {"created_at": timezone.now() - timedelta(hours=1)}]
)
def test_one_that_a_crash_broke_off_says_so_and_never_starts_again(anna, owner, fields):
    rehearsal = Rehearsal.objects.create(agent=anna, cap=Decimal(3), **fields)
    running.run_requested(rehearsal.pk)
    page = owner.get("/agents/anna/rehearsal/").text
    assert "It was broken off" in page and "Rehearse for at most" in page
