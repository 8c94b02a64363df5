"""Puts an outgoing action before the owner."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from agents_app.desk.decisions import open_decision, withdraw
from agents_app.jobs.events import remark
from agents_app.models import Agent, Decision, Job
from agents_app.text import Refusal, headline, reveal
from gate_app.approvals import ledger
from gate_app.approvals.actions import Target
from gate_app.approvals.previews import canonical_bytes, read_preview, store_preview
from gate_app.approvals.states import move
from gate_app.models import Approval
from gate_app.wording import Words, later

APPROVAL = "approval"
SECOND_TRY = "second-try"

State = Approval.State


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
    """The same bytes give the same request, for as long as that one is under way."""
    earlier = _find_replaced(agent, kind, replaces) if replaces else None
    checksum = store_preview(canonical_bytes(kind, target, content))
    under_way = Approval.objects.filter(decision__checksum=checksum, state__in=Approval.UNDER_WAY)
    given_up = Q(state=State.UNKNOWN) & ~Q(second_try__state__in=Approval.UNDER_WAY)
    approval = under_way.exclude(given_up).order_by("pk").first()
    if approval is None:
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
    """It bears the same key, so a write that turns up meanwhile is still recognised."""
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
    if move(approval, [State.PENDING], State.REPLACED, fault=cause):
        withdraw(Decision.objects.filter(pk=approval.pk))


def _find_replaced(agent: Agent, kind: str, reference: str) -> Approval:
    """By its id or its checksum. An agent can replace only its own."""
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
