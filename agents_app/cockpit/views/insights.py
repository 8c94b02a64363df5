"""The Insights page."""

from django.http import Http404, HttpRequest, HttpResponse


def insights(request: HttpRequest) -> HttpResponse:
    raise Http404
