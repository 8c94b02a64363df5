"""The search page and `fleet search`."""

import html
import json
import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from agents_app.models import Job, SearchEntry
from tests.steps import finish, order, start

pytestmark = pytest.mark.usefixtures("search")


def jobs_on(page):
    return [int(pk) for pk in re.findall(r'class="line" href="/jobs/(\d+)/"', page)]


def test_finds_are_marked_and_text_stays_text(owner):
    order("Ask <script>Müller</script>")
    page = owner.get("/search/", {"q": "<script>mueller"}).text
    assert "<mark>&lt;script&gt;Müller</mark>&lt;/script&gt;" in page
    assert "<script>m" not in page.lower()


def test_pages_lead_through_all_hits_newest_first_and_keep_the_filters(owner, anna, charly):
    now = timezone.now()
    jobs = Job.objects.bulk_create(
        Job(agent=agent, text="R&D", result="R&D", created_at=now - timedelta(days=days))
        for days in range(45)
        for agent in (anna, charly)
    )
    call_command("search", "anything")
    seen, address = [], "?q=r%26d&agent=anna&kind=order"
    while address:
        page = owner.get(f"/search/{html.unescape(address)}").text
        seen.append(jobs_on(page))
        address = "".join(re.findall(r'rel="next" href="([^"]+)"', page))
    ours = [job.pk for job in jobs[::2]]
    assert seen == [ours[:20], ours[20:40], ours[40:]]


def test_odd_addresses_get_a_page(owner):
    job = order("Nordkai")
    odd = {"kind": "nothing", "agent": "\x00", "before": "9" * 30}
    assert jobs_on(owner.get("/search/", {"q": "kai", **odd}).text) == [job.pk]
    assert "Part of a word is enough" in owner.get("/search/").text
    assert "Nothing found" in owner.get("/search/", {"q": "\x00"}).text
    refused = owner.get("/search/", {"q": "x" * 501})
    assert refused.status_code == 400
    assert "the limit is 500" in refused.text


def test_the_page_speaks_german(owner, german):
    assert "Nichts gefunden für „kai“." in owner.get("/search/", {"q": "kai"}).text


def test_the_command_prints_hits_as_json_or_text(capsys):
    job = finish(start(order("Visit Talbach")), text="Talbach wants a Wartungsvertrag.")
    call_command("search", "vertrag", "talbach", "--json", "--agent", "Anna")
    [hit] = json.loads(capsys.readouterr().out)
    assert (hit["kind"], hit["job"], hit["link"]) == ("result", job.pk, f"/jobs/{job.pk}/")
    assert hit["matches"] == ["Talbach", "vertrag"]

    SearchEntry.objects.filter(kind="result").delete()
    call_command("search", "talbach", "--limit", "1", "--reindex")
    said = capsys.readouterr()
    assert f"Visit Talbach (result, job {job.pk}, Anna, " in said.out
    assert "there are more" in said.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [([" "], "is empty"), (["a", "--limit=0"], "from 1"), (["a", "--agent=Zed"], "No agent")],
)
def test_the_command_refuses_bad_input(words, cause):
    with pytest.raises(CommandError, match=cause) as refusal:
        call_command("search", *words)
    assert refusal.value.returncode == 2
