"""What Babel knows of currencies. A process that meets no quote never loads it."""

from decimal import Decimal
from functools import cache

from gate_app import wording


def is_currency(code: str) -> bool:
    from babel import numbers

    return numbers.is_currency(code)


def is_in_use(code: str) -> bool:
    """Whether some country pays in it today. Many former codes are words too, such as STD."""
    return code in _codes_in_use()


@cache
def _codes_in_use() -> set[str]:
    from babel import core, numbers

    territories = core.get_global("territory_currencies")
    return {code for one in territories for code in numbers.get_territory_currencies(one)}


def places_of(currency: str) -> int:
    from babel import numbers

    return numbers.get_currency_precision(currency)


def figure(number: Decimal, currency: str = "") -> str:
    """With at least the currency's decimals."""
    return wording.figure(number, places_of(currency) if currency else 0)
