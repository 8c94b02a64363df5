"""Reads a group of FLEET_* variables afresh, from the environment and from state/.env."""

import os
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, TypeVar, cast

from django.conf import settings
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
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
        env_prefix="FLEET_",
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        extra="ignore",
        frozen=True,
    )


Group = TypeVar("Group", bound=Variables)


def read_variables(group: type[Group]) -> Group:
    """A refusal names every faulty variable, and no value: it may be a secret."""
    file, stored = settings.FLEET_STATE / ".env", b""
    with suppress(FileNotFoundError):
        stored = file.read_bytes()
    return cast(Group, _parse(group, file, stored, frozenset(os.environ.items())))


@lru_cache(maxsize=16)
def _parse(group: type[Variables], file: Path, *sources: Hashable) -> Variables:
    """Parsing is slow, so it is done again only when the file or the environment has changed."""
    try:
        return group(_env_file=file)
    except UnicodeDecodeError:
        cause = _("{file} is not UTF-8 text. Save it as UTF-8.")
        raise Refusal(format_lazy(cause, file=file)) from None
    except ValidationError as error:
        faults = error.errors()
    sentences: list[object] = []
    for fault in faults:
        name = f"{group.model_config['env_prefix']}{fault['loc'][0]}".upper()
        missing = format_lazy(_("{name} is missing."), name=name)
        sentences.append(missing if fault["type"] == "missing" else f"{name}: {fault['msg']}.")
    advice = format_lazy(_("Mend it in the environment or {file}."), file=file)
    raise Refusal(format_lazy("{} " * len(sentences) + "{}", *sentences, advice))
