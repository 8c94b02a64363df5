"""Lays out stacked columns, a week each. Widths are in percent, so text never scales."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

from django.utils.safestring import SafeString

TOP, HEIGHT = 10, 170
MAX_STEPS = 4
MAX_LABELS = 4
COLUMN_SHARE = 0.7


@dataclass(frozen=True)
class Series:
    name: str
    style: str
    values: list[float]


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    note: str
    weeks: Sequence[str]
    series: Sequence[Series]
    show: Callable[[float], str]
    steps: Sequence[float] = ()
    """What the axis may count in, where powers of ten would be odd. The last is multiplied."""

    @cached_property
    def shown(self) -> list[Series]:
        return [series for series in self.series if any(series.values)]

    @cached_property
    def totals(self) -> list[float]:
        return [sum(week) for week in zip(*(series.values for series in self.series), strict=True)]

    @property
    def total(self) -> str:
        return self.show(sum(self.totals))

    @cached_property
    def ticks(self) -> list[float]:
        least = max(self.totals) / MAX_STEPS
        unit = self.steps[-1] if self.steps else 1
        multiples = (unit * factor * 10**power for power in range(15) for factor in (1, 2, 5))
        step = next(step for step in [*self.steps, *multiples] if step >= least)
        return [step * index for index in range(math.ceil(max(self.totals) / step) + 1)]

    def lines(self) -> list[tuple[float, str]]:
        return [(self._y(tick), self.show(tick) if tick else "0") for tick in self.ticks]

    def labels(self) -> list[tuple[float, str]]:
        every = math.ceil(len(self.weeks) / MAX_LABELS)
        chosen = range(len(self.weeks) - 1, -1, -every)
        return [(self._x(index + 0.5), self.weeks[index]) for index in chosen]

    def columns(self) -> SafeString:
        """A template's loop, or `format_html`, takes many times as long over a year's pieces."""
        return SafeString("".join(self._pieces()))

    def rows(self) -> Iterator[tuple[str, SafeString]]:
        for index, label in reversed(list(enumerate(self.weeks))):
            total = escape(self.show(self.totals[index]))
            cells = [*(texts[index] for texts in self._escaped), total]
            yield label, SafeString("".join(f"<td>{cell}</td>" for cell in cells))

    @cached_property
    def _escaped(self) -> list[list[str]]:
        return [[escape(self.show(value)) for value in series.values] for series in self.shown]

    def _pieces(self) -> Iterator[str]:
        width = self._x(COLUMN_SHARE)
        for index, label in enumerate(self.weeks):
            x, below = self._x(index + (1 - COLUMN_SHARE) / 2), 0.0
            for series, texts in zip(self.shown, self._escaped, strict=True):
                if value := series.values[index]:
                    y = self._y(below + value)
                    place = f'x="{x}%" y="{y}" width="{width}%" height="{self._y(below) - y:.1f}"'
                    title = f"{escape(f'{label} · {series.name}')}: {texts[index]}"
                    yield f'<rect class="{series.style}" {place}><title>{title}</title></rect>'
                    below += value

    def _x(self, weeks: float) -> float:
        return round(100 * weeks / len(self.weeks), 2)

    def _y(self, value: float) -> float:
        return round(TOP + HEIGHT * (1 - value / self.ticks[-1]), 1)
