"""The chores that make backups. They report on the desk, because nobody waits for them."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app import doorbell, locks
from agents_app.backups import store
from agents_app.backups.daily import PAGE, troubles
from agents_app.backups.making import make_backup
from agents_app.backups.pruning import prune
from agents_app.backups.store import Occasion
from agents_app.desk.notices import dismiss, post_notice
from agents_app.jobs.missing import database_fault, workspace_fault
from agents_app.models import Notice
from agents_app.text import Refusal, headline, storable

logger = logging.getLogger(__name__)

MAX_NAMES = 10


def keep_up() -> None:
    """Offered each hour, so a day's backup that fails is tried again."""
    if locks.is_held(store.LOCK):
        return
    dailies = store.list_backups(Occasion.DAILY)
    days = [timezone.localdate(backup.made_at) for backup in dailies]
    if settings.FLEET_KEEP_BACKUPS and timezone.localdate() not in days:
        _back_up(Occasion.DAILY, since=dailies[0].made_at if dailies else None)
    if not (database_fault() or workspace_fault()):
        prune(_trusted_time())


def _trusted_time() -> datetime:
    """A clock that has jumped ahead makes all look old. It counts once it has lasted some days."""
    dailies = store.list_backups(Occasion.DAILY)[: settings.FLEET_KEEP_BACKUPS]
    limits = [one.made_at + timedelta(days=settings.FLEET_KEEP_BACKUPS + 1) for one in dailies]
    return min([timezone.now(), *limits])


def back_up_now() -> None:
    if not locks.is_held(store.LOCK):
        dismiss(troubles())
        _back_up(Occasion.MANUAL, since=timezone.now())


def _back_up(occasion: Occasion, since: datetime | None) -> None:
    """A failure is told once, also if its notice has been dismissed after `since`."""
    try:
        made = make_backup(occasion)
    except Exception as error:
        logger.exception("The backup failed")
        cause = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
        is_daily = occasion == Occasion.DAILY
        heading = _("The daily backup failed") if is_daily else _("The backup failed")
        lines = [cause, _("Fleet tries again each hour.")] if is_daily else [cause]
        told = Q(dismissed=False) | Q(created_at__gt=since) if since else Q()
        _report(heading, lines, unless=troubles().filter(told, heading=heading))
    else:
        names = [headline(name, 200) for name in made.left_out[:MAX_NAMES]]
        lines = [_("These could not be read, and are not in it:"), *names]
        same = troubles().filter(text="\n".join(lines))
        dismiss(troubles().exclude(pk__in=same))
        if names:
            _report(_("The backup is incomplete"), lines, unless=same)
    doorbell.refresh_pages()


@transaction.atomic
def _report(heading: str, lines: list[str], *, unless: QuerySet[Notice]) -> None:
    if not unless.exists():
        text = storable("\n".join(lines))
        post_notice(None, None, text, trouble=True, heading=heading, link=PAGE)
