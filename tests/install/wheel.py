"""What a wheel has to carry: every committed file of the product, whatever its kind."""

import sys
import zipfile
from pathlib import Path

from tests.git import git

ROOT = Path(__file__).parents[2]
PACKAGES = ["fleet_project", "agents_app", "gate_app", "relay_app"]
MOVED_INTO_THE_PROJECT = ["templates", "agents"]


def missing_from(wheel):
    wanted = {*_files(PACKAGES), *(f"fleet_project/{f}" for f in _files(MOVED_INTO_THE_PROJECT))}
    with zipfile.ZipFile(wheel) as archive:
        return sorted(wanted - set(archive.namelist()))


def _files(folders):
    return [path for path in git(ROOT, "ls-files", *folders).splitlines() if (ROOT / path).exists()]


if __name__ == "__main__":
    sys.exit("\n".join(f"The wheel lacks {path}." for path in missing_from(sys.argv[1])) or None)
