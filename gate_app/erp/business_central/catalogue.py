"""A company's customers, items and currencies.

The lists are read whole and searched here. Business Central cannot filter on number or name in
one request, and this way no agent's text is ever part of a URL.
"""

from decimal import Decimal
from functools import cached_property

from django.utils.translation import gettext_lazy as _

from agents_app.text import Refusal
from gate_app.erp.adapter import Item
from gate_app.erp.business_central.door import AnyEntity, Door
from gate_app.erp.business_central.records import (
    CompanyInformation,
    Currency,
    CustomerCard,
    ItemCard,
)
from gate_app.erp.quote import PLACES


class Catalogue:
    def __init__(self, door: Door, tax_rates: dict[str, Decimal]) -> None:
        self._door = door
        self._tax_rates = {code.upper(): rate for code, rate in tax_rates.items()}

    @cached_property
    def company(self) -> CompanyInformation:
        for company in self._read("companyInformation", CompanyInformation):
            return company
        raise Refusal(_("The company has no Company Information in Business Central."))

    @cached_property
    def currencies(self) -> set[str]:
        """The local currency is not in Business Central's own list."""
        listed = {currency.code for currency in self._read("currencies", Currency)}
        return listed | {self.company.currency_code}

    @cached_property
    def customers(self) -> dict[str, CustomerCard]:
        return {card.number: card for card in self._read("customers", CustomerCard)}

    @cached_property
    def items(self) -> dict[str, ItemCard]:
        return {card.number: card for card in self._read("items", ItemCard)}

    def tax_rate(self, card: ItemCard) -> Decimal | None:
        codes = (card.number, card.tax_group_code, card.general_product_posting_group_code)
        return next((self._tax_rates[code] for code in codes if code in self._tax_rates), None)

    def offer(self, card: ItemCard) -> Item:
        """With its net price, or with none if that cannot be worked out."""
        rate = self.tax_rate(card)
        price: Decimal | None = card.unit_price
        if card.price_includes_tax:
            price = None if rate is None else round(card.unit_price * 100 / (100 + rate), PLACES)
        unit, currency = card.base_unit_of_measure_code, self.company.currency_code
        return Item(card.number, card.display_name, unit, price, currency, rate)

    def _read(self, name: str, entity: type[AnyEntity]) -> list[AnyEntity]:
        return self._door.read(name, entity, entity.selection())
