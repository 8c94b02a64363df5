"""What an agent is told besides its order."""

import json

from agents_app.brakes.limits import read_limits
from agents_app.brakes.site import this_site
from agents_app.runner.prompts import about_crew, about_library, briefing
from tests.agents_app.workspace.history.acts import put


def told(agent):
    return briefing(agent, read_limits(this_site(), agent.folder)) + about_crew(agent)


def test_it_knows_the_rules_that_would_block_its_job(anna, charly):
    rules = {"permissions": {"deny": ["Bash(rm *)"]}}
    (anna.path / ".claude/settings.json").write_text(json.dumps(rules))
    assert "these rules deny ends the job too: Bash(rm *)." in told(anna)
    assert "these rules deny" not in told(charly)


def test_it_knows_its_task_for_a_handoff_that_starts_no_job(anna, charly, workspace):
    terms = {"from": "anna", "to": "charly", "statuses": ["won"], "carries": "All"}
    rules = [
        {"number": 1, "task": "Claim no results", "starts_work": False, **terms},
        {"number": 2, "task": "Call them", **terms},
    ]
    (workspace / "handoffs.json").write_text(json.dumps({"rules": rules}))
    assert "Claim no results" in told(charly)
    assert "Call them" not in told(charly)
    assert "Claim no results" not in told(anna)


def test_it_is_told_the_librarys_first_files_but_none_that_a_rule_closes(anna, charly, workspace):
    def library_of(agent):
        return about_library(read_limits(this_site(), agent.folder))

    assert "is empty" in library_of(anna)
    put(workspace / "library", {"Preise für 2027.md": "", "private/salaries.md": ""})
    rules = {"permissions": {"deny": [f"Read(/{workspace}/library/private/**)"]}}
    (anna.path / ".claude/settings.json").write_text(json.dumps(rules))
    assert '["Preise für 2027.md"].' in library_of(anna)
    assert '["Preise für 2027.md", "private/salaries.md"].' in library_of(charly)

    put(workspace / "library", {f"samples/{number:02}.md": "" for number in range(25)})
    assert '"samples/17.md"] and 7 more.' in library_of(charly)
