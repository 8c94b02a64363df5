"""The switch between English and German."""

from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from agents_app.cockpit.replies import action
from agents_app.workspace.language import choose_language


@action
def choose(request: HttpRequest) -> HttpResponse:
    choose_language(request.POST.get("language", ""))
    return HttpResponseClientRefresh()
