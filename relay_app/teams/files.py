"""Fetches the files that the owner sends. Those that go the other way are in `offers`."""

from contextlib import suppress
from typing import Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.utils.translation import gettext as _

from agents_app.text import Refusal, headline, storable
from agents_app.transfers import TooLarge
from agents_app.workspace.inbox import MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS
from relay_app.teams.activities import VOICE_CLIP, Activity, Attachment
from relay_app.teams.connector import current_connector
from relay_app.teams.faults import NotNow, UnclearAnswer
from relay_app.teams.offers import offer_file, take_consent

__all__ = ["fetch_files", "offer_file", "take_consent"]

DOWNLOAD_INFO = "application/vnd.microsoft.teams.file.download.info"

# Teams calls each pasted picture "image/*", and gives it no name.
_PICTURES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"GIF8": ".gif", b"RIFF": ".webp"}


def fetch_files(activity: Activity) -> tuple[list["File[Any]"], list[str]]:
    """The files that came whole, and a sentence for each that did not."""
    files: list[File[Any]] = []
    problems = []
    for attachment in activity.files:
        try:
            if len(files) == MAX_ATTACHMENTS:
                raise Refusal(_("An order takes {limit} files.").format(limit=MAX_ATTACHMENTS))
            files.append(_fetch(attachment, MAX_ATTACHMENT_BYTES - sum(one.size for one in files)))
        except (Refusal, NotNow, UnclearAnswer) as error:
            problem = _("{file} did not arrive. {cause}")
            problems.append(problem.format(file=_label(attachment), cause=error))
    return files, problems


def _fetch(attachment: Attachment, room: int) -> "File[Any]":
    is_picture = attachment.content_type.startswith("image/")
    if attachment.content_type == DOWNLOAD_INFO and isinstance(attachment.content, dict):
        address = str(attachment.content.get("downloadUrl"))
    elif is_picture:
        address = attachment.content_url
    elif _is_voice_clip(attachment):
        raise Refusal(
            _("Teams keeps voice clips from bots. Dictate the text, or use the Shortcut.")
        )
    else:
        raise Refusal(_("Teams gives bots no way to read it. Upload it as a file."))
    try:
        content = _download(address, room, signed=is_picture)
    except TooLarge:
        limit = MAX_ATTACHMENT_BYTES // 1_000_000
        raise Refusal(
            _("It is too large: an order takes {limit} MB in all.").format(limit=limit)
        ) from None
    suffix = next((end for start, end in _PICTURES.items() if content.startswith(start)), "")
    return ContentFile(content, name=attachment.name or f"image{suffix}")


def _download(address: str, room: int, *, signed: bool) -> bytes:
    connector = current_connector()
    with suppress(NotNow, UnclearAnswer):  # A second try mends a stale token or connection.
        return connector.download(address, room, signed=signed)
    return connector.download(address, room, signed=signed)


def _is_voice_clip(attachment: Attachment) -> bool:
    return attachment.content_type.startswith((VOICE_CLIP, "audio/"))


def _label(attachment: Attachment) -> str:
    if attachment.name.strip():
        return headline(storable(attachment.name))
    if attachment.content_type.startswith("image/"):
        return _("A picture")
    return _("A voice clip") if _is_voice_clip(attachment) else _("An attachment")
