"""The FLEET_BC_* variables, read from the environment and from state/.env."""

from decimal import Decimal
from typing import Annotated

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from pydantic import Field, Json, SecretStr
from pydantic_settings import NoDecode, SettingsConfigDict

from agents_app.text import Refusal
from agents_app.variables import Origin, Segment, Variables, read_variables

API_URL = "https://api.businesscentral.dynamics.com"

TaxRates = Json[dict[str, Annotated[Decimal, Field(ge=0, le=100)]]]


class Config(Variables):
    model_config = SettingsConfigDict(env_prefix="FLEET_BC_")

    tenant: Segment
    environment: Segment
    company: str
    client_id: str
    client_secret: SecretStr
    tax_rates: Annotated[TaxRates, NoDecode] = "{}"  # type: ignore[assignment]
    """By item number, tax group or product posting group. The API does not tell them."""
    api_url: Origin = API_URL
    login_url: Origin = "https://login.microsoftonline.com"


def read_config() -> Config:
    try:
        return read_variables(Config)
    except Refusal as refusal:
        raise Refusal(
            format_lazy(_("Business Central is not set up. {cause}"), cause=refusal)
        ) from None
