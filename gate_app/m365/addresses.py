"""Builds the door's addresses, and judges those that Microsoft's answers name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote

from agents_app.text import Refusal, headline, storable
from gate_app.odata import literal

if TYPE_CHECKING:
    import httpx

MAX_ID_LENGTH = 2_000

# A server may decode a path before it routes it, so encoding alone is not enough.
_STEERING = re.compile(r"[/\\:\x00-\x1f\x7f\ud800-\udfff]|%(2e|2f|3a|5c)|^[.\s]*$", re.IGNORECASE)
_KEY = re.compile(r"[\w-]+", re.ASCII)
_STORAGE = re.compile(r"[a-z0-9.-]+\.(sharepoint|1drv)\.com|outlook\.office(365)?\.com")


def fill(route: str, ids: Sequence[str]) -> str:
    *leads, end = route.split("{}")
    return "".join(lead + _encoded(one, lead) for lead, one in zip(leads, ids, strict=True)) + end


def next_page(link: str, first: httpx.URL) -> httpx.URL:
    """The link gives the query alone: the token stays with the host and path of the first page."""
    url = secure(link)
    if url.netloc != first.netloc or _plain(url.path) != _plain(first.path):
        raise Refusal("The link to the next page leads somewhere else, so Fleet did not follow it.")
    return first.copy_with(query=url.query)


def storage(address: str, own: httpx.URL) -> httpx.URL:
    """Where a file may come from or go to, always without the token."""
    url = secure(address)
    place = url.netloc.decode()
    if url.netloc != own.netloc and not _STORAGE.fullmatch(place):
        raise Refusal(f"{headline(place)} is not one of Microsoft's hosts for files.")
    return url


def _encoded(text: str, lead: str) -> str:
    is_bad_key = lead.endswith(("(", "=")) and not _KEY.fullmatch(text)
    if len(text) > MAX_ID_LENGTH or _STEERING.search(text) or is_bad_key:
        raise Refusal(f'"{headline(storable(text), 60)}" cannot be an id or a name at Microsoft.')
    return quote(literal(text)[1:-1] if lead.endswith("'") else text, safe="")


def _plain(path: str) -> str:
    """Graph may spell /me/messages/1 as /users('id')/messages('1')."""
    path = re.sub(r"\('([^']*)'\)", r"/\1", path.lower())
    return re.sub(r"^/v1\.0/users/[^/]+", "/v1.0/me", path)


def secure(address: str) -> httpx.URL:
    """The rest of an address can be a secret, so no refusal quotes it."""
    import httpx

    try:
        url = httpx.URL(address)
    except (httpx.InvalidURL, ValueError):
        raise Refusal("Microsoft named an address that cannot be read.") from None
    if url.scheme != "https" or url.userinfo:
        raise Refusal("Microsoft named an address that is not a plain https one.")
    return url
