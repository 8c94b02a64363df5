"""Read-only lists. Each row leads to the cockpit's page for it, where alone things are decided."""

from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum
from django.forms import Media
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy

from agents_app.cockpit.tags import avatar, dollars, state_pill, when
from agents_app.models import (
    Agent,
    Decision,
    Handoff,
    InstructionProposal,
    Job,
    PermissionPrompt,
    Question,
    Run,
)
from agents_app.system.text import headline


class PlainAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """An admin without actions and related fields, which needs none of Django's scripts."""

    actions = None

    @property
    def media(self) -> Media:
        return Media()


class RecordAdmin(PlainAdmin):
    """A read-only list whose rows lead to the cockpit."""

    ordering = ["-pk"]
    list_per_page = 30
    show_facets = admin.ShowFacets.NEVER

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        row = get_object_or_404(self.model, pk=object_id if object_id.isdecimal() else 0)
        return redirect(getattr(row, "decision", row))


@admin.register(Job)
class JobAdmin(RecordAdmin):
    change_list_template = "admin/jobs.html"
    list_display = ["order", "who", "status", "origin", "ordered", "cost"]
    list_filter = ["state", "agent", "origin", "created_at"]
    list_select_related = ["agent"]
    search_fields = ["text", "result"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        costs = Run.objects.filter(job=OuterRef("pk")).values("job").annotate(total=Sum("cost"))
        return Job.objects.annotate(total_cost=Subquery(costs.values("total"))).order_by("-pk")

    @admin.display(description=gettext_lazy("order"))
    def order(self, job: Job) -> str:
        return str(job)

    @admin.display(description=gettext_lazy("agent"), ordering="agent__name")
    def who(self, job: Job) -> str:
        return _named(job.agent)

    @admin.display(description=gettext_lazy("state"), ordering="state")
    def status(self, job: Job) -> str:
        return state_pill(job)

    @admin.display(description=gettext_lazy("ordered"), ordering="created_at")
    def ordered(self, job: Job) -> str:
        return when(job.created_at)

    @admin.display(description=gettext_lazy("cost"), ordering="total_cost")
    def cost(self, job: Any) -> str:
        return dollars(job.total_cost or Decimal(0))


class DecisionAdmin(RecordAdmin):
    """The list of any model that owns a decision."""

    list_display = ["title", "who", "status", "answer", "asked", "job"]
    list_filter = ["decision__state", "decision__agent", "decision__created_at"]
    list_select_related = ["decision__agent", "decision__job"]
    search_fields = ["decision__title", "decision__answer", "decision__note"]

    @admin.display(description=gettext_lazy("title"))
    def title(self, row: Any) -> str:
        return str(row.decision)

    @admin.display(description=gettext_lazy("agent"), ordering="decision__agent__name")
    def who(self, row: Any) -> str:
        return _named(row.decision.agent)

    @admin.display(description=gettext_lazy("state"), ordering="decision__state")
    def status(self, row: Any) -> str:
        return str(Decision.State(row.decision.state).label)

    @admin.display(description=gettext_lazy("answer"))
    def answer(self, row: Any) -> str:
        return headline(row.decision.answer, 60)

    @admin.display(description=gettext_lazy("asked"), ordering="decision__created_at")
    def asked(self, row: Any) -> str:
        return when(row.decision.created_at)

    @admin.display(description=gettext_lazy("job"))
    def job(self, row: Any) -> str:
        job = row.decision.job
        if job is None:
            return ""
        return format_html('<a href="{}">{}</a>', job.get_absolute_url(), headline(str(job), 40))


@admin.register(Question)
class QuestionAdmin(DecisionAdmin):
    search_fields = [*DecisionAdmin.search_fields, "text"]


admin.site.register(PermissionPrompt, DecisionAdmin)


@admin.register(InstructionProposal)
class InstructionProposalAdmin(DecisionAdmin):
    search_fields = [*DecisionAdmin.search_fields, "reason", "diff"]


class SourceFilter(admin.RelatedFieldListFilter):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.title = gettext_lazy("source")

    def queryset(self, request: HttpRequest, queryset: QuerySet[Handoff]) -> QuerySet[Handoff]:
        """Filter by who writes it. Of a request, that is the colleague who was asked."""
        if not self.lookup_val:
            return queryset
        ids = [pk for pk in self.lookup_val if pk.isdecimal() and len(pk) < 19]
        return queryset.filter(Q(asked__in=ids) | Q(asked=None, decision__agent__in=ids))


@admin.register(Handoff)
class HandoffAdmin(RecordAdmin):
    list_display = ["subject", "who", "whom", "number", "status", "proposed"]
    list_filter = ["state", ("decision__agent", SourceFilter), "recipient", "rule"]
    list_select_related = ["decision__agent", "recipient", "asked"]
    search_fields = ["case", "reason", "content", "decision__title"]

    @admin.display(description=gettext_lazy("case"), ordering="case_key")
    def subject(self, handoff: Handoff) -> str:
        return str(handoff) if handoff.asked else headline(handoff.case)

    @admin.display(description=gettext_lazy("source"), ordering="decision__agent__name")
    def who(self, handoff: Handoff) -> str:
        return _named(handoff.source)

    @admin.display(description=gettext_lazy("recipient"), ordering="recipient__name")
    def whom(self, handoff: Handoff) -> str:
        return _named(handoff.recipient)

    @admin.display(description=gettext_lazy("rule"), ordering="rule")
    def number(self, handoff: Handoff) -> str:
        return str(handoff.rule or "")

    @admin.display(description=gettext_lazy("state"), ordering="state")
    def status(self, handoff: Handoff) -> str:
        return handoff.get_state_display()

    @admin.display(description=gettext_lazy("proposed"), ordering="decision__created_at")
    def proposed(self, handoff: Handoff) -> str:
        return when(handoff.decision.created_at)


def _named(agent: Agent) -> str:
    return format_html('<span class="clip">{} {}</span>', avatar(agent), agent)
