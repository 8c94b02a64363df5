"""A voice note's first step: check it, store it and confirm at once."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import azure.functions as func
from azure.core.exceptions import AzureError

from relay_app.cloud.audio import EMPTY, TOO_LARGE
from relay_app.cloud.heartbeats import identify_device, known_home
from relay_app.cloud.limits import MAX_AUDIO_BYTES, NOTES_PER_WINDOW
from relay_app.cloud.notes import store_note
from relay_app.cloud.rates import count_or_refuse
from relay_app.cloud.replies import Refused, text_reply
from relay_app.cloud.wording import translate

TAKEN = "Fleet has your note."
TAKEN_WHILE_AWAY = (
    "Your note is stored, but your computer has not been seen lately, "
    "so the crew gets it when Fleet is running again."
)


def answer_post(
    request: func.HttpRequest, queue: func.Out[str], now: datetime
) -> func.HttpResponse:
    """The Shortcut shows the answer, so it is in the owner's language."""
    try:
        return text_reply(_for_owner(take_note(request, queue, now)))
    except Refused as refusal:
        return replace(refusal, sentence=_for_owner(refusal.sentence)).reply()


def take_note(request: func.HttpRequest, queue: func.Out[str], now: datetime) -> str:
    device, home = identify_device(request)
    audio = request.get_body()
    if request.headers.get("Content-Type", "").startswith(("multipart/", "application/json")):
        raise Refused(415, "Send the recording itself: in the Shortcut, set Request Body to File.")
    if not audio:
        raise Refused(400, EMPTY)
    if len(audio) > MAX_AUDIO_BYTES:
        raise Refused(413, TOO_LARGE)
    count_or_refuse("voice", NOTES_PER_WINDOW, now)
    queue.set(store_note(audio, device, now))
    return TAKEN_WHILE_AWAY if home.relay_is_away(now) else TAKEN


def _for_owner(sentence: str) -> str:
    """A note that is stored must be confirmed, in whichever language."""
    with suppress(AzureError):
        if home := known_home():
            return translate(sentence, home.heartbeat.language)
    return sentence
