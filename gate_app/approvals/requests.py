"""Puts an outgoing action before the owner, and moves its request from state to state."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any

from django.db import transaction
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field

from agents_app.desk.decisions import open_decision, withdraw
from agents_app.jobs.events import remark
from agents_app.models import Agent, Decision, Job
from agents_app.system import doorbell
from agents_app.system.text import Refusal, headline, reveal
from agents_app.tools.registry import Caller
from gate_app.approvals import ledger
from gate_app.approvals.actions import Target
from gate_app.approvals.previews import canonical_bytes, read_preview, store_preview
from gate_app.models import Approval
from gate_app.wording import Words, later

APPROVAL = "approval"
SECOND_TRY = "second-try"

State = Approval.State

Replaces = Annotated[
    int | str | None,
    Field(description="The number or checksum of your earlier request, which this one voids."),
]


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
    """Change a request's state, and enter that in the ledger.

    If it is in none of the old states, change nothing and return False.
    """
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


@transaction.atomic
def request_approval(
    kind: str,
    target: Target,
    content: BaseModel,
    *,
    agent: Agent,
    job: Job | None,
    defaults: Sequence[str] = (),
    replaces: str = "",
) -> Approval:
    """Store the preview and open its decision.

    The same bytes give the same request, for as long as that one is under way.
    """
    earlier = _find_replaced(agent, kind, replaces) if replaces else None
    checksum = store_preview(canonical_bytes(kind, target, content))
    same = Approval.objects.filter(decision__checksum=checksum).order_by("pk")
    if under_way := same.filter(state__in=Approval.UNDER_WAY).first():
        approval = under_way.first_try
    else:
        preview = read_preview(checksum)
        title = later(lambda: headline(reveal(preview.title)))
        decision = open_decision(
            APPROVAL, agent=agent, job=job, title=str(title), checksum=checksum
        )
        approval = Approval.objects.create(
            decision=decision,
            kind=kind,
            key=f"FLEET-{checksum[:12].upper()}-{decision.pk}",
            defaults=list(defaults),
            replaces=earlier,
        )
        ledger.append(ledger.REQUESTED, decision, title=title, target=target)
        if job:
            news = _("Put on your desk: {title}").format(title=decision.title)
            remark(job, news, link=decision.get_absolute_url())
    if earlier and earlier != approval:
        void(earlier, format_lazy(_("Request {id} replaces it."), id=approval.pk))
    return approval


def offer_second_try(unknown: Approval) -> None:
    """Ask the owner whether to repeat a write whose outcome is unknown.

    The second try bears the same key, so a write that turns up meanwhile is still recognised.
    """
    first = unknown.decision
    decision = open_decision(
        SECOND_TRY,
        agent=first.agent,
        job=first.job,
        title=_("Outcome unknown: {title}").format(title=unknown.first_try),
        checksum=first.checksum,
    )
    Approval.objects.create(
        decision=decision,
        kind=unknown.kind,
        key=unknown.key,
        defaults=unknown.defaults,
        repeats=unknown,
    )


def void(approval: Approval, cause: Words) -> None:
    """Withdraw a request that is still pending."""
    if move(approval, [State.PENDING], State.REPLACED, fault=cause):
        withdraw(Decision.objects.filter(pk=approval.pk))


def ask_for(
    caller: Caller,
    kind: str,
    target: Target,
    content: BaseModel,
    replaces: Replaces,
    defaults: Sequence[str] = (),
) -> Approval:
    """Request an approval on behalf of a tool's caller."""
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
    """Tell the agent how its request stands."""
    is_pending = approval.state == Approval.State.PENDING
    state = "is on the owner's desk" if is_pending else "was approved before. Wait for its outcome"
    return f"Request {approval.pk} {state}. Checksum: {approval.decision.checksum}"


def _find_replaced(agent: Agent, kind: str, reference: str) -> Approval:
    """Find a request by its id or its checksum. An agent can replace only its own."""
    own = Approval.objects.filter(decision__agent=agent, kind=kind, repeats=None).order_by("-pk")
    if reference.isdecimal() and len(reference) < 12:
        earlier = own.filter(pk=int(reference)).first()
    else:
        named = own.filter(decision__checksum__startswith=reference.lower())
        earlier = named.first() if len(reference) >= 12 else None
    if earlier is None:
        raise Refusal(f"replaces: you have no request {reference}. Give its id or its checksum.")
    if earlier.state in (State.APPROVED, State.SENDING):
        raise Refusal(f"replaces: request {earlier.pk} is approved. Wait for its outcome.")
    return earlier
