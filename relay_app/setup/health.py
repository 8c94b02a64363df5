"""Asks the deployed Function how it is."""

import secrets
import time

import httpx
from pydantic import ValidationError

from agents_app.text import Refusal, headline
from relay_app.cloud.envelopes import Health
from relay_app.config import RelayConfig

COLD_START_SECONDS = 45.0
ARRIVAL_SECONDS = 90.0
PAUSE_SECONDS = 2.0


def knock(config: RelayConfig) -> None:
    """To turn an unknown token away, the Function has to run and to read its storage."""
    if _health(config, secrets.token_urlsafe()) is not None:
        raise Refusal(f"{config.mailbox_url} accepts a token that Fleet never issued.")


def await_health(config: RelayConfig, token: str) -> Health:
    """The Function knows a new token once the heartbeat with its digest has arrived."""
    deadline = time.monotonic() + ARRIVAL_SECONDS
    while (health := _health(config, token)) is None:
        if time.monotonic() > deadline:
            raise Refusal(f"A heartbeat did not reach the Function in {ARRIVAL_SECONDS:g} seconds.")
        time.sleep(PAUSE_SECONDS)
    return health


def _health(config: RelayConfig, token: str) -> Health | None:
    """None if the token is unknown."""
    if not config.mailbox_url.startswith("https://"):
        raise Refusal("FLEET_MAILBOX_URL must start with https://.")
    url = f"{config.mailbox_url.rstrip('/')}/api/health"
    try:
        response = httpx.get(
            url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=COLD_START_SECONDS,
            verify=config.load_certificates(),
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Refusal(f"{url} is out of reach: {headline(str(error))}") from None
    if response.status_code == 401 and response.headers.get("WWW-Authenticate") == "Bearer":
        return None
    if response.status_code != httpx.codes.OK:
        raise Refusal(f"{url} answers HTTP {response.status_code}.")
    try:
        return Health.model_validate_json(response.content)
    except ValidationError:
        raise Refusal(f"{url} answers, but not as Fleet's mailbox does.") from None
