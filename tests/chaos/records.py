"""Reads an installation's database from outside."""

import sqlite3
from contextlib import closing


def rows(fleet, query):
    with closing(sqlite3.connect(fleet.home / "state/fleet.sqlite3", timeout=60)) as database:
        database.row_factory = sqlite3.Row
        return database.execute(query).fetchall()
