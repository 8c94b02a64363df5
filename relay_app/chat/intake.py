"""Takes up the stored messages, in the order in which they were spoken."""

import logging

from django.db import OperationalError, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app import doorbell, locks
from agents_app.desk.notices import post_notice
from agents_app.text import Refusal
from agents_app.workspace.english import in_every_language
from relay_app.chat.edits import is_outdated, take_change
from relay_app.chat.presses import take_press
from relay_app.chat.replies import reply, settings_are_sound, settle
from relay_app.chat.words import take_words
from relay_app.cloud.envelopes import Envelope
from relay_app.cloud.wording import translate
from relay_app.config import relay_config
from relay_app.mailbox.store import store
from relay_app.models import Incoming
from relay_app.teams.activities import parse_activity, remember_chat
from relay_app.teams.offers import take_consent
from relay_app.wording import owners_language

logger = logging.getLogger(__name__)

GREETED = gettext_lazy("Greeted.")
GREETING = gettext_lazy(
    "This is Fleet. Start an order with an agent's name, or just say what you need. "
    '"status" tells you who is doing what, and "stop" pauses everyone.'
)


def accept(envelope: Envelope) -> Incoming:
    """For a message that does not come through the mailbox."""
    relay_config()  # With a slip in the settings, it is refused here and not left waiting.
    incoming = store(envelope)
    take_stored()
    incoming.refresh_from_db()
    return incoming


def take_stored() -> None:
    stored = Incoming.objects.filter(state=Incoming.State.STORED).order_by("spoken_at", "pk")
    if not stored.exists():
        return
    with locks.holding("intake"):
        while settings_are_sound() and (incoming := stored.first()):
            try:
                _take(incoming, Envelope.model_validate(incoming.envelope))
            except Refusal as refusal:
                _refuse(incoming, str(refusal))
            except OperationalError:  # The database is busy, full or gone.
                raise
            except Exception:  # One message must not keep back all that follow.
                logger.exception("Message %s could not be taken up", incoming.pk)
                _refuse(incoming, _("Fleet met a fault of its own. Please say it again."))
            doorbell.refresh_pages()


def _take(incoming: Incoming, envelope: Envelope) -> None:
    if envelope.source == "voice":
        incoming.text = envelope.text.strip()
        if envelope.fault:
            cause = translate(envelope.fault, owners_language())
            raise Refusal(_("It could not be transcribed: {cause}").format(cause=cause))
        if not any(map(str.isalnum, incoming.text)):
            raise Refusal(_("Nothing was heard in it."))
        take_words(incoming)
        return

    activity = parse_activity(envelope.activity)
    remember_chat(activity)
    incoming.text = activity.text
    if activity.kind in ("message", "edit") and is_outdated(incoming, activity):
        outcome = _("You changed this message before Fleet took it up.")
        settle(incoming, outcome, state=Incoming.State.REFUSED)
    elif activity.kind == "message":
        take_words(incoming, activity)
    elif activity.kind in ("edit", "deletion"):
        take_change(incoming, activity)
    elif activity.kind == "undeletion":
        raise Refusal(_("Restoring a message starts nothing. Send it again if you want it done."))
    elif activity.kind == "submit":
        take_press(incoming, activity.value)
    elif activity.kind == "consent":
        with transaction.atomic():
            settle(incoming, take_consent(activity))
    elif activity.kind == "greeting":
        _greet(incoming)
    else:
        settle(incoming, _("Nothing to do."))


@transaction.atomic
def _greet(incoming: Incoming) -> None:
    """Teams announces one installation in several ways."""
    if not Incoming.objects.filter(outcome__in=in_every_language(GREETED)).exists():
        reply(str(GREETING))
    settle(incoming, str(GREETED))


@transaction.atomic
def _refuse(incoming: Incoming, cause: str) -> None:
    settle(incoming, cause, state=Incoming.State.REFUSED)
    if incoming.source == "voice":
        heading = _("Your voice note started nothing")
        post_notice(None, None, cause, trouble=True, heading=heading, link="/relay/")
    else:
        reply(cause)
