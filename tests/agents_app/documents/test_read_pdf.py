"""What an agent gets to see of a PDF."""

import pytest
from pypdf.annotations import FreeText, Highlight, Link
from pypdf.generic import ArrayObject, FloatObject, NameObject, TextStringObject

from tests.agents_app.documents.files import at, drawn_pdf, lines_of, pdf_dictionary

XS = [72, 200, 300, 400]
HEAD = ["Item", "Expected", "Actual", "Status"]


def text(*pages, **options):
    lines = lines_of("a.pdf", drawn_pdf(*pages, **options))
    return [line for line in lines if not line.startswith(("## Page", "|---"))]


def rows(*cells, top=700):
    return "".join(
        at(x, top - 20 * number, cell)
        for number, row in enumerate(cells)
        for x, cell in zip(XS, row, strict=True)
        if cell
    )


def grid(*ys):
    across = [f"70 {y} m 500 {y} l S\n" for y in ys]
    down = [f"{x - 2} {ys[0]} m {x - 2} {ys[-1]} l S\n" for x in [*XS, 502]]
    return "".join(across + down)


def numbers(*values):
    return ArrayObject(map(FloatObject, values))


@pytest.mark.parametrize("lines", ["", grid(715, 695, 675, 655)], ids=["bare", "ruled"])
def test_an_empty_cell_shifts_no_figure(lines):
    page = rows(HEAD, ["A-1", "", "156", "low"], ["", "180", "", ""]) + lines
    assert text(page) == [
        "| Item | Expected | Actual | Status |",
        "| A-1 |  | 156 | low |",
        "|  | 180 |  |  |",
    ]


def test_a_table_keeps_its_columns_on_the_next_page():
    first, second = rows(HEAD, ["A-1", "1", "2", "ok"]), rows(["A-2", "", "156", "ok"], top=780)
    assert text(first, second)[-1] == "| A-2 |  | 156 | ok |"


def test_figures_set_flush_right_stay_under_their_heading():
    def lot(top):
        heads = at(72, top, "Item") + at(200, top, "Qty") + at(300, top, "Price")
        return heads + at(72, top - 20, "Gate") + at(270, top - 20, "2") + at(370, top - 20, "900")

    assert text(lot(700) + lot(660)) == ["| Item | Qty | Price |", "| Gate | 2 | 900 |"] * 2


def test_debit_and_credit_stay_apart_without_headings():
    page = rows(["Rent", "900", "", ""], ["Fee", "", "50", ""])
    assert text(page) == ["| Rent | 900 |  |", "| Fee |  | 50 |"]


def test_a_ruled_cell_keeps_its_lines_together():
    page = rows(HEAD, ["Gate with", "", "", ""], ["a camera", "", "156", ""]) + grid(715, 695, 655)
    assert text(page)[1] == "| Gate with<br>a camera |  | 156 |  |"


def test_a_bill_without_lines_between_its_items_keeps_them_apart():
    items = [["Gate", "1", "", ""], ["Camera", "", "156", ""], ["Mast", "3", "", ""]]
    assert text(rows(HEAD, *items) + grid(715, 695, 635))[1:] == [
        "| Gate | 1 |  |  |",
        "| Camera |  | 156 |  |",
        "| Mast | 3 |  |  |",
    ]


@pytest.mark.parametrize("turn", ["0 1 -1 0 800 0", "0 -1 1 0 -300 700", "-1 0 0 -1 595 842"])
def test_a_turned_page_reads_like_an_upright_one(turn):
    page = rows(HEAD, ["A-1", "", "156", ""]) + grid(715, 695, 675)
    assert text(f"{turn} cm\n{page}") == text(page)


def test_two_columns_of_prose_are_read_one_after_the_other():
    lines = [f"Line {number} of the running text" for number in range(20)]
    page = "".join(at(72 + n // 10 * 240, 700 - n % 10 * 12, one) for n, one in enumerate(lines))
    assert text(page) == lines


def test_a_list_is_no_table():
    page = at(72, 700, "1.") + at(100, 700, "Plan") + at(72, 686, "2.") + at(100, 686, "Build")
    assert text(page) == ["1. Plan", "2. Build"]


def test_a_footnote_does_not_become_a_digit_of_a_price():
    assert text(at(72, 700, "1400") + at(94.3, 704, "2", size=6)) == ["1400²"]


def test_a_line_through_a_word_is_marked_and_an_underline_or_a_frame_is_not():
    page = at(72, 700, "900") + at(92, 700, "800") + at(112, 700, "700")
    page += "72 703 17 0.6 re f 92 698 m 109 698 l S 112 703 17 40 re S 12 w 112 703 m 129 703 l S"
    assert text(page) == ["[struck out: 900] 800 700"]


def test_a_japanese_font_is_decoded():
    assert text(at(72, 700, "見積".encode("shift_jis").decode("latin-1"), font="Japanese")) == [
        "見積"
    ]


def test_a_font_without_meanings_is_marked():
    assert text(at(72, 700, "\x06\x10\x06\x11", font="Unmapped")) == [
        "��",
        "[A font does not say what its characters mean, so some may be wrong.]",
    ]


def test_pictures_drawings_sideways_and_invisible_text_are_marked():
    picture = "q 9 0 0 9 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q\n"
    sideways = f"q 0 1 -1 0 50 0 cm {at(300, 0, 'Copy')} Q\n"
    page = f"{picture}{sideways}9 9 m 50 50 l S\n3 Tr {at(72, 700, 'Recognised')}"
    assert text(page) == [
        "Recognised",
        "[sideways: Copy]",
        "[pictures on this page: 1]",
        "[drawings on this page]",
        "[Some of this text is invisible, as is text that was recognised in a scan.]",
    ]


@pytest.mark.parametrize("turn", ["0.77 0.64 -0.64 0.77", "0.5 0.87 -0.87 0.5"])
def test_a_watermark_across_a_table_is_marked_and_changes_no_cell(turn):
    table = grid(715, 695, 675) + rows(HEAD, ["Audit", "1,200", "1,400", "open"])
    watermark = f"q {turn} 215 670 cm {at(0, 0, 'Draft 2')} Q\n"
    assert text(table + watermark) == [*text(table), "[slanted: Draft 2]"]


@pytest.mark.parametrize("lean", ["1 0 0.33 1", "0.999 0.04 -0.04 0.999"])
def test_italics_and_a_crooked_scan_are_ordinary_text(lean):
    assert text(f"q {lean} 72 700 cm {at(0, 0, 'Net 1,200')} Q\n") == ["Net 1,200"]


def test_comments_links_and_attachments_are_given():
    def annotate(writer):
        area = (70, 698, 100, 710)
        writer.add_annotation(0, Link(rect=area, url="https://a.example/"))
        corners = numbers(70, 710, 100, 710, 70, 698, 100, 698)
        writer.add_annotation(0, Highlight(rect=area, quad_points=corners))
        writer.add_annotation(0, FreeText(text="Too long", rect=area))
        writer.add_attachment("invoice.xml", b"<a/>")

    assert text(at(72, 700, "Terms apply"), change=annotate) == [
        "Terms apply",
        "[Terms](https://a.example/)",
        "[highlighted: Terms]",
        "[comment by someone: Too long]",
        "[file: invoice.xml] 4 bytes",
    ]


def test_form_fields_stand_beside_their_labels():
    def add_fields(writer):
        name = NameObject
        for y, entries in [
            (700, {"FT": name("/Btn"), "AS": name("/Yes")}),
            (600, {"FT": name("/Btn"), "AS": name("/Off")}),
            (
                500,
                {"FT": name("/Tx"), "T": TextStringObject("Firm"), "V": TextStringObject("Äcme")},
            ),
        ]:
            area = numbers(60, y - 2, 70, y + 10)
            writer.add_annotation(0, pdf_dictionary(Subtype=name("/Widget"), Rect=area, **entries))

    page = at(72, 700, "Certified") + at(72, 600, "Insolvent")
    assert text(page, change=add_fields) == ["☒ Certified", "☐ Insolvent", "[field Firm: Äcme]"]
