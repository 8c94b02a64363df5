"""Edits an agent by writing its files. Keys that the form does not show are kept."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.utils.text import format_lazy, slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy
from pydantic import ValidationError

from agents_app.admin.fields import (
    FileTextField,
    LinesField,
    RulesField,
    schedule_groups,
    wide_input,
)
from agents_app.brakes.audit.rules import overridden_grants, working_form
from agents_app.brakes.limits import check_grants, grant_fault, limits_from
from agents_app.brakes.own_settings import (
    SETTINGS,
    OwnSettings,
    SettingsSchema,
    open_settings,
    parse_rules,
    read_own_settings,
)
from agents_app.brakes.site import this_site
from agents_app.crew.instructions import instructions_path
from agents_app.crew.names import fold
from agents_app.models import Agent
from agents_app.system.text import Refusal
from agents_app.workspace.editing import check_version, save_files, version_of
from agents_app.workspace.inbox import free_name
from agents_app.workspace.manifest import (
    MANIFEST,
    Manifest,
    connection_fault,
    grantable_tools,
    open_manifest,
    read_manifest,
    tool_fault,
)
from agents_app.workspace.reading import BrokenFile, format_json, parse_json, read_text

INSTRUCTIONS = "CLAUDE.md"
BOARD = Manifest.model_fields["board"].default
BOARD_HEADINGS = gettext_lazy("| Case | Status | Next step | Due |")
MANIFEST_FIELDS = ["name", "aliases", "role", "model", "dispatcher", "board", "watch_inbox"]
GRANT_FIELDS = ["read", "write", "domains", "tools", "connections", "servers"]
RULE_FIELDS = ["allow", "ask", "deny"]
STARTING_DENY_RULES = ["Edit(./cases/*/originals/**)"]
"""As in the starter crew: documents that the owner has filed as received stay as they are."""


class AgentForm(forms.ModelForm):  # type: ignore[type-arg]
    name = forms.CharField(label=gettext_lazy("Name"), max_length=60)
    aliases = forms.CharField(
        label=gettext_lazy("Aliases"),
        required=False,
        help_text=gettext_lazy("Other names, separated by commas."),
    )
    role = forms.CharField(
        label=gettext_lazy("Role"),
        required=False,
        max_length=500,
        widget=wide_input(),
        help_text=gettext_lazy("The dispatcher routes by this."),
    )
    model = forms.CharField(
        label=gettext_lazy("Model"),
        required=False,
        help_text=gettext_lazy("Such as sonnet. Empty means the default."),
    )
    dispatcher = forms.BooleanField(
        label=gettext_lazy("Dispatcher"),
        required=False,
        help_text=gettext_lazy("Takes orders that name nobody."),
    )
    board = forms.CharField(
        label=gettext_lazy("Board"),
        required=False,
        max_length=255,
        help_text=format_lazy(
            gettext_lazy("A file in its folder. Empty means {file}."), file=BOARD
        ),
    )
    watch_inbox = forms.BooleanField(
        label=gettext_lazy("Watch inbox"),
        required=False,
        help_text=gettext_lazy("A file dropped into its inbox starts a job."),
    )
    instructions = FileTextField(label=INSTRUCTIONS)
    read = LinesField(
        label=gettext_lazy("May read"),
        help_text=gettext_lazy("One folder a line, such as ~/Documents/Prices."),
    )
    write = LinesField(
        label=gettext_lazy("May write"),
        help_text=gettext_lazy("One folder a line, such as ../team."),
    )
    domains = LinesField(
        label=gettext_lazy("Domains"),
        help_text=gettext_lazy("Reached without asking. One a line, such as *.example.com."),
    )
    tools = LinesField(
        label=gettext_lazy("Tools"),
        help_text=format_lazy(
            gettext_lazy("One a line, of {tools}."), tools=", ".join(sorted(grantable_tools))
        ),
    )
    connections = LinesField(
        label=gettext_lazy("Connections"),
        help_text=gettext_lazy("Other systems, behind the gate. One name a line."),
    )
    servers = LinesField(
        label=gettext_lazy("MCP servers"),
        help_text=gettext_lazy("Your user-level servers and connectors, one name a line."),
    )
    allow = RulesField(
        label=pgettext_lazy("permission rules", "Allow"),
        help_text=gettext_lazy("Runs without asking. One rule a line, such as Bash(pandoc *)."),
    )
    ask = RulesField(
        label=pgettext_lazy("permission rules", "Ask"),
        help_text=gettext_lazy("Comes to your desk first, such as Edit(./offers/**)."),
    )
    deny = RulesField(
        label=pgettext_lazy("permission rules", "Deny"),
        help_text=gettext_lazy("Never runs, such as Read(./private/**)."),
    )
    manifest_source = FileTextField(label=MANIFEST, rows=12)
    settings_source = FileTextField(label=SETTINGS, rows=12)
    version = forms.CharField(widget=forms.HiddenInput, required=False)

    class Meta:
        model = Agent
        fields = ["name"]

    @staticmethod
    def fieldsets(agent: Agent | None) -> list[tuple[str, dict[str, Any]]]:
        """Lay out the form. A file that cannot be read into fields is offered as text to mend."""
        manifest, rules = MANIFEST_FIELDS, RULE_FIELDS
        grants = [(_("Grants"), {"fields": GRANT_FIELDS})]
        schedules = [group.fieldset() for group in schedule_groups(agent)]
        if agent and not _is_readable(lambda: read_manifest(agent.path)):
            manifest, schedules, grants = ["manifest_source"], [], []
        if agent and not _is_readable(lambda: open_settings(agent.path).validate(SettingsSchema)):
            rules = ["settings_source"]
        return [
            (_("Who it is"), {"fields": [*manifest, "version"]}),
            (_("Instructions"), {"fields": ["instructions"]}),
            *schedules,
            *grants,
            (_("Permission rules"), {"fields": rules}),
        ]

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.agent: Agent | None = self.instance if self.instance.pk else None
        self.groups = schedule_groups(self.agent)
        for group in self.groups:
            self.fields |= group.fields()
        shown = [name for _title, part in self.fieldsets(self.agent) for name in part["fields"]]
        self.fields = {name: self.fields[name] for name in shown}
        self.written: list[str] = []
        if self.agent:
            self.initial = self._read_files(self.agent.path)
        else:
            self.initial = {"deny": "\n".join(STARTING_DENY_RULES), **self.initial}
        for group in self.groups:
            self.initial = {**self.initial, **group.initial()}

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.folder = self.agent.path if self.agent else self._new_folder()
            if self.agent:
                check_version(self._files(self.folder), self.cleaned_data["version"])
            self._check_grant_fields()
            self._check_rule_fields()
            self.schedules = self._changed_schedules()
            if not self.errors:
                self.texts = self._changed_texts()
                self._check_grants_against_rules()
        except Refusal as refusal:
            self.add_error(None, str(refusal))

    def write_files(self) -> str:
        """Write the changed files, and return the name of the agent's folder."""
        seen = self._files(self.folder)
        version = self.cleaned_data["version"] if self.agent else version_of(seen)
        with suppress(FileNotFoundError):  # If the folder was just renamed, saving refuses.
            (self.folder / SETTINGS).parent.mkdir(parents=not self.agent, exist_ok=True)
        save_files(self.texts, seen=seen, version=version)
        (self.folder / "inbox").mkdir(exist_ok=True)
        paths = self.texts if self.agent else [self.folder]
        self.written = [str(path.relative_to(settings.FLEET_WORKSPACE)) for path in paths]
        return self.folder.name

    def _check_grant_fields(self) -> None:
        """Check each grant by itself, so that a fault is shown at the field that has it."""
        for key in GRANT_FIELDS:
            for text in self.cleaned_data.get(key, []):
                if fault := _fault_of_grant(self.folder.name, key, text):
                    self.add_error(key, fault)

    def _check_rule_fields(self) -> None:
        """Replace a rule that would do nothing with the form that works, for the owner to see."""
        typed = self.data = self.data.copy()  # type: ignore[attr-defined]
        for name in RULE_FIELDS:
            rules = parse_rules(self.cleaned_data.get(name, []))
            working = [working_form(rule, self.folder, self.folder) for rule in rules]
            for rule, mended in zip(rules, working, strict=True):
                if mended != rule:
                    typed[name] = "\n".join(map(str, working))
                    fault = _(
                        "{rule} would do nothing. The rule that works is {working}, and it now "
                        "stands in its place. Save again to take it."
                    )
                    self.add_error(name, fault.format(rule=rule, working=mended))

    def _check_grants_against_rules(self) -> None:
        if not {"write", "deny"} <= self.fields.keys():
            return
        saved = OwnSettings({}, {}, {})
        with suppress(BrokenFile):
            saved = read_own_settings(self.folder)
        own = replace(saved, shared=parse_json(self._settings_text(), SETTINGS).data)
        manifest = parse_json(self._manifest_text(), MANIFEST)
        for key, fault in overridden_grants(
            limits_from(this_site(), self.folder.name, manifest, own)
        ):
            self.add_error(key, f"{fault.replace('`', '')} {_('Remove the rule, or the grant.')}")

    def _changed_schedules(self) -> list[dict[str, Any]] | None:
        if "manifest_source" in self.fields:
            return None
        typed = [entry for group in self.groups if (entry := group.read(self))]
        present = [group.schedule.model_dump() for group in self.groups if group.schedule]
        return None if typed == present else typed

    def _files(self, folder: Path) -> list[Path]:
        return [folder / MANIFEST, instructions_path(folder), folder / SETTINGS]

    def _read_files(self, folder: Path) -> dict[str, Any]:
        initial: dict[str, Any] = {"version": version_of(self._files(folder))}
        sources = ["manifest_source", "instructions", "settings_source"]
        for field, path in zip(sources, self._files(folder), strict=True):
            initial[field] = read_text(path, f"{folder.name}/{path.name}")
        if "name" in self.fields:
            manifest = read_manifest(folder)
            initial |= {**manifest.model_dump(), "aliases": ", ".join(manifest.aliases)}
            initial |= {name: "\n".join(initial[name]) for name in GRANT_FIELDS}
        if "allow" in self.fields:
            permissions = open_settings(folder).validate(SettingsSchema).permissions
            initial |= {name: "\n".join(getattr(permissions, name)) for name in RULE_FIELDS}
        return initial

    def _new_folder(self) -> Path:
        name = slugify(self.cleaned_data["name"], allow_unicode=True)
        if not name:
            raise Refusal(_("The name needs at least one letter or digit."))
        if Agent.objects.filter(folder=name, retired=True).exists():  # Its successor.
            name = slugify(free_name(name, os.listdir(settings.FLEET_WORKSPACE)), True)
        if name == "library" or (settings.FLEET_WORKSPACE / name).exists():
            raise Refusal(_("The folder {name}/ is taken. Choose another name.").format(name=name))
        return Path(settings.FLEET_WORKSPACE, name)

    def _changed_texts(self) -> dict[Path, str]:
        """Return the files to write. agent.json is last, since it makes the folder an agent."""
        changed = set(self.changed_data if self.agent else self.fields)
        needs_board = not self.agent and self.cleaned_data["board"] in ("", BOARD)
        empty_board = f"{BOARD_HEADINGS}\n|---|---|---|---|\n"
        texts = {self.folder / BOARD: empty_board} if needs_board else {}
        if "instructions" in changed:
            texts[instructions_path(self.folder)] = self.cleaned_data["instructions"]
        if changed & {*RULE_FIELDS, "settings_source"} or "settings_source" in self.fields:
            texts[self.folder / SETTINGS] = self._settings_text()
        is_edited = changed & {*MANIFEST_FIELDS, *GRANT_FIELDS} or self.schedules is not None
        if is_edited or "manifest_source" in self.fields:
            texts[self.folder / MANIFEST] = self._manifest_text()
        return texts

    def _settings_text(self) -> str:
        text: str | None = self.cleaned_data.get("settings_source")
        if text is None:
            data = open_settings(self.folder).data
            rules = {name: self.cleaned_data[name] for name in RULE_FIELDS}
            text = format_json({**data, "permissions": {**data.get("permissions", {}), **rules}})
        parse_json(text, SETTINGS).validate(SettingsSchema)
        return text

    def _manifest_text(self) -> str:
        text: str | None = self.cleaned_data.get("manifest_source")
        if text is None:
            typed = {name: self.cleaned_data[name] for name in [*MANIFEST_FIELDS, *GRANT_FIELDS]}
            typed["aliases"] = [
                name.strip() for name in typed["aliases"].split(",") if name.strip()
            ]
            typed["board"] = "" if typed["board"] == BOARD else typed["board"]
            if self.schedules is not None:
                typed["schedules"] = self.schedules
            data = {**open_manifest(self.folder).data, **typed}
            text = format_json({key: data[key] for key in data if data[key] or key not in typed})
        document = parse_json(text, MANIFEST)
        manifest = document.validate(Manifest)
        check_grants(this_site(), self.folder.name, document)
        wanted = {fold(name) for name in [manifest.name, *manifest.aliases]}
        for other in Agent.objects.crew().exclude(folder=self.folder.name).filter(broken=False):
            if taken := [name for name in [other.name, *other.aliases] if fold(name) in wanted]:
                cause = _('"{name}" is already taken by {folder}/.')
                raise Refusal(cause.format(name=taken[0], folder=other.folder))
        return text


def _fault_of_grant(folder: str, key: str, text: str) -> str:
    try:
        Manifest.model_validate({"name": "Any", key: [text]})
    except ValidationError as error:
        return f"{error.errors()[0]['msg'].removeprefix('Value error, ')}."
    if key in ("read", "write") and (cause := grant_fault(this_site(), folder, key, text)):
        return f"{text} {cause}."
    if key == "connections":
        return connection_fault(text)
    return tool_fault(text) if key == "tools" else ""


def _is_readable(read: Callable[[], object]) -> bool:
    try:
        read()
    except BrokenFile:
        return False
    return True
