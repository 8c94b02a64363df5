"""Warns the owner where a yes might write something a second time."""

from collections.abc import Iterator
from contextlib import suppress

from django.utils.translation import gettext as _

from agents_app.text import Refusal
from gate_app.approvals.previews import Preview, read_preview
from gate_app.models import Approval

State = Approval.State


def warnings_for(approval: Approval, preview: Preview) -> Iterator[str]:
    if approval.repeats:
        yield f"{approval.repeats.fault} {_still_sought(approval, preview)}"
    yield from _maybe_there(approval, preview)
    yield from _written_before(approval, preview)


def _still_sought(approval: Approval, preview: Preview) -> str:
    if preview.action.is_document:
        sentences = _(
            "It may have been written all the same. Fleet keeps looking for the reference {key} "
            "in {target}, and has not found it so far, which proves nothing. "
            "Look there yourself before you order a second try."
        )
    else:
        sentences = _(
            "It may have been written all the same. Fleet keeps looking for it "
            "in {target}, and has not found it so far, which proves nothing. "
            "Look there yourself before you order a second try."
        )
    return sentences.format(key=approval.key, target=preview.target)


def _maybe_there(approval: Approval, preview: Preview) -> Iterator[str]:
    unknown = Approval.objects.filter(state=State.UNKNOWN, kind=approval.kind, repeats=None)
    for other in unknown.exclude(key=approval.key).filter(decision__agent=approval.decision.agent):
        if other != approval.replaces and _title_now(other) != preview.title:
            continue
        if preview.action.is_document:
            yield _("An earlier version may be there already, under {key}.").format(key=other.key)
        else:
            yield _("An earlier version may be there already.")


def _title_now(approval: Approval) -> str:
    """The stored title may be in another language."""
    with suppress(Refusal):
        return read_preview(approval.decision.checksum).title
    return approval.decision.title


def _written_before(approval: Approval, preview: Preview) -> Iterator[str]:
    written = Approval.objects.filter(state=State.WRITTEN)
    if same := written.filter(decision__checksum=approval.decision.checksum).first():
        if number := preview.action.shown_number(same.number):
            yield _("The very same was written before, as {number}.").format(number=number)
        else:
            yield _("The very same was written before.")
    elif approval.replaces and approval.replaces.number:
        if number := preview.action.shown_number(approval.replaces.number):
            sentence = _("The last version is written already as {number}, and not undone.")
            yield sentence.format(number=number)
        else:
            yield _("The last version is written already, and not undone.")
