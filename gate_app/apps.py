"""Plugs the gate's tools, kinds of decision and checks into the core's registries."""

from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

PLUG_INS = [
    "approvals.kinds",
    "approvals.restoring",
    "erp.restoring",
    "erp.action",
    "erp.tools",
    "checks",
    "m365.checks",
    "m365.calendar",
    "m365.mail",
    "m365.drafts",
    "m365.transcripts",
    "m365.files",
    "m365.upload",
    "m365.crm.reading",
    "m365.crm.actions",
    "m365.crm.previewing",
]


class GateConfig(AppConfig):
    name = "gate_app"
    verbose_name = _("Gate")

    def ready(self) -> None:
        for module in PLUG_INS:
            import_module(f"{self.name}.{module}")
