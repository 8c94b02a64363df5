"""Markdown from agents."""

from html import unescape

import pytest
from django.utils.html import strip_tags

from agents_app.cockpit.markdown import render_markdown
from agents_app.models import Agent
from tests.figures import AS_TYPED

ANNA = Agent(folder="anna")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<div hx-post="/pause/" hx-trigger="load">',
        "<img src=x onerror=alert(1)>",
        "![a](https://example.com/pixel.png)",
        "[![a](https://example.com/pixel.png)](https://example.com)",
        "[a](javascript:alert(1))",
        "[a](data:text/html,x)",
        "[a](../../pause/)",
        "[a](http://[)",
    ],
)
def test_nothing_runs_or_loads(text):
    html = render_markdown(text, ANNA)
    for part in ["<script", "<div", "<img", 'href="java', 'href="data', 'href="/pause']:
        assert part not in html


def test_formatting_and_links_to_the_agents_files_work():
    html = render_markdown("**a** [b](<../Müller 1.md>)\n\n| c |\n|--:|\n| d |", ANNA, "cases/x")
    assert "<strong>a</strong>" in html
    assert 'href="/agents/anna/files/cases/M%C3%BCller%201.md"' in html
    assert "<td>d</td>" in html


@pytest.mark.parametrize("text", AS_TYPED)
def test_figures_come_out_as_typed(text):
    shown = unescape(strip_tags(render_markdown(text, ANNA)))
    assert shown.split() == text.split()


def test_emphasis_lists_and_quotations_still_work():
    text = "*a* (*b*) **5*1400**, Nord**kai**\n\n2. c\n3. d\n\n- 5 days\n- 7 days\n\n> e"
    assert "".join(render_markdown(text, ANNA).splitlines()) == (
        "<p><em>a</em> (<em>b</em>) <strong>5*1400</strong>, Nord<strong>kai</strong></p>"
        '<ol start="2"><li>c</li><li>d</li></ol><ul><li>5 days</li><li>7 days</li></ul>'
        "<blockquote><p>e</p></blockquote>"
    )


def test_dates_within_a_list_keep_their_days_and_their_details():
    shown = render_markdown("- Dates\n\n  3. Mai\n     - Kiel\n  17. Juni", ANNA)
    assert "<p>3. Mai</p><ul><li>Kiel</li></ul><p>17. Juni</p>" in "".join(shown.splitlines())


def test_a_cell_too_many_is_shown():
    assert "<td>4 | 5600</td>" in render_markdown("> a | b\n> --|--\n> c | 4 | 5600 |", ANNA)
