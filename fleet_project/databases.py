"""Django's settings for the database."""

from importlib.util import find_spec
from pathlib import Path

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

PATIENCE_SECONDS = 20
"""How long a writer waits for its turn, and anyone for a server that is restarting."""

SQLITE = "django.db.backends.sqlite3"
POSTGRESQL = "django.db.backends.postgresql"


def database_settings(url: str | None, state: Path) -> dj_database_url.DBConfig:
    database: dj_database_url.DBConfig = (
        _parse(url) if url else {"ENGINE": SQLITE, "NAME": str(state / "fleet.sqlite3")}
    )
    if database["ENGINE"] == SQLITE:
        database["NAME"] = str(state.parent / database["NAME"])  # A relative one starts at home.
        # With anything less than all three, concurrent writers get "database is locked".
        database["OPTIONS"] = {
            "init_command": "PRAGMA journal_mode=WAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": PATIENCE_SECONDS,
        }
        return database
    if not find_spec("psycopg"):
        raise ImproperlyConfigured(
            "FLEET_DATABASE_URL names PostgreSQL, but its driver is missing. "
            "Install Fleet again, or run: pip install 'psycopg[binary]'"
        )
    database["ENGINE"] = "fleet_project.postgresql"
    database["OPTIONS"] = {
        "application_name": "fleet",
        "connect_timeout": 5,
        "keepalives_idle": 30,
        "gssencmode": "disable",  # On macOS, looking for Kerberos tickets crashes a forked worker.
        **database.get("OPTIONS", {}),
    }
    return database


def _parse(url: str) -> dj_database_url.DBConfig:
    """No message repeats the URL, because it holds a password."""
    try:
        database = dj_database_url.parse(url.strip())
    except ValueError:
        database = {}
    if database.get("ENGINE") not in (SQLITE, POSTGRESQL) or not (
        database["NAME"] or "service" in database.get("OPTIONS", {})
    ):
        raise ImproperlyConfigured(
            "FLEET_DATABASE_URL must read postgresql://USER:PASSWORD@HOST:PORT/DATABASE or "
            "sqlite:////PATH. In a password, write / ? # @ % as %2F %3F %23 %40 %25."
        )
    return database
