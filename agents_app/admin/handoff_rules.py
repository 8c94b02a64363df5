"""The admin's pages for the handoff rules."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from agents_app.admin.rule_forms import (
    RuleForm,
    SourceForm,
    replace_rule,
    rules_path,
    rules_version,
    save_rules,
)
from agents_app.handoffs.members import find_member
from agents_app.handoffs.rules import RULES, read_rules
from agents_app.jobs.crew import refresh_crew
from agents_app.text import Refusal
from agents_app.workspace.documents import read_text


def rule_urls() -> list[URLPattern]:
    pages: list[tuple[str, Callable[..., HttpResponse], str]] = [
        ("", list_rules, "handoff_rules"),
        ("add/", edit_rule, "handoff_rule"),
        ("<int:number>/", edit_rule, "handoff_rule"),
        ("text/", edit_source, "handoff_rules_text"),
    ]
    return [
        path(f"handoff-rules/{route}", admin.site.admin_view(view), name=name)
        for route, view, name in pages
    ]


def list_rules(request: HttpRequest) -> HttpResponse:
    try:
        rules = read_rules()
    except Refusal:
        return redirect("admin:handoff_rules_text")
    crew = refresh_crew()
    rows = [
        (rule, [(name, find_member(crew, name)) for name in (rule.source, rule.recipient)])
        for rule in rules
    ]
    return _page(request, "handoff_rules", _("Handoff rules"), rows=rows)


def edit_rule(request: HttpRequest, number: int | None = None) -> HttpResponse:
    version, fault = rules_version(), ""
    try:
        initial = _values_of(number)
    except Refusal as refusal:
        if request.method != "POST":
            messages.error(request, str(refusal))
            return redirect("admin:handoff_rules")
        initial, fault = {}, str(refusal)  # What was typed stays on the page.

    form = RuleForm(request.POST or None, refresh_crew(), {**initial, "version": version})
    deletes = "delete" in request.POST and number is not None
    if not fault and (deletes or form.is_valid()):
        try:
            rule = None if deletes else form.as_rule()
            replace_rule(number, rule, request.POST.get("version", ""))
            outcome = _("The rule was deleted.") if deletes else _("The rule was saved.")
            messages.success(request, outcome)
            return redirect("admin:handoff_rules")
        except Refusal as refusal:
            fault = str(refusal)
    title = (
        _("Add a handoff rule")
        if number is None
        else _("Handoff rule {number}").format(number=number)
    )
    return _page(request, "handoff_rule", title, form=form, fault=fault, number=number)


def edit_source(request: HttpRequest) -> HttpResponse:
    """A file that is not even text gets no form, since saving that would empty it."""
    form, fault = None, ""
    try:
        initial = {"version": rules_version(), "text": read_text(rules_path(), RULES)}
        form = SourceForm(request.POST or None, initial=initial)
        if form.is_valid():
            save_rules(**form.cleaned_data, message=f"Edit {RULES} in the admin")
            messages.success(request, _("The rules were saved."))
            return redirect("admin:handoff_rules")
        read_rules()
    except Refusal as refusal:
        fault = str(refusal)
    return _page(request, "handoff_rules_text", _("Handoff rules"), form=form, fault=fault)


def _values_of(number: int | None) -> dict[str, Any]:
    rules = {rule.number: rule for rule in read_rules()}
    if number is None:
        return {"number": max(rules, default=0) + 1, "starts_work": True}
    if number not in rules:
        raise Refusal(_("{file} has no rule {number}.").format(file=RULES, number=number))
    return RuleForm.values_of(rules[number])


def _page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    context = {**admin.site.each_context(request), "title": title, **context}
    return render(request, f"admin/{template}.html", context)
