"""`fleet voice`: transcribes a recording, and takes it as a voice note."""

import sys
import uuid
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.management.base import FAILED, FleetCommand, job_data
from agents_app.system.text import Refusal
from agents_app.workspace.reading import cause_of_error
from relay_app.cloud.envelopes import Envelope
from relay_app.cloud.settings import MAX_AUDIO_BYTES
from relay_app.models import Incoming
from relay_app.teams.intake import accept
from relay_app.voice.model import NoModel, download_and_wait
from relay_app.voice.transcription import transcribe


class Command(FleetCommand):
    help = "Transcribe a recording, and take it as a voice note."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="Such as an m4a, mp3, wav or ogg file.")

    def handle(self, *, file: Path, **options: Any) -> None:
        spoken_at = timezone.now()
        try:
            with file.open("rb") as recording:
                audio = recording.read(MAX_AUDIO_BYTES + 1)
        except OSError as error:
            raise Refusal(f"{file}: {cause_of_error(error)}.") from None
        try:
            text = transcribe(audio)
        except NoModel:
            self.stderr.write(_("Downloading Whisper's model. This happens only once."))
            download_and_wait()
            text = transcribe(audio)
        note = accept(
            Envelope(id=str(uuid.uuid4()), source="voice", spoken_at=spoken_at, text=text)
        )
        job = job_data(note.job) if note.job else None
        data = {"text": note.text, "state": note.state, "outcome": note.outcome, "job": job}
        heard = _("Heard: {text}").format(text=note.text or _("nothing"))
        self.show(data, f"{heard}\n{note.outcome}")
        if note.state != Incoming.State.TAKEN:
            sys.exit(FAILED)
