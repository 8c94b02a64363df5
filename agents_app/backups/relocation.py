"""Turns the paths of the place where a backup was made into those of this one."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agents_app.workspace.rules import Rule


@dataclass(frozen=True)
class Relocation:
    places: Mapping[str, str]
    """From old to new. Of two old ones that hold a path, the inner one counts."""

    @property
    def has_moved(self) -> bool:
        return any(old != new for old, new in self.places.items())

    def path(self, text: str) -> str:
        for old in sorted(self.places, key=len, reverse=True):
            if text == old or text.startswith(f"{old}/"):
                return self.places[old] + text.removeprefix(old)
        return text

    def in_json(self, text: str) -> str:
        """Every path in a file's text, also within a rule or a command. The layout stays."""
        spellings = {
            before: after
            for old, new in self.places.items()
            for before, after in zip(_spellings(old), _spellings(new), strict=True)
        }
        olds = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        whole_path = rf"""(?<![\w.~/-])(?:{olds})(?=[/"'):]|\\")"""
        return re.sub(whole_path, lambda found: spellings[found[0]], text)


def _spellings(path: str) -> list[str]:
    in_a_rule = str(Rule.for_path("Read", Path(path)).content)
    return [
        json.dumps(text, ensure_ascii=escaped)[1:-1]
        for text in (path, in_a_rule)
        for escaped in (True, False)
    ]
