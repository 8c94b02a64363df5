"""Django's settings for the database."""

from pathlib import Path

import dj_database_url


def database_settings(url: str | None, state: Path) -> dj_database_url.DBConfig:
    database: dj_database_url.DBConfig = (
        dj_database_url.parse(url)
        if url
        else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(state / "fleet.sqlite3")}
    )
    if database["ENGINE"].endswith("sqlite3"):
        # With anything less than all three, concurrent writers get "database is locked".
        database["OPTIONS"] = {
            "init_command": "PRAGMA journal_mode=WAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
        }
    return database
