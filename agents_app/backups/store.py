"""The backups that Fleet keeps under state/, where no agent can read them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import TextChoices
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from agents_app.backups.unpacking import Source, read_label
from agents_app.text import Refusal

LOCK = "backup"

_STAMP = "%Y-%m-%d-%H%M%SZ"
_NAME = re.compile(
    r"fleet-(?P<stamp>[\d-]+Z)-(?P<occasion>[a-z]+)(?P<incomplete>-incomplete)?"
    r"(?P<kept>-kept)?\.tar\.gz(\.age)?"
)
_EVER_GROWING = ("agents_app_job", "gate_app_ledgerentry")
"""Tables that lose rows only if something has gone wrong, or a restore has gone back in time."""


class Occasion(TextChoices):
    DAILY = "daily", pgettext_lazy("backup", "Daily")
    MANUAL = "manual", pgettext_lazy("backup", "Made by you")
    MIGRATION = "migration", pgettext_lazy("backup", "Before an update")


@dataclass(frozen=True)
class Backup:
    path: Path
    made_at: datetime
    occasion: Occasion
    size: int
    is_incomplete: bool
    is_kept: bool
    """Fleet never deletes it."""


def backup_folder() -> Path:
    return settings.FLEET_STATE / "backups"


def free_path(folder: Path, occasion: Occasion, *, encrypted: bool) -> Path:
    now, ending = timezone.now(), ".tar.gz.age" if encrypted else ".tar.gz"
    while any(folder.glob(f"fleet-{stamp(now)}-{occasion}*")):
        now += timedelta(seconds=1)
    return folder / f"fleet-{stamp(now)}-{occasion}{ending}"


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime(_STAMP)


def list_backups(occasion: Occasion | None = None) -> list[Backup]:
    """The newest first. A file under any other name is the owner's, and is left alone."""
    backups = []
    for path in sorted(backup_folder().glob("fleet-*"), reverse=True):
        if name := _NAME.fullmatch(path.name):
            with suppress(ValueError, FileNotFoundError):
                made_at = datetime.strptime(name["stamp"], _STAMP).replace(tzinfo=UTC)
                size = path.stat().st_size
                marks = bool(name["incomplete"]), bool(name["kept"])
                backups.append(Backup(path, made_at, Occasion(name["occasion"]), size, *marks))
    return [backup for backup in backups if occasion in (None, backup.occasion)]


def drop_surplus(occasion: Occasion, fresh: Path, rows: Mapping[str, int]) -> None:
    """Each occasion is counted apart, and no backup makes way for one that holds less.

    The fresh one, which has these `rows`, stays even if the clock was put back.
    """
    if not settings.FLEET_KEEP_BACKUPS:
        return
    others = [one for one in list_backups(occasion) if one.path != fresh and not one.is_kept]
    if "-incomplete" in fresh.name:
        others = [one for one in others if one.is_incomplete]
    others.sort(key=lambda backup: backup.is_incomplete)  # These are the first to go.
    for backup in others[settings.FLEET_KEEP_BACKUPS - 1 :]:
        if not _holds_more(backup, rows):
            backup.path.unlink(missing_ok=True)


def mark_incomplete(path: Path) -> Path:
    return _mark(path, "incomplete")


def keep_for_good(backups: Iterable[Backup]) -> None:
    for backup in backups:
        if not backup.is_kept:
            _mark(backup.path, "kept")


def _mark(path: Path, word: str) -> Path:
    return path.rename(path.with_name(path.name.replace(".tar.gz", f"-{word}.tar.gz")))


def _holds_more(backup: Backup, rows: Mapping[str, int]) -> bool:
    with suppress(Refusal):  # It is encrypted or damaged.
        own = read_label(Source(backup.path)).rows
        return any(own.get(table, 0) > rows.get(table, 0) for table in _EVER_GROWING)
    return False
