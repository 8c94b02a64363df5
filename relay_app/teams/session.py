"""The one HTTP door to Teams and OneDrive: the bot's token, and each failure in words."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import httpx
from django.utils.translation import gettext as _

from agents_app.text import Refusal, headline, storable
from relay_app.config import RelayConfig
from relay_app.teams import hosts
from relay_app.teams.faults import NotNow, UnclearAnswer

SCOPE = "https://api.botframework.com/.default"

_NOT_DONE = (401, 412, 429, 503)
_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class Session:
    def __init__(self, config: RelayConfig, timeout_seconds: float) -> None:
        self._config = config
        self._timeout_seconds = timeout_seconds
        self._authority = config.teams_authority.rstrip("/")
        self._secret = config.teams_app_secret.get_secret_value() if config.teams_app_secret else ""
        self._token = ""

    def sign_in(self) -> None:
        """Have a token ready. msal keeps it until it is nearly stale."""
        if not (self._config.teams_app_id and self._secret and self._config.teams_tenant_id):
            raise NotNow(
                _(
                    "Teams needs FLEET_TEAMS_APP_ID, FLEET_TEAMS_APP_SECRET and "
                    "FLEET_TEAMS_TENANT_ID."
                )
            )
        try:
            answer = self._entra.acquire_token_for_client([SCOPE])
        except NotNow:
            raise
        except Exception as error:  # msal's errors share no base class.
            cause = self._cause(error.__cause__ or error.__context__ or error)
            fault = _("Fleet cannot sign in at {address}: {cause}")
            raise NotNow(fault.format(address=self._authority, cause=cause)) from None
        if "access_token" not in answer:
            cause = self._quoted(str(answer.get("error_description") or answer.get("error")))
            raise NotNow(_("Entra refused the bot's sign-in: {cause}").format(cause=cause))
        self._token = answer["access_token"]

    def issuer_of(self, domain: str) -> str:
        """The address under which Entra signs for that tenant, or nothing if it knows none."""
        address = f"{self._authority}/{domain}/v2.0/.well-known/openid-configuration"
        with self._explained("Entra"):
            response = self._http.get(address)
        if response.is_server_error or response.status_code in _NOT_DONE:
            raise NotNow(self._complaint("Entra", response))
        return _field(response, "issuer")

    def send_json(self, method: str, address: str, content: dict[str, Any]) -> str:
        """The id in Teams' answer, if it names one."""
        with self.request(method, address, signed=True, json=content) as response:
            response.read()
        return _field(response, "id")

    @contextmanager
    def request(
        self,
        method: str,
        address: str,
        *,
        signed: bool,
        headers: dict[str, str] | None = None,
        **body: Any,
    ) -> Iterator[httpx.Response]:
        allowed_url = hosts.connector_url if signed else hosts.file_url
        url = allowed_url(address, self._config.teams_hosts)
        party = "Teams" if signed else "OneDrive"
        if signed:
            self.sign_in()
            headers = (headers or {}) | {"Authorization": f"Bearer {self._token}"}
        with (
            self._explained(party),
            self._http.stream(method, url, headers=headers, **body) as response,
        ):
            if not response.is_success:
                response.read()
                if signed and response.status_code == httpx.codes.UNAUTHORIZED:
                    self._entra.remove_tokens_for_client()
                raise self._failure(party, response, signed=signed)
            yield response

    @cached_property
    def _http(self) -> httpx.Client:
        try:
            verify = self._config.load_certificates()
        except Refusal as refusal:
            raise NotNow(str(refusal)) from None
        client = httpx.Client(timeout=self._timeout_seconds, follow_redirects=False, verify=verify)
        weakref.finalize(self, client.close)
        return client

    @cached_property
    def _entra(self) -> Any:
        import msal

        return msal.ConfidentialClientApplication(
            self._config.teams_app_id,
            client_credential=self._secret,
            authority=f"{self._authority}/{self._config.teams_tenant_id}",
            http_client=self._http,
            # With these two, msal talks to the configured host alone.
            instance_discovery=False,
            azure_region=False,
        )

    def _failure(self, party: str, response: httpx.Response, *, signed: bool) -> Exception:
        status = response.status_code
        if not signed and status in (401, 403, 404, 410):
            fault = _("Its link has expired or was withdrawn (HTTP {status}).")
            return Refusal(fault.format(status=status))
        complaint = self._complaint(party, response)
        if status in _NOT_DONE:
            return NotNow(complaint, _retry_after(response))
        if response.is_server_error or status == httpx.codes.REQUEST_TIMEOUT:
            return UnclearAnswer(complaint)
        return Refusal(complaint)

    @contextmanager
    def _explained(self, party: str) -> Iterator[None]:
        try:
            yield
        except _NEVER_LEFT as error:
            fault = _("{party} is out of reach: {cause}")
            raise NotNow(fault.format(party=party, cause=self._cause(error))) from None
        except httpx.HTTPError as error:
            fault = _("The answer from {party} was cut short: {cause}")
            raise UnclearAnswer(fault.format(party=party, cause=self._cause(error))) from None

    def _cause(self, error: BaseException) -> str:
        if isinstance(error, httpx.TimeoutException):
            seconds = f"{self._timeout_seconds:g}"
            return _("nothing came for {seconds} seconds.").format(seconds=seconds)
        return self._quoted(str(error) or type(error).__name__)

    def _complaint(self, party: str, response: httpx.Response) -> str:
        words = self._quoted(_field(response, "error", "message") or response.reason_phrase)
        return _("{party} answered: {words} (HTTP {status}).").format(
            party=party, words=words.rstrip("."), status=response.status_code
        )

    def _quoted(self, text: str) -> str:
        """Another system's words, which are stored and shown."""
        for secret in filter(None, [self._token, self._secret]):
            text = text.replace(secret, "***")
        return headline(storable(text), 500).rstrip(".") + "."


def _field(response: httpx.Response, *path: str) -> str:
    try:
        value = response.json()
        for name in path:
            value = value[name]
    except (ValueError, KeyError, TypeError):
        return ""
    return storable(value) if isinstance(value, str) else ""


def _retry_after(response: httpx.Response) -> float | None:
    try:
        seconds = float(response.headers.get("Retry-After", ""))
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds > 0 else None
