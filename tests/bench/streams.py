"""From the model sending a line until it is in the DOM of a real browser."""

import shutil
import time
from functools import partial

from playwright.sync_api import sync_playwright

from agents_app.runtime.scripted import Say
from tests.bench.figures import figure, percentile
from tests.e2e.installation import wait_for

LINES = 500
LINES_A_SECOND = 50

WATCH_DRAFT = """
window.delays = [];
new MutationObserver((changes) => {
  const now = performance.timeOrigin + performance.now();
  for (const { addedNodes } of changes)
    for (const node of addedNodes)
      for (const [, sent] of node.textContent.matchAll(/at (\\d+\\.\\d+)/g))
        delays.push(now - sent);
}).observe(document.getElementById("draft"), { childList: true });
"""


def _output_to_page(fleet, *, jobs, viewers, median):
    """Each viewer watches another job."""
    fleet.environment["FLEET_SLOTS"] = "9"
    watching, measured = fleet.model.gate(), fleet.model.gate()

    def lines():
        yield "Start\n"
        watching.wait()
        began = time.monotonic()
        for number in range(LINES):
            time.sleep(max(0, began + number / LINES_A_SECOND - time.monotonic()))
            yield f"A line sent at {time.time() * 1000:.1f}\n"
        yield "End\n"
        measured.wait()

    def script(request):
        yield Say(lines())

    crew = fleet.json("agents")[:jobs]
    fleet.up()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        browser.new_page().goto(fleet.json("login")["url"])
        browser.pages[0].close()
        started = [fleet.order(f"{agent['name']}, stream", script) for agent in crew]
        wait_for(lambda: len(fleet.model.requests) == jobs)
        for job in started[:viewers]:
            page = browser.new_page()
            page.goto(f"{fleet.url}/jobs/{job}/")
            page.wait_for_selector("#draft:has-text('Start')")
            page.evaluate(WATCH_DRAFT)
        time.sleep(3)
        watching.set()
        time.sleep(LINES / LINES_A_SECOND)
        delays = []
        for page in browser.pages:
            page.wait_for_selector("#draft:has-text('End')")
            delays += page.evaluate("delays")
        measured.set()

    name = f"Output line to the page, {jobs} jobs and {viewers} viewers"
    yield figure(f"{name}, p50", percentile(delays, 50), "ms", median, f"n={len(delays)}")
    yield figure(f"{name}, p99", percentile(delays, 99), "ms", 150)
    yield figure(f"{name}, lost or doubled", abs(viewers * LINES - len(delays)), "lines", 0)


one_stream = partial(_output_to_page, jobs=1, viewers=1, median=50)
nine_streams = partial(_output_to_page, jobs=9, viewers=5, median=30)
