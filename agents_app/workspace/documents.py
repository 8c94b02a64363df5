"""Reads the files that people edit, and names file, line and cause when one is wrong."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from agents_app.text import Refusal, number, storable
from agents_app.workspace.causes import cause_of_error, cause_of_fault
from agents_app.workspace.failed_reads import noting_failure

MAX_DOCUMENT_BYTES = 1_000_000

Schema = TypeVar("Schema", bound=BaseModel)


def at_line(name: str, line: int, cause: str) -> str:
    return storable(_("{name}, line {line}: {cause}").format(name=name, line=line, cause=cause))


class BrokenFile(Refusal):
    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(at_line(name, line, cause))


@dataclass(frozen=True)
class JsonDocument:
    name: str
    text: str
    data: dict[str, Any]

    def validate(self, schema: type[Schema]) -> Schema:
        try:
            return schema.model_validate(self.data)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(part for part in fault["loc"] if isinstance(part, str))
            cause = cause_of_fault(fault)
            place = [*fault["loc"], fault["input"] if isinstance(fault["input"], str) else None]
            raise BrokenFile(self.name, self.line_of(place), f'"{key}": {cause}.') from None

    def line_of(self, place: Sequence[object]) -> int:
        """The line on which a chain of keys and indexes, perhaps ending in a string, is written."""
        position = 0
        for step in place:
            if isinstance(step, str):
                found = self.text.find(json.dumps(step, ensure_ascii=False), position)
                position = max(found, position)
            elif type(step) is int:
                position = self._item_after(position, step)
        return self.text.count("\n", 0, position) + 1

    def _item_after(self, position: int, index: int) -> int:
        """Where that item starts, in the list whose key is at `position`."""
        opening = re.compile(r'"[^"]*"\s*:\s*\[\s*').match(self.text, position)
        if opening is None:
            return position
        position = opening.end()
        for _item in range(index):
            end = json.JSONDecoder().raw_decode(self.text, position)[1]
            position = len(self.text) - len(self.text[end:].lstrip(", \t\r\n"))
        return position


def read_text(path: Path, name: str, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """A file's text. A missing file is an empty one."""
    if not path.exists():
        return ""
    if not path.is_file() or path.stat().st_size > limit:
        raise BrokenFile(
            name, 1, _("it must be a file of at most {limit} bytes.").format(limit=number(limit))
        )
    try:
        with noting_failure(path):
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8(name, error) from None
    except OSError as error:
        raise BrokenFile(name, 1, f"{cause_of_error(error)}.") from None


def not_utf8(name: str, error: UnicodeDecodeError) -> BrokenFile:
    line = error.object.count(b"\n", 0, error.start) + 1
    return BrokenFile(name, line, _("this is not UTF-8 text. Save the file as UTF-8."))


def read_json(path: Path, name: str, limit: int = MAX_DOCUMENT_BYTES) -> JsonDocument:
    return parse_json(read_text(path, name, limit), name)


def parse_json(text: str, name: str) -> JsonDocument:
    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            counts = Counter(key for key, _value in pairs)
            key = next(key for key in counts if counts[key] > 1)
            line = text.count("\n", 0, max(text.rfind(f'"{key}"'), 0)) + 1
            raise BrokenFile(name, line, _('"{key}" is given twice. Keep one.').format(key=key))
        return found

    try:
        data = json.loads(text if text.strip() else "{}", object_pairs_hook=refuse_repeats)
    except json.JSONDecodeError as error:
        raise BrokenFile(name, error.lineno, _explain(error)) from None
    except (RecursionError, ValueError):
        raise BrokenFile(name, 1, _("a value is too large or nested too deeply.")) from None
    if not isinstance(data, dict):
        raise BrokenFile(
            name,
            1,
            _("the file must hold one JSON object, in {opening} and {closing}.").format(
                opening="{", closing="}"
            ),
        )
    return JsonDocument(name, text, data)


def format_json(data: dict[str, Any]) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def _explain(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    sign = rest[:1]
    if before.endswith(",") and rest.startswith(("}", "]")):
        return _("JSON allows no comma before {sign}.").format(sign=sign)
    if rest.startswith(("//", "/*", "#")):
        return _("JSON allows no comments.")
    if rest.startswith("```"):
        return _("remove the lines of ``` around the JSON.")
    if rest.startswith(tuple("'“”„")):
        return _('JSON needs straight double quotes ("), not {sign}.').format(sign=sign)
    return _("{cause} (column {column}).").format(cause=_(error.msg), column=error.colno)
