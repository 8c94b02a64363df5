"""Turns a saved Teams activity into the envelope that the mailbox would have sent."""

import json

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agents_app.runtime.stream import storable_arguments
from agents_app.system.secrets import digest_of
from agents_app.system.text import Refusal, first_fault
from relay_app.cloud.envelopes import MAX_ENVELOPE_BYTES, Envelope
from relay_app.setup.deployment import read_json_object
from relay_app.teams.activities import Activity


def read_activity(name: str) -> Envelope:
    activity = read_json_object(name, MAX_ENVELOPE_BYTES)
    if not isinstance(activity.get("id"), str):
        raise Refusal(_('This is no Teams activity: it needs "id", as a string.'))
    try:
        Activity.model_validate(storable_arguments(activity))
    except ValidationError as error:
        raise Refusal(
            _("This is no Teams activity. {fault}.").format(fault=first_fault(error, "activity"))
        ) from None
    message_id = activity["id"]
    if activity["type"] in ("messageUpdate", "messageDelete"):  # It has the id of its message.
        message_id = digest_of(json.dumps(activity, sort_keys=True))
    try:
        return Envelope(
            id=message_id,
            source="teams",
            spoken_at=activity.get("timestamp") or timezone.now(),
            activity=activity,
        )
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("id",):
            raise Refusal(_('"id" must be 1 to 128 ASCII characters, without spaces.')) from None
        raise Refusal(_('"timestamp" must be a time with a zone: 2026-03-02T09:30:00Z.')) from None
