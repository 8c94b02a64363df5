"""What every tool shares that asks for an approval."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from agents_app.tools.registry import Caller
from gate_app.approvals.actions import Target
from gate_app.approvals.requests import request_approval
from gate_app.models import Approval

Replaces = Annotated[
    int | str | None,
    Field(description="The id or checksum of your earlier version, whose request this voids."),
]


def ask_for(
    caller: Caller,
    kind: str,
    target: Target,
    content: BaseModel,
    replaces: Replaces,
    defaults: Sequence[str] = (),
) -> Approval:
    return request_approval(
        kind,
        target,
        content,
        agent=caller.agent,
        job=caller.run.job if caller.run else None,
        defaults=defaults,
        replaces=str(replaces or ""),
    )


def receipt(approval: Approval) -> str:
    is_pending = approval.state == Approval.State.PENDING
    state = "is on the owner's desk" if is_pending else "was approved before. Wait for its outcome"
    return f"Request {approval.pk} {state}. Checksum: {approval.decision.checksum}"
