"""The one HTTP door to Graph and Dataverse. It opens for the routes in routes.py alone.

After a `Refusal` nothing was done, and after an `UnknownOutcome` nobody knows.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from agents_app.text import Refusal, storable
from gate_app.m365 import addresses, routes, sign_in
from gate_app.m365.config import dataverse_url, m365_config
from gate_app.m365.scopes import GRAPH, sending_fault, sending_scopes
from gate_app.m365.transport import (
    MAX_ANSWER_BYTES,
    ApiError,
    UnknownOutcome,
    accepted,
    connect,
    exchange,
)
from gate_app.odata import literal

if TYPE_CHECKING:
    import httpx

__all__ = ["ApiError", "Door", "UnknownOutcome", "dataverse", "graph", "literal"]

MAX_PAGES = 50
MAX_REDIRECTS = 3
MAX_QUERY_LENGTH = 30_000
HEADERS = {
    *("accept", "content-type", "prefer", "consistencylevel"),
    *("if-match", "if-none-match", "odata-version", "odata-maxversion"),
}

Headers = Mapping[str, str] | None
Params = Mapping[str, object] | None


@dataclass(frozen=True)
class Door:
    service: str
    base: str
    resource: str
    """What the token is for."""
    listed: set[routes.Route]
    usual_headers: Mapping[str, str]

    def call(
        self,
        method: str,
        route: str,
        *ids: str,
        params: Params = None,
        json: object = None,
        content: bytes | None = None,
        headers: Headers = None,
    ) -> httpx.Response:
        url = self._url((method, route), ids, params)
        response = self._signed((method, route), url, headers, json=json, content=content)
        return accepted(response, self.service)

    def pages(
        self, route: str, *ids: str, params: Params = None, headers: Headers = None, limit: int
    ) -> tuple[list[dict[str, Any]], bool]:
        """At most `limit` rows, and whether there are more."""
        url = first = self._url(("GET", route), ids, params)
        rows: list[dict[str, Any]] = []
        for _ in range(MAX_PAGES):
            response = accepted(self._signed(("GET", route), url, headers), self.service)
            try:
                page = response.json()
                rows += page["value"]
            except (ValueError, LookupError, TypeError):
                raise Refusal(
                    f"{self.service} answered with something other than a list."
                ) from None
            link = page.get("@odata.nextLink")
            if not link or len(rows) >= limit:
                break
            url = addresses.next_page(str(link), first)
        return rows[:limit], bool(link) or len(rows) > limit

    def download(self, route: str, *ids: str, limit: int, headers: Headers = None) -> bytes:
        url = self._url(("GET", route), ids, None)
        response = self._signed(("GET", route), url, headers, limit=limit)
        for _ in range(MAX_REDIRECTS):
            if response.has_redirect_location:
                url = addresses.storage(response.headers["Location"], addresses.secure(self.base))
                with connect() as client:
                    request = client.build_request("GET", url)
                    response = exchange(client, request, writes=False, limit=limit)
        return accepted(response, self.service).content

    def upload(self, upload_url: str, content: bytes, chunk_bytes: int) -> httpx.Response:
        """Fill an upload session. Returns the answer to the last chunk."""
        url = addresses.storage(upload_url, addresses.secure(self.base))
        if not content:
            raise Refusal("An upload session cannot take an empty file.")
        with connect() as client:
            for start in range(0, len(content), chunk_bytes):
                chunk = content[start : start + chunk_bytes]
                headers = {
                    "Content-Type": "application/octet-stream",
                    "Content-Range": f"bytes {start}-{start + len(chunk) - 1}/{len(content)}",
                }
                request = client.build_request("PUT", url, content=chunk, headers=headers)
                response = accepted(exchange(client, request, writes=True), self.service)
        return response

    def _url(self, route: routes.Route, ids: tuple[str, ...], params: Params) -> httpx.URL:
        if route not in self.listed:
            raise Refusal(f"Fleet's door to {self.service} is closed to {' '.join(route)}.")
        values = {name: storable(str(value)) for name, value in (params or {}).items()}
        query = urlencode(values, safe="$", quote_via=quote)
        if len(query) > MAX_QUERY_LENGTH:
            raise Refusal(f"The query is longer than {MAX_QUERY_LENGTH:,} characters.")
        return addresses.secure(self.base + addresses.fill(route[1], ids) + (query and f"?{query}"))

    def _signed(
        self,
        route: routes.Route,
        url: httpx.URL,
        headers: Headers,
        limit: int = MAX_ANSWER_BYTES,
        **body: Any,
    ) -> httpx.Response:
        if unlisted := [name for name in headers or {} if name.lower() not in HEADERS]:
            raise Refusal(f"Fleet's door to {self.service} is closed to the header {unlisted[0]}.")
        writes = route[0] != "GET" and route not in routes.SEARCHES
        with connect() as client:
            client.headers.update(self.usual_headers)
            request = client.build_request(route[0], url, headers=headers, **body)
            for fresh in (False, True):
                request.headers["Authorization"] = f"Bearer {self._token(route, fresh)}"
                response = exchange(client, request, writes=writes, limit=limit)
                if response.status_code != HTTPStatus.UNAUTHORIZED:
                    break
        return response

    def _token(self, route: routes.Route, fresh: bool) -> str:
        token = sign_in.token_for(self.resource, fresh=fresh)
        if route in routes.MAIL and sending_scopes(token.scopes):
            token = sign_in.token_for(self.resource, fresh=True)  # The consent may be gone by now.
            if sending := sending_scopes(token.scopes):
                raise Refusal(f"{sending_fault(sending)} The owner has been told.")
        return token.secret


def graph() -> Door:
    return Door("Microsoft 365", f"{m365_config().graph_url}/v1.0", GRAPH, routes.GRAPH, {})


def dataverse() -> Door:
    url = dataverse_url()
    headers = {"Accept": "application/json", "OData-Version": "4.0", "OData-MaxVersion": "4.0"}
    return Door("Dynamics 365", f"{url}/api/data/v9.2", url, routes.DATAVERSE, headers)
