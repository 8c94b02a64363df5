"""Makes a request's PDF from its stored bytes, and puts a copy into the agent's inbox."""

from io import BytesIO

from django.utils.translation import gettext as _

from agents_app.crew.sync import write_following_rename
from agents_app.models import InboxFile
from agents_app.system.text import Refusal
from agents_app.workspace.inbox import INBOX
from agents_app.workspace.locale import in_english
from agents_app.workspace.paths import write_file
from gate_app.approvals.actions import Pdf
from gate_app.approvals.previews import read_preview
from gate_app.models import Approval


def make_pdf(approval: Approval) -> Pdf:
    """Make the PDF, which is a draft until this request or another try of it has been written."""
    preview = read_preview(approval.decision.checksum)
    return preview.action.make_pdf(preview.content, approval.written_number, approval.key)


def give_pdf(approval: Approval) -> str:
    """Put the PDF into the agent's inbox, and return the sentence that tells the agent.

    The inbox is the one place where the agent cannot change it.
    """
    agent, first = approval.decision.agent, approval.first_try
    folder = f"{INBOX}/{first.kind}-{first.decision.checksum[:12]}-{first.pk}"
    row = {"label": _("As a PDF: {title}").format(title=first), "marked_handled": True}
    try:
        pdf = make_pdf(approval)
        path = f"{folder}/{pdf.name}"
        for entry in (folder, path):  # Without a row, a watched inbox would start a job for it.
            InboxFile.objects.get_or_create(agent=agent, path=entry, defaults=row)
        write_following_rename(agent, lambda: write_file(agent, path, BytesIO(pdf.content)))
    except Refusal as refusal:
        with in_english():
            return f"There is no PDF, so tell the owner: {refusal}"
    if approval.written_number:
        return f"The PDF for the customer, to attach as it is: {path}"
    return f"A copy, marked as a draft: {path}. The final PDF comes with the outcome."
