"""Plugs the core's own tools and kinds of decision into the registries."""

from importlib import import_module

from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps

PLUG_INS = [
    *("jobs.questions", "jobs.permissions", "jobs.instructions", "jobs.tools", "jobs.checks"),
    *("handoffs.kinds", "handoffs.tools", "handoffs.occasions", "handoffs.drops"),
    *("handoffs.checks", "office.tools", "jobs.budgets", "schedules.clock", "schedules.tools"),
    *("search.indexing", "backups.daily"),
]


class AgentsConfig(AppConfig):
    name = "agents_app"
    verbose_name = "Fleet"
    default = True

    def ready(self) -> None:
        for module in PLUG_INS:
            import_module(f"{self.name}.{module}")


class FleetAdminConfig(admin_apps.SimpleAdminConfig):
    """Without autodiscovery, only processes that serve pages load the admin, and only Fleet's."""

    default = False
    default_site = "agents_app.cockpit.admin_site.FleetAdminSite"
