"""The backups that Fleet keeps under state/, where no agent can read them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import TextChoices
from django.utils import timezone
from django.utils.translation import pgettext_lazy

LOCK = "backup"

_STAMP = "%Y-%m-%d-%H%M%SZ"
_NAME = re.compile(r"fleet-(?P<stamp>[\d-]+Z)-(?P<occasion>[a-z]+)\.tar\.gz(\.age)?")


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


def backup_folder() -> Path:
    return settings.FLEET_STATE / "backups"


def free_path(folder: Path, occasion: Occasion, *, encrypted: bool) -> Path:
    now, ending = timezone.now(), ".tar.gz.age" if encrypted else ".tar.gz"
    while (path := folder / f"fleet-{stamp(now)}-{occasion}{ending}").exists():
        now += timedelta(seconds=1)
    return path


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
                backups.append(Backup(path, made_at, Occasion(name["occasion"]), size))
    return [backup for backup in backups if occasion in (None, backup.occasion)]


def drop_surplus(occasion: Occasion, fresh: Path) -> None:
    """Each occasion is counted apart. The fresh one stays even if the clock was put back."""
    if settings.FLEET_KEEP_BACKUPS:
        others = [backup for backup in list_backups(occasion) if backup.path != fresh]
        for backup in others[settings.FLEET_KEEP_BACKUPS - 1 :]:
            backup.path.unlink(missing_ok=True)
