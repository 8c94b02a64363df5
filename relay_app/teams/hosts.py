"""Which addresses may get the bot's token, and which may serve or take a file."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from agents_app.text import Refusal, headline

if TYPE_CHECKING:
    from httpx import URL

# Whole names, because anyone can own another one under trafficmanager.net.
BOT_CONNECTOR_HOSTS = ("smba.trafficmanager.net", "smba.infra.gcc.teams.microsoft.com")

_SHAREPOINT = re.compile(r"([a-z0-9]+)(?:-my)?\.sharepoint\.com")


def connector_url(address: str, extra_hosts: Sequence[str]) -> "URL":
    """An address that may get the bot's token."""
    url = _secure_url(address)
    if not (_place(url) in BOT_CONNECTOR_HOSTS or is_listed(url, extra_hosts)):
        raise not_allowed(url, _("{host} is neither one of Teams' hosts nor in FLEET_TEAMS_HOSTS."))
    return url


def file_url(address: str, extra_hosts: Sequence[str]) -> "URL":
    """An address in SharePoint. Anyone can have one, so it never gets the token."""
    url = _secure_url(address)
    if not (tenant_domain(url) or is_listed(url, extra_hosts)):
        raise not_allowed(url, _("{host} is neither a SharePoint host nor in FLEET_TEAMS_HOSTS."))
    return url


def tenant_domain(url: "URL") -> str | None:
    """The name under which Entra knows the tenant of a SharePoint address."""
    match = _SHAREPOINT.fullmatch(_place(url))
    return f"{match[1]}.onmicrosoft.com" if match else None


def is_listed(url: "URL", extra_hosts: Sequence[str]) -> bool:
    return _place(url) in (host.lower().removesuffix(":443") for host in extra_hosts)


def not_allowed(url: "URL", fault: str) -> Refusal:
    return Refusal(fault.format(host=headline(_place(url))))


def _secure_url(address: str) -> "URL":
    import httpx

    # The rest of an address can be a secret, so no refusal quotes it.
    try:
        url = httpx.URL(address)
    except (httpx.InvalidURL, ValueError):
        raise Refusal(_("The address cannot be read.")) from None
    if url.scheme != "https" or url.userinfo or not url.raw_host:
        raise Refusal(_("The address is not a plain https one."))
    return url


def _place(url: "URL") -> str:
    """The host, with its port unless that is 443."""
    return url.netloc.decode().removesuffix(":443")
