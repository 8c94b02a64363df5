"""Lets cards and notices go to Teams, unless it is night or the owner is at the desk."""

import logging
from datetime import datetime, time, timedelta

from django.db import OperationalError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.models import Decision, Job, Notice
from relay_app.chat.decision_cards import decision_card
from relay_app.chat.presence import last_seen
from relay_app.chat.replies import pass_on, reply, settings_are_sound, teams_is_on
from relay_app.config import RelayConfig, relay_config
from relay_app.models import Held, Outgoing
from relay_app.teams.offers import offer_file, prepare_offers
from relay_app.teams.outbox import queue_text

logger = logging.getLogger(__name__)


def is_due(since: datetime, now: datetime, seen: datetime | None, config: RelayConfig) -> bool:
    if config.quiet_hours and _is_between(timezone.localtime(now).time(), *config.quiet_hours):
        return False
    delay = timedelta(seconds=config.card_delay_seconds)
    return abs(now - since) >= delay or seen is None or abs(now - seen) >= delay


def release_due() -> None:
    prepare_offers()  # Those that a crash has left without their files.
    for held in Held.objects.order_by("pk"):
        if not settings_are_sound():
            return
        if not is_due(held.created_at, timezone.now(), last_seen(), relay_config()):
            return
        try:
            _release(held)
        except OperationalError:  # The database is busy, full or gone.
            raise
        except Exception:  # One card must not keep back the whole outbox.
            logger.exception("No message could be made of %s", held)
            with transaction.atomic():
                held.delete()
                reply(
                    _(
                        "This is on your desk, and can be shown only in the cockpit: {subject}"
                    ).format(subject=held)
                )


def offer_missing_cards() -> None:
    """For what is undecided, but whose card never went out or may have been lost."""
    alive = [Outgoing.State.WAITING, Outgoing.State.SENDING, Outgoing.State.SENT]
    for decision in Decision.objects.open() if teams_is_on() else []:
        if not Outgoing.objects.filter(decision=decision, state__in=alive).exists():
            Held.objects.get_or_create(decision=decision)


@transaction.atomic
def _release(held: Held) -> None:
    if not Held.objects.filter(pk=held.pk).delete()[0]:
        return  # It has just been decided.
    if held.decision:
        decision_card(held.decision).queue(decision=held.decision, job=held.decision.job)
    elif held.notice and not held.notice.dismissed:
        _queue_notice(held.notice)
        for path in held.notice.files:
            assert held.notice.agent
            offer_file(held.notice.agent, path, job=held.notice.job)


def _queue_notice(notice: Notice) -> None:
    if notice.heading:
        queue_text(f"{notice.heading}\n{notice.text}", job=notice.job)
    elif notice.trouble and notice.job:
        if notice.job.state == Job.State.BLOCKED:
            heading = _("{agent}'s job “{job}” is blocked.")
        else:
            heading = _("{agent}'s job “{job}” has stopped.")
        heading = heading.format(agent=notice.agent, job=notice.job)
        queue_text(f"{heading}\n{notice.text}", job=notice.job)
    elif notice.agent and not notice.trouble:
        pass_on(notice.agent, notice.text, notice.job)
    else:
        queue_text(f"{notice.agent}: {notice.text}", job=notice.job)


def _is_between(moment: time, start: time, end: time) -> bool:
    return start <= moment < end if start <= end else moment >= start or moment < end
