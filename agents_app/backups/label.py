"""The first file of a backup, which says what the rest is."""

from pydantic import AwareDatetime, BaseModel, ConfigDict

FORMAT = 1
LABEL = "fleet-backup.json"

# The folders of a backup.
DATABASE = "database"
STATE = "state"
WORKSPACE = "workspace"
SESSIONS = "sessions"
BESIDE_STATE = ("erp", "peers")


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
