"""The FLEET_TRYTON_* variables, read from the environment and from state/.env."""

from contextlib import suppress
from ipaddress import ip_address

import httpx
from django.conf import settings
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from agents_app.text import Refusal
from agents_app.variables import Variables, read_variables


class Config(Variables):
    model_config = SettingsConfigDict(env_prefix="FLEET_TRYTON_")

    url: str = ""
    database: str = ""
    user: str = ""
    password: SecretStr = SecretStr("")
    company: str = ""

    @property
    def address(self) -> str:
        return f"{self.url.rstrip('/')}/{self.database}"


def read_config() -> Config:
    config = read_variables(Config)
    if missing := [f"FLEET_TRYTON_{name.upper()}" for name, value in config if not value]:
        cause = _("Tryton is not set up. Put {names} into {file}.")
        file = settings.FLEET_STATE / ".env"
        raise Refusal(format_lazy(cause, names=", ".join(missing), file=file))
    _check_url(config.url)
    return config


def _check_url(text: str) -> None:
    """No message repeats the URL, which may hold a password."""
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or set(text) & set("@?#"):
        raise Refusal(
            _("FLEET_TRYTON_URL must be the server alone, such as https://erp.example.com.")
        )
    if url.scheme == "http" and not _is_loopback(url.host):
        raise Refusal(_("FLEET_TRYTON_URL must use https, unless Tryton runs on this computer."))


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
