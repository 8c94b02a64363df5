"""The template library `gate`."""

from django import template
from django.utils.translation import gettext as _

from agents_app.documents.templates import lacks_sender
from gate_app.approvals.actions import action_named
from gate_app.approvals.presenting import present
from gate_app.erp.action import FIELD_NAMES, word_unit
from gate_app.erp.money import figure
from gate_app.models import Approval

register = template.Library()

register.filter("present", present)
register.filter("figure", figure)
register.filter("unit", word_unit)
register.simple_tag(lacks_sender)


@register.filter
def shown_number(approval: Approval) -> str:
    return action_named(approval.kind).shown_number(approval.number)


@register.filter
def is_call(approval: Approval) -> bool:
    return action_named(approval.kind).is_call


@register.filter
def in_words(fields: list[str]) -> str:
    """Name fields for the owner: "lines.0.unit" and "lines.2.unit" give "unit (line 1, 3)"."""
    lines: dict[str, list[str]] = {}
    for *place, name in (field.split(".") for field in fields):
        label = str(FIELD_NAMES.get(name, name.replace("_", " ")))
        lines.setdefault(label, []).extend(str(int(n) + 1) for n in place[1:])
    return ", ".join(
        _("{name} (line {numbers})").format(name=name, numbers=", ".join(numbers))
        if numbers
        else name
        for name, numbers in lines.items()
    )
