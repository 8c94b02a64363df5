"""Builds Adaptive Cards in which text stays text, and each button has a secret of its own."""

import re
import secrets
from typing import Any, Self

from relay_app.chat.replies import teams_is_on
from relay_app.digests import digest_of
from relay_app.models import Button
from relay_app.teams.formatting import Run, read_markdown
from relay_app.teams.outbox import card_activity, fits, queue

_FULL_WIDTH = {ord(mark): ord(mark) + 0xFEE0 for mark in "[]*_{}`<>"}


class Card:
    def __init__(self, title: str) -> None:
        self._title = title
        self._body = [_paragraph(title, weight="Bolder", size="Medium")]
        self._actions: list[dict[str, Any]] = []
        self._buttons: list[Button] = []

    def say(self, text: str, **style: Any) -> Self:
        """Teams drops a line break inside a block, so each line is one."""
        first, *rest = text.split("\n")
        self._body.append(_paragraph(first, **style))
        self._body += [{**_paragraph(line, **style), "spacing": "None"} for line in rest]
        return self

    def say_formatted(self, markdown: str) -> Self:
        for position, line in enumerate(read_markdown(markdown)):
            runs = [part for run in line for part in _runs(run.text, **_style_of(run))]
            self._body.append(_block(runs) | ({"spacing": "None"} if position else {}))
        return self

    def field(self, name: str, placeholder: str) -> Self:
        self._body.append({"type": "Input.Text", "id": name, "placeholder": placeholder})
        return self

    def choices(self, name: str, labels: list[str], *, multiple: bool) -> Self:
        """Their values are positions. A label is read as Markdown, so its marks get look-alikes."""
        choices = [
            {"title": label.translate(_FULL_WIDTH), "value": str(position)}
            for position, label in enumerate(labels)
        ]
        options = {"style": "expanded", "isMultiSelect": multiple, "choices": choices}
        self._body.append({"type": "Input.ChoiceSet", "id": name, **options})
        return self

    def button(self, label: str, act: Button.Act, **binding: Any) -> Self:
        secret = secrets.token_urlsafe(24)
        self._actions.append({"type": "Action.Submit", "title": label, "data": {"secret": secret}})
        self._buttons.append(Button(digest=digest_of(secret), label=label, act=act, **binding))
        return self

    @property
    def activity(self) -> dict[str, Any]:
        card = {
            "type": "AdaptiveCard",
            "version": "1.5",
            "body": self._body,
            "actions": self._actions,
            "msteams": {"width": "Full"},
        }
        return card_activity(card, self._title)

    @property
    def fits(self) -> bool:
        return fits(self.activity)

    def queue(self, **about: Any) -> None:
        if teams_is_on():
            outgoing = queue(self.activity, summary=self._title, **about)
            for button in self._buttons:
                button.card = outgoing
            Button.objects.bulk_create(self._buttons)


def _paragraph(text: str, **style: Any) -> dict[str, Any]:
    return _block(_runs(text, **style))


def _block(runs: list[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "RichTextBlock", "inlines": runs or _runs(" ")}


def _runs(text: str, **style: Any) -> list[dict[str, Any]]:
    """A TextRun knows no Markdown, but would fill in {{DATE(...)}} unless that is cut in two."""
    parts = re.split(r"(?<={)(?={)", text)
    return [{"type": "TextRun", "text": part, **style} for part in parts if part]


def _style_of(run: Run) -> dict[str, Any]:
    style = {
        "weight": run.bold and "Bolder",
        "italic": run.italic,
        "fontType": run.code and "Monospace",
        "selectAction": run.is_address and {"type": "Action.OpenUrl", "url": run.text},
    }
    return {name: value for name, value in style.items() if value}
