"""Makes a double click count once, whichever button it hits.

A page that sends the same request twice in a row, the second while the first runs or just after,
gets the first one's reply again. The cockpit is one process, so it keeps these in memory.
"""

import math
import threading
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.urls import reverse

REPEAT_SECONDS = 1


@dataclass
class _Press:
    content: object
    done: threading.Event = field(default_factory=threading.Event)
    done_at: float = math.inf
    reply: HttpResponse | None = None


class RepeatedPressMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self._latest: dict[object, _Press] = {}
        self._lock = threading.Lock()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        page = _page_of(request)
        if page is None:
            return self.get_response(request)
        press = _Press(_content_of(request))
        first = self._first_like(press, page)
        if first is not press:
            first.done.wait()
            return _copy(first.reply) if first.reply else self.get_response(request)
        try:
            response = self.get_response(request)
            # What was refused did nothing, and may be tried again at once.
            if response.status_code < 400 and not response.streaming:
                press.reply = _copy(response)
            return response
        finally:
            press.done_at = time.monotonic()
            press.done.set()

    def _first_like(self, press: _Press, page: object) -> _Press:
        """Only a page's latest press counts, so that Pause, Resume, Pause ends paused."""
        with self._lock:
            since = time.monotonic() - REPEAT_SECONDS
            self._latest = {key: one for key, one in self._latest.items() if one.done_at > since}
            if page not in self._latest or self._latest[page].content != press.content:
                self._latest[page] = press
            return self._latest[page]


def _page_of(request: HttpRequest) -> object:
    """Django masks the CSRF token anew for each page. A script sends the cookie's, unmasked."""
    # The order box asks who would get the order all the time, which is not a press.
    if request.method != "POST" or request.path == reverse("recipient"):
        return None
    if not request.user.is_authenticated:
        return None
    token = request.POST.get("csrfmiddlewaretoken") or request.headers.get("X-CSRFToken", "")
    return (request.session.session_key, token) if len(token) == CSRF_TOKEN_LENGTH else None


def _content_of(request: HttpRequest) -> object:
    files = [(file.name, file.size) for _, files in request.FILES.lists() for file in files]
    return request.get_full_path(), dict(request.POST.lists()), files


def _copy(response: HttpResponse) -> HttpResponse:
    copy = HttpResponse(response.content, status=response.status_code, headers=response.headers)
    copy.cookies = deepcopy(response.cookies)
    return copy
