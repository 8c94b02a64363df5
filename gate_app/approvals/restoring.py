"""The gate's part in a backup: the ledger's anchor, and approvals that may have been used since."""

from contextlib import suppress

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents_app.backups.registry import Part, Restoration, register_part
from gate_app.approvals.ledger import anchor_path
from gate_app.approvals.permits import permit_folder, spend
from gate_app.approvals.requests import offer_second_try
from gate_app.approvals.states import move
from gate_app.models import Approval

UNUSED = [Approval.State.APPROVED, Approval.State.SENDING]


@register_part
class Gate(Part):
    read_first = (anchor_path().name,)

    def settle(self, restoration: Restoration) -> None:
        _drop_later_permits()
        unused = list(Approval.objects.filter(state__in=UNUSED).order_by("pk"))
        for approval in unused:
            with suppress(FileExistsError):
                spend(approval)
            cause = _("Fleet was restored from a backup made before this was written.")
            move(approval, UNUSED, Approval.State.UNKNOWN, fault=cause, due_at=restoration.made_at)
            offer_second_try(approval)
        if unused:
            note = ngettext(
                "{count} approved write may have been made since. Fleet looks for it, and writes "
                "it only if you approve it again.",
                "{count} approved writes may have been made since. Fleet looks for them, and "
                "writes them only if you approve them again.",
                len(unused),
            )
            restoration.notes.append(note.format(count=len(unused)))


def _drop_later_permits() -> None:
    """Files are copied after the rows. A new request must not inherit one by its number."""
    known = {str(pk) for pk in Approval.objects.values_list("pk", flat=True)}
    for path in permit_folder().glob("*"):
        if path.stem.isdecimal() and path.stem not in known:
            path.unlink()
