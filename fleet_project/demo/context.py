"""Tells every page that it belongs to the demo."""

import os
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from fleet_project.demo.phone import bubbles
from fleet_project.demo.scripts import EXAMPLES

TENANT_PAGES = "FLEET_DEMO_TENANT_PAGES"
"""The variable with the address at which the invented tenant shows its records."""


def demo(request: HttpRequest) -> dict[str, Any]:
    if not settings.FLEET_DEMO:
        return {}
    return {
        "demo": True,
        "demo_home": settings.FLEET_HOME,
        "demo_orders": list(EXAMPLES),
        "demo_chat": bubbles,
        "demo_tenant": os.getenv(TENANT_PAGES),
    }
