"""The types of field that can be changed. In a preview each value is a string, empty for none."""

import re
import unicodedata
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from agents_app.text import Refusal, accept_text, storable
from gate_app.wording import Words, day, figure

# With two decimals, a JSON number below this loses no digit.
MAX_AMOUNT = 10**12
EARLIEST_DAY = date(1753, 1, 1)


@dataclass(frozen=True)
class Column(ABC):
    label: Words

    @property
    @abstractmethod
    def rule(self) -> str: ...

    @abstractmethod
    def fits(self, value: Any) -> bool: ...

    def accept(self, name: str, value: Any) -> str:
        """An agent's value."""
        if not self.fits(value):
            raise Refusal(f"{name}: must be {self.rule}.")
        return self.spell(value)

    def spell(self, value: Any) -> str:
        """One spelling for each value, whether it is an agent's or Dataverse's."""
        return "" if value is None else str(value)

    def to_json(self, spelt: str) -> str | float:
        return spelt

    def show(self, spelt: str, currency: str) -> str:
        return spelt


@dataclass(frozen=True)
class Text(Column):
    length: int
    has_lines: bool = False

    @property
    def rule(self) -> str:
        return f"{'text' if self.has_lines else 'one line'} of 1 to {self.length:,} characters"

    def fits(self, value: Any) -> bool:
        if not isinstance(value, str):
            return False
        text = self.spell(value).strip()
        length = len(text.encode("utf-16-le")) // 2  # As Dataverse counts.
        return 0 < length <= self.length and (self.has_lines or len(text.splitlines()) == 1)

    def accept(self, name: str, value: Any) -> str:
        text = super().accept(name, value).strip()
        accept_text(value, name)
        # As rich text, it would not look like its preview, and could load pictures from elsewhere.
        if tag := re.search(r"<[A-Za-z/!?]", text):
            raise Refusal(f'{name}: Dynamics 365 may take "{tag[0]}" for HTML. Write plain text.')
        return text

    def spell(self, value: Any) -> str:
        return unicodedata.normalize("NFC", storable(value or "").replace("\r\n", "\n"))


@dataclass(frozen=True)
class Whole(Column):
    most: int

    @property
    def rule(self) -> str:
        return f"a whole JSON number from 0 to {self.most:,}"

    def fits(self, value: Any) -> bool:
        return type(value) is int and 0 <= value <= self.most

    def to_json(self, spelt: str) -> int:
        return int(spelt)


class Money(Column):
    @property
    def rule(self) -> str:
        return "a JSON number such as 1250.5, from 0 to below 10^12, with up to two decimals"

    def fits(self, value: Any) -> bool:
        return type(value) in (int, float) and 0 <= value < MAX_AMOUNT and round(value, 2) == value

    def spell(self, value: Any) -> str:
        """Dataverse keeps up to four decimals."""
        return "" if value is None else f"{Decimal(str(value)) + 0:.4f}"

    def to_json(self, spelt: str) -> float:
        return float(spelt)

    def show(self, spelt: str, currency: str) -> str:
        return f"{figure(Decimal(spelt), 2)} {currency}".strip()


class Day(Column):
    @property
    def rule(self) -> str:
        return f"a date as YYYY-MM-DD, from {EARLIEST_DAY.year} on"

    def fits(self, value: Any) -> bool:
        with suppress(TypeError, ValueError):
            given = date.fromisoformat(value)
            return given >= EARLIEST_DAY and given.isoformat() == value
        return False

    def show(self, spelt: str, currency: str) -> str:
        with suppress(ValueError):
            return day(date.fromisoformat(spelt))
        return spelt
