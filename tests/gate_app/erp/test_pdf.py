"""A quote's PDF, really typeset: for the owner from the card, and for the agent in its inbox."""

import json
import re

import pytest

from agents_app.handoffs.drops import _new_drops
from agents_app.models import Job
from agents_app.tools.registry import Caller, call_tool
from agents_app.workspace.editing import version_of
from agents_app.workspace.profile import Profile, house_rules_path, save_profile
from gate_app.approvals import copies
from gate_app.approvals.kinds import ApprovalKind
from gate_app.approvals.previews import parse_preview, preview_path, read_preview
from gate_app.erp.lists import read_recipient
from gate_app.erp.pdf import make_quote_pdf
from gate_app.models import Approval
from tests.gate_app.erp.setups import business_central_setup, folder_setup
from tests.gate_app.quoting import LINE, approve, preview, quote, work
from tests.libreoffice import pages_of

TERMS = "Zahlbar binnen 14 Tagen.\n- Reisekosten nach Aufwand."


@pytest.fixture
def untypeset_quotes():
    """These tests typeset."""


@pytest.fixture
def sender(workspace):
    profile = Profile(company="Brandt & Co", address="Am Markt 1\n24103 Kiel", footer="HRB 4711")
    save_profile(profile, version_of([house_rules_path()]))


def words(pdf):
    return [" ".join(page.split()) for page in pages_of(pdf)]


def opened(owner, approval):
    link = re.search(r'href="(/approvals/\d+/pdf/)"', owner.get(approval.get_absolute_url()).text)
    response = owner.get(link[1])
    assert response["Content-Type"] == "application/pdf"
    return response["Content-Disposition"], words(response.getvalue())


def test_it_is_a_draft_until_written_and_then_bears_the_number(
    otto, owner, sender, settings, monkeypatch
):
    content = quote({"discount": 10}, customer="C100", language="de", subject="Pilot", terms=TERMS)
    with folder_setup(settings, monkeypatch):
        approval = preview(otto, content | {"valid_until": "2099-03-31"})
        assert "Hafenstraße 12" in (card := owner.get("/").text) and "binnen 14 Tagen" in card
        assert "names no sender" not in card + ApprovalKind().describe(approval.decision)
        name, [draft] = opened(owner, approval)
        assert "Angebot-Entwurf.pdf" in name and "Angebot (Entwurf)" in draft

        number = work(approve(approval)).number

    name, [final] = opened(owner, approval)
    assert f"Angebot-{number}.pdf" in name and "Entwurf" not in final
    for part in [
        "Brandt & Co · Am Markt 1 · 24103 Kiel",
        "Nordkai Logistik GmbH Hafenstraße 12 20457 Hamburg",
        f"Angebot {number} Pilot",
        "2,5 Days 1.400,00 10 % 3.150,00",
        "Summe netto 3.150,00 Umsatzsteuer 19 % 598,50 Gesamtbetrag EUR 3.748,50",
        "gilt bis zum 31. März 2099",
        "Zahlbar binnen 14 Tagen.",
        "HRB 4711",
    ]:
        assert part in final
    path = re.search(r"to attach as it is: (\S+)", Job.objects.get(origin="gate").background)[1]
    assert words((otto.path / path).read_bytes()) == [final]
    assert "valid until 2099-03-31" in Job.objects.get(origin="gate").background
    assert _new_drops(otto, approval.decision.created_at) == []


def test_a_long_quote_has_every_line_and_a_heading_on_each_page(otto):
    lines = [
        LINE | {"description": f"Step {n}", "unit_price": 1000.125, "tax_rate": 7 if n % 2 else 19}
        for n in range(1, 81)
    ]
    preview(otto, quote(lines=lines))

    pages = words(next(otto.path.glob("inbox/*/*.pdf")).read_bytes())

    assert re.findall(r"Step (\d+) DAY 2.5 1,000.125", " ".join(pages)) == [
        str(n) for n in range(1, 81)
    ]
    assert len(pages) > 2 and all(
        "Quote (Draft)" in page and "Unit price" in page for page in pages
    )
    assert "Step 80" in pages[-1] and "Tax 7 % on 100,012.40 7,000.87" in pages[-1]
    assert "Total EUR 226,028.03" in pages[-1]


def test_the_totals_take_the_last_line_along_to_a_new_page(otto):
    content = read_preview(preview(otto).decision.checksum).content
    counts = set()
    for count in range(13, 18):
        longer = content.model_copy(update={"lines": content.lines * count})
        pages = words(make_quote_pdf(longer, "Q-1", "").content)
        assert all("Workshop" in page for page in pages if "Total EUR" in page)
        counts.add(len(pages))
    assert counts == {1, 2}


def test_an_agents_text_stays_text_and_a_changed_preview_gives_no_pdf(otto, owner):
    text = '#read("/etc/passwd") *bold* $x$ \u202e'
    approval = preview(otto, quote({"description": text}, terms=text))
    [page] = words(next(otto.path.glob("inbox/*/*.pdf")).read_bytes())
    assert page.count('#read("/etc/passwd") *bold* $x$') == 2 and "<U+202E>" in page

    assert "It names no sender" in owner.get("/").text

    stored = preview_path(approval.decision.checksum)
    stored.write_bytes(stored.read_bytes().replace(b"1400", b"1300"))
    response = owner.get(f"/approvals/{approval.pk}/pdf/")
    assert response.status_code == 409 and "has been changed" in response.text


def test_a_broken_logo_costs_the_pdf_and_not_the_quote(otto, workspace):
    (workspace / "library/templates").mkdir(parents=True)
    (workspace / "library/templates/logo.png").write_text("no picture")

    assert work(approve(preview(otto))).differences == []

    told = Job.objects.get(origin="gate").background
    assert "There is no PDF" in told and "logo" in told


def test_an_earlier_releases_preview_has_a_pdf_and_trytons_id_is_not_on_it(otto, german):
    envelope = json.loads(preview_path(preview(otto).decision.checksum).read_bytes())
    for name in ["address", "language", "subject", "terms"]:
        envelope["content"].pop(name, None)
    earlier = parse_preview(json.dumps(envelope).encode()).content

    pdf = make_quote_pdf(earlier, "draft-12", "FLEET-0123456789AB-7")

    [page] = words(pdf.content)
    assert "Angebot FLEET-0123456789AB-7" in page and "3.500,00" in page and "draft" not in page


def test_business_central_names_the_country_of_a_customer_abroad(otto, settings, monkeypatch):
    with business_central_setup(settings, monkeypatch) as server:
        place = {
            "addressLine1": "1 Pier St",
            "city": "Boston",
            "state": "MA",
            "postalCode": "02110",
        }
        server.add_customer("US1", "Harbor Inc.", country="US", **place)
        approval = preview(otto, quote(customer="US1", language="en"))
    address = read_preview(approval.decision.checksum).content.address
    assert address == ("1 Pier St", "Boston MA 02110", "United States")


@pytest.mark.parametrize(
    "text",
    [
        "Number,Name,Street,Postcode,City\nC1,Acme,Am Kai 3,01067,Dresden\n",
        "\ufeffKd-Nr;Firma;Straße;Hausnummer;PLZ;Ort\r\nC1;Acme;Am Kai;3;01067;Dresden\r\n",
        'Number,Name,Address\r\nC1,Acme,"Am Kai 3\r\n01067 Dresden"\r\n',
        "Number;Name;Anschrift\nC1;Acme;Am Kai 3, 01067 Dresden\n",
        "Number\tName\tStraße\tPLZ / Ort\tStraße\n C1 \tAcme\tAm  Kai 3\t01067 Dresden\tLager 2\n",
        "Number,Name,Street,Zip,City\nC0,B,x,,\nC1,Acme,Am Kai 3,01067,Dresden\nC1,Acme,Hof 1,,\n",
    ],
)
def test_an_address_is_read_as_people_list_it(tmp_path, text):
    (tmp_path / "customers.csv").write_bytes(text.encode())
    assert read_recipient(tmp_path / "customers.csv", "C1").lines("de") == (
        "Am Kai 3",
        "01067 Dresden",
    )


def test_the_lists_language_and_country_count(tmp_path):
    text = "Number,Name,Street,Zip,City,Country,Language\nC1,Acme,1 Quay,E1 6AN,London,GB,English\n"
    (tmp_path / "customers.csv").write_text(text)
    recipient = read_recipient(tmp_path / "customers.csv", "C1")
    assert recipient.language == "en"
    assert recipient.lines("en") == ("1 Quay", "London", "E1 6AN", "United Kingdom")


def test_nothing_is_said_twice_and_both_hear_that_the_sender_is_missing(otto):
    line = {"item": "Beratung", "description": "Beratung vor Ort", "quantity": 12, "unit": "Tag"}
    content = quote(line, language="de", subject="Angebot: Pilot")

    reply = call_tool(Caller(otto), "preview_quote", {"quote": content})

    [page] = words(next(otto.path.glob("inbox/*/*.pdf")).read_bytes())
    assert "Angebot (Entwurf) Pilot" in page and "Beratung vor Ort 12 Tage" in page
    assert page.count("Beratung") == 1
    assert "names no sender" in reply
    assert "names no sender" in ApprovalKind().describe(Approval.objects.get().decision)


@pytest.mark.parametrize("step", ["make_pdf", "write_file"])
def test_the_final_pdf_follows_a_folder_that_was_just_renamed(otto, monkeypatch, step):
    def rename_first(*arguments):
        monkeypatch.setattr(copies, step, original)
        otto.path.rename(folder)
        return original(*arguments)

    approval = approve(preview(otto))
    folder, original = otto.path.with_name("otto-new"), getattr(copies, step)
    monkeypatch.setattr(copies, step, rename_first)

    assert work(approval).state == "written"
    [pdf] = folder.glob("inbox/*/*Q-*.pdf")
    outcome = Job.objects.get(origin=Job.Origin.GATE)
    assert f"to attach as it is: {pdf.relative_to(folder)}" in outcome.background
