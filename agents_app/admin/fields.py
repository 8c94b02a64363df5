"""Form fields for what is kept in files."""

from typing import Any

from django import forms

from agents_app.text import Refusal
from agents_app.workspace.documents import MAX_DOCUMENT_BYTES
from agents_app.workspace.rules import Rule


def wide_input() -> forms.TextInput:
    return forms.TextInput({"class": "vLargeTextField"})


class FileTextField(forms.CharField):
    """A whole file. Browsers send CRLF whatever the file had."""

    def __init__(
        self, *, rows: int = 24, limit: int = MAX_DOCUMENT_BYTES // 4, **options: Any
    ) -> None:
        widget = forms.Textarea({"rows": rows, "class": "source", "spellcheck": "false"})
        super().__init__(widget=widget, required=False, strip=False, max_length=limit, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class LinesField(FileTextField):
    """A list, one item a line."""

    def __init__(self, *, rows: int = 2, **options: Any) -> None:
        super().__init__(rows=rows, **options)

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class RulesField(LinesField):
    """Permission rules."""

    def __init__(self, **options: Any) -> None:
        super().__init__(rows=4, **options)

    def clean(self, value: Any) -> list[str]:
        rules = super().clean(value)
        try:
            return [str(Rule.parse(rule)) for rule in rules]
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
