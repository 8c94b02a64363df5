"""Microsoft 365's lines in `fleet doctor` and on the Brakes page, which asks nobody outside."""

from collections.abc import Iterator
from contextlib import suppress

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents_app.brakes.audit.registry import Holder, register_audit, register_limit
from agents_app.brakes.limits import Limits
from agents_app.brakes.overlay import Settings
from agents_app.checks import Finding, register_check
from agents_app.text import Refusal
from gate_app.holders import while_state_is_closed
from gate_app.m365.config import m365_config
from gate_app.m365.grants import CRM_GRANTS, GRAPH_SCOPES
from gate_app.m365.scopes import REMOVE_CONSENT, sending_fault
from gate_app.m365.status import RULE, read_status
from gate_app.m365.tokens import SignIn, read_sign_in


@register_check
def check_sign_in() -> Iterator[Finding]:
    try:
        if not m365_config().client_id:
            return
    except Refusal as refusal:
        yield Finding("error", RULE, str(refusal), gettext("Mend the setting."))
        return
    status = read_status()
    in_use = _("Microsoft 365 is used as {user}.").format(user=status.user)
    yield from status.findings or [Finding("ok", RULE, in_use)]


@register_audit
def sending_consent(limits: Limits) -> Iterator[Finding]:
    if "mail" in limits.manifest.tools and (sign_in := _sign_in()) and sign_in.sending:
        yield Finding("error", "can-send-mail", sending_fault(sign_in.sending), str(REMOVE_CONSENT))


@register_limit(_("Sending mail"), _("It can leave drafts in Outlook, and cannot send them."))
def sending_mail(limits: Limits, settings: Settings) -> Iterator[Holder]:
    if "mail" in limits.manifest.tools:
        sign_in = _sign_in()
        if sign_in and not sign_in.sending:
            yield Holder.TOKEN_SCOPE
        else:
            yield while_state_is_closed(Holder.DOOR, limits, settings)


@register_limit(
    _("Delete, share"),
    _(
        "In Microsoft 365 it deletes and shares nothing, invites nobody, "
        "and uploads only into its own library."
    ),
)
def deleting_and_sharing(limits: Limits, settings: Settings) -> Iterator[Holder]:
    """The token would allow these: Microsoft has no permission to write without deleting."""
    if not {*GRAPH_SCOPES, *CRM_GRANTS}.isdisjoint(limits.manifest.tools):
        yield while_state_is_closed(Holder.DOOR, limits, settings)


@register_limit("CRM", _("It changes nothing in the CRM without your approval."))
def crm_writes(limits: Limits, settings: Settings) -> Iterator[Holder]:
    if not set(CRM_GRANTS).isdisjoint(limits.manifest.tools):
        yield while_state_is_closed(Holder.GATE, limits, settings)


def _sign_in() -> SignIn | None:
    with suppress(Refusal):
        return read_sign_in(m365_config())
    return None
