"""Teams for one owner's personal chat with the bot, with their OneDrive and an Entra of its own."""

import json
import re
import secrets
import threading
import time
from datetime import UTC, datetime
from html import escape
from itertools import count
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from tests.stand_ins.entra import Entra
from tests.stand_ins.https import Answer, StandIn, trusting_variables

RESOURCE = "https://api.botframework.com"
MAX_BYTES = 80_000
RATE_LIMITS = [(1, 7), (2, 8), (30, 60), (3600, 1800)]
ADAPTIVE_CARD = "application/vnd.microsoft.card.adaptive"
CONSENT_CARD = "application/vnd.microsoft.teams.card.file.consent"
FILE_CARD = "application/vnd.microsoft.teams.card.file.info"

# What a text message shows on desktop, iOS and Android alike.
TAGS = {"b", "strong", "i", "em", "code", "pre", "blockquote", "a", "br"}
SCHEMA = "http://schema.skype.com"

REQUIRED = {
    "AdaptiveCard": ["version"],
    "TextBlock": ["text"],
    "RichTextBlock": ["inlines"],
    "TextRun": ["text"],
    "Container": ["items"],
    "ColumnSet": [],
    "Column": [],
    "FactSet": ["facts"],
    "Table": [],
    "TableRow": [],
    "TableCell": ["items"],
    "ActionSet": ["actions"],
    "Input.Text": ["id"],
    "Input.Toggle": ["id", "title"],
    "Input.ChoiceSet": ["id", "choices"],
    "Action.Submit": [],
    "Action.OpenUrl": ["url"],
    "Action.ShowCard": ["card"],
}
CHILDREN = ["body", "items", "inlines", "columns", "rows", "cells", "actions"]


def error(status, code, message, headers=None):
    return Answer(status, {"error": {"code": code, "message": message}}, headers or {})


def markup(message):
    """The elements of a message in the format "xml", under one root."""
    return ElementTree.fromstring(f"<text>{message['text'].replace('<br>', '<br/>')}</text>")


def shown(message):
    """A message's text as the owner sees it. Plain text shows all its marks."""
    if message.get("textFormat") != "xml":
        return message["text"]
    root = markup(message)
    assert {element.tag for element in root.iterfind(".//*")} <= TAGS
    for element in root.iter("br"):
        element.text = "\n"
    return "".join(root.itertext())


def elements(element):
    """A card's element and all that it holds."""
    yield element
    for name in CHILDREN:
        if (name, element.get("type")) != ("columns", "Table"):
            for child in element.get(name, []):
                yield from elements(child)
    if "card" in element:
        yield from elements({"version": "1.5", **element["card"]})


def card_fault(card):
    if card.get("type") != "AdaptiveCard" or not re.fullmatch(r"1\.[0-5]", card.get("version", "")):
        return "It is no Adaptive Card up to version 1.5."
    for element in elements(card):
        kind = element.get("type")
        if kind not in REQUIRED:
            return f"Unknown element {kind}."
        if missing := [name for name in REQUIRED[kind] if name not in element]:
            return f"{kind} lacks {missing[0]}."
        if not isinstance(element.get("text", ""), str):
            return f"The text of {kind} is no string."
    ids = [element["id"] for element in elements(card) if "id" in element]
    return "An id is used twice." if len(ids) > len(set(ids)) else None


class Teams(StandIn):
    app_id = "0b6f5c1e-3d52-4a8e-8f17-6c9d2e4a7b30"
    app_secret = "the-bot's-secret"
    owner_id = "9a3e7d14-62b8-4c05-a1f9-5e0c8b2d6f47"
    conversation_id = "a:1owner/chat"

    def __init__(self, entra=None):
        super().__init__()
        self.entra = entra or Entra()
        self.entra.apps[self.app_id] = self.app_secret
        self.tenant_id = self.entra.tenant
        self.messages = []
        """The bot's messages as they now stand, each with its `id`."""
        self.uploads = {}
        self.downloads = {}
        """The bytes, or an `Answer`, for each path. Clear it to let the links expire."""
        self.upload_sessions = {}
        self.mishaps = []
        """What the next requests get instead: an `Answer`, or a function of the real handler."""
        self.rate_limits = RATE_LIMITS
        self.throttled = 0
        self._arrivals = []
        self._ids = count(int(time.time() * 1000))
        self._lock = threading.Lock()

    def __enter__(self):
        self.entra.__enter__()
        return super().__enter__()

    def __exit__(self, *error):
        self.entra.__exit__(*error)
        super().__exit__(*error)

    @property
    def environment(self):
        return {
            "FLEET_TEAMS_APP_ID": self.app_id,
            "FLEET_TEAMS_APP_SECRET": self.app_secret,
            "FLEET_TEAMS_TENANT_ID": self.tenant_id,
            "FLEET_TEAMS_OWNER_ID": self.owner_id,
            "FLEET_TEAMS_AUTHORITY": self.entra.url,
            "FLEET_TEAMS_HOSTS": self.url.removeprefix("https://"),
        }

    @property
    def ca_pem(self):
        return Path(trusting_variables()["SSL_CERT_FILE"]).read_text()

    @property
    def service_url(self):
        return f"{self.url}/emea/"

    @property
    def texts(self):
        return [shown(message) for message in self.messages if "text" in message]

    def says(self, text, files=None, pictures=(), html=None):
        """`files` maps names to bytes. `pictures` are bytes pasted into the message."""
        attachments = [{"contentType": "text/html", "content": html or f"<p>{escape(text)}</p>"}]
        for name, content in (files or {}).items():
            address = self._serve("/drive/download", content) + "?tempauth=link-secret"
            info = {"downloadUrl": address, "uniqueId": secrets.token_hex(8)}
            kind = "application/vnd.microsoft.teams.file.download.info"
            attachments.append({"contentType": kind, "name": name, "content": info})
        for content in pictures:
            address = self._serve("/emea/v3/attachments", content)
            attachments.append({"contentType": "image/*", "contentUrl": address})
        return self._from_owner("message", text=text, textFormat="plain", attachments=attachments)

    def forwards(self, passage, words="", *, shape="both", **more):
        """Where a bot finds the passage is not documented: in the text, the HTML or both."""
        quotation = f'<blockquote itemtype="{SCHEMA}/Forward"><p>{escape(passage)}</p></blockquote>'
        if shape == "text":
            return self.says(f"{words}{quotation}") | {"attachments": []}
        text = f"{words}\r\n{passage}" if shape == "both" else words
        return self.says(text, html=f"<p>{escape(words)}</p>\r\n{quotation}", **more)

    def replies(self, message, words, *, shape="entity", **more):
        """Teams marks a reply with an entity. Older clients run the quotation into the text."""
        preview = shown(message)[:200] if "text" in message else None
        if shape == "entity":
            quoted = {"messageId": message["id"], "preview": preview}
            activity = self.says(words, **more)
            activity["text"] = f'<quoted messageId="{message["id"]}"/> {words}'
            return activity | {"entities": [{"type": "quotedReply", "quotedReply": quoted}]}
        html = (
            f'<blockquote itemscope="" itemtype="{SCHEMA}/Reply" itemid="{message["id"]}">'
            f'<strong itemprop="mri">Fleet</strong><p itemprop="preview">{escape(preview or "")}'
            f"</p></blockquote><p>{escape(words)}</p>"
        )
        return self.says(f"Fleet\r\n{preview or ''}\r\n{words}", html=html, **more)

    def links(self, title, address, before="", after=""):
        """The text has only the title."""
        link = f'<a href="{escape(address)}" title="{escape(address)}">{escape(title)}</a>'
        return self.says(f"{before}{title}{after}", html=f"<p>{before}{link}{after}</p>")

    def sends_emoji(self, emoji):
        address = "https://statics.teams.cdn.office.net/evergreen-assets/20_f.png"
        image = f'<img itemscope="" itemtype="{SCHEMA}/Emoji" src="{address}" alt="{emoji}">'
        activity = self.says("", html=f"<p><span>{image}</span></p>")
        activity["attachments"].append({"contentType": "image/*", "contentUrl": address})
        return activity

    def sends_voice_clip(self):
        html = (
            f'<div><span itemid="1" itemscope="" itemtype="{SCHEMA}/InputExtension"></span></div>'
        )
        return self.says("", html=html) | {"text": None}

    def edits(self, activity, text, event="editMessage"):
        """An edit has the id of its message, and need not have its attachments."""
        return self._change(activity, "messageUpdate", event) | {"text": text}

    def deletes(self, activity):
        return self._change(activity, "messageDelete", "softDeleteMessage")

    def _change(self, activity, kind, event):
        data = {"eventType": event, "tenant": {"id": self.tenant_id}}
        return self._from_owner(kind, id=activity["id"], channelData=data)

    def presses(self, message, title, /, **inputs):
        card = list(elements(message["attachments"][0]["content"]))
        [button] = [
            one for one in card if (one["type"], one.get("title")) == ("Action.Submit", title)
        ]
        fields = {one["id"] for one in card if one["type"].startswith("Input.")}
        assert inputs.keys() <= fields, f"The card has only these inputs: {fields}"
        value = inputs | button.get("data", {})
        return self._from_owner("message", replyToId=message["id"], value=value)

    def accepts_file(self, message):
        [card] = message["attachments"]
        path = f"/drive/upload/{secrets.token_hex(8)}"
        self.upload_sessions[path] = (card["name"], card["content"]["sizeInBytes"])
        place = {
            "name": card["name"],
            "uploadUrl": f"{self.url}{path}?tempauth=link-secret",
            "contentUrl": f"{self.url}/drive/files/{card['name']}",
            "uniqueId": secrets.token_hex(8),
            "fileType": PurePosixPath(card["name"]).suffix.lstrip("."),
        }
        return self._consent(message, "accept", uploadInfo=place)

    def declines_file(self, message):
        return self._consent(message, "decline")

    def installs(self):
        return self._from_owner("installationUpdate", action="add")

    def _consent(self, message, action, **more):
        context = message["attachments"][0]["content"][f"{action}Context"]
        value = {"type": "fileUpload", "action": action, "context": context, **more}
        fields = {"name": "fileConsent/invoke", "replyToId": message["id"], "value": value}
        return self._from_owner("invoke", **fields)

    def _from_owner(self, kind, **fields):
        return {
            "type": kind,
            "id": str(next(self._ids)),
            "timestamp": datetime.now(UTC).isoformat(),
            "channelId": "msteams",
            "serviceUrl": self.service_url,
            "from": {"id": "29:owner", "name": "Owner", "aadObjectId": self.owner_id},
            "recipient": {"id": f"28:{self.app_id}", "name": "Fleet"},
            "conversation": {
                "id": self.conversation_id,
                "conversationType": "personal",
                "tenantId": self.tenant_id,
            },
            "channelData": {"tenant": {"id": self.tenant_id}},
            **fields,
        }

    def _serve(self, folder, content):
        path = f"{folder}/{secrets.token_hex(8)}"
        self.downloads[path] = content
        return self.url + path

    def answer(self, request):
        with self._lock:
            if not self.mishaps:
                return self._handle(request)
            mishap = self.mishaps.pop(0)
            return mishap(lambda: self._handle(request)) if callable(mishap) else mishap

    def _handle(self, request):
        if request.path.startswith("/drive/"):
            if "Authorization" in request.headers or "tempauth" not in request.query:
                return error(401, "unauthenticated", "The link alone must be used.")
            return self._upload(request) if request.method == "PUT" else self._download(request)
        if not self.entra.accepts(request, RESOURCE):
            return Answer(401, {"message": "Authorization has been denied for this request."})
        if request.method == "GET":
            return self._download(request)
        route = re.fullmatch(r"/emea/v3/conversations/(.+)/activities(?:/(\w+))?", request.path)
        if not route or route[1] != self.conversation_id:
            return error(404, "ConversationNotFound", "Conversation not found.")
        return self._throttle() or self._take(request, route[2])

    def _throttle(self):
        now = time.monotonic()
        for seconds, limit in self.rate_limits:
            if (
                len(self._arrivals) >= limit
                and (wait := self._arrivals[-limit] + seconds - now) > 0
            ):
                self.throttled += 1
                return error(429, "Throttled", "Too many requests.", {"Retry-After": f"{wait:.3f}"})
        self._arrivals.append(now)
        return None

    def _take(self, request, activity_id):
        activity = json.loads(request.body)
        if len(json.dumps(activity, ensure_ascii=False).encode("utf-16-le")) > MAX_BYTES:
            return error(413, "MessageSizeTooBig", "Message size too large.")
        if fault := self._fault_in(activity):
            return error(400, "BadArgument", fault)
        if request.method == "POST":
            self.messages.append(activity | {"id": str(next(self._ids))})
            return Answer(201, {"id": self.messages[-1]["id"]})
        for position, message in enumerate(self.messages):
            if request.method == "PUT" and message["id"] == activity_id:
                self.messages[position] = activity | {"id": activity_id}
                return Answer(200, {"id": activity_id})
        return error(404, "ActivityNotFoundInConversation", "Activity not found.")

    def _fault_in(self, activity):
        attachments = activity.get("attachments", [])
        if activity.get("type") != "message":
            return "Unknown activity type."
        if not (activity.get("text", "").strip() or attachments):
            return "Activity must include non empty 'text' field or at least 1 attachment."
        return next(filter(None, map(self._attachment_fault, attachments)), None)

    def _attachment_fault(self, attachment):
        kind, content = attachment.get("contentType"), attachment.get("content", {})
        if kind == ADAPTIVE_CARD:
            return card_fault(content)
        if kind == CONSENT_CARD:
            is_whole = attachment.get("name") and content.get("sizeInBytes")
            return None if is_whole else "A consent card needs a name and a size."
        if kind == FILE_CARD:
            is_whole = attachment.get("contentUrl") and content.get("uniqueId")
            return None if is_whole and attachment["name"] in self.uploads else "Unknown file."
        return "Unknown attachment type."

    def _download(self, request):
        content = self.downloads.get(request.path, Answer(401))
        if isinstance(content, Answer):
            return content
        return Answer(200, content, {"Content-Type": "application/octet-stream"})

    def _upload(self, request):
        if request.path not in self.upload_sessions:
            return error(404, "itemNotFound", "The upload session was not found.")
        name, size = self.upload_sessions[request.path]
        is_whole = request.headers["Content-Range"] == f"bytes 0-{size - 1}/{size}"
        if not is_whole or len(request.body) != size:
            return error(400, "invalidRange", "The Content-Range header is missing or wrong.")
        del self.upload_sessions[request.path]
        self.uploads[name] = request.body
        return Answer(201, {"name": name, "size": size})
