"""handoffs.json: which status on whose board leads to which colleague."""

from typing import Annotated

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from agents_app.workspace.documents import BrokenFile, JsonDocument, read_json
from agents_app.workspace.manifest import Name

RULES = "handoffs.json"

Words = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=5000, pattern=r"^[^\x00]*$"),
]


class HandoffRule(BaseModel):
    """An unknown key is refused, because a misspelt "anonymised" would let names through."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")

    number: int = Field(ge=1, le=1_000_000)
    source: Name = Field(alias="from")
    statuses: list[Name] = Field(min_length=1)
    recipient: Name = Field(alias="to")
    carries: Words
    task: Words
    anonymised: bool = False
    starts_work: bool = True


class RulesFile(BaseModel):
    model_config = ConfigDict(strict=True)

    rules: list[HandoffRule]


def open_rules() -> JsonDocument:
    return read_json(settings.FLEET_WORKSPACE / RULES, RULES)


def read_rules() -> list[HandoffRule]:
    return validate_rules(open_rules())


def validate_rules(document: JsonDocument) -> list[HandoffRule]:
    """Raises `BrokenFile`. A missing or empty file has no rules."""
    rules = document.validate(RulesFile).rules if document.data else []
    for index, rule in enumerate(rules):
        if any(rule.number == earlier.number for earlier in rules[:index]):
            cause = _("two rules have the number {number}.").format(number=rule.number)
        elif rule.source.casefold() == rule.recipient.casefold():
            cause = _("rule {number} leads to its own source.").format(number=rule.number)
        else:
            continue
        raise BrokenFile(document.name, document.line_of(["rules", index]), cause)
    return rules
