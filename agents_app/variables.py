"""Reads a group of FLEET_* variables afresh, from the environment and from state/.env."""

from typing import Annotated, TypeVar

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from agents_app.text import Refusal

Segment = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
"""What can stand between two slashes of an address."""

Origin = Annotated[
    str,
    Field(pattern=r"^https://[a-z0-9.-]+(:[0-9]{1,5})?$"),
    BeforeValidator(lambda text: str(text).lower().rstrip("/")),
]


class Variables(BaseSettings):
    """A group of its own sets a longer `env_prefix`."""

    model_config = SettingsConfigDict(
        env_prefix="FLEET_", env_ignore_empty=True, env_file_encoding="utf-8-sig", extra="ignore"
    )


Group = TypeVar("Group", bound=Variables)


def read_variables(group: type[Group]) -> Group:
    """A refusal names every faulty variable, and no value: it may be a secret."""
    file = settings.FLEET_STATE / ".env"
    try:
        return group(_env_file=file)
    except UnicodeDecodeError:
        raise Refusal(_("{file} is not UTF-8 text. Save it as UTF-8.").format(file=file)) from None
    except ValidationError as error:
        faults = error.errors()
    sentences = []
    for fault in faults:
        name = f"{group.model_config['env_prefix']}{fault['loc'][0]}".upper()
        missing = _("{name} is missing.").format(name=name)
        sentences.append(missing if fault["type"] == "missing" else f"{name}: {fault['msg']}.")
    advice = _("Mend it in the environment or {file}.").format(file=file)
    raise Refusal(" ".join([*sentences, advice]))
