"""The text that an agent is writing just now. It grows many times a second, so it is a file."""

from pathlib import Path

from django.conf import settings

from agents_app import doorbell


def extend_draft(job_id: int, text: str) -> None:
    path = _path(job_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(text.encode())
    doorbell.ring_now(doorbell.COCKPIT, doorbell.DRAFT, job_id=job_id)


def read_draft(job_id: int) -> str:
    try:
        return _path(job_id).read_bytes().decode(errors="ignore")  # Its last letter may be half.
    except FileNotFoundError:
        return ""


def drop_draft(job_id: int) -> None:
    _path(job_id).unlink(missing_ok=True)


def _path(job_id: int) -> Path:
    return settings.FLEET_STATE / "run" / "drafts" / str(job_id)
