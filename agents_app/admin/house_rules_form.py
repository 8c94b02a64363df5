"""Edits the workspace's CLAUDE.md."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from agents_app.admin.fields import FileTextField
from agents_app.text import Refusal
from agents_app.workspace.documents import read_text
from agents_app.workspace.editing import check_version, save_files, version_of
from agents_app.workspace.profile import HOUSE_RULES, house_rules_path


class HouseRulesForm(forms.Form):
    text = FileTextField(
        label=gettext_lazy("CLAUDE.md of the workspace, which every agent reads"), rows=32
    )
    version = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: Any) -> None:
        self.path = house_rules_path()
        initial = {"version": version_of([self.path]), "text": read_text(self.path, HOUSE_RULES)}
        super().__init__(data, initial=initial)

    def clean(self) -> None:
        try:
            check_version([self.path], self.cleaned_data.get("version", ""))
        except Refusal as refusal:
            self.add_error(None, str(refusal))

    def write_file(self) -> str:
        texts = {self.path: self.cleaned_data["text"]}
        save_files(texts, seen=[self.path], version=self.cleaned_data["version"])
        return HOUSE_RULES
