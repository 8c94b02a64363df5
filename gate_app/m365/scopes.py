"""Which permissions a sign-in asks for, and which ones it must not carry."""

import re
from collections.abc import Iterable
from contextlib import suppress

from django.conf import settings
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.workspace.documents import BrokenFile
from agents_app.workspace.manifest import agent_folders, read_manifest
from gate_app.m365.config import m365_config
from gate_app.m365.grants import CRM_GRANTS, GRAPH_SCOPES

GRAPH = "graph"
"""A resource is this, or a Dataverse environment's address."""

REMOVE_CONSENT = gettext_lazy(
    "In the Microsoft Entra admin center, open Enterprise applications, Fleet's app, Permissions, "
    "and revoke that consent. (One under User consent takes PowerShell: see docs/m365.md.) "
    "Then run `fleet m365 status`."
)

_SENDING = re.compile(
    r"(mail|smtp)\.send.*|(ews|eas)\.accessasuser\..*|full_access_as_.*", re.IGNORECASE
)
_INCLUDED_IN = {
    "Calendars.Read": "Calendars.ReadWrite",
    "OnlineMeetings.Read": "OnlineMeetings.ReadWrite",
    "Files.Read.All": "Files.ReadWrite.All",
}


def crew_grants() -> set[str]:
    grants: set[str] = set()
    for folder in agent_folders(settings.FLEET_WORKSPACE):
        with suppress(BrokenFile):
            grants.update(read_manifest(settings.FLEET_WORKSPACE / folder).tools)
    return grants & {*GRAPH_SCOPES, *CRM_GRANTS}


def needed_scopes(grants: Iterable[str]) -> dict[str, list[str]]:
    """By resource, Graph first."""
    grants = set(grants)
    scopes = sorted({scope for grant in grants for scope in GRAPH_SCOPES.get(grant, [])})
    needed = {GRAPH: scopes} if scopes else {}
    if grants.intersection(CRM_GRANTS) and (url := m365_config().dataverse_url):
        needed[url] = [dataverse_scope(url)]
    return needed


def dataverse_scope(url: str) -> str:
    return f"{url}/user_impersonation"


def bare(scope: str) -> str:
    """Entra writes some scopes with their resource's address in front."""
    return scope.rpartition("/")[2]


def lacking(needed: Iterable[str], carried: Iterable[str]) -> list[str]:
    have = {scope.lower() for scope in carried}
    return [
        scope
        for scope in map(bare, needed)
        if have.isdisjoint({scope.lower(), _INCLUDED_IN.get(scope, scope).lower()})
    ]


def sending_scopes(scopes: Iterable[str]) -> list[str]:
    return [scope for scope in map(bare, scopes) if _SENDING.fullmatch(scope)]


def sending_fault(sending: list[str]) -> str:
    return _(
        "The Microsoft 365 sign-in carries {scopes}, which can send mail, "
        "so Fleet has stopped the mail tools."
    ).format(scopes=get_text_list(list(sending), _("and")))
