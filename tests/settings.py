"""The project's settings, kept away from the home and the variables of whoever runs the tests."""

import os

for name in [name for name in os.environ if name.startswith(("FLEET_", "Q_CLUSTER", "PG"))]:
    del os.environ[name]
os.environ.update(FLEET_HOME="/nonexistent/fleet", FLEET_TIME_ZONE="Europe/Berlin")

if os.environ.get("TEST_DATABASE") == "postgresql":
    from tests.stand_ins.postgres import shared_server

    os.environ["FLEET_DATABASE_URL"] = shared_server().new_database()

from fleet_project.settings import *  # noqa: E402, F403
