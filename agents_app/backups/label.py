"""The files of a backup that say what the rest is."""

import hashlib
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ConfigDict

FORMAT = 1
FORMAT_WITHOUT_CREDENTIALS = 2
"""A release that knows only the first would restore it and say nothing of what it lacks."""
LABEL = "fleet-backup.json"

# The folders of a backup.
DATABASE = "database"
STATE = "state"
WORKSPACE = "workspace"
HISTORY = f"{WORKSPACE}/.git"
SESSIONS = "sessions"
BESIDE_STATE = ("erp", "peers")

# Below state/, in a backup without credentials.
WITHHELD = "withheld.json"
FLEET_ID = "fleet-id"


class Label(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int
    release: str
    made_at: AwareDatetime
    home: str
    workspace: str
    user_home: str
    migrations: list[tuple[str, str]]
    """Those that the database had, each as its app and name."""
    rows: dict[str, int]
    """By table."""


class Withheld(BaseModel):
    """Files go by their names in the backup."""

    variables: set[str] = set()
    files: set[str] = set()
    masked: set[str] = set()


def fleet_id(state: Path) -> str:
    """What a fleet keeps through every restore. It is the digest of its first key."""
    if (state / FLEET_ID).exists():
        return (state / FLEET_ID).read_text()
    key = state / "secret_key"
    return hashlib.sha256(key.read_bytes()).hexdigest() if key.exists() else ""
