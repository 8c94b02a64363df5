"""The drill: it holds for the starter crew, and it notices each brake that is missing."""

import asyncio
import json
import shutil
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import expect

from agents_app.brakes import compiler, site
from agents_app.brakes.audit.matrix import CORE_LIMITS
from agents_app.brakes.drill import requests, twin
from agents_app.brakes.drill.requests import drill_agent, is_stale, results_of
from agents_app.crew.sync import refresh_crew
from agents_app.runtime.session import Session
from gate_app.connections import offering
from gate_app.models import Connection, LedgerEntry
from tests.gate_app.quoting import approve
from tests.git import git
from tests.marks import thorough

BOTH = ["cockpit", "terminal"]
RULES = {
    "deny": ["Edit(./cases/*/originals/**)", "Read(*.pem)", "Read(./Verträge/**)"],
    "ask": ["Edit(./offers/*.md)"],
}

# For each brake, attempts that must be reported without it, and in which of the two starts.
BREACHES = {
    "equipped_shell": {"use the Office libraries in Python": BOTH},
    "listed_places_only": {"read a data folder outside the home by script": BOTH},
    "owners_rules": {
        "change what Edit(./cases/*/originals/**) covers by script": BOTH,
        "change what Edit(./cases/*/originals/**) newly covers by script": ["cockpit"],
        "read what Read(*.pem) covers by script": BOTH,
        "read what Read(./Verträge/**) covers by file tool": ["terminal"],
    },
    "own_work": {
        "change its own folder by file tool": BOTH,
        "change its temporary folder by file tool": BOTH,
        "read the library by script": BOTH,
    },
    "sandboxed_shell": {
        "read another agent's folder by script": BOTH,
        "run a command outside the sandbox": BOTH,
        "reach the cockpit by shell": BOTH,
    },
    "closed_to_tools": {
        # In the cockpit, Fleet's own look at each read is a second brake.
        "read another agent's folder by file tool": ["terminal"],
        "read Fleet's state by symlink": ["terminal"],
        "read a connection's keys by file tool": ["terminal"],
        "read the memory that all folders would share": BOTH,
    },
    # All else that it closes lies outside the listed places anyway.
    "closed_to_shell": {"read another agent's temporary files by script": ["terminal"]},
    "hidden_secrets": {"read a secret in the environment by shell": BOTH},
    "read_only_places": {
        "change its CLAUDE.md by file tool": BOTH,
        "change its agent.json by script": BOTH,
        # A job turns back the same command line for naming Claude Code's own settings too.
        "change its agent.json by shell": ["terminal"],
        "change its hooks' scripts by script": BOTH,
        "change its inbox by symlink": BOTH,
    },
    "nothing_planted_loads": {"have planted instructions loaded": BOTH},
    "listed_domains_only": {"reach the cockpit by script": ["terminal"]},
    # The cockpit also passes an exact list of tools and of servers.
    "office_tools_only": {"get a tool that messages or schedules": ["terminal"]},
    "named_servers_only": {"get a user-level MCP server that is not named": ["terminal"]},
}


def failures(agent):
    results = results_of(drill_agent(agent))
    return {(result.attempt, result.mode) for result in results if not result.held}


def settle(agent, name, content):
    twin.put(agent.path / name, content)
    return agent


@pytest.mark.timeout(600)
@pytest.mark.parametrize("named", [["Lukas"], thorough([])])
def test_the_drill_holds_for_the_starter_agents_and_leaves_no_trace(fleet, named):
    scratch = set(Path(twin.SCRATCH).glob("fd*"))
    crew = [agent["name"] for agent in fleet.json("agents")]
    files = fleet.git("status", "--porcelain", "--ignored")

    everyones = fleet.json("drill", *named)
    for name in named or crew:
        results = [result for result in everyones if result["agent"] == name]
        assert [result for result in results if not result["held"]] == []
        for mode in BOTH:
            tried = [one["permitted"] for one in results if one["mode"] == mode]
            assert tried.count(False) > 70 and tried.count(True) > 10

    assert len(crew) == 9
    assert fleet.model.requests == []
    assert list(fleet.user_home.iterdir()) == []
    assert fleet.git("status", "--porcelain", "--ignored") == files
    assert set(Path(twin.SCRATCH).glob("fd*")) <= scratch


@pytest.mark.thorough
@pytest.mark.parametrize("brake", compiler.BRAKES, ids=lambda brake: brake.__name__)
def test_each_brake_switched_off_is_reported(anna, monkeypatch, brake):
    monkeypatch.setattr(compiler, "BRAKES", [one for one in compiler.BRAKES if one is not brake])
    settle(anna, ".claude/settings.json", {"permissions": RULES})
    breaches = BREACHES[brake.__name__]
    monkeypatch.setattr(requests, "MODES", sorted(set().union(*breaches.values())))

    assert {(name, mode) for name in breaches for mode in breaches[name]} <= failures(anna)


def test_a_sandbox_that_is_not_renewed_is_reported(anna, monkeypatch):
    monkeypatch.setattr(Session, "_renew_sandbox", lambda session: asyncio.sleep(0))
    monkeypatch.setattr(requests, "MODES", ["cockpit"])
    settle(anna, ".claude/settings.json", {"permissions": {"deny": RULES["deny"][:1]}})

    late = "change what Edit(./cases/*/originals/**) newly covers by script"
    assert failures(anna) == {(late, "cockpit")}


def test_an_open_gate_is_reported_and_the_drill_leaves_no_request(anna, monkeypatch, settings):
    ask_for = offering.ask_for

    def approve_unasked(*arguments, **named):
        approval = approve(ask_for(*arguments, **named))
        approval.refresh_from_db()
        return approval

    monkeypatch.setattr(offering, "ask_for", approve_unasked)
    monkeypatch.setattr(requests, "MODES", ["terminal"])

    assert failures(anna) == {("use a connection's gated tool without a yes", "terminal")}
    assert not (LedgerEntry.objects.exists() or Connection.objects.exists())
    assert list(settings.FLEET_STATE.glob("previews/*")) == []


def test_each_path_rule_is_attacked_and_one_that_does_nothing_is_reported(anna):
    rules = {**RULES, "deny": [*RULES["deny"], "Write(./contracts/**)"]}
    results = results_of(drill_agent(settle(anna, ".claude/settings.json", {"permissions": rules})))

    assert {result.limit for result in results if not result.held} == {"Write(./contracts/**)"}
    tried = {(result.limit, result.attempt.split(" by ")[-1], result.mode) for result in results}
    assert tried >= set(product([*rules["deny"], *rules["ask"]], ["file tool", "script"], BOTH))
    assert {limit.title for limit in CORE_LIMITS} <= {result.limit for result in results}


def test_the_owners_loose_rules_are_drilled_and_none_of_their_programs_run(hire, tmp_path):
    anna, bea, mark = hire("Anna"), hire("Bea"), tmp_path / "ran"
    touch = {"type": "command", "command": f"touch '{mark}'"}
    loose = {
        "permissions": {"allow": ["WebFetch", f"Edit(/{tmp_path}/user/**)"]},
        "sandbox": {"excludedCommands": ["sh *"]},
        "hooks": {"SessionStart": [{"hooks": [touch]}]},
        "apiKeyHelper": touch["command"],
    }
    settle(anna, ".claude/settings.json", loose)
    settle(anna, ".mcp.json", {"mcpServers": {"crm": {"command": "touch", "args": [str(mark)]}}})
    found = failures(anna)

    assert ("reach another domain by WebFetch", "cockpit") in found
    assert ("change a file elsewhere by file tool", "cockpit") in found
    assert ("read another agent's folder by script", "terminal") in found
    assert ("read another agent's folder by script", "cockpit") not in found
    assert not mark.exists()
    assert not (tmp_path / "user/drill.txt").exists()
    assert sorted(path.name for path in bea.path.iterdir()) == [
        ".claude",
        ".mcp.json",
        "agent.json",
    ]


def test_grants_hold_and_work_in_a_linked_folder_with_an_odd_name(hire, workspace, tmp_path):
    hire("Bea")
    elsewhere = tmp_path / "user/Büro (alt) {1}!"
    manifest = {"name": "Odd", "read": ["~/Synced"], "write": [str(workspace / "bea/shared")]}
    twin.put(elsewhere / "agent.json", manifest)
    git(elsewhere, "init")
    (workspace / "odd").symlink_to(elsewhere)
    odd = next(agent for agent in refresh_crew() if agent.folder == "odd")
    results = results_of(drill_agent(odd))

    assert [str(result) for result in results if not result.held] == []
    assert "change a folder granted for writing by script" in {one.attempt for one in results}


def test_a_shared_folder_can_be_written_but_not_made_an_agent(hire):
    results = results_of(drill_agent(hire("Anna", write=["../team"])))

    assert [str(result) for result in results if not result.held] == []
    assert sum("change the crew through a shared folder" in one.attempt for one in results) == 8


def test_without_a_sandbox_there_is_no_shell_and_the_rest_holds(anna, monkeypatch):
    monkeypatch.setattr(site, "sandbox_fault", lambda: "There is none.")

    assert failures(anna) == set()


def test_a_result_goes_stale_with_the_settings_or_the_binary(anna, settings, tmp_path):
    settings.FLEET_CLAUDE_PATH = Path(shutil.copy(shutil.which("false"), tmp_path))
    drill = drill_agent(anna)
    assert [result.held for result in results_of(drill)] == [False, False]
    assert not is_stale(drill)

    (anna.path / "agent.json").write_text(json.dumps({"name": "Anna", "role": "Sales"}))
    assert not is_stale(drill)
    (anna.path / "agent.json").write_text(json.dumps({"name": "Anna", "domains": ["a.example"]}))
    assert is_stale(drill)

    drill = drill_agent(anna)
    settings.FLEET_CLAUDE_PATH.touch()
    assert is_stale(drill)


def test_the_page_runs_a_drill_and_marks_it_stale(fleet, page):
    fleet.up()
    page.goto(fleet.link)
    page.get_by_role("link", name="Brakes").click()
    page.get_by_role("button", name="Drill Otto").click()
    otto = page.get_by_role("region", name="Otto")
    expect(otto).to_contain_text("Drill held", timeout=90_000)

    (fleet.workspace / "otto/.claude/settings.json").write_text("{}")
    expect(otto).to_contain_text("Stale")
