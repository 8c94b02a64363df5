"""Every page, with axe in light and dark, and on a phone's screen."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.bench.pages import fill_and_start

SQUEEZED = """() => [...document.querySelectorAll(".row > .grow")]
    .filter((one) => one.checkVisibility() && !one.matches(".clip"))
    .filter((one) => one.innerText.length > 30 && one.clientWidth < 100)
    .map((one) => `squeezed to ${one.clientWidth} px: ${one.innerText.slice(0, 60)}`)"""


def violations(page, **options):
    page.evaluate("document.getAnimations().forEach((fade) => fade.cancel())")
    options |= {"resultTypes": ["violations"], "preload": False}  # That would break the CSP.
    found = Axe().run(page, options=options).response
    return [f"{rule['id']}: {rule['nodes'][0]['html'][:200]}" for rule in found["violations"]]


def faults_of(page):
    page.set_viewport_size({"width": 1440, "height": 900})
    page.emulate_media(color_scheme="light")
    faults = violations(page)
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    faults += violations(page, runOnly=["color-contrast", "scrollable-region-focusable"])
    faults += page.evaluate(SQUEEZED)
    width = page.evaluate("document.documentElement.scrollWidth")
    return [*faults, f"{width} px wide"] if width > 390 else faults


@pytest.mark.thorough
def test_no_page_breaks_a_rule_of_axe_or_is_wider_than_a_phone(fleet, page):
    fleet.environment["FLEET_LANGUAGE"] = "de"  # Its words are the longer ones.
    pages = fill_and_start(fleet, 0.005)
    paths = [path for path in pages if path.startswith("/") and "?" not in path]
    paths.remove("/status/")  # A part of the others.
    page.goto(f"{fleet.url}/sign-in/")
    faults = {"/sign-in/": faults_of(page)}
    page.goto(fleet.link)
    for path in [*paths, "/search/?q=an"]:
        assert page.goto(fleet.url + path).ok, path
        faults[path] = faults_of(page)
    assert {path: found for path, found in faults.items() if found} == {}
