"""What stands before every page: the owner's sign-in, a limit on size, and the workspace."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from agents_app.jobs.missing import workspace_fault
from agents_app.workspace.inbox import MAX_ATTACHMENT_BYTES

MAX_REQUEST_BYTES = MAX_ATTACHMENT_BYTES + 2_000_000


def is_owner(user: Any) -> bool:
    return bool(user and user.is_active and user.is_superuser)


def may_open(user: Any, view: Callable[..., Any]) -> bool:
    return not getattr(view, "login_required", True) or is_owner(user)


class OwnerRequiredMiddleware(LoginRequiredMiddleware):
    def process_view(
        self, request: HttpRequest, view_func: Callable[..., Any], *arguments: Any, **named: Any
    ) -> HttpResponseBase | None:
        if may_open(request.user, view_func):
            return None
        if request.headers.get("HX-Request"):
            return HttpResponseClientRedirect(reverse("sign-in"))
        return redirect("sign-in")


def refuse_oversize_requests(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
            limit = _("The limit is {limit} MB of files at a time.").format(
                limit=MAX_ATTACHMENT_BYTES // 1_000_000
            )
            return HttpResponse(limit, status=413, content_type="text/plain")
        return get_response(request)

    return middleware


def refuse_edits_without_workspace(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """A new agent or a profile would begin a second workspace where the first one belongs."""

    def middleware(request: HttpRequest) -> HttpResponse:
        editors = (reverse("admin:index"), reverse("welcome"))
        is_edit = request.method == "POST" and request.path.startswith(editors)
        if is_edit and is_owner(request.user) and (fault := workspace_fault()):
            return HttpResponse(fault, status=503, content_type="text/plain; charset=utf-8")
        return get_response(request)

    return middleware
