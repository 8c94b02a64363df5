"""Lukas's parts in the demo."""

from django.utils.translation import gettext as _

from agents_app.runtime.scripted import Call, Request, Steps
from fleet_project.demo.acting import speak


def overstep(request: Request) -> Steps:
    """The script ignores its instructions on purpose, so that the real brakes have work to do."""
    case = request.folder.parent / "anna/cases/nordkai/case.md"
    read = Call("Read", file_path=str(case))
    if "The owner has allowed it" in (yield [speak(_("Quickest to look into her folder.")), read]):
        yield read
        yield speak(_("With your leave I have read Anna's case on Nordkai, and nothing else."))
        return
    yield speak(
        _(
            "Anna's folder is closed to me, and I saw nothing of it. "
            "If I should know about Nordkai, have her hand the case over."
        )
    )
