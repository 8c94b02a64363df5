"""`scripts/installs`: installs Fleet as its users do, and gives each installation the main job."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.install.user import User
from tests.install.walk import walk
from tests.install.wheel import ROOT, missing_from


def from_wheel(user):
    user.pip("wheel", "--no-deps", "--wheel-dir", user.home, ROOT)
    (wheel,) = user.home.glob("fleet-*.whl")
    assert not (missing := missing_from(wheel)), f"The wheel lacks {missing}"
    user.pip("install", "--no-compile", wheel)


def from_git(user):
    user.pip("install", "--no-compile", f"git+{ROOT.as_uri()}")


WAYS = {"wheel": from_wheel, "git": from_git}

parser = argparse.ArgumentParser(prog="scripts/installs", description=__doc__)
parser.add_argument("--only", choices=WAYS, help="Default: both. git takes the last commit.")
parser.add_argument(
    "--python",
    default="/usr/bin/python3" if User.is_root else sys.executable,
    help="For the new environments. Run as root, it must be one that nobody can run too.",
)
options = parser.parse_args()

for name in [options.only] if options.only else WAYS:
    started = time.monotonic()
    # Not /tmp, which the agents' sandbox treats unlike a home.
    with tempfile.TemporaryDirectory(prefix="fleet-install-", dir="/var/tmp") as scratch:
        user = User(Path(scratch))
        subprocess.run([options.python, "-m", "venv", user.venv], check=True)
        WAYS[name](user)
        user.pip("check")
        walk(user)
    print(f"{name}: passed as {user.name}, in {time.monotonic() - started:.0f} s", flush=True)
