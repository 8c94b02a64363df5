"""The page that lists, exports and erases all that Fleet has of a customer."""

import tempfile
from typing import Any

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from agents_app.customers.erasure.erasing import erase
from agents_app.customers.erasure.planning import Plan, export, plan_erasure
from agents_app.customers.names import tidy
from agents_app.system.text import Refusal


@never_cache
def erasure(request: HttpRequest) -> HttpResponseBase:
    name = request.GET.get("name", "")
    try:
        if request.method == "POST":
            return _erase(request, name)
        plan = plan_erasure(name)
    except Refusal as refusal:
        context = {"name": name, "refusal": refusal}
        return render(request, "customers/erasure.html", context, status=400)
    if "export" in request.GET:
        file = tempfile.TemporaryFile(dir=settings.FLEET_STATE)  # noqa: SIM115
        export(plan, file)
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename="customer.zip")
    return render(request, "customers/erasure.html", _context(plan))


def _erase(request: HttpRequest, name: str) -> HttpResponse:
    if tidy(request.POST.get("typed", "")).casefold() != tidy(name).casefold():
        raise Refusal(_("Nothing was erased. To confirm, type the name: {name}").format(name=name))
    checksum = request.POST.get("checksum", "")
    plan = erase(name, checksum, replace_backups="replace_backups" in request.POST)
    return render(request, "customers/erasure.html", {"plan": plan, "name": name, "is_done": True})


def _context(plan: Plan) -> dict[str, Any]:
    return {"plan": plan, "name": plan.name, "groups": plan.groups}
