"""A customer who went through four agents and a quote is erased on the page, while Fleet runs."""

import json

import pytest
from playwright.sync_api import expect

from agents_app.brakes.site import SCRATCH, this_site
from agents_app.runtime.scripted import ORDER_NOTE, Call, Say
from tests.agents_app.customers.remains import remains
from tests.e2e.installation import wait_for
from tests.e2e.scripts import asks, makes
from tests.e2e.test_teamwork import WRITE, save
from tests.gate_app.quoting import quote

NAME = "Brückner Logistik GmbH"
NAMES = "br(ü|ue|u|\\\\u00fc)ckner|maren|voss"
CASE = f'---\norganisation: "{NAME}"\ncontacts: ["Maren Voss"]\n---\n# Brückner\n'
BOOK = "Anna, book a room for Nordkai"
ROWS = "| Case | Status |\n|---|---|\n| Nordkai | meeting |\n"


def works(status, *calls):
    def script(request):
        yield from save(request, "cases/brueckner/case.md", CASE)
        yield Call("Bash", command='echo "Maren Voss" > "$TMPDIR/draft.txt"')
        yield from save(request, "memory.md", "- Be brief.\n- Maren Voss likes mornings.\n")
        for call in calls:  # noqa: UP028
            yield call
        yield from save(request, "board.md", f"{ROWS}| Brückner | {status} |\n")
        yield Say(f"Brückner is {status}.")

    return script


def crew(request):
    note = request.text.rpartition(ORDER_NOTE)[2]
    if request.is_for_handoff:
        text = "A pilot." if "It is anonymised" in note else "Maren Voss of Brückner wants a pilot."
        return makes(Call(WRITE, text=text))
    if "outcome of your request" in note:
        return works("quoted")
    document = Call("mcp__fleet__make_docx", path="cases/brueckner/case.md", to="offer.docx")
    return {
        "konrad": works("concept ready, estimated", document),
        "otto": works(
            "awaiting approval", Call("mcp__fleet__preview_quote", quote=quote(customer=NAME))
        ),
    }.get(request.folder.name)


def reads_the_board_and_asks(request):
    yield Call("Read", file_path=str(request.folder / "board.md"))
    yield from asks(request)


@pytest.mark.thorough
def test_no_byte_names_an_erased_customer_but_where_the_report_says(fleet, page):
    fleet.model.script_for = crew
    fleet.environment["FLEET_PARK_AFTER_SECONDS"] = "1"
    fleet.up()
    page.goto(fleet.json("login")["url"])
    page.goto(f"{fleet.url}/admin/")
    page.get_by_role("link", name="Standing approvals").last.click()
    for rule in [4, 7, 8, 12, 13, 14]:
        page.get_by_role("button", name=f"Always accept: Rule {rule},").click()
    expect(page.get_by_role("button", name="Revoke")).to_have_count(6)

    def wait_until_asked(task):
        wait_for(lambda: any(one.order.startswith(task) for one in fleet.model.requests), 120)

    fleet.reach(fleet.order("Anna, Brückner needs a concept", works("needs solution")), "done")
    page.goto(fleet.url)
    page.locator(".decision", has_text="Otto").get_by_role("button", name="Approve").click(
        timeout=120_000
    )
    wait_until_asked("Record the quote")
    fleet.reach(fleet.order("Anna, Maren Voss has signed", works("won")), "done")
    wait_until_asked("Open an account")
    wait_for(lambda: {job["state"] for job in fleet.json("jobs")} == {"done"})
    assert len({job["agent"] for job in fleet.json("jobs")}) >= 4
    other = fleet.order(BOOK, reads_the_board_and_asks)
    fleet.reach(other, "parked")
    fleet.run("search", "Brückner")
    fleet.run("backup")
    draft = this_site().temp_for(fleet.workspace / "anna") / SCRATCH / "draft.txt"
    assert "Voss" in draft.read_text()
    assert remains(NAMES, fleet.user_home)
    assert {".git", "agents/konrad/offer.docx"} < remains(NAMES, fleet.home)

    page.goto(f"{fleet.url}/customers/page/?name={NAME}")
    page.get_by_role("link", name="Export or erase").click(timeout=120_000)
    expect(page.locator("#goes")).to_contain_text("konrad/offer.docx")
    page.get_by_label("Replace Fleet's own backups").check()
    page.get_by_label("This cannot be undone").fill(NAME)
    page.get_by_role("button", name="Erase for good").dblclick(timeout=120_000)
    expect(page.get_by_role("heading", name=f"{NAME} is erased")).to_be_visible(timeout=120_000)

    [record] = fleet.home.glob("erp/*.json")
    assert remains(NAMES, fleet.home, fleet.user_home) == {f"erp/{record.name}"}
    expect(page.locator("#stays")).to_contain_text(f"erp/{record.name}")
    assert json.loads(record.read_text())["quote"]["customer"]["name"] == NAME
    assert not draft.exists()
    assert (fleet.workspace / "anna/board.md").read_text() == ROWS
    assert fleet.json("gate", "verify")["ok"]
    fleet.model.scripts[BOOK] = makes(Call("Bash", command="echo Booked"))
    fleet.answer(other, "The blue one")
    assert fleet.outcome(other)["state"] == "done"
