"""`fleet erase` lists what Fleet has of a customer, exports it, and erases it."""

import os
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.customers.erasure.erasing import erase
from agents_app.customers.erasure.planning import Plan, export, plan_erasure
from agents_app.management.base import FleetCommand
from agents_app.system.text import Refusal
from agents_app.workspace.reading import cause_of_error


class Command(FleetCommand):
    help = "List all that Fleet has of a customer, and with --yes erase it for good."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--yes", action="store_true", help="Erase. This cannot be undone.")
        parser.add_argument("--checksum", help="Erase only if the list still has this checksum.")
        parser.add_argument("--export", type=Path, metavar="FILE", help="First write a ZIP file.")
        parser.add_argument(
            "--replace-backups",
            action="store_true",
            help="Afterwards make a new backup, and delete Fleet's earlier ones.",
        )

    def handle(self, *, name: str, yes: bool, checksum: str | None, **options: Any) -> None:
        plan = plan_erasure(name)
        goes, groups = plan.goes, plan.groups
        if options["export"]:
            _export(plan, options["export"])
        if yes:
            plan = erase(
                name, checksum or plan.checksum, replace_backups=options["replace_backups"]
            )
        data = {
            "customer": plan.name,
            "erased": yes,
            "checksum": plan.checksum,
            "names": plan.scope.names,
            "goes": {key: list(map(asdict, items)) for key, items in goes.items()},
            "commits": plan.history.touched,
            "stays": list(map(asdict, plan.stays)),
        }
        lines = [_("Names: {names}").format(names=", ".join(plan.scope.names))]
        for _key, heading, items in [*groups, ("stays", _("What stays"), plan.stays)]:
            lines += ["", f"{heading} ({len(items)})"] if items else []
            lines += [f"  {item.place}  {item.note}".rstrip() for item in items]
        lines += [
            "",
            _("Commits to rewrite: {count}").format(count=plan.history.touched),
            _last_words(plan, yes),
        ]
        self.show(data, "\n".join(lines))


def _export(plan: Plan, path: Path) -> None:
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            export(plan, file)
    except OSError as error:
        raise Refusal(
            _("{path} cannot be written: {cause}.").format(path=path, cause=cause_of_error(error))
        ) from error


def _last_words(plan: Plan, is_erased: bool) -> str:
    if is_erased:
        return _("{name} is erased, except for what stays.").format(name=plan.name)
    command = f"fleet erase {shlex.quote(plan.name)} --yes --checksum {plan.checksum}"
    return _(
        "Nothing is erased yet. To erase exactly this for good, run:\n  {command}\n"
        "Add --replace-backups to replace Fleet's own backups with a new one."
    ).format(command=command)
