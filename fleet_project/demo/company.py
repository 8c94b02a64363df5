"""The demo's invented company: its profile, its logo and its Word letterhead."""

from io import BytesIO
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from PIL import Image, ImageDraw

from agents_app.documents import templates
from agents_app.workspace.editing import replace_file, version_of
from agents_app.workspace.profile import Profile, house_rules_path, save_profile

# These lines need no translation, so they stay right when the demo's language is switched.
COMPANY = Profile(
    company="Lindhorst Consulting GmbH",
    address="Speicherweg 8\n28195 Bremen",
    footer=(
        "Tel. +49 421 000000 · office@lindhorst.example · lindhorst.example\n"
        "Amtsgericht Bremen HRB 00000 · USt-IdNr. DE000000000 · IBAN DE00 0000 0000 0000 0000 00"
    ),
)
GREEN, GREY = "14635A", "5F6670"


def stage_company() -> None:
    """Fill in the profile, and put the logo and the letterhead into the library."""
    save_profile(COMPANY, version_of([house_rules_path()]))
    logo = _draw_logo()
    templates.folder().mkdir(parents=True, exist_ok=True)
    replace_file(templates.folder() / "logo.png", logo)
    replace_file(templates.folder() / "letterhead.docx", _make_letterhead(logo))


def _draw_logo() -> bytes:
    picture = Image.new("RGBA", (880, 240))
    pen, green = ImageDraw.Draw(picture), f"#{GREEN}"
    pen.rounded_rectangle((0, 10, 220, 230), 110, green, corners=(True, False, True, False))
    pen.line((30, 200, 150, 80), "white", width=12)
    pen.text((262, 0), "Lindhorst", green, font_size=140, stroke_width=2)
    pen.text((272, 160), "C O N S U L T I N G", f"#{GREY}", font_size=58)
    picture.crop(picture.getbbox()).save(file := BytesIO(), "PNG")
    return file.getvalue()


def _make_letterhead(logo: bytes) -> bytes:
    document: Any = docx.Document()
    for style in list(document.styles):  # Fleet adds the missing ones, in the logo's colour.
        if not style.element.default and style.name not in ("Header", "Footer"):
            style.delete()
    for mode in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
    text, small_print = document.styles["Normal"], document.styles["Footer"]
    text.font.name, text.font.size = "Arial", Pt(10.5)
    text.paragraph_format.space_after = Pt(7)
    small_print.font.size, small_print.font.color.rgb = Pt(7.5), RGBColor.from_string(GREY)
    small_print.paragraph_format.tab_stops.clear_all()
    small_print.paragraph_format.tab_stops.add_tab_stop(Mm(165), WD_TAB_ALIGNMENT.RIGHT)

    section = document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin, section.right_margin = Mm(25), Mm(20)
    section.top_margin, section.bottom_margin = Mm(34), Mm(32)
    head, foot = section.header.paragraphs[0], section.footer.paragraphs[0]
    head.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    head.add_run().add_picture(BytesIO(logo), Mm(45))
    name = foot.add_run(COMPANY.company).font
    name.bold, name.color.rgb = True, RGBColor.from_string(GREEN)
    foot.add_run(" · ".join(["", *COMPANY.address.splitlines()]) + f"\n{COMPANY.footer}\t")
    foot._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    document.save(file := BytesIO())
    return file.getvalue()
