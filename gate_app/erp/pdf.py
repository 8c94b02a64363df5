"""Makes a quote's PDF from its stored preview and the ERP's number, in the customer's language."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path

from django.utils import translation
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents_app.documents.making import typeset_pdf
from agents_app.system.downloads import safe_name
from agents_app.system.text import reveal
from agents_app.workspace.locale import LOCALES
from gate_app.approvals.actions import Pdf
from gate_app.erp.adapter import UNNUMBERED
from gate_app.erp.draft import DEFAULT_UNIT
from gate_app.erp.money import figure
from gate_app.erp.quote import Line, Quote, Tax

TEMPLATE = Path(__file__).with_name("quote.typ")

_PLURALS = {
    **{unit: f"{unit}e" for unit in ("Tag", "Personentag", "Beratertag", "Monat", "Jahr")},
    **{unit: f"{unit}n" for unit in ("Stunde", "Woche", "Pauschale", "Reise")},
    **{unit: f"{unit}en" for unit in ("Fahrt", "Anfahrt", "Lizenz", "Schulung", "Übernachtung")},
    **{unit: f"{unit}s" for unit in ("day", "person-day", "hour", "week", "month", "year")},
    **{unit: f"{unit}s" for unit in ("workshop", "Workshop", "trip", "session", "licence", "user")},
    **{unit: f"{unit}s" for unit in ("Day", "Hour", "Week", "Month", "Year")},
}


def make_quote_pdf(quote: Quote, number: str, key: str) -> Pdf:
    """Typeset a quote. Without the ERP's number it is marked as a draft.

    Every figure is the approved one, spelt out here. The template calculates nothing.
    """
    if number.startswith(UNNUMBERED):
        number = key  # The ERP keeps the key as its reference, so the quote can be found by it.
    with translation.override(LOCALES.get(quote.language) or translation.get_language()):
        noun, draft = pgettext("quote PDF", "Quote"), pgettext("quote PDF", "Draft")
        data = {
            "language": translation.get_language(),
            "title": f"{noun} {number}" if number else f"{noun} ({draft})",
            "watermark": "" if number else draft,
            "recipient": [reveal(line) for line in (quote.customer.name, *quote.address)],
            "facts": _facts(quote, number),
            "subject": reveal(re.sub(rf"(?i)^{noun}(:\s*|\s+[-\u2013]\s+|$)", "", quote.subject)),
            "headings": _headings(quote),
            "lines": [_line(line, quote.currency) for line in quote.lines],
            "totals": _totals(quote),
            "validity": _("This quote is valid until {day}.").format(day=_day(quote.valid_until)),
            "terms_heading": pgettext("quote PDF", "Terms"),
            "terms": reveal(quote.terms),
        }
    name = safe_name(f"{noun}-{number or draft}.pdf".replace(" ", "-").replace("/", "-"), noun)
    return Pdf(name, typeset_pdf(TEMPLATE, data))


def _facts(quote: Quote, number: str) -> list[tuple[str, str]]:
    facts = [
        (pgettext("quote PDF", "Quote number"), number),
        (_("Customer number"), reveal(quote.customer.number)),
        (_("Date"), _day(quote.date)),
        (_("Valid until"), _day(quote.valid_until)),
    ]
    return [(label, value) for label, value in facts if value]


def _headings(quote: Quote) -> dict[str, str]:
    """Name the table's columns. One that would say the same in each row is left out."""
    headings = {
        "position": pgettext("quote PDF", "No."),
        "description": pgettext("quote PDF", "Description"),
        "quantity": pgettext("quote", "Quantity"),
        "unit_price": pgettext("quote", "Unit price"),
        "net": pgettext("quote PDF", "Amount {currency}").format(currency=quote.currency),
    }
    if any(line.unit != DEFAULT_UNIT for line in quote.lines):
        headings["unit"] = pgettext("quote PDF", "Unit")
    if any(line.discount for line in quote.lines):
        headings["discount"] = pgettext("quote", "Discount")
    if len(quote.taxes) > 1:
        headings["tax_rate"] = pgettext("quote PDF", "Tax")
    return headings


def _line(line: Line, currency: str) -> dict[str, str]:
    """Spell out a line. An item that the description names already is not repeated."""
    is_named = re.search(rf"(?i)(?<!\w){re.escape(line.item)}(?!\w)", line.description)
    unit = line.unit if line.quantity == 1 else _PLURALS.get(line.unit, line.unit)
    return {
        "description": reveal(line.description),
        "item": "" if is_named else reveal(line.item),
        "quantity": _number(line.quantity),
        "unit": "" if line.unit == DEFAULT_UNIT else reveal(unit),
        "unit_price": _number(line.unit_price, currency),
        "discount": _per_cent(line.discount) if line.discount else "",
        "tax_rate": _per_cent(line.tax_rate),
        "net": _number(line.net, currency),
    }


def _totals(quote: Quote) -> list[tuple[str, str]]:
    rows = [
        (pgettext("quote PDF", "Net total"), quote.net),
        *((_tax_label(tax, quote), tax.amount) for tax in quote.taxes),
        (pgettext("quote PDF", "Total {currency}").format(currency=quote.currency), quote.total),
    ]
    return [(label, _number(amount, quote.currency)) for label, amount in rows]


def _tax_label(tax: Tax, quote: Quote) -> str:
    if len(quote.taxes) > 1:
        label = pgettext("quote PDF", "Tax {rate} on {base}")
    else:
        label = pgettext("quote PDF", "Tax {rate}")
    return label.format(rate=_per_cent(tax.rate), base=_number(tax.base, quote.currency))


def _number(number: Decimal, currency: str = "") -> str:
    """Format a number. English thousands get a comma, where the cockpit has a space."""
    return figure(number, currency).replace("\N{NARROW NO-BREAK SPACE}", ",")


def _per_cent(rate: Decimal) -> str:
    return f"{_number(rate)}\N{NO-BREAK SPACE}%"


def _day(day: date) -> str:
    return date_format(day, _("j F Y"))
