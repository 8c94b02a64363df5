"""`fleet up --demo`."""

import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.e2e.thumb import walk_with_a_thumb


def try_example(fleet, page, words):
    page.goto(fleet.url)
    page.get_by_text("More to try").click()
    page.get_by_role("button", name=words).click()


def read_the_draft_and_the_sheet(page, scratch):
    case = scratch / "agents/anna/cases/nordkai"
    [transcript] = case.glob("transcript-*-discovery-call.md")
    assert "[00:01:05] Maren Voss: At peak" in transcript.read_text()
    sheet = (case / "prep-sheet.md").read_text()
    assert "at the north gate, from March?" in sheet and "15,000 EUR and 40 %" in sheet
    link = page.get_by_role("link", name="Draft in Outlook: RE: Our next meeting").first
    page.goto(link.get_attribute("href"))
    expect(page.locator("main")).to_contain_text("Agree on a pilot at one gate")
    expect(page.locator("footer")).to_contain_text("invented for the demo")


def change_the_crm(fleet, page):
    try_example(fleet, page, "update the Nordkai opportunity")
    page.get_by_role("link", name="Put on your desk: Change to").click()
    page.wait_for_url("**/desk/*/")
    card = page.locator(".decision", has_text="This CRM is invented")
    expect(card.get_by_role("row", name="Probability").get_by_role("cell")).to_have_text(
        ["40", "70"]
    )
    record = card.get_by_role("link", name="slot booking at the gate").get_attribute("href")
    assert "<bdi>40</bdi>" in httpx.get(record, trust_env=False).text
    card.get_by_role("button", name="Approve").click()
    expect(card).to_contain_text("Read back, and exactly as approved")
    assert "<bdi>70</bdi>" in httpx.get(record, trust_env=False).text


def have_a_passage_changed(fleet, page):
    page.goto(fleet.url)
    expect(page.locator("#unread-results")).to_contain_text("Charly, what is on today?")
    page.get_by_text("More to try").click()
    page.get_by_role("link", name="Correct a sentence").click()
    page.wait_for_url("**/case.md")  # Until its script has loaded, a selection goes unnoticed.
    page.get_by_text("An invented customer of the demo").click(click_count=3)
    expect(page.locator(".passage")).to_contain_text("An invented customer of the demo")
    page.get_by_label("What to change").fill("Nordkai, our first pilot")
    page.get_by_role("button", name="Ask Anna").click()
    expect(page.locator("#beside .prose")).to_contain_text("Nordkai, our first pilot")


def correct_anna(fleet, page, scratch):
    try_example(fleet, page, "remember what I corrected")  # It runs after all her earlier jobs.
    expect(page.locator("#job-title .pill")).to_have_text("Done")
    expect(page.get_by_text("You have written me no correction")).to_be_visible()
    with (scratch / "agents/anna/cases/talbach/case.md").open("a") as case:
        case.write("They prefer calls to mails.\n")
    try_example(fleet, page, "remember what I corrected")
    expect(page.get_by_text("Anna added to its memory")).to_contain_text("prefer calls to mails")
    try_example(fleet, page, "write dates with the weekday")
    expect(page.locator("#job-title .pill")).to_have_text("Done")
    page.goto(fleet.url)
    card = page.locator("#needs .decision", has_text="proposes a house rule")
    card.get_by_role("button", name="Apply change").click()
    expect(card).to_have_count(0)
    assert "- Write each date with its weekday" in (scratch / "agents/CLAUDE.md").read_text()


def test_the_demo_opens_with_work_and_leaves_the_owners_home_and_model_alone(fleet, page):
    fleet.up("--demo")
    scratch = Path(re.search("Home: (.*)", fleet.said)[1])
    page.goto(fleet.link)
    assert page.locator(".decision").count() >= 1

    phone = page.get_by_role("region", name="Your phone")
    phone.get_by_role("button", name="Only if fully remote").click()
    expect(phone).to_contain_text("You answered on a card in Teams: Only if fully remote")
    expect(page.locator("#jobs li", has_text="Talbach").locator(".pill")).to_have_text("Done")
    phone.get_by_role("button", name="Send a voice note").click()
    offer = phone.locator(".bubble", has_text="concept-summary.docx")
    offer.get_by_role("button", name="Allow").click()
    expect(phone.get_by_role("link", name="concept-summary.docx")).to_be_visible()

    page.get_by_role("button", name="ten o'clock meeting").click()
    page.wait_for_url("**/jobs/*/")
    page.get_by_role("button", name="Agree on a pilot").click()
    expect(page.locator("#job-title .pill")).to_have_text("Done")
    read_the_draft_and_the_sheet(page, scratch)
    change_the_crm(fleet, page)
    correct_anna(fleet, page, scratch)
    page.goto(f"{fleet.url}/brakes/")
    expect(page.get_by_role("region", name="Anna")).to_contain_text("token scope")

    try_example(fleet, page, "have someone draft the follow-up")
    expect(page.get_by_text("Charly passed this to Anna.")).to_be_visible()
    expect(page.get_by_role("link", name="follow-up draft")).to_be_visible()

    try_example(fleet, page, "Otto, draft the follow-up")
    expect(page.get_by_text("Otto passed this to Charly.")).to_be_visible()
    expect(page.get_by_role("link", name="follow-up draft")).to_be_visible()
    try_example(fleet, page, "Charly, make it shorter")
    expect(page.locator("#story")).to_contain_text("is one line now")
    page.goto(fleet.url)
    page.get_by_label("Order", exact=True).fill("New topic: make it shorter")
    page.keyboard.press("Enter")
    expect(page.locator("#story")).to_contain_text("What should I shorten?")

    try_example(fleet, page, "Anna has the requirements")
    page.get_by_role("button", name="Ask Anna").click()
    expect(page.locator("#story")).to_contain_text("meets both musts")

    try_example(fleet, page, "see what Anna knows")
    expect(page.locator("#job-title .pill")).to_have_text("Blocked")
    page.goto(fleet.url)
    page.locator("#needs").get_by_role("button", name="Allow this once").click()
    lukas = page.locator("#jobs li", has_text="Lukas")
    expect(lukas.locator(".pill")).to_have_text("Done")
    expect(page.locator("#needs .trouble")).to_have_count(0)
    lukas.get_by_role("link").first.click()
    expect(page.get_by_text("With your leave I have read")).to_be_visible()
    page.goto(fleet.url)

    page.get_by_role("button", name="Otto, prepare the quote").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    page.goto(fleet.url)
    expect(page.locator("#needs")).to_contain_text("Written as Q-")

    have_a_passage_changed(fleet, page)
    page.goto(fleet.url)
    page.get_by_label("Order", exact=True).fill("Anna, what is the weather?")
    page.get_by_role("button", name="Send order").click()
    expect(page.locator("#story")).to_contain_text("the model is scripted")

    for path in ["/", "/crew/", "/agents/anna/", "/jobs/1/", "/admin/", "/sign-in/", "/nothing/"]:
        page.goto(fleet.url + path)
        expect(page.locator("#banner-demo")).to_be_visible()

    assert fleet.stop() == 0
    assert not scratch.exists()
    assert not fleet.home.exists()
    assert list(fleet.user_home.iterdir()) == []
    assert fleet.model.requests == []


def order_in_the_guide(fleet, page, step):
    page.locator(f"#day-{step} button").click()
    page.wait_for_url("**/jobs/*/")
    expect(page.locator("#job-title .pill")).to_have_text(re.compile("Erledigt|Wartet"))
    page.goto(fleet.url)


def follow_the_guide_to_a_card(page, step):
    page.locator(f"#day-{step}").get_by_role("link", name="wartet unten auf Sie").click()
    return page.locator(f"#{page.url.partition('#')[2]}")


@pytest.mark.thorough
def test_the_guide_leads_through_a_day_in_german_after_a_switch(fleet, page):
    fleet.up("--demo")
    crew = Path(re.search("Home: (.*)", fleet.said)[1]) / "agents"
    page.goto(fleet.link)
    page.get_by_role("button", name="Deutsch").click()
    expect(page.locator("#crew")).to_contain_text("Angebote: rechnet Preise")
    ticked = page.locator("#day .ticked strong")
    expect(ticked).to_have_count(0)

    order_in_the_guide(fleet, page, "order")
    expect(ticked).to_have_text(["Auftrag erteilen"])
    card = follow_the_guide_to_a_card(page, "question")
    card.get_by_role("button", name="Einen Piloten an einem Tor").click()
    expect(ticked).to_have_count(2)

    order_in_the_guide(fleet, page, "handoff")
    sheet = (crew / "anna/cases/nordkai/prep-sheet.md").read_text()
    assert "ab März am Nordtor" in sheet and "15.000 EUR und 40 %" in sheet
    expect(follow_the_guide_to_a_card(page, "handoff")).to_contain_text("Ein Referenzmuster")
    page.get_by_role("button", name="Beide annehmen").click()
    expect(ticked).to_have_count(3)

    order_in_the_guide(fleet, page, "quote")
    card = follow_the_guide_to_a_card(page, "quote")
    expect(card).to_contain_text("Anreise zum Hafen")
    walk_with_a_thumb(fleet, page, f"/desk/{card.get_attribute('id').removeprefix('decision-')}/")
    card.get_by_role("button", name="freigeben").click()
    expect(ticked).to_have_count(4)

    page.get_by_role("button", name="Probe für Annas Bremsen starten").click()
    expect(ticked).to_have_count(5, timeout=120_000)
    expect(page.locator("#jobs .pill:not(.done)")).to_have_count(0)
    assert "# Kundenplan" in (crew / "bea/cases/nordkai/account-plan.md").read_text()
    assert "Lagerbetreiber" in next(crew.glob("martin/inbox/*.md")).read_text()
    page.locator("#jobs li", has_text="Ergebnis: Angebot").get_by_role("link").click()
    expect(page.locator("#story")).to_contain_text("Im ERP steht es als Q-")

    page.goto(f"{fleet.url}/schedules/")
    page.get_by_role("button", name="Jetzt starten").first.click()
    expect(page.locator("#story")).to_contain_text("Anna: Talbach Pumpen: Anfrage bewerten")
    page.goto(fleet.url)
    page.get_by_label("Auftrag", exact=True).fill("Judith, check your board until you are sure")
    page.get_by_role("button", name="Auftrag senden").click()
    expect(page.locator("main")).to_contain_text("Judith braucht mehr Budget")

    for path, words in [("/search/?q=Nordtor", "prep-sheet.md"), ("/backups/", "Täglich")]:
        page.goto(fleet.url + path)
        expect(page.locator("main")).to_contain_text(words)
