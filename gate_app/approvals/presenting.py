"""What the owner is shown of a request. All of its content comes from the stored bytes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.text import Refusal
from gate_app.approvals.previews import Preview, read_preview
from gate_app.approvals.warnings import warnings_for
from gate_app.models import Approval
from gate_app.wording import Words, later

State = Approval.State

NOTHING = gettext_lazy("nothing")

Label = TypeVar("Label", bound=Words)


@dataclass(frozen=True)
class Change:
    label: Words
    before: Words
    after: Words

    def __str__(self) -> str:
        return f"{self.label}: {self.before or NOTHING} → {self.after or NOTHING}"


@dataclass(frozen=True)
class Presentation:
    approval: Approval
    preview: Preview | None
    """None if the stored bytes are not the ones that were requested."""
    warnings: list[str]
    changes: list[Change] = field(default_factory=list)


def present(approval: Approval) -> Presentation:
    try:
        preview = read_preview(approval.decision.checksum)
    except Refusal as refusal:
        return Presentation(
            approval, None, [_("{cause} It cannot be approved.").format(cause=refusal)]
        )
    changes = []
    with suppress(Refusal):
        if approval.replaces:
            before = read_preview(approval.replaces.decision.checksum)
            changes = compare(before.fields, preview.fields)
    warnings = list(warnings_for(approval, preview)) if approval.state == State.PENDING else []
    return Presentation(approval, preview, warnings, changes)


def compare(before: Mapping[Label, Words], after: Mapping[Label, Words]) -> list[Change]:
    pairs = {label: (before.get(label, ""), after.get(label, "")) for label in [*after, *before]}
    return [Change(label, old, new) for label, (old, new) in pairs.items() if old != new]


def deviations(approved: Mapping[Label, Words], stored: Mapping[Label, Words]) -> list[Words]:
    """For `Writer.differences`."""
    return [later(_deviation, change) for change in compare(approved, stored)]


def _deviation(change: Change) -> str:
    return _("{label}: approved {approved}, stored {stored}").format(
        label=change.label, approved=change.before or NOTHING, stored=change.after or NOTHING
    )
