"""Claude Code's running totals for a session. They include subagents and earlier runs."""

import json
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

_TOKENS = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"]


@dataclass(frozen=True)
class Totals:
    cost: Decimal = Decimal(0)
    tokens: int = 0


def parse_totals(cost: float | None, models: dict[str, Any] | None) -> Totals:
    tokens = sum(usage.get(kind) or 0 for usage in (models or {}).values() for kind in _TOKENS)
    return Totals(round(Decimal(cost or 0), 6), tokens)


def saved_totals(transcript: Path) -> Totals:
    """What a resumed session counts on from. A process that is killed outright saves nothing."""
    totals = Totals()
    with transcript.open("rb") as lines:
        for line in lines:
            if line.startswith(b'{"type":"cost-state"'):
                with suppress(ValueError):  # A killed process may leave half a line.
                    state = json.loads(line)
                    totals = parse_totals(state.get("totalCostUSD"), state.get("modelUsage"))
    return totals
