"""The owner's delegated sign-in: makes it, renews its tokens, and says when it needs the owner."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from agents_app.locks import holding
from agents_app.text import Refusal, headline, storable
from gate_app.m365.config import Config, m365_config
from gate_app.m365.notices import (
    SENDING_HEADING,
    SIGN_IN_HEADING,
    ask_to_sign_in,
    report_sending,
    withdraw,
)
from gate_app.m365.scopes import GRAPH, bare, dataverse_scope
from gate_app.m365.tokens import SignIn, Token, app_of, read_sign_in, sign_in_path, write_sign_in
from gate_app.wording import Words

LOCK = "m365"
MARGIN_SECONDS = 300

_PASSING_ERRORS = ("temporarily_unavailable", "server_error")

Answer = dict[str, Any]
Flow = Callable[[Any, list[str], list[str]], Answer]
"""Given msal's client, the token's scopes and further ones to agree to, asks the owner."""

_renewed: set[str] = set()
"""A process renews each token once before it trusts it: consents change while Fleet is stopped."""


class SignedOut(Refusal):
    """Only the owner can mend this, by signing in."""

    def __init__(self, cause: Words) -> None:
        super().__init__(
            format_lazy(_("{cause} The owner has to run `fleet m365 login`."), cause=cause)
        )
        self.cause = cause


def log_in(asked: dict[str, list[str]], flow: Flow) -> None:
    """An earlier sign-in stays until this one is complete."""
    config = configured()
    tokens = {}
    with _entra(config, "") as client:
        for resource, scopes in asked.items():
            answer = _refresh(client, scopes)
            if "access_token" not in answer:
                others = [one for other in asked.values() if other != scopes for one in other]
                answer = flow(client, scopes, others)
            if "access_token" not in answer:
                raise Refusal(f"Microsoft did not sign you in: {_cause(answer)}")
            tokens[resource] = _token(answer, scopes)
        accounts, cache = client.get_accounts(), client.token_cache.serialize()
    if len(accounts) != 1:
        raise Refusal("Sign in with the same account each time that Microsoft asks.")
    user = storable(accounts[0]["username"])
    with holding(LOCK):
        _keep(SignIn(app=app_of(config), user=user, asked=asked, cache=cache, tokens=tokens))
        withdraw(SIGN_IN_HEADING)


def log_out() -> bool:
    """Whether there was a sign-in."""
    with holding(LOCK):
        existed = sign_in_path().exists()
        sign_in_path().unlink(missing_ok=True)
        withdraw(SENDING_HEADING)
        withdraw(SIGN_IN_HEADING)
    return existed


def token_for(resource: str, *, fresh: bool = False) -> Token:
    """For the door alone. If the owner has to sign in, the desk says so."""
    config = configured()
    with holding(LOCK):
        sign_in = read_sign_in(config)
        token = sign_in.tokens.get(resource) if sign_in and resource in _renewed else None
        if token and not fresh and token.expires_at > time.time() + MARGIN_SECONDS:
            return token
        try:
            return _renew(config, resource)
        except SignedOut as fault:
            ask_to_sign_in(fault.cause)
            raise


def current_scopes(resource: str) -> list[str]:
    """What a token carries that Entra issues now."""
    with holding(LOCK):
        return _renew(configured(), resource).scopes


def configured() -> Config:
    config = m365_config()
    if not config.client_id:
        raise Refusal(
            _(
                "Microsoft 365 is not set up. Register an app as docs/m365.md "
                "describes, and put its id into state/.env as FLEET_M365_CLIENT_ID."
            )
        )
    return config


def _renew(config: Config, resource: str) -> Token:
    sign_in = read_sign_in(config)
    if sign_in is None:
        raise SignedOut(_("Fleet is not signed in to Microsoft 365."))
    scopes = sign_in.asked.get(GRAPH) if resource == GRAPH else [dataverse_scope(resource)]
    if not scopes:
        raise SignedOut(_("The sign-in covers only the CRM."))
    with _entra(config, sign_in.cache) as client:
        answer = _refresh(client, scopes)
        sign_in.cache = client.token_cache.serialize()
    if answer.get("error") in _PASSING_ERRORS:
        raise Refusal(
            format_lazy(
                _("Microsoft's sign-in is out of service. Try again later. {cause}"),
                cause=_cause(answer),
            )
        )
    if "access_token" not in answer:
        raise SignedOut(
            format_lazy(
                _("The Microsoft 365 sign-in has expired or falls short. {cause}"),
                cause=_cause(answer),
            )
        )
    sign_in.tokens[resource] = _token(answer, scopes)
    _keep(sign_in)
    _renewed.add(resource)
    return sign_in.tokens[resource]


@contextmanager
def _entra(config: Config, cached: str) -> Iterator[Any]:
    import msal

    cache = msal.SerializableTokenCache()
    cache.deserialize(cached)
    try:
        yield msal.PublicClientApplication(
            config.client_id,
            authority=f"{config.login_url}/{config.tenant}",
            instance_discovery=False,
            token_cache=cache,
            timeout=config.timeout_seconds,
        )
    except (OSError, ValueError, RuntimeError, msal.exceptions.MsalError) as error:
        cause = headline(str(error.__cause__ or error.__context__ or error), 300)
        raise Refusal(
            format_lazy(
                _("Fleet cannot sign in at {url}: {cause}"),
                url=config.login_url,
                cause=cause,
            )
        ) from None


def _refresh(client: Any, scopes: list[str]) -> Answer:
    """Never from msal's cache, whose answers name no scopes."""
    account = next(iter(client.get_accounts()), None)
    return client.acquire_token_silent_with_error(scopes, account, force_refresh=True) or {}


def _token(answer: Answer, asked: list[str]) -> Token:
    """By OAuth's rule, an answer without scopes has just those that were asked for."""
    scopes = sorted(set(map(bare, answer.get("scope", "").split() or asked)))
    expires_at = time.time() + float(answer.get("expires_in", 0))
    return Token(secret=answer["access_token"], expires_at=expires_at, scopes=scopes)


def _cause(answer: Answer) -> str:
    words = str(answer.get("error_description") or answer.get("error") or "")
    return headline(storable(words.partition("Trace ID:")[0]), 300)


def _keep(sign_in: SignIn) -> None:
    write_sign_in(sign_in)
    report_sending(sign_in.sending)
