"""Defines the quote as a kind of outgoing action: its texts, its warnings and its writer."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from agents_app.boards.cases import company_key
from agents_app.system.text import Refusal
from gate_app.approvals.actions import Action, Pdf, Writer
from gate_app.approvals.presenting import deviations
from gate_app.erp.adapter import Erp, StoredLine, StoredQuote, load_erp
from gate_app.erp.draft import DEFAULT_UNIT
from gate_app.erp.money import figure
from gate_app.erp.pdf import make_quote_pdf
from gate_app.erp.quote import Line, Quote
from gate_app.wording import Words, day, later

QUOTE = "quote"

LANGUAGES = {"de": "Deutsch", "en": "English"}

FIELD_NAMES = {
    "valid_until": pgettext_lazy("quote", "valid until"),
    "item": pgettext_lazy("quote", "item"),
    "description": pgettext_lazy("quote", "description"),
    "quantity": pgettext_lazy("quote", "quantity"),
    "unit": pgettext_lazy("quote", "unit"),
    "unit_price": pgettext_lazy("quote", "unit price"),
    "discount": pgettext_lazy("quote", "discount"),
    "tax_rate": pgettext_lazy("quote", "tax rate"),
    "net": pgettext_lazy("quote", "net"),
}

Fields = dict[Words, Words]


class QuoteWriter(Writer[Quote]):
    def __init__(self, erp: Erp) -> None:
        self._erp = erp
        self.target = erp.target

    def write(self, key: str, content: Quote) -> str:
        return self._erp.create(key, content)

    def find(self, key: str, content: Quote) -> list[str]:
        return self._erp.find(key)

    def differences(self, number: str, content: Quote) -> list[Words]:
        return deviations(_fields(content), _fields(self._erp.read_back(number)))


class QuoteAction(Action[Quote]):
    name = QUOTE
    schema = Quote
    template = "gate/quote.html"
    has_pdf = True

    def title(self, content: Quote) -> str:
        return _("Quote over {total} {currency} for {customer}").format(
            total=figure(content.total, content.currency),
            currency=content.currency,
            customer=content.customer.name,
        )

    def fields(self, content: Quote) -> dict[str, str]:
        fields = _fields(content) | _pdf_fields(content)
        return {str(label): str(value) for label, value in fields.items() if value}

    def lines(self, content: Quote) -> list[str]:
        positions = [
            text
            for position, line in enumerate(content.lines, start=1)
            for text in (f"{position}. {line.description}", _sum_of(line, content.currency))
        ]
        head = _listed(_head(content) | _pdf_fields(content))
        return [*head, "", *positions, "", *_listed(_totals(content))]

    def cautions(self, content: Quote, defaults: Sequence[str]) -> Iterator[str]:
        """Warn of missing tax.

        A rate of 0 beside taxed lines is the agent's choice, unless it is only the default.
        """
        unrated = [
            str(index + 1)
            for index, line in enumerate(content.lines)
            if not line.tax_rate and f"lines.{index}.tax_rate" in defaults
        ]
        if not any(line.tax_rate for line in content.lines):
            yield str(_("This quote has no tax: its total is the net amount."))
        elif unrated:
            yield _("These lines have no tax: {lines}.").format(lines=", ".join(unrated))
        if unrated:
            with suppress(Refusal):
                yield from filter(None, [load_erp().caveat()])

    def addressee(self, content: Quote) -> str:
        return content.customer.number or company_key(content.customer.name)

    def facts_to_record(self, content: Quote) -> list[str]:
        return [f"As approved, it is valid until {content.valid_until}. Its total includes any tax"]

    def make_pdf(self, content: Quote, number: str, key: str) -> Pdf:
        return make_quote_pdf(content, number, key)

    def writer(self) -> QuoteWriter:
        return QuoteWriter(load_erp())


def _listed(fields: Fields) -> list[str]:
    return [f"{label}: {value}" for label, value in fields.items() if value]


def word_unit(unit: str) -> str:
    """Put Fleet's default unit into the active language. Any other stays as it was given."""
    return str(pgettext_lazy("unit", "each")) if unit == DEFAULT_UNIT else unit


def _sum_of(line: Line, currency: str) -> str:
    sentence = _(
        "{item}: {quantity} {unit} at {unit_price}, less {discount} = {net}, tax {tax_rate}"
    )
    return sentence.format(**_values(line, currency) | {"unit": word_unit(line.unit)})


def _fields(quote: Quote | StoredQuote) -> Fields:
    lines: Sequence[Line | StoredLine] = quote.lines
    label = _("Line {position}, {name}")
    positions: Fields = {
        format_lazy(label, position=position, name=FIELD_NAMES[name]): value
        for position, line in enumerate(lines, start=1)
        for name, value in _values(line, quote.currency).items()
    }
    return _head(quote) | positions | _totals(quote)


def _head(quote: Quote | StoredQuote) -> Fields:
    return {
        _("Customer"): quote.customer.name,
        _("Customer number"): quote.customer.number,
        _("Currency"): quote.currency,
        _("Date"): later(day, quote.date),
        _("Valid until"): later(day, quote.valid_until),
    }


def _pdf_fields(quote: Quote) -> Fields:
    """Label what the customer reads in the PDF, and the ERP does not get."""
    return {
        pgettext_lazy("quote PDF", "Address"): ", ".join(quote.address),
        pgettext_lazy("quote PDF", "Language of the PDF"): LANGUAGES.get(quote.language, ""),
        pgettext_lazy("quote PDF", "Subject"): quote.subject,
        pgettext_lazy("quote PDF", "Terms"): quote.terms,
    }


def _values(line: Line | StoredLine, currency: str) -> dict[str, Words]:
    return {
        "item": line.item,
        "description": line.description,
        "quantity": later(figure, line.quantity),
        "unit": line.unit,
        "unit_price": later(figure, line.unit_price, currency),
        "discount": format_lazy("{} %", later(figure, line.discount)),
        "tax_rate": format_lazy("{} %", later(figure, line.tax_rate)),
        "net": later(figure, line.net, currency),
    }


def _totals(quote: Quote | StoredQuote) -> Fields:
    return {
        _("Net"): later(figure, quote.net, quote.currency),
        _("Tax"): later(figure, quote.total - quote.net, quote.currency),
        pgettext_lazy("quote", "Total"): later(figure, quote.total, quote.currency),
    }
