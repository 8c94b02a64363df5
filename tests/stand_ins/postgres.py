"""A real PostgreSQL server on loopback, with its data in a scratch folder.

with Postgres() as server:
    url = server.new_database()
"""

import atexit
import itertools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import psycopg

SCRIPT = Path(__file__).parents[2] / "scripts" / "postgres"


@cache
def programs():
    """The folder of initdb, postgres, pg_dump and the rest."""
    found = subprocess.run([SCRIPT], stdout=subprocess.PIPE, text=True, check=True)
    return Path(found.stdout.strip())


@cache
def shared_server():
    """One server for all tests of this process that do not stop it."""
    server = Postgres().__enter__()
    atexit.register(server.__exit__)
    return server


class Postgres:
    """Its URLs name a role that owns its databases and is no superuser, as on a hosted server."""

    def __init__(self):
        self.password = secrets.token_hex(12)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._numbers = itertools.count(1)
        self._process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="fleet-postgres-", dir="/tmp"))
        (self.folder / "password").write_text(self.password)
        self._as_its_user = {"cwd": self.folder, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:  # The server refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._as_its_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in [self.folder, self.folder / "password"]:
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        subprocess.run(
            [programs() / "initdb", "data", "--encoding=UTF8", "--locale=C", *options],
            stdout=subprocess.DEVNULL,
            check=True,
            **self._as_its_user,
        )
        self.start()
        self.administer(f"CREATE ROLE fleet LOGIN CREATEDB PASSWORD '{self.password}'")
        return self

    def __exit__(self, *exception):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def url(self, database, user="fleet"):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, copy_of=None):
        """The URL of an empty database, or of a copy of the idle one at another URL."""
        name = f"fleet_{next(self._numbers)}"
        template = copy_of.rpartition("/")[2] if copy_of else "template0"
        self.administer(f"CREATE DATABASE {name} OWNER fleet TEMPLATE {template}")
        return self.url(name)

    def administer(self, statement):
        with psycopg.connect(self.url("postgres", "postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def start(self):
        options = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [programs() / "postgres", "-D", "data", f"--port={self.port}", *options],
                stdout=log,
                stderr=log,
                **self._as_its_user,
            )
        deadline = time.monotonic() + 60
        while True:
            try:
                return self.administer("SELECT 1")
            except psycopg.OperationalError:
                is_starting = self._process.poll() is None and time.monotonic() < deadline
                assert is_starting, (self.folder / "log").read_text()
                time.sleep(0.05)

    def stop(self, number=signal.SIGINT):
        """SIGINT is what `pg_ctl stop` sends. SIGQUIT leaves the data as a crash would."""
        self._process.send_signal(number)
        self._process.wait(60)
