"""Writes an approved note or change to Dataverse, finds it there, and reads it back."""

from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, UUID, uuid5

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from agents_app.text import Refusal
from gate_app.approvals.actions import Target, Writer
from gate_app.approvals.permits import was_tried
from gate_app.approvals.presenting import deviations
from gate_app.m365.config import dataverse_url
from gate_app.m365.crm.contents import NOTE_TEXT, SUBJECT, Change, Note, Record
from gate_app.m365.crm.records import find_row, read_record
from gate_app.m365.crm.tables import TABLES
from gate_app.m365.door import ApiError, dataverse
from gate_app.wording import Words

NOTES = "annotations"
GONE = _("It is no longer there.")


def crm_target() -> Target:
    return Target("Dynamics 365", urlsplit(dataverse_url()).netloc)


class NoteWriter(Writer[Note]):
    """The note's id follows from the key, so Dataverse itself refuses a second one."""

    def __init__(self) -> None:
        self.target = crm_target()

    def write(self, key: str, content: Note) -> str:
        record = content.record
        _require_unchanged(record)
        note = {
            "annotationid": str(_note_id(key)),
            "subject": content.subject,
            "notetext": content.text,
            f"objectid_{TABLES[record.table].singular}@odata.bind": f"/{record.table}({record.id})",
        }
        try:
            dataverse().call("POST", f"/{NOTES}", json=note)
        except ApiError as error:
            # An earlier try may have landed since the gate looked.
            if error.status != 412 or not self.find(key, content):
                raise
        return note["annotationid"]

    def find(self, key: str, content: Note) -> list[str]:
        return [str(_note_id(key))] if find_row(NOTES, _note_id(key), ["subject"]) else []

    def differences(self, number: str, content: Note) -> list[Words]:
        row = find_row(NOTES, UUID(number), ["subject", "notetext", "_objectid_value"])
        if row is None:
            return [GONE]
        labels = [SUBJECT.label, NOTE_TEXT.label, _("Record")]
        approved = [content.subject, content.text, str(content.record.id)]
        stored = [
            SUBJECT.spell(row.get("subject")),
            NOTE_TEXT.spell(row.get("notetext")),
            row.get("_objectid_value") or "",
        ]
        return deviations(
            dict(zip(labels, approved, strict=True)), dict(zip(labels, stored, strict=True))
        )


class ChangeWriter(Writer[Change]):
    """With If-Match, the write can land only on the version that was previewed, and so once."""

    def __init__(self) -> None:
        self.target = crm_target()

    def write(self, key: str, content: Change) -> str:
        record = content.record
        values = {
            edit.column: content.column(edit).to_json(edit.after) if edit.after else None
            for edit in content.edits
        }
        route, headers = f"/{record.table}({{}})", {"If-Match": record.etag}
        try:
            dataverse().call("PATCH", route, str(record.id), json=values, headers=headers)
        except ApiError as error:
            if error.status in (404, 412):
                _require_unchanged(record)
            raise
        return str(record.id)

    def find(self, key: str, content: Change) -> list[str]:
        """A field bears no key. Until Fleet has tried, the right values are someone else's."""
        differences = self.differences(str(content.record.id), content)
        return [str(content.record.id)] if was_tried(key) and not differences else []

    def differences(self, number: str, content: Change) -> list[Words]:
        columns = [edit.column for edit in content.edits]
        row = find_row(content.record.table, content.record.id, columns)
        if row is None:
            return [GONE]
        stored = {}
        for edit in content.edits:
            column = content.column(edit)
            stored[column.label] = content.show(edit, column.spell(row.get(edit.column)))
        return deviations({one.label: one.after for one in content.rows}, stored)


def _note_id(key: str) -> UUID:
    return uuid5(NAMESPACE_URL, f"urn:fleet:note:{key}")


def _require_unchanged(record: Record) -> None:
    if read_record(record.table, record.id)["@odata.etag"] != record.etag:
        cause = _("The {kind} has changed since the preview, so it needs a new one.")
        raise Refusal(format_lazy(cause, kind=record.noun))
