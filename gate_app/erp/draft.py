"""A quote as an agent gives it, and how it is checked and completed."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, WithJsonSchema

from agents_app.system.text import Refusal
from agents_app.tools.registry import Arguments
from gate_app.erp.adapter import Erp, Item, Record
from gate_app.erp.addresses import Recipient
from gate_app.erp.money import is_currency
from gate_app.erp.quote import PLACES, Customer, Line, Quote

VALID_DAYS = 30
DEFAULT_UNIT = "each"
MAX_LINES = 200
# A JSON number keeps 15 digits. With five of them decimals, none is lost below this.
MAX_NUMBER = 10**9
MAX_TOTAL = 10**13


def _exact(value: Any) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("must be a JSON number such as 1250.5, without quotation marks")
    return Decimal(repr(value))


def _known_currency(code: str) -> str:
    if not is_currency(code.upper()):
        raise ValueError("must be an ISO 4217 code such as EUR")
    return code.upper()


def _iso_date(value: Any) -> date:
    try:
        return date.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError("must be a date as YYYY-MM-DD") from None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


_number = [
    Field(ge=0, lt=MAX_NUMBER, decimal_places=PLACES),
    BeforeValidator(_exact),
    WithJsonSchema({"type": "number"}),
]
Amount = Annotated[Decimal, *_number]
PerCent = Annotated[Decimal, Field(le=100), *_number]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200), AfterValidator(_plain)]
Text = Annotated[str, StringConstraints(min_length=1, max_length=2000), AfterValidator(_plain)]
Terms = Annotated[str, StringConstraints(min_length=1, max_length=10_000), AfterValidator(_plain)]


class DraftLine(Arguments):
    item: Name = Field(description="The ERP's item number, or its exact name.")
    description: Text
    quantity: Annotated[Decimal, Field(gt=0), *_number]
    unit_price: Amount = Field(description="Net, before the discount.")
    unit: Name | None = Field(None, description=f"Default: the item's, else {DEFAULT_UNIT}.")
    discount: PerCent | None = Field(None, description="Per cent. Default: 0.")
    tax_rate: PerCent | None = Field(None, description="Per cent. Default: the item's, else 0.")


class Draft(Arguments):
    customer: Name = Field(description="The ERP's customer number, or its exact name.")
    currency: Annotated[Name, AfterValidator(_known_currency)]
    valid_until: Annotated[date, BeforeValidator(_iso_date)] | None = Field(
        None, description=f"YYYY-MM-DD. Default: in {VALID_DAYS} days."
    )
    lines: list[DraftLine] = Field(min_length=1, max_length=MAX_LINES)
    language: Literal["de", "en"] | None = Field(
        None,
        description="The customer's, for the PDF. Write all texts in it. "
        "Default: the ERP's for this customer, else the owner's.",
    )
    subject: Name | None = Field(None, description="What is offered. It follows the title Quote.")
    terms: Terms | None = Field(
        None,
        description="Payment, assumptions and exclusions, as the customer reads them. "
        "Plain text, one point a line.",
    )
    address: list[Name] | None = Field(
        None, max_length=6, description="The lines below the customer's name. Default: the ERP's."
    )


Value = TypeVar("Value")


@dataclass
class Completion:
    """Turns a draft into a quote. It collects every fault, and notes each default that it takes."""

    erp: Erp
    faults: list[str] = field(default_factory=list)
    defaults: dict[str, object] = field(default_factory=dict)

    def complete(self, draft: Draft, today: date) -> Quote:
        customer = self._pick("customer", draft.customer, self.erp.find_customers(draft.customer))
        valid_until = self._or_default(
            "valid_until", draft.valid_until, today + timedelta(VALID_DAYS)
        )
        if valid_until < today:
            self.faults.append(f"quote.valid_until: {valid_until} is in the past")
        found = {text: self.erp.find_items(text) for text in {line.item for line in draft.lines}}
        lines = [
            self._line(f"lines.{index}", line, found[line.item], draft.currency)
            for index, line in enumerate(draft.lines)
        ]
        customer = customer or Customer(number="", name=draft.customer)
        quote = self.erp.arithmetic.total_up(customer, draft.currency, today, valid_until, lines)
        if quote.total >= MAX_TOTAL:
            self.faults.append(f"quote.lines: the total must be below {MAX_TOTAL:,}")
        if not self.faults:
            self.faults += [f"quote.{one.field}: {one.cause}" for one in self.erp.check(quote)]
        if self.faults:
            raise Refusal("; ".join(self.faults))
        return quote.model_copy(update=self._for_the_pdf(draft, customer))

    def _for_the_pdf(self, draft: Draft, customer: Customer) -> dict[str, object]:
        known = self.erp.recipient(customer) if customer.number else Recipient()
        language = draft.language or known.language
        return {
            "address": tuple(draft.address or known.lines(language)),
            "language": language,
            "subject": draft.subject or "",
            "terms": draft.terms or "",
        }

    def _line(self, name: str, line: DraftLine, found: list[Item] | None, currency: str) -> Line:
        item = self._pick(f"{name}.item", line.item, found) or Item(line.item, line.item)
        discount = self._or_default(f"{name}.discount", line.discount, Decimal(0))
        return Line(
            item=item.number,
            description=line.description,
            quantity=line.quantity,
            unit=self._or_default(f"{name}.unit", line.unit, item.unit or DEFAULT_UNIT),
            unit_price=line.unit_price,
            discount=discount,
            tax_rate=self._or_default(
                f"{name}.tax_rate", line.tax_rate, item.tax_rate or Decimal(0)
            ),
            net=self.erp.arithmetic.line_net(line.quantity, line.unit_price, discount, currency),
        )

    def _or_default(self, name: str, given: Value | None, default: Value) -> Value:
        """Return the given value, or note that the default was taken and return that."""
        if given is not None:
            return given
        self.defaults[name] = default
        return default

    def _pick(self, name: str, text: str, found: Sequence[Record] | None) -> Record | None:
        """Return the one record with exactly this number or name.

        A near match is offered in the fault, and never taken.
        """
        if found is None:
            return None
        wanted = text.casefold()
        exact = [one for one in found if one.number.casefold() == wanted]
        exact = exact or [one for one in found if _plain(one.name).casefold() == wanted]
        if len(exact) == 1:
            return exact[0]
        cause = "is the name of several" if exact else "is no number or exact name in the ERP"
        near = ", ".join(f"{one.number} ({one.name})" for one in (exact or found)[:5])
        self.faults.append(f'quote.{name}: "{text}" {cause}{near and f". Give one of: {near}"}')
        return None
