"""A note and a change of fields as kinds of outgoing action."""

from django.utils.translation import gettext as _

from agents_app.text import headline
from gate_app.approvals.actions import Action, register_action
from gate_app.approvals.presenting import NOTHING
from gate_app.m365.crm.contents import NOTE_TEXT, SUBJECT, Change, Note, Record
from gate_app.m365.crm.writers import ChangeWriter, NoteWriter
from gate_app.wording import lowered


@register_action
class NoteAction(Action[Note]):
    name = "crm-note"
    schema = Note
    template = "gate/crm_note.html"
    is_document = False

    def title(self, content: Note) -> str:
        return _("Note on {record}: {subject}").format(
            record=headline(content.record.name), subject=headline(content.subject, 80)
        )

    def fields(self, content: Note) -> dict[str, str]:
        note = {str(SUBJECT.label): content.subject, str(NOTE_TEXT.label): content.text}
        return _naming(content.record) | note

    def writer(self) -> NoteWriter:
        return NoteWriter()


@register_action
class ChangeAction(Action[Change]):
    name = "crm-change"
    schema = Change
    template = "gate/crm_change.html"
    is_document = False

    def title(self, content: Change) -> str:
        labels = ", ".join(lowered(row.label) for row in content.rows)
        return _("Change to {record}: {fields}").format(
            record=headline(content.record.name), fields=headline(labels, 80)
        )

    def fields(self, content: Change) -> dict[str, str]:
        values = {str(row.label): str(row.after or NOTHING) for row in content.rows}
        return _naming(content.record) | values

    def lines(self, content: Change) -> list[str]:
        """Before and after have a line each, so that no value can pass for both."""
        lines = [f"{label}: {name}" for label, name in _naming(content.record).items()]
        before, after = _("{label}, before: {value}"), _("{label}, after: {value}")
        for row in content.rows:
            lines.append(before.format(label=row.label, value=row.before or NOTHING))
            lines.append(after.format(label=row.label, value=row.after or NOTHING))
        return lines

    def writer(self) -> ChangeWriter:
        return ChangeWriter()


def _naming(record: Record) -> dict[str, str]:
    return {str(record.noun).capitalize(): record.name}
