"""Moves an approval from state to state, with its entry in the ledger."""

from collections.abc import Collection
from typing import Any

from django.db import transaction

from agents_app import doorbell
from gate_app.approvals import ledger
from gate_app.models import Approval
from gate_app.wording import Words


@transaction.atomic
def move(
    approval: Approval,
    old: Collection[Approval.State],
    new: Approval.State,
    *,
    fault: Words = "",
    detail: dict[str, str] | None = None,
    **fields: Any,
) -> bool:
    """Returns False, and changes nothing, if it is not in one of the old states."""
    fields = {"state": new, "attempts": 0, "due_at": None, "fault": str(fault), **fields}
    if not Approval.objects.filter(pk=approval.pk, state__in=old).update(**fields):
        return False
    for name, value in fields.items():
        setattr(approval, name, value)
    facts = {"number": fields.get("number"), "fault": fault}
    facts = {name: value for name, value in facts.items() if value}
    ledger.append(new.value, approval.decision, key=approval.key, **facts, **(detail or {}))
    doorbell.refresh_pages()
    return True
