"""The Backups page."""

from django.http import Http404, HttpRequest, HttpResponse


def backups(request: HttpRequest) -> HttpResponse:
    raise Http404
