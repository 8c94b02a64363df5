"""Asks the deployed Function how it is, and sends it a trial note."""

import secrets
import time
from typing import TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from agents_app.text import Refusal, headline
from relay_app.cloud.envelopes import Health
from relay_app.cloud.settings import NOTES_QUEUE, POISON_QUEUE
from relay_app.config import RelayConfig

COLD_START_SECONDS = 45.0
ARRIVAL_SECONDS = 90.0
PAUSE_SECONDS = 2.0

Answer = TypeVar("Answer")


def knock(config: RelayConfig) -> None:
    """To turn an unknown token away, the Function has to run and to read its storage."""
    if _ask(config, "GET", "health", secrets.token_urlsafe(), Health) is not None:
        raise Refusal(f"{config.mailbox_url} accepts a token that Fleet never issued.")


def await_health(config: RelayConfig, token: str) -> Health:
    """The Function knows a new token once the heartbeat with its digest has arrived."""
    deadline = time.monotonic() + ARRIVAL_SECONDS
    while (health := _ask(config, "GET", "health", token, Health)) is None:
        if time.monotonic() > deadline:
            raise Refusal(f"A heartbeat did not reach the Function in {ARRIVAL_SECONDS:g} seconds.")
        time.sleep(PAUSE_SECONDS)
    return health


def send_trial(config: RelayConfig, token: str) -> None:
    """Refuse unless a trial note comes through both storage queues, and Speech takes it."""
    deadline = time.monotonic() + ARRIVAL_SECONDS
    faults = _ask(config, "POST", "trial", token, dict[str, str]) or {}
    while missing := [queue for queue in (NOTES_QUEUE, POISON_QUEUE) if queue not in faults]:
        if time.monotonic() > deadline:
            raise Refusal(
                f"A trial note did not come through {' and '.join(missing)} "
                f"in {ARRIVAL_SECONDS:g} seconds."
            )
        time.sleep(PAUSE_SECONDS)
        faults = _ask(config, "GET", "trial", token, dict[str, str]) or {}
    if fault := faults[NOTES_QUEUE]:
        raise Refusal(f"A trial note failed in the Function. {headline(fault, 400)}")


def _ask(
    config: RelayConfig, method: str, route: str, token: str, shape: type[Answer]
) -> Answer | None:
    """None if the token is unknown."""
    if not config.mailbox_url.startswith("https://"):
        raise Refusal("FLEET_MAILBOX_URL must start with https://.")
    url = f"{config.mailbox_url.rstrip('/')}/api/{route}"
    try:
        response = httpx.request(
            method,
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
        return TypeAdapter(shape).validate_json(response.content)
    except ValidationError:
        raise Refusal(f"{url} answers, but not as Fleet's mailbox does.") from None
