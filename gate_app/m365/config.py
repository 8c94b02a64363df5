"""The FLEET_M365_* variables, read afresh from the environment and from state/.env."""

from django.utils.translation import gettext_lazy as _
from pydantic import Field, PositiveFloat
from pydantic_settings import SettingsConfigDict

from agents_app.text import Refusal
from agents_app.variables import Origin, Segment, Variables, read_variables


class Config(Variables):
    model_config = SettingsConfigDict(env_prefix="FLEET_M365_")

    client_id: str = ""
    tenant: Segment = "organizations"
    dataverse_url: Origin | None = None
    graph_url: Origin = "https://graph.microsoft.com"
    login_url: Origin = "https://login.microsoftonline.com"
    timeout_seconds: PositiveFloat = Field(30, le=120)


def m365_config() -> Config:
    return read_variables(Config)


def dataverse_url() -> str:
    if not (url := m365_config().dataverse_url):
        raise Refusal(_("The CRM is not set up: FLEET_M365_DATAVERSE_URL is missing."))
    return url
