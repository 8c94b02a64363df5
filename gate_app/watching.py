"""Shows schedules the mail in a folder and the meetings ahead, with either provider."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus

from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.schedules.watchers import (
    AlreadyTold,
    Look,
    NotThereYet,
    Offline,
    Papers,
    Sighting,
    SignInRefused,
    Vanished,
    Watcher,
)
from agents_app.system.downloads import TooLarge
from agents_app.system.text import Refusal
from agents_app.workspace.inbox import MAX_ATTACHMENT_BYTES
from agents_app.workspace.schedules import BeforeMeetings, MailInFolder
from gate_app.accounts.store import WHERE
from gate_app.calendar.adapter import Event
from gate_app.calendar.providers import calendar_is_set_up, load_calendar
from gate_app.failures import PasswordRefused, Unreachable
from gate_app.m365.resources import labelled
from gate_app.m365.sign_in import SignedOut
from gate_app.m365.transport import ApiError
from gate_app.mail.adapter import Arrival, Gone, Mailbox, NoSuchFolder, load_mailbox, mail_is_set_up

PUBLIC_PROVIDERS = frozenset(
    """
    163.com 1und1.de a1.net aim.com alice.de aol.* aon.at arcor.de att.net bluewin.ch btinternet.com
    chello.at comcast.net duck.com eclipso.* email.com email.de fastmail.* free.fr freenet.de
    gmail.com gmx.* googlemail.com hey.com hispeed.ch hotmail.* icloud.com ik.me kabelmail.de
    laposte.net libero.it live.* mac.com magenta.de mail.ch mail.com mail.de mail.ru mailbox.org
    mailfence.com me.com msn.com naver.com netcologne.de o2online.de online.de orange.fr outlook.*
    pm.me posteo.* proton.me protonmail.* qq.com rocketmail.com runbox.com seznam.cz startmail.com
    sunrise.ch t-online.de tuta.* tutanota.* unitybox.de verizon.net vodafone.de vodafonemail.de
    wanadoo.fr web.de wp.pl yahoo.* yandex.* ymail.com zoho.* zohomail.*
    """.split()  # noqa: SIM905
)
"""Anyone can have an address there, so sharing the domain makes nobody a colleague."""
GOOGLE_CALENDARS = ".calendar.google.com"
"""Google names a shared calendar or a room by an address that ends so."""


class MailWatcher(Watcher[MailInFolder]):
    trigger = MailInFolder
    grant = "mail"
    noun = "mail"

    def look(self, trigger: MailInFolder, cursor: str) -> Look:
        if not mail_is_set_up():
            raise Refusal(_("No mailbox is set up. Add one under Settings → Mail and calendar."))
        with _mail_failures():
            mailbox = load_mailbox()
            arrivals, cursor = mailbox.arrivals(trigger.folder, cursor)
        sightings = [
            Sighting(one.identity, one.subject, partial(_mail, mailbox, one)) for one in arrivals
        ]
        return Look(sightings, cursor, account=" ".join(sorted(mailbox.owner_addresses())))


class MeetingWatcher(Watcher[BeforeMeetings]):
    trigger = BeforeMeetings
    grant = "calendar"
    noun = "meeting"

    def look(self, trigger: BeforeMeetings, cursor: str) -> Look:
        if not calendar_is_set_up():
            raise Refusal(_("No calendar is set up. Add one under Settings → Mail and calendar."))
        now = timezone.now()
        try:
            with _failures():
                calendar = load_calendar()
                listing, own = calendar.events(now, now + trigger.lead), calendar.owner_addresses()
        except PasswordRefused as refusal:
            advice = _("Mend it under Settings → Mail and calendar, and then press “Look now”.")
            raise SignInRefused(f"{_cause(refusal)} {advice}") from None
        sightings = [
            Sighting(event.key, event.subject, partial(_meeting, event))
            for event in listing.events
            if event.start > now and is_with_outsiders(event, own)
        ]
        gap = _(
            "Fleet cannot read part of your calendar, and a meeting there starts no job. An agent "
            "that lists the coming days can tell you which part."
        )
        return Look(sightings, gap=gap if listing.unreadable or listing.more else "")


def is_with_outsiders(event: Event, own: Collection[str]) -> bool:
    """Say whether the owner, who has these addresses, is to meet someone from outside."""
    coming = [one for one in event.attendees if one.role != "resource" and one.answer != "declined"]
    is_outside = (_is_outside(one.address.lower(), own) for one in [event.organizer, *coming])
    return not (event.is_cancelled or event.is_declined) and any(is_outside)


def _is_outside(address: str, own: Collection[str]) -> bool:
    if "@" not in address or address in own or address.endswith(GOOGLE_CALENDARS):
        return False
    houses = [domain for domain in map(_domain, own) if not _is_public(domain)]
    return not any(f".{_domain(address)}".endswith(f".{house}") for house in houses)


def _domain(address: str) -> str:
    return address.rpartition("@")[2]


def _is_public(domain: str) -> bool:
    return not PUBLIC_PROVIDERS.isdisjoint([domain, f"{domain.partition('.')[0]}.*"])


def _meeting(event: Event) -> Papers:
    description = [f"> {line}".rstrip() for line in event.description.strip().splitlines()]
    return Papers("\n".join([str(event), *description]))


def _mail(mailbox: Mailbox, arrival: Arrival) -> Papers:
    facts: dict[str, object] = {"Subject": arrival.subject}
    facts["Id, for mail_draft_reply and mail_read"] = arrival.id
    try:
        with _mail_failures():
            files = {"mail.eml": mailbox.whole(arrival.id, MAX_ATTACHMENT_BYTES)}
    except Gone:
        raise Vanished from None
    except TooLarge:
        files, facts["Left out"] = {}, "The mail is too large to copy, so it has only this record."
    return Papers(labelled(facts), files)


@contextmanager
def _mail_failures() -> Iterator[None]:
    try:
        with _failures():
            yield
    except NoSuchFolder as refusal:
        advice = _("Make it in your mail program, or name another in the schedule.")
        raise NotThereYet(f"{refusal} {advice}") from None
    except PasswordRefused as refusal:
        raise AlreadyTold(_cause(refusal)) from None


def _cause(refusal: Refusal) -> str:
    """Return a refusal's text without the advice that is worded for an agent."""
    return str(refusal).removesuffix(f" {WHERE}")


@contextmanager
def _failures() -> Iterator[None]:
    """Turn a provider's failure into one that the core can tell apart."""
    try:
        yield
    except SignedOut as refusal:
        raise AlreadyTold(str(refusal)) from None
    except Unreachable as refusal:
        raise Offline(str(refusal)) from None
    except ApiError as error:
        if error.status == HTTPStatus.TOO_MANY_REQUESTS or error.status >= 500:
            raise Offline(str(error)) from None
        raise
