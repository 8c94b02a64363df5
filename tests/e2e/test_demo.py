"""`fleet up --demo`."""

import re
from pathlib import Path

import httpx
from playwright.sync_api import expect


def read_the_draft_and_the_sheet(page, scratch):
    case = scratch / "agents/anna/cases/nordkai"
    [transcript] = case.glob("transcript-*-discovery-call.md")
    assert "[00:01:05] Maren Voss: At peak" in transcript.read_text()
    sheet = (case / "prep-sheet.md").read_text()
    assert "at the north gate, from March?" in sheet and "15,000 EUR and 40 %" in sheet
    page.locator("#jobs li", has_text="ten o'clock").get_by_role("link").first.click()
    link = page.get_by_role("link", name="Draft in Outlook: RE: Our next meeting").first
    page.goto(link.get_attribute("href"))
    expect(page.locator("main")).to_contain_text("Agree on a pilot at one gate")
    expect(page.locator("footer")).to_contain_text("invented for the demo")


def change_the_crm(fleet, page):
    page.goto(fleet.url)
    page.get_by_role("button", name="update the Nordkai opportunity").click()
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
    phone.get_by_role("button", name="Agree on a pilot").click()
    phone.get_by_role("button", name="Allow").nth(1).wait_for()
    phone.get_by_role("button", name="Allow").first.click()
    expect(phone.get_by_role("link", name="prep-sheet.md")).to_be_visible()

    read_the_draft_and_the_sheet(page, scratch)
    change_the_crm(fleet, page)
    page.goto(f"{fleet.url}/brakes/")
    expect(page.locator("table tr", has_text="Anna").first).to_contain_text("token scope")

    page.goto(fleet.url)
    page.get_by_role("button", name="have someone draft the follow-up").click()
    expect(page.get_by_text("Charly passed this to Anna.")).to_be_visible()
    expect(page.get_by_role("link", name="follow-up draft")).to_be_visible()

    page.goto(fleet.url)
    page.get_by_role("button", name="see what Anna knows").click()
    expect(page.locator("#job-title .pill")).to_have_text("Blocked")
    page.goto(fleet.url)
    page.get_by_label("How to go on").fill("Use public sources")
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#jobs li", has_text="Lukas").locator(".pill")).to_have_text("Done")

    page.get_by_role("button", name="Otto, prepare the quote").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    page.goto(fleet.url)
    expect(page.locator("#needs")).to_contain_text("Written as Q-")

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
