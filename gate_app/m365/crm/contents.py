"""A note and a change of fields, as they are approved and sent."""

from uuid import UUID

from django.utils.translation import gettext_lazy as _

from gate_app.approvals import presenting
from gate_app.approvals.actions import Frozen
from gate_app.m365.crm.columns import Column, Text
from gate_app.m365.crm.tables import TABLES, TableName
from gate_app.wording import Words, later

SUBJECT = Text(_("Title"), 500)
NOTE_TEXT = Text(_("Text"), 10_000, has_lines=True)


class Record(Frozen):
    table: TableName
    id: UUID
    name: str
    etag: str
    """The version that the preview was made from."""
    link: str

    @property
    def noun(self) -> Words:
        return TABLES[self.table].noun


class Note(Frozen):
    record: Record
    subject: str
    text: str


class Edit(Frozen):
    column: str
    before: str
    after: str


class Change(Frozen):
    record: Record
    currency: str
    """The name of the record's currency, if it has one."""
    edits: tuple[Edit, ...]

    def column(self, edit: Edit) -> Column:
        return TABLES[self.record.table].changeable[edit.column]

    def show(self, edit: Edit, spelt: str) -> Words:
        return spelt and later(self.column(edit).show, spelt, self.currency)

    @property
    def rows(self) -> list[presenting.Change]:
        return [
            presenting.Change(
                self.column(edit).label, self.show(edit, edit.before), self.show(edit, edit.after)
            )
            for edit in self.edits
        ]
