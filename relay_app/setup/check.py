"""Tests each connection between the phone, Teams and this machine, for `fleet cloud check`."""

import secrets
import time
from typing import TypeVar

import httpx
from django.utils.translation import gettext as _
from pydantic import TypeAdapter, ValidationError

from agents_app.system.checks import Finding
from agents_app.system.text import Refusal, headline
from relay_app.cloud.envelopes import Health
from relay_app.cloud.settings import NOTES_QUEUE, POISON_QUEUE
from relay_app.config import RelayConfig, relay_config
from relay_app.mailbox.status import probe_queues
from relay_app.models import Chat, Device
from relay_app.setup.deployment import connect_advice
from relay_app.setup.devices import temporary_token
from relay_app.teams.connector import Connector, NotNow
from relay_app.voice.transcription import with_azure

COLD_START_SECONDS = 45.0
ARRIVAL_SECONDS = 90.0
PAUSE_SECONDS = 2.0

Answer = TypeVar("Answer")

ROLE_MINUTES = 30


def await_health(config: RelayConfig, token: str) -> Health:
    """Wait until a heartbeat has told the Function of a new token, and return its health."""
    deadline = time.monotonic() + ARRIVAL_SECONDS
    while (health := _ask(config, "GET", "health", token, Health)) is None:
        if time.monotonic() > deadline:
            raise Refusal(
                _("A heartbeat did not reach the Function in {seconds} seconds.").format(
                    seconds=f"{ARRIVAL_SECONDS:g}"
                )
            )
        time.sleep(PAUSE_SECONDS)
    return health


def send_trial(config: RelayConfig, token: str) -> None:
    """Refuse unless a trial note comes through both storage queues, and Speech takes it."""
    deadline = time.monotonic() + ARRIVAL_SECONDS
    faults = _ask(config, "POST", "trial", token, dict[str, str]) or {}
    while missing := [queue for queue in (NOTES_QUEUE, POISON_QUEUE) if queue not in faults]:
        if time.monotonic() > deadline:
            raise Refusal(
                _("A trial note did not come through {missing} in {seconds} seconds.").format(
                    missing=_(" and ").join(missing), seconds=f"{ARRIVAL_SECONDS:g}"
                )
            )
        time.sleep(PAUSE_SECONDS)
        faults = _ask(config, "GET", "trial", token, dict[str, str]) or {}
    if fault := faults[NOTES_QUEUE]:
        raise Refusal(
            _("A trial note failed in the Function. {fault}").format(fault=headline(fault, 400))
        )


def check_connections() -> list[Finding]:
    config = relay_config()
    findings = [_function(config), _queues(config)]
    if all(finding.level == "ok" for finding in findings):
        findings += _round_trip(config)
    return [*findings, _bot(config), _chat(), _speech(config), _devices()]


def _check_refuses_strangers(config: RelayConfig) -> None:
    """Check that the Function turns an unknown token away, which it can only do if it works."""
    if _ask(config, "GET", "health", secrets.token_urlsafe(), Health) is not None:
        raise Refusal(
            _("{mailbox_url} accepts a token that Fleet never issued.").format(
                mailbox_url=config.mailbox_url
            )
        )


def _ask(
    config: RelayConfig, method: str, route: str, token: str, shape: type[Answer]
) -> Answer | None:
    """Call a route of the Function. Returns None if it does not know the token."""
    if not config.mailbox_url.startswith("https://"):
        raise Refusal(_("FLEET_MAILBOX_URL must start with https://."))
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
        raise Refusal(
            _("{url} is out of reach: {error}").format(url=url, error=headline(str(error)))
        ) from None
    if response.status_code == 401 and response.headers.get("WWW-Authenticate") == "Bearer":
        return None
    if response.status_code != httpx.codes.OK:
        raise Refusal(f"{url} answers HTTP {response.status_code}.")
    try:
        return TypeAdapter(shape).validate_json(response.content)
    except ValidationError:
        raise Refusal(
            _("{url} answers, but not as Fleet's mailbox does.").format(url=url)
        ) from None


def _new_roles_note() -> str:
    return _("New roles in Azure can take up to {role_minutes} minutes.").format(
        role_minutes=ROLE_MINUTES
    )


def _reconnect_advice() -> str:
    return _("Check the network and HTTPS_PROXY. If a key has changed: {advice}").format(
        advice=connect_advice()
    )


def _unset(leg: str, config: RelayConfig, *fields: str) -> Finding | None:
    names = [f"FLEET_{field.upper()}" for field in fields if not getattr(config, field)]
    return (
        Finding(
            "error", leg, _("Not set: {names}.").format(names=", ".join(names)), connect_advice()
        )
        if names
        else None
    )


def _function(config: RelayConfig) -> Finding:
    if unset := _unset("function", config, "mailbox_url"):
        return unset
    try:
        _check_refuses_strangers(config)
    except Refusal as refusal:
        remedy = _(
            "Deploy it with `fleet cloud setup`. {note} After that, read the "
            "Function's log in Application Insights."
        ).format(note=_new_roles_note())
        return Finding("error", "function", str(refusal), remedy)
    return Finding(
        "ok",
        "function",
        _("{mailbox_url} answers, and refuses a stranger.").format(mailbox_url=config.mailbox_url),
    )


def _queues(config: RelayConfig) -> Finding:
    if unset := _unset("queues", config, "mailbox_listen", "mailbox_send"):
        return unset
    try:
        probe_queues()
    except Refusal as refusal:
        return Finding("error", "queues", str(refusal), _reconnect_advice())
    return Finding("ok", "queues", _("Each of the two keys opens its queue."))


def _round_trip(config: RelayConfig) -> list[Finding]:
    try:
        with temporary_token() as token:
            health = await_health(config, token)
            notes = _notes(config, token)
    except Refusal as refusal:
        remedy = _(
            "{note} Then check this computer's clock, and the log of the function "
            "`heartbeat` in Application Insights."
        ).format(note=_new_roles_note())
        return [Finding("error", "heartbeat", str(refusal), remedy)]
    arrived = Finding(
        "ok",
        "heartbeat",
        _("It reaches the Function, with {phrases} phrases.").format(phrases=health.phrases),
    )
    if health.relay_is_away:
        away = _("The mailbox has not heard from the relay lately, so messages wait.")
        return [
            arrived,
            notes,
            Finding("warning", "relay", away, _("Run `fleet up`, or restart it.")),
        ]
    return [arrived, notes, Finding("ok", "relay", _("The mailbox has heard from it lately."))]


def _notes(config: RelayConfig, token: str) -> Finding:
    try:
        send_trial(config, token)
    except Refusal as refusal:
        remedy = _(
            "Bring the mailbox up to date with `fleet cloud setup`. {note} After "
            "that, read the log of `trial` and `transcribe` in Application Insights."
        ).format(note=_new_roles_note())
        return Finding("error", "notes", str(refusal), remedy)
    return Finding(
        "ok", "notes", _("A trial note passes the Function's queues and its Speech key.")
    )


def _bot(config: RelayConfig) -> Finding:
    if unset := _unset("bot", config, "teams_app_id", "teams_app_secret", "teams_tenant_id"):
        return unset
    try:
        Connector(config).sign_in()
    except NotNow as fault:
        remedy = _(
            "Check the network. If the secret has expired, run `tofu apply "
            "-replace=azuread_application_password.bot`. {advice}"
        ).format(advice=connect_advice())
        return Finding("error", "bot", str(fault), remedy)
    return Finding("ok", "bot", _("Entra gives the bot a token."))


def _chat() -> Finding:
    if Chat.objects.exists():
        return Finding("ok", "chat", _("Fleet knows your chat in Teams."))
    remedy = _(
        'Upload the app from `fleet teams package`, and write "status" to it while Fleet runs.'
    )
    return Finding(
        "error", "chat", _("Nothing has come from Teams, so nothing can go there."), remedy
    )


def _speech(config: RelayConfig) -> Finding:
    from relay_app.cloud.audio import BYTES_PER_SECOND

    place = "speech_host" if config.speech_host else "speech_region"
    if unset := _unset("speech", config, "speech_key", place):
        return unset
    try:
        with_azure(bytes(BYTES_PER_SECOND), config, phrases=[])
    except Refusal as refusal:
        return Finding("error", "speech", str(refusal), _reconnect_advice())
    return Finding("ok", "speech", _("Azure Speech takes a second of silence."))


def _devices() -> Finding:
    if names := list(Device.objects.order_by("name").values_list("name", flat=True)):
        return Finding("ok", "devices", ", ".join(names))
    remedy = _("Run `fleet cloud device add iPhone`.")
    return Finding("warning", "devices", _("No phone may post voice notes."), remedy)
