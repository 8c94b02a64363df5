"""How the sign-in stands now, against what the crew's grants need."""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.checks import Finding
from agents_app.text import Refusal
from gate_app.m365.grants import CRM_GRANTS
from gate_app.m365.scopes import (
    REMOVE_CONSENT,
    crew_grants,
    lacking,
    needed_scopes,
    sending_fault,
    sending_scopes,
)
from gate_app.m365.sign_in import SignedOut, configured, current_scopes
from gate_app.m365.tokens import read_sign_in
from gate_app.wording import Words

RULE = "m365"
LOG_IN = gettext_lazy("Run `fleet m365 login`.")


@dataclass
class Status:
    signed_in: bool = False
    user: str | None = None
    scopes: list[str] = field(default_factory=list)
    missing: dict[str, list[str]] = field(default_factory=dict)
    """The scopes that each grant still needs."""
    can_send: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def report(self, message: Words, remedy: Words) -> None:
        finding = Finding("error", RULE, str(message), str(remedy))
        if finding not in self.findings:
            self.findings.append(finding)


def read_status() -> Status:
    """Renews the tokens, because only Entra knows today's consents."""
    status = Status()
    try:
        config = configured()
    except Refusal as refusal:
        status.report(str(refusal), "")
        return status
    grants = sorted(crew_grants())
    carried: dict[str, list[str]] = {}
    if sign_in := read_sign_in(config):
        status.user = sign_in.user
        carried = _carried(status, list(needed_scopes(grants) or sign_in.asked))
    else:
        status.report(_("Fleet is not signed in to Microsoft 365."), LOG_IN)
    status.signed_in = bool(carried)
    status.scopes = sorted({scope for scopes in carried.values() for scope in scopes})
    status.can_send = sending_scopes(status.scopes)
    if status.can_send:
        status.report(sending_fault(status.can_send), REMOVE_CONSENT)
    for grant in grants:
        for resource, needed in needed_scopes([grant]).items():
            if scopes := lacking(needed, carried.get(resource, [])):
                status.missing[grant] = scopes
                if status.signed_in:
                    lack = _('The grant "{grant}" still needs {scopes}.')
                    status.report(lack.format(grant=grant, scopes=", ".join(scopes)), LOG_IN)
    if config.dataverse_url is None and set(grants) & set(CRM_GRANTS):
        message = _("An agent has a CRM grant, but Fleet does not know the CRM's address.")
        remedy = _("Set FLEET_M365_DATAVERSE_URL.")
        status.findings.append(Finding("warning", RULE, message, remedy))
    return status


def _carried(status: Status, resources: list[str]) -> dict[str, list[str]]:
    carried = {}
    for resource in resources:
        try:
            carried[resource] = current_scopes(resource)
        except SignedOut as fault:
            status.report(fault.cause, LOG_IN)
        except Refusal as refusal:
            status.report(str(refusal), _("Check the network and the FLEET_M365_ settings."))
    return carried
