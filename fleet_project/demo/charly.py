"""Charly's parts in the demo."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents_app.runtime.scripted import Call, Request, Steps
from fleet_project.demo import anna
from fleet_project.demo.acting import read, speak, write

BRIEF = gettext_noop("""\
# Today

1. Talbach Pumpen waits for a reply to their enquiry.
2. Nordkai Logistik is tomorrow at ten, and not prepared yet.
""")


def brief(request: Request) -> Steps:
    yield read(request, "board.md")
    yield from write(request, "briefs/today.md", _(BRIEF))
    yield Call(
        "mcp__fleet__notify_owner",
        text=_("Nordkai is tomorrow at ten and has no prep sheet yet. Tell Anna."),
        files=["briefs/today.md"],
    )
    yield speak(_("Two things today. Both are in the [brief](briefs/today.md)."))


def pass_on_follow_up(request: Request) -> Steps:
    if "mcp__fleet__route_order" in request.tools:
        yield [speak(_("Follow-ups are Anna's.")), Call("mcp__fleet__route_order", agent="Anna")]
    else:
        yield from anna.follow_up(request)
