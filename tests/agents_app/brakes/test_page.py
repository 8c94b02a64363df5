"""The Brakes page: in German, in pages, and never with a verdict that is out of date."""

import json
import re
from dataclasses import asdict

from django.utils import timezone

from agents_app.brakes.audit.report import audit_folder
from agents_app.brakes.drill.results import Result, fingerprint
from agents_app.brakes.limits import read_limits
from agents_app.brakes.site import this_site
from agents_app.cockpit.views import brakes
from agents_app.models import Drill

RESULTS = [
    Result("read another agent's folder by shell", "cockpit", permitted=False, held=False),
    Result("reach a listed domain by WebFetch", "terminal", permitted=True, held=True),
    Result("run a command outside the sandbox", "cockpit", permitted=False, held=True),
    Result("finish the drill (<b> by {0})", "terminal", permitted=True, held=False),
]


def keep_drill(agent, results=RESULTS):
    mark = fingerprint(read_limits(this_site(), agent.folder))
    results = list(map(asdict, results))
    Drill.objects.create(
        agent=agent, results=results, fingerprint=mark, ran_at=timezone.now(), seconds=1
    )


def set_rules(agent, **rules):
    (agent.path / ".claude/settings.json").write_text(json.dumps({"permissions": rules}))


def test_a_stored_drill_shows_in_todays_language(anna, owner, request):
    keep_drill(anna)
    page = owner.get("/brakes/").text
    assert "Could reach a listed domain by WebFetch, in the terminal." in page
    assert "2 of 4 attempts went wrong, <time" in page

    request.getfixturevalue("german")
    page = owner.get("/brakes/").text
    assert "Im Cockpit möglich: den Ordner eines anderen Agenten per Shell lesen." in page
    assert "Im Terminal möglich: eine gelistete Domain per WebFetch erreichen." in page
    assert "Im Cockpit nicht möglich: einen Befehl außerhalb der Sandbox ausführen." in page
    assert "die Probe abschließen (&lt;b&gt; by {0})" in page
    assert "Could" not in page


def test_findings_are_german_and_what_scripts_compare_is_not(anna, owner, german):
    set_rules(anna, deny=["Write(./x/**)"])
    page = owner.get("/brakes/").text
    assert "Zeile 1: Die deny-Regel <code>Write(./x/**)</code> wirkt nicht." in page
    assert "Was offen ist" in page and "(Sandbox, Sperre)" in page

    audit = audit_folder(this_site(), "anna")
    assert [(one.level, one.rule) for one in audit.findings] == [("error", "dead-rule")]
    titles = {limit.title: holders for limit, holders in audit.matrix.items()}
    assert json.dumps([titles["Other tools"], titles["ERP"]]) == '[["deny rule"], ["gate"]]'


def test_a_changed_rule_shows_at_the_next_view(anna, owner):
    keep_drill(anna)
    page = owner.get("/brakes/").text
    assert "Stale" not in page and "Only the prompt holds" not in page

    set_rules(anna, allow=["WebFetch"])
    page = owner.get("/brakes/").text
    assert "Stale" in page and "It reaches no unlisted domain unasked.”" in page


def test_a_limit_is_called_held_only_after_an_attempt_on_todays_settings(anna, owner):
    def states():
        page = owner.get("/brakes/").text
        pairs = re.findall(
            r">(held|in part|open)</span>\s*<details.*?<summary><span>(.*?) <small>", page, re.S
        )
        return {text: state for state, text in pairs}

    set_rules(anna, deny=["Edit(./a/**)", "Edit(./b/**)", "Edit(./c/**)"])
    assert states() == {}
    attempts = {"Edit(./a/**)": True, "Edit(./b/**)": False, "Your home": True}
    keep_drill(anna, [Result("try", "cockpit", False, held, on) for on, held in attempts.items()])
    assert states() == {
        "Your rule <code>Edit(./a/**)</code>.": "in part",
        "Your rule <code>Edit(./b/**)</code>.": "open",
        "It cannot read the rest of your home folder.": "held",
    }
    assert "The drill got through: Your rule <code>Edit(./b/**)" in owner.get("/brakes/").text
    set_rules(anna, deny=["Edit(./a/**)"])
    assert states() == {}


def test_the_page_leads_with_what_is_open_and_says_each_thing_once(hire, owner):
    for agent in (hire("Anna", domains=["a.example"]), hire("Bea")):
        set_rules(agent, deny=["Edit(./cases/*/originals/**)"])
    page = owner.get("/brakes/").text
    leading = ["A script can still make", "10% discount", "Reaches <code>a.example", "The drill<"]
    assert [page.count(words) for words in leading] == [1, 1, 1, 1]
    assert sorted(leading, key=page.index) == leading


def test_a_new_case_leaves_a_drill_standing(anna, owner):
    set_rules(anna, deny=["Edit(./cases/*/originals/**)"])
    keep_drill(anna)
    (anna.path / "cases/acme/originals").mkdir(parents=True)
    assert "Stale" not in owner.get("/brakes/").text


def test_a_large_crew_comes_in_pages_with_the_broken_first(hire, owner, monkeypatch):
    monkeypatch.setattr(brakes, "AGENTS_A_PAGE", 2)
    anna, bea, zoe = map(hire, ["Anna", "Bea", "Zoe"])
    (zoe.path / "agent.json").write_text("{")

    def shown(page):
        return re.findall(r'id="audit-(\d+)"', owner.get(f"/brakes/?page={page}").text)

    assert [shown(1), shown(2)] == [[str(zoe.pk), str(anna.pk)], [str(bea.pk)]]
