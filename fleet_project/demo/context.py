"""Tells every page that it belongs to the demo."""

import os
import shlex
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from fleet_project.demo.day import steps_of_the_day
from fleet_project.demo.phone import bubbles
from fleet_project.demo.scripts import further_orders

TENANT_PAGES = "DEMO_TENANT_PAGES"
"""The variable with the address at which the invented tenant shows its records."""


def demo(request: HttpRequest) -> dict[str, Any]:
    if not settings.FLEET_DEMO:
        return {}
    return {
        "demo": True,
        "demo_home": shlex.quote(str(settings.FLEET_HOME)),
        "demo_day": steps_of_the_day,
        "demo_examples": further_orders,
        "demo_chat": bubbles,
        "demo_tenant": os.getenv(TENANT_PAGES),
    }
