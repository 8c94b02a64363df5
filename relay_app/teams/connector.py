"""What Fleet asks of Teams and OneDrive. `faults` says how each request can fail."""

import uuid
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.text import Refusal
from agents_app.transfers import read_capped
from relay_app.config import RelayConfig, relay_config
from relay_app.models import Chat
from relay_app.teams import hosts

if TYPE_CHECKING:
    from relay_app.teams.session import Session

TIMEOUT_SECONDS = 30.0
DOWNLOAD_SECONDS = 300.0


class Connector:
    def __init__(self, config: RelayConfig) -> None:
        self.config = config

    def sign_in(self) -> None:
        self._session.sign_in()

    def send(self, chat: Chat, activity: dict[str, Any], replaced_id: str = "") -> str:
        """One request. Returns the activity's id, which is empty if Teams named none."""
        address = f"{chat.service_url.rstrip('/')}/v3/conversations"
        address += f"/{quote(chat.conversation_id, safe='')}/activities"
        if replaced_id:
            address += f"/{quote(replaced_id, safe='')}"
        activity_id = self._session.send_json("PUT" if replaced_id else "POST", address, activity)
        return replaced_id or activity_id

    def download(self, address: str, limit: int, *, signed: bool) -> bytes:
        headers = {"Accept-Encoding": "identity"}
        with self._session.request("GET", address, signed=signed, headers=headers) as response:
            return read_capped(response, limit, DOWNLOAD_SECONDS)

    def upload(self, address: str, content: bytes) -> None:
        self.check_own_drive(address)
        headers = {"Content-Range": f"bytes 0-{len(content) - 1}/{len(content)}"}
        with self._session.request("PUT", address, signed=False, headers=headers, content=content):
            pass

    def check_own_drive(self, address: str) -> None:
        """Anyone can have a SharePoint, so Entra is asked whose this one is."""
        url = hosts.file_url(address, self.config.teams_hosts)
        if hosts.is_listed(url, self.config.teams_hosts):
            return
        issuer = self._session.issuer_of(str(hosts.tenant_domain(url)))
        if f"/{self.config.teams_tenant_id.lower()}/" not in issuer.lower():
            fault = _("{host} is neither your own tenant's SharePoint nor in FLEET_TEAMS_HOSTS.")
            raise hosts.not_allowed(url, fault)

    @cached_property
    def _session(self) -> "Session":
        """Every process queues messages, and only the relay should have to load httpx."""
        from relay_app.teams.session import Session

        return Session(self.config, TIMEOUT_SECONDS)


class DemoConnector(Connector):
    """Contacts nothing. The demo's phone shows the outbox itself."""

    def sign_in(self) -> None:
        pass

    def send(self, chat: Chat, activity: dict[str, Any], replaced_id: str = "") -> str:
        return replaced_id or uuid.uuid4().hex

    def download(self, address: str, limit: int, *, signed: bool) -> bytes:
        raise Refusal(_("The demo fetches no files."))

    def upload(self, address: str, content: bytes) -> None:
        pass


_latest: Connector | None = None


def current_connector() -> Connector:
    """The same one, with its token, for as long as the settings stay the same."""
    global _latest
    config = relay_config()
    if settings.FLEET_DEMO:
        return DemoConnector(config)
    if _latest is None or _latest.config != config:
        _latest = Connector(config)
    return _latest
