"""Plugs the relay into the core's registries."""

from importlib import import_module

from django.apps import AppConfig

PLUG_INS: list[str] = ["chat.notifier", "peers.tools", "restoring", "checks"]


class RelayAppConfig(AppConfig):
    name = "relay_app"
    verbose_name = "Relay"

    def ready(self) -> None:
        for module in PLUG_INS:
            import_module(f"{self.name}.{module}")
