"""The Schedules page."""

from django.http import Http404, HttpRequest, HttpResponse


def schedules(request: HttpRequest) -> HttpResponse:
    raise Http404


def run_now(request: HttpRequest) -> HttpResponse:
    raise Http404


def cancel_follow_up(request: HttpRequest) -> HttpResponse:
    raise Http404
