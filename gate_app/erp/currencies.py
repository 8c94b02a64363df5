"""What Babel knows of currencies. A process that meets no quote never loads it."""

from decimal import Decimal

from gate_app import wording


def is_currency(code: str) -> bool:
    from babel import numbers

    return numbers.is_currency(code)


def places_of(currency: str) -> int:
    from babel import numbers

    return numbers.get_currency_precision(currency)


def figure(number: Decimal, currency: str = "") -> str:
    """With at least the currency's decimals."""
    return wording.figure(number, places_of(currency) if currency else 0)
