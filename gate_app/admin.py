"""Read-only lists of the approvals and of the ledger, and the pages for connections."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from agents_app.admin.records import DecisionAdmin, RecordAdmin
from agents_app.desk.kinds import kind_of
from agents_app.models import Decision, StandingApproval
from agents_app.search.spelling import MAX_QUERY_LENGTH, read_query, spellings
from agents_app.system.text import headline
from agents_app.workspace.locale import ENGLISH, current_language
from gate_app.approvals.actions import word_target
from gate_app.connections.pages import ConnectionAdmin
from gate_app.models import Approval, Connection, LedgerEntry

admin.site.register(Connection, ConnectionAdmin)

_FACTS = {
    "title": pgettext_lazy("ledger", "title"),
    "kind": pgettext_lazy("ledger", "kind"),
    "answer": pgettext_lazy("ledger", "answer"),
    "note": pgettext_lazy("ledger", "note"),
    "channel": pgettext_lazy("ledger", "channel"),
    "who": pgettext_lazy("ledger", "who"),
    "device": pgettext_lazy("ledger", "device"),
    "effect": pgettext_lazy("ledger", "effect"),
    "target": pgettext_lazy("ledger", "target"),
    "key": pgettext_lazy("ledger", "key"),
    "number": pgettext_lazy("ledger", "number"),
    "fault": pgettext_lazy("ledger", "fault"),
    "cause": pgettext_lazy("ledger", "cause"),
    "differences": pgettext_lazy("ledger", "differences"),
    "entries": pgettext_lazy("ledger", "entries"),
}
_SENTENCES = {"effect", "fault", "differences"}
"""The facts that the ledger holds as English sentences. A page in another language quotes them."""


@admin.register(Approval)
class ApprovalAdmin(DecisionAdmin):
    list_display = ["title", "who", "state", "number", "asked", "job"]
    list_filter = ["state", "decision__agent", "decision__created_at"]
    search_fields = [*DecisionAdmin.search_fields, "decision__checksum", "key", "number"]


class EventFilter(admin.SimpleListFilter):
    title = _("event")
    parameter_name = "event"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        events = LedgerEntry.objects.order_by("event").values_list("event", flat=True).distinct()
        return [(event, str(LedgerEntry.EVENTS.get(event, event))) for event in events]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(event=self.value()) if self.value() else queryset


@admin.register(LedgerEntry)
class LedgerAdmin(RecordAdmin):
    list_display = ["__str__", "at", "agent", "particulars", "short_hash"]
    list_filter = [EventFilter, "at"]
    search_fields = ["agent", "checksum", "hash", "detail"]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[LedgerEntry], search_term: str
    ) -> tuple[QuerySet[LedgerEntry], bool]:
        """Match as Fleet's search does. The database would miss "ü", which its JSON escapes."""
        terms = read_query(search_term[:MAX_QUERY_LENGTH])
        if not terms:
            return queryset, False
        found = []
        for pk, *columns, detail in queryset.values_list("pk", *self.search_fields):
            text = " ".join(spellings(" ".join([*columns, *detail, *map(str, detail.values())])))
            if all(any(form in text for form in term) for term in terms):
                found.append(pk)
        return queryset.filter(pk__in=found), False

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        entry = get_object_or_404(LedgerEntry, pk=object_id if object_id.isdecimal() else 0)
        if not Decision.objects.filter(pk=entry.decision).exists():
            self.message_user(request, _("What this entry is about has been erased."))
            return redirect("admin:gate_app_ledgerentry_changelist")
        return redirect("decision", entry.decision)

    @admin.display(description=_("particulars"))
    def particulars(self, entry: LedgerEntry) -> str:
        """List an entry's facts. It holds them in English, and its decision has the owner's."""
        is_english = current_language() == ENGLISH
        worded = {} if is_english else _worded_facts(entry)
        facts = []
        for name, text in entry.detail.items():
            if text and name != "signature":
                is_quoted = name in _SENTENCES and not is_english
                form = '{}: <q lang="en">{}</q>' if is_quoted else "{}: {}"
                shown = headline(worded.get(name, text), 90)
                facts.append([format_html(form, _FACTS.get(name, name), shown)])
        return format_html_join(" · ", "{}", facts)

    @admin.display(description=_("hash"))
    def short_hash(self, entry: LedgerEntry) -> str:
        return entry.hash[:10]


def _worded_facts(entry: LedgerEntry) -> dict[str, str]:
    """Word the facts of an entry that its decision has too, in the active language."""
    decision = Decision.objects.filter(pk=entry.decision).first()
    if decision is None:
        return {}
    ends = dict(StandingApproval.End.choices)
    return {
        "title": decision.title,
        "kind": str(kind_of(decision).noun),
        "answer": decision.answer_in_words,
        "channel": decision.where,
        "target": word_target(entry.detail.get("target", "-")),
        "cause": str(ends.get(entry.detail.get("cause"), entry.detail.get("cause"))),
    }
