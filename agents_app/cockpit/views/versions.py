"""A file's earlier versions, and bringing one back."""

from contextlib import suppress
from pathlib import PurePosixPath

from django.core.paginator import Paginator
from django.core.signing import BadSignature, Signer
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from agents_app.cockpit.replies import action, say
from agents_app.cockpit.views.files import inert, serve
from agents_app.jobs.undo import restore_version
from agents_app.models import Agent, Change
from agents_app.text import Refusal, storable
from agents_app.workspace.failed_reads import noting_failure
from agents_app.workspace.file_history import (
    fetch_versions,
    list_versions,
    place_of,
    read_diff,
    sides_of,
)
from agents_app.workspace.git import GitError
from agents_app.workspace.paths import resolve
from agents_app.workspace.places import NOTHING, Content, Place, keep_content, places_of
from agents_app.workspace.versions import VERSIONS

PAGE_SIZE = 20


def of_file(request: HttpRequest, folder: str, path: str) -> HttpResponse:
    agent = get_object_or_404(Agent, folder=folder)
    try:
        [place] = places_of([agent.path.resolve() / resolve(agent, path)], agent)
    except Refusal as refusal:
        context = {"agent": agent, "path": PurePosixPath(path), "refusal": refusal}
        return render(request, "crew/file.html", context, status=404)
    return _list(request, place)


def of_change(request: HttpRequest, pk: int) -> HttpResponse:
    """This way leads also to a file that is no longer granted, or whose name is not UTF-8."""
    return _list(request, place_of(get_object_or_404(Change, pk=pk)))


def change_diff(request: HttpRequest, pk: int) -> HttpResponse:
    change = get_object_or_404(Change, pk=pk)
    try:
        context = {"diff": read_diff(*sides_of(change))}
    except (Refusal, GitError) as refusal:
        context = {"refusal": str(refusal)}
    return render(request, "jobs/diff.html", context)


def diff(request: HttpRequest, token: str) -> HttpResponse:
    """What restoring this version would change."""
    place, content = _read_token(token)
    present = _present(place)
    try:
        context = {"diff": read_diff(present if present.is_kept else NOTHING, content)}
    except (Refusal, GitError) as refusal:
        context = {"refusal": str(refusal)}
    return render(request, "jobs/diff.html", context)


@inert
def raw(request: HttpRequest, token: str) -> FileResponse:
    place, content = _read_token(token)
    try:
        return serve(VERSIONS.open(content.checksum), storable(place.path))
    except Refusal as refusal:
        raise Http404 from refusal


@action
def restore(request: HttpRequest, token: str) -> HttpResponse:
    restore_version(*_read_token(token))
    return say(_("This version is in place."))


def _list(request: HttpRequest, place: Place) -> HttpResponse:
    versions = list_versions(place)
    page = Paginator(versions, PAGE_SIZE).get_page(request.GET.get("page"))
    shown = fetch_versions(list(page), versions)
    context = {
        "agent": place.agent,
        "label": place.label(place.agent),
        "present": _present(place),
        "page": page,
        "versions": [(version, _token(place, version.content)) for version in shown],
    }
    return render(request, "crew/versions.html", context)


def _present(place: Place) -> Content:
    with suppress(OSError), noting_failure(place.real):
        return keep_content(place)
    return NOTHING


def _token(place: Place, content: Content) -> str:
    """Signed, so that an address can name nothing but a version that this page has offered."""
    return Signer(salt=__name__).sign_object([place.agent.pk, place.path, *content])


def _read_token(token: str) -> tuple[Place, Content]:
    try:
        agent, path, mode, checksum = Signer(salt=__name__).unsign_object(token)
    except BadSignature as error:
        raise Http404 from error
    return Place(get_object_or_404(Agent, pk=agent), path), Content(mode, checksum)
