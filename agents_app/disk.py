"""Whether the disk under the home has room to work."""

import shutil

from django.conf import settings
from django.utils.translation import gettext as _

RESERVE_BYTES = 100_000_000
"""No job starts on less, so that what has been accepted can still be recorded."""


def disk_fault() -> str:
    """Empty if there is room."""
    if not settings.FLEET_STATE.is_dir():
        return ""
    free = shutil.disk_usage(settings.FLEET_STATE).free
    if free >= RESERVE_BYTES:
        return ""
    return _(
        "The disk is full: {free} MB are left for {home}, and Fleet needs {reserve} MB. "
        "What it has accepted is kept, and goes on once there is room."
    ).format(free=free // 10**6, home=settings.FLEET_HOME, reserve=RESERVE_BYTES // 10**6)


def refusal_for_disk() -> str:
    """For whoever's request has failed. Empty if the disk is not to blame."""
    fault = disk_fault()
    return fault and _("This could not be done. {fault}").format(fault=fault)
