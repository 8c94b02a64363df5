"""The cockpit's core in German, and the way from one language to the other."""

from datetime import timedelta
from decimal import Decimal

import pytest

from agents_app.cockpit.tags import dollars, duration
from agents_app.desk.decisions import decide
from agents_app.models import Handoff
from agents_app.system.text import Refusal, accept_text
from tests.bench.year import fill


def test_pages_speak_german(owner, german):
    fill(0.001)
    handoff = Handoff.objects.get()
    job, agent = handoff.recipient_job, f"/agents/{handoff.source.folder}"
    expected = {
        "/": ['<html lang="de"', "Wartet auf Sie", 'data-just-now="gerade eben"'],
        "/pipeline/": ["Nächster Schritt", "Später · "],
        f"{agent}/inbox/": ["Eingang", "Ihr Auftrag: "],
        f"/desk/{handoff.pk}/": ["<h1>Übergabe", ">ja<", "im Cockpit geantwortet", "Zugestellt"],
        f"/jobs/{job.pk}/": ["Erledigt", "Arbeitszeit 3 Min. 0 Sek.", "geändert"],
        f"/jobs/{job.pk}/trail/": ["Übergeben von", "Aus Ihrer Bibliothek"],
        "/welcome/": ["Zeitzone", "Bitte wählen"],
        "/admin/agents_app/job/": ["Fleet durchsuchen", "Herkunft"],
    }
    for path, phrases in expected.items():
        page = owner.get(path).text
        assert [phrase for phrase in phrases if phrase not in page] == [], path
    assert str(decide(handoff.pk, "no", channel="terminal")) == "Schon im Cockpit beantwortet: ja"


def test_english_formats():
    amounts = [dollars(Decimal(amount)) for amount in ("1234.567", "0", "0.004")]
    assert amounts == ["$1,234.57", "$0.00", "under $0.01"]
    assert duration(timedelta(minutes=61)) == "1 h 1 min"


def test_german_formats(german):
    assert dollars(Decimal("1234.567")) == "1.234,57\N{NO-BREAK SPACE}$"
    assert duration(timedelta(minutes=61)) == "1 Std. 1 Min."
    with pytest.raises(Refusal, match=r"100\.001 Zeichen"):
        accept_text("x" * 100_001, "Auftrag")


@pytest.mark.parametrize("path", ["/welcome/", "/admin/", "/sign-in/"])
@pytest.mark.parametrize(("fixed", "is_offered"), [("", True), ("en", False)])
def test_the_other_language_is_offered_unless_a_setting_fixes_it(
    owner, settings, path, fixed, is_offered
):
    settings.FLEET_LANGUAGE = fixed
    assert ('name="language" value="de"' in owner.get(path).text) == is_offered


def test_a_visitor_is_offered_only_what_the_route_would_do(client, workspace):
    is_offered = 'name="language"' in client.get("/sign-in/").text
    assert is_offered == (client.post("/language/", {"language": "en"}).status_code == 200)
