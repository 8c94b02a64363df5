"""Word files made of Markdown."""

import pytest
from docx import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH

from agents_app.text import Refusal

CONCEPT = """\
---
status: draft
---
# Concept für Nordkai

## Phases

A **bold *and* plain** `call()`, \
[a **site**](https://example.org/?a=1&b=2), [notes](notes.md), <b>\x07.

1. Study
   - Interface
2. Pilot

| Role | Days |
|---|--:|
| Lead<br>on site | 4 |

7. Seventh

```
if a < b:
    go()
```
"""


def test_markdown_becomes_words_own_headings_lists_tables_and_links(make, read, anna):
    assert make("\ufeff" + CONCEPT.replace("\n", "\r\n")) == "Saved as concept.docx."

    document = Document(anna.path / "concept.docx")
    title, heading, text, *_, code = document.paragraphs
    assert (title.style.name, heading.style.name) == ("Title", "Heading 1")
    assert document.styles.element.xpath("//w:lang") == []
    assert document.core_properties.title == "Concept für Nordkai"
    assert text.text == "A bold and plain call(), a site, notes, <b> ."
    assert [run.text for run in text.runs if run.bold and run.italic] == ["and"]
    assert [link.url for link in text.hyperlinks] == ["https://example.org/?a=1&b=2"]
    assert (code.style.name, code.text) == ("Code Block", "if a < b:\n    go()")
    role, days = document.tables[0].rows[1].cells
    assert role.text == "Lead\non site"
    assert days.paragraphs[0].alignment == WD_ALIGN_PARAGRAPH.RIGHT
    back = read("concept.docx")
    assert "1. Study\n\n  - Interface\n\n2. Pilot\n\n| Role | Days |" in back
    assert "7. Seventh" in back


def test_nothing_is_overwritten(make, anna):
    (anna.path / "offer.docx").write_text("The owner's")
    assert make("Text", to="offer.docx") == "Saved as offer (2).docx."
    assert (anna.path / "offer.docx").read_text() == "The owner's"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"path": "a.pdf"}, "not a Markdown file"),
        ({"to": "CLAUDE.md"}, "does not end in .docx"),
        ({"to": "inbox/a.docx"}, "may not write"),
        ({"to": "../a.docx"}, "outside"),
    ],
)
def test_wrong_places_are_refused(make, arguments, message):
    with pytest.raises(Refusal, match=message):
        make("Text", **arguments)
