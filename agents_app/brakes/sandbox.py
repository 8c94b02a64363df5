"""Whether Claude Code's sandbox can run on this machine."""

import shutil
import subprocess
import sys
import time
from functools import lru_cache

from django.utils.translation import gettext as _

RECHECK_SECONDS = 60

_works = False


def sandbox_fault() -> str:
    """Why it cannot, and how to mend that. Empty if it can."""
    global _works
    if sys.platform == "darwin":
        return ""
    missing = [name for name in ("bwrap", "socat") if not shutil.which(name)]
    if missing:
        programs = missing[0] if len(missing) == 1 else _("bwrap and socat")
        return _(
            "The sandbox needs {programs}. Install the packages bubblewrap and "
            "socat, for example with `sudo apt install bubblewrap socat`."
        ).format(programs=programs)
    complaint = None if _works else _try_bubblewrap(int(time.monotonic() / RECHECK_SECONDS))
    _works = complaint is None
    if _works:
        return ""
    return _(
        "bubblewrap cannot make a sandbox here ({complaint}). "
        "Allow it to create user namespaces; on Ubuntu that takes an AppArmor profile for bwrap."
    ).format(complaint=complaint)


@lru_cache(maxsize=1)
def _try_bubblewrap(period: int) -> str | None:
    """What it complains of, or None if it works."""
    command = ["bwrap", "--ro-bind", "/", "/", "--unshare-all", "--proc", "/proc", "true"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return done.stderr.decode(errors="replace").strip() if done.returncode else None
