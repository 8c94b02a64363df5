"""The sign-in as it is kept in state/. Reading it needs neither msal nor the network."""

from pathlib import Path

from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from agents_app.workspace.storing import write_whole
from gate_app.m365.config import Config
from gate_app.m365.scopes import GRAPH, sending_scopes


class Token(BaseModel):
    secret: str = Field(repr=False)
    expires_at: float
    scopes: list[str]
    """Kept with the token, because Entra names them only as it issues it."""


class SignIn(BaseModel):
    app: str
    user: str
    asked: dict[str, list[str]]
    """The scopes that the owner agreed to, by resource."""
    cache: str = Field(repr=False)
    """msal's own, with the refresh token."""
    tokens: dict[str, Token] = {}

    @property
    def sending(self) -> list[str]:
        return sending_scopes(self.tokens[GRAPH].scopes) if GRAPH in self.tokens else []


def app_of(config: Config) -> str:
    return f"{config.login_url}/{config.tenant}/{config.client_id}"


def sign_in_path() -> Path:
    return settings.FLEET_STATE / "m365-sign-in.json"


def read_sign_in(config: Config) -> SignIn | None:
    """One that is damaged, or was made for other settings, counts as none."""
    try:
        sign_in = SignIn.model_validate_json(sign_in_path().read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return sign_in if sign_in.app == app_of(config) else None


def write_sign_in(sign_in: SignIn) -> None:
    write_whole(sign_in_path(), sign_in.model_dump_json().encode())
