"""`fleet gate`"""

import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.management.base import FAILED, FleetCommand, table
from agents_app.system.text import Refusal
from agents_app.workspace.reading import cause_of_error
from gate_app.approvals.ledger import export_ledger
from gate_app.approvals.verification import first_fault
from gate_app.models import Approval, LedgerEntry


class Command(FleetCommand):
    help = "List the requests for approval, verify the ledger, or export it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=["list", "verify", "export"])
        parser.add_argument("file", nargs="?", type=Path, help="For export. Default: the output.")

    def handle(self, *, action: str | None, file: Path | None, **options: Any) -> None:
        if action == "verify":
            self._verify()
        elif action == "export":
            self._export(file)
        else:
            self._list()

    def _list(self) -> None:
        approvals = Approval.objects.select_related("decision__agent").order_by("-pk")
        data = [
            {
                "id": one.pk,
                "agent": one.decision.agent.name,
                "title": one.decision.title,
                "checksum": one.decision.checksum,
                **{name: getattr(one, name) for name in ["state", "key", "number", "fault"]},
                "differences": one.differences,
            }
            for one in approvals
        ]
        rows = table([one.pk, one.get_state_display(), one.number, one] for one in approvals)
        self.show(data, rows or _("No approval has been asked for yet."))

    def _verify(self) -> None:
        number, cause = first_fault() or (None, "")
        count = LedgerEntry.objects.count()
        text = _("Entry {number}: {cause}").format(number=number, cause=cause) if number else cause
        self.show(
            {"ok": not cause, "entries": count, "bad_entry": number, "cause": cause},
            text
            or _("The ledger's {count} entries and all approval files are sound.").format(
                count=count
            ),
        )
        if cause:
            sys.exit(FAILED)

    def _export(self, path: Path | None) -> None:
        if self.wants_json:
            self.show(list(LedgerEntry.objects.order_by("number").values()), "")
        elif path is None:
            export_ledger(sys.stdout)
        else:
            try:
                # With the byte order mark, Excel reads the file as UTF-8.
                with path.open("x", encoding="utf-8-sig", newline="") as file:
                    export_ledger(file)
            except OSError as error:
                raise Refusal(f"{path}: {cause_of_error(error)}.") from None
