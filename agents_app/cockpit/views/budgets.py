"""The Budgets page."""

from django.http import Http404, HttpRequest, HttpResponse


def budgets(request: HttpRequest) -> HttpResponse:
    raise Http404


def lift(request: HttpRequest) -> HttpResponse:
    raise Http404
