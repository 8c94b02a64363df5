"""Shows an agent's files. None of them ever becomes a page or a script of this origin."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

from csp.constants import NONE
from csp.decorators import csp
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from agents_app.models import Agent
from agents_app.text import Refusal
from agents_app.workspace.paths import list_folder, open_file, resolve

MAX_PREVIEW_BYTES = 200_000
PAGE_SIZE = 100
# SVG is left out because it can hold scripts. It is shown as the text that it is.
IMAGES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}

View = Callable[..., HttpResponseBase]

inert: Callable[[View], View] = csp({"default-src": [NONE], "sandbox": True})


@dataclass(frozen=True)
class Preview:
    text: str | None
    """None for a file that is not UTF-8 text."""
    size: int
    is_image: bool

    @property
    def is_cut(self) -> bool:
        return self.size > MAX_PREVIEW_BYTES


def read_preview(agent: Agent, path: str) -> Preview:
    with open_file(agent, path) as file:
        return preview_of(file, path)


def preview_of(file: IO[bytes], path: str) -> Preview:
    start = file.read(MAX_PREVIEW_BYTES)
    size, is_image = file.seek(0, 2), PurePosixPath(path).suffix.lower() in IMAGES
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
    except UnicodeDecodeError:
        return Preview(None, size, is_image)
    return Preview(None if "\x00" in text or text.startswith("%PDF") else text, size, is_image)


def browse(request: HttpRequest, folder: str, path: str = "") -> HttpResponse:
    agent = get_object_or_404(Agent, folder=folder)
    place = PurePosixPath(path)
    context: dict[str, Any] = {
        "agent": agent,
        "path": place,
        "parents": [
            parent for parent in reversed(place.parents) if parent.name and not place.is_absolute()
        ],
    }
    try:
        if (agent.path / resolve(agent, path)).is_dir():
            entries = Paginator(list_folder(agent, path), PAGE_SIZE)
            context["page"] = entries.get_page(request.GET.get("page"))
            return render(request, "crew/folder.html", context)
        context["preview"] = read_preview(agent, path)
    except (Refusal, OSError) as refusal:
        return render(request, "crew/file.html", {**context, "refusal": refusal}, status=404)
    return render(request, "crew/file.html", context)


@inert
def raw(request: HttpRequest, folder: str, path: str) -> FileResponse:
    try:
        return serve(open_file(get_object_or_404(Agent, folder=folder), path), path)
    except Refusal as refusal:
        raise Http404 from refusal


def serve(file: IO[bytes], path: str) -> FileResponse:
    """An image as an image, and anything else as a download. The view has to be `inert`."""
    place = PurePosixPath(path)
    image_type = IMAGES.get(place.suffix.lower())
    return FileResponse(
        file,
        filename=place.name,
        as_attachment=image_type is None,
        content_type=image_type or "application/octet-stream",
        headers={"Cross-Origin-Resource-Policy": "same-origin"},
    )
