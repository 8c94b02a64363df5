"""Keeps the logs small, and free of secrets."""

import logging
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, unquote

from django.conf import settings
from dotenv import dotenv_values

MAX_LOG_BYTES = 5_000_000
OLD_LOGS = 3
LOOK_SECONDS = 10
HIDDEN = "***"
SHORTEST_SECRET = 4
"""Hiding a shorter one wherever it occurs would give it away."""

_SECRET_NAME = re.compile(
    r"(_KEY|_TOKEN|SECRET|PASSWORD|PASSPHRASE|_HEADERS|^FLEET_\w+_(LISTEN|SEND))$", re.IGNORECASE
)
# In each, the one group is the secret.
_SHAPES = [
    re.compile(shape, re.IGNORECASE)
    for shape in [
        r"/sign-in/([\w-]{20,})",
        r"\bBearer\s+([\w.~+/=-]{8,})",
        r"""\bAuthorization['"]?[:,=] ?b?['"]?(?:Basic|Session) ([\w+/=]+)""",
        r"://[^\s/:]*:([^\s/]+)@",
        r"""(?:[?&;]|&amp;|\b(?=sig=))(?:sig|signature|tempauth|code|token)=([^\s&'"]+)""",
        r"""(?:(?:api|access|account|subscription)[_-]?key|secret|password|[_-]token)"""
        r"""(?:=|['"]?: ?|['"], ?(?=b?['"]))(?:b?['"])?"""
        r"""((?<=")[^"\n]+|(?<=')[^'\n]+|[^\s&;,'"]+)""",
        r"\b(sk-ant-[\w-]+)",
        r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        r"\b(fleet1[a-z2-7]{100,})",
        r"PRIVATE KEY-----(\s[\w\s+/=]+)-----END",
    ]
]


def is_secret(name: str, value: str) -> bool:
    """Whether a variable is a secret by its name, or holds one, as a URL may."""
    return bool(_SECRET_NAME.search(name)) or any(shape.search(value) for shape in _SHAPES)


def stored_variables() -> dict[str, str]:
    stored = dotenv_values(settings.FLEET_STATE / ".env", encoding="utf-8-sig")
    return {name: value for name, value in stored.items() if value}


class SecretFreeFormatter(logging.Formatter):
    """It works on the finished text, so arguments and tracebacks are covered too."""

    _env_file_mark: int | None = None
    _secrets: frozenset[str] = frozenset()

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        self._learn_secrets()
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        for shape in _SHAPES:
            text = shape.sub(_hide_group, text)
        return text

    def _learn_secrets(self) -> None:
        """A key may be added to state/.env at any time. One that is taken out stays hidden."""
        self._secrets |= {settings.SECRET_KEY, *_secrets_in(os.environ)}
        with suppress(OSError, UnicodeDecodeError):
            mark = (settings.FLEET_STATE / ".env").stat().st_mtime_ns
            if mark != self._env_file_mark:
                self._env_file_mark = mark  # First, because dotenv logs a line that it cannot read.
                self._secrets |= set(_secrets_in(stored_variables()))


def log_uncaught_faults() -> None:
    """Python would write these to stderr itself, past the formatter."""
    logger = logging.getLogger(__name__)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: logger.critical("The process ends", exc_info=error)
    threading.excepthook = lambda fault: logger.error("A thread ends", exc_info=fault.exc_value)


class LogRotation:
    def __init__(self) -> None:
        self._due_at = 0.0

    def look(self) -> None:
        """For each tick of the supervisor, which is the one process that rotates."""
        if time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + LOOK_SECONDS
            for log in (settings.FLEET_STATE / "logs").glob("*.log"):
                with suppress(FileNotFoundError):
                    if log.stat().st_size > MAX_LOG_BYTES:
                        _rotate(log)


def _rotate(log: Path) -> None:
    """Copy and empty it. Its writers hold it open to append, and would follow it to a new name."""
    old = [log.with_name(f"{log.name}.{age}") for age in range(1, OLD_LOGS + 1)]
    for newer, older in reversed(list(pairwise(old))):
        with suppress(FileNotFoundError):
            newer.replace(older)
    with log.open("r+b", buffering=0) as source, old[0].open("wb") as copy:
        source.seek(max(0, log.stat().st_size - 2 * MAX_LOG_BYTES))
        try:
            shutil.copyfileobj(source, copy)
        finally:  # On a full disk, room matters more than the old lines.
            source.truncate(0)


def _secrets_in(variables: Mapping[str, str]) -> Iterator[str]:
    """Each also as a URL or a repr spells it."""
    for name, value in variables.items():
        found = [secret for shape in _SHAPES for secret in shape.findall(value)]
        for secret in [value, *found] if _SECRET_NAME.search(name) else found:
            spellings = {secret, unquote(secret), quote(os.fsencode(secret), safe="")}
            yield from (
                one for one in {*spellings, repr(secret)[1:-1]} if len(one) >= SHORTEST_SECRET
            )


def _hide_group(match: re.Match[str]) -> str:
    text = match.string
    return text[match.start() : match.start(1)] + HIDDEN + text[match.end(1) : match.end()]
