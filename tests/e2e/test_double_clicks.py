"""Double clicks in a real browser."""

from playwright.sync_api import expect


def test_a_double_click_acts_once_and_never_on_what_has_moved_under_it(fleet, page):
    fleet.up()
    page.goto(fleet.link)
    page.get_by_role("button", name="Pause").click()
    resume = page.get_by_role("button", name="Resume")
    resume.hover()
    resumed = []
    page.on("request", lambda request: "/resume/" in request.url and resumed.append(request))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    assert resumed == []
    resume.click()
    expect(resume).to_have_count(0)

    # Sent again as by the Enter key: the browser hangs up on the first request while that runs.
    page.goto(f"{fleet.url}/admin/agents_app/agent/add/")
    page.locator("#id_name").fill("Zoe")
    page.locator("[name=_save]").evaluate(
        "save => { save.click(); setTimeout(() => save.click(), 40) }"
    )
    expect(page.locator(".messagelist li")).to_have_text(
        ["The agent “Zoe” was added successfully."]
    )
