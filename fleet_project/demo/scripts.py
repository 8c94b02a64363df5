"""What the demo's model does with each order."""

from agents_app.runtime.scripted import Request, Script, Steps
from fleet_project.demo import anna, charly, colleague, handing_over, konrad, lukas, microsoft, otto
from fleet_project.demo.acting import speak

OPENING: dict[str, Script] = {
    "Charly, what is on today?": charly.brief,
    "Anna, qualify the enquiry from Talbach Pumpen": anna.qualify,
}
EXAMPLES: dict[str, Script] = {
    "Anna, prepare tomorrow's ten o'clock meeting": anna.prepare_meeting,
    "Anna, update the Nordkai opportunity in the CRM": microsoft.update_opportunity,
    "Charly, have someone draft the follow-up to Nordkai": charly.pass_on_follow_up,
    "Konrad, write the concept as a Word file": konrad.make_handout,
    "Otto, prepare the quote": otto.prepare_quote,
    "Otto, always list travel separately": otto.propose_rule,
    "Anna, Nordkai has signed": handing_over.mark_won,
    "Lukas, see what Anna knows about Nordkai": lukas.overstep,
}


def perform(request: Request) -> Steps:
    for errands in (colleague, handing_over, microsoft, otto):
        if found := errands.script_for(request):
            steps: Steps = found(request)
            return steps
    for order, script in {**OPENING, **EXAMPLES}.items():
        if _letters(order) == _letters(request.order):
            return script(request)
    return _explain(request)


def _explain(request: Request) -> Steps:
    while True:
        yield speak(
            "This is the demo: the model is scripted, and has no script for this order. "
            "Try an example order on the desk, or start Fleet without `--demo` for a real model."
        )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
