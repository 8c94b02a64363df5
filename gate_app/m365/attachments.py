"""Attaches a file to a draft, once."""

from base64 import b64encode
from contextlib import suppress

from agents_app.text import Refusal
from gate_app.m365.door import UnknownOutcome, graph
from gate_app.m365.transfers import CHUNK_BYTES, MEBIBYTE

SESSION_FROM_BYTES = 3 * MEBIBYTE


def attach(draft: str, name: str, content: bytes) -> str:
    """`draft` is an id. The draft exists by now, so a fault is reported beside it."""
    try:
        if not _is_attached(draft, name):
            _send_attachment(draft, name, content)
    except Refusal as refusal:
        return f"{name} is NOT attached, so tell the owner: {refusal}"
    except UnknownOutcome:
        with suppress(Refusal):
            if _is_attached(draft, name):
                return f"{name} is attached: the answer was lost, but a look-up found it."
        return f"It is unknown whether {name} is attached. Tell the owner to check."
    return f"{name} is attached."


def _is_attached(draft: str, name: str) -> bool:
    route = "/me/messages/{}/attachments"
    rows, _ = graph().pages(route, draft, params={"$select": "name,isInline"}, limit=500)
    return any(row["name"] == name and not row["isInline"] for row in rows)


def _send_attachment(draft: str, name: str, content: bytes) -> None:
    door, route = graph(), "/me/messages/{}/attachments"
    if len(content) < SESSION_FROM_BYTES:
        file = {"name": name, "contentBytes": b64encode(content).decode()}
        kind = {"@odata.type": "#microsoft.graph.fileAttachment"}
        door.call("POST", route, draft, json=kind | file)
        return
    item = {"AttachmentItem": {"attachmentType": "file", "name": name, "size": len(content)}}
    session = door.call("POST", f"{route}/createUploadSession", draft, json=item)
    door.upload(session.json()["uploadUrl"], content, CHUNK_BYTES)
