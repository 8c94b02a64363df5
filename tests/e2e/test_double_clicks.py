"""Double clicks in a real browser."""

from playwright.sync_api import expect


def click_again(page, box):
    """The second half of a double click, after the page has had time to change."""
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_a_double_click_acts_once_and_never_on_what_has_moved_under_it(fleet, page):
    fleet.up()
    page.goto(fleet.link)
    page.get_by_role("button", name="Pause").click()
    page.goto(f"{fleet.url}/admin/agents_app/agent/add/")
    page.locator("#id_name").fill("Zoe")
    page.locator("[name=_save]").dblclick(delay=40)
    expect(page.locator(".messagelist")).to_contain_text("added successfully")

    posts = []
    page.on("request", lambda request: "resume" in request.url and posts.append(request))
    resume = page.get_by_role("button", name="Resume")
    click_again(page, resume.bounding_box())
    page.reload()
    assert posts == []
    resume.click()
    expect(resume).to_have_count(0)
