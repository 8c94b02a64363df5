"""The agents of a chaos run, and what the scripted model has them do."""

import json

from agents_app.runtime.scripted import Call, Say
from tests.e2e.scripts import ask
from tests.stand_ins.mcp_servers import ScriptedServer

WORKERS = ["Ada", "Ben", "Cleo", "Dov"]
LISTENER = WORKERS[0]
"""Gets the orders that come through the relay."""
RECIPIENT = "Rex"
TASK = "Take it from here"
READER = WORKERS[-1]
"""Gets the mail that the owner drags into its folder."""
FOLDER = "Fleet/Mail"
MAIL_TASK = "Read the mail"
KINDS = ["work", "question", "handoff", "quote", "call"]
LONG_KINDS = ["colleague", "document"]
"""These take longer, so a short run has none."""


def hire_crew(fleet):
    fleet.crm = ScriptedServer(fleet.user_home / "crm")
    fleet.run("connect", "add", "crm", "--", *fleet.crm.command)
    for name in WORKERS[:-1]:
        fleet.hire(name, tools=["preview_quote"], connections=["crm"])
    schedule = {"name": "Mail", "when": f"mail in {FOLDER}", "task": MAIL_TASK}
    fleet.hire(READER, tools=["preview_quote", "mail"], connections=["crm"], schedules=[schedule])
    fleet.hire(RECIPIENT)
    terms = {"statuses": ["passed on"], "to": RECIPIENT, "carries": "All", "task": TASK}
    rules = [{"number": number, "from": name, **terms} for number, name in enumerate(WORKERS, 1)]
    (fleet.workspace / "handoffs.json").write_text(json.dumps({"rules": rules}))
    fleet.model.script_for = script_for


def script_for(request):
    if request.is_for_handoff:
        return write_handoff
    match request.order.replace(",", "").split():
        case [name, kind, number] if kind in KINDS + LONG_KINDS:
            return lambda request: carry_out(request, name, kind, number)
    return None


def carry_out(request, name, kind, number):
    match kind:
        case "work":
            path = str(request.folder / f"work/{number}.md")
            call = Call("Write", file_path=path, content=f"Work {number}")
            yield from until(call, "created successfully", "has not been read")
            overwrite = f"echo Final {number} > drafts/{number}.md && echo Overwritten"
            yield from until(Call("Bash", command=overwrite), "Overwritten")
        case "question":
            yield from until(ask(f"What about {number}?"), "answer-")
        case "handoff":
            about = {"rule": WORKERS.index(name) + 1, "case": f"Case {number}", "reason": "Ready"}
            call = Call("mcp__fleet__propose_handoff", **about)
            yield from until(call, "It is on the owner's desk", "proposed already")
        case "quote":
            line = {"item": "DAY", "description": "Workshop", "quantity": 2, "unit_price": 1400}
            quote = {"customer": f"Customer {number}", "currency": "EUR", "lines": [line]}
            yield from until(Call("mcp__fleet__preview_quote", quote=quote), "Checksum")
        case "call":
            yield from until(Call("mcp__fleet__crm__note", text=f"Note {number}"), "Checksum")
        case "colleague":
            about = {"to": RECIPIENT, "question": f"What of {number}?", "checkpoint": "Asked"}
            call = Call("mcp__fleet__ask_colleague", **about)
            yield from until(call, "Your question is", "asked this", "has answered", "has declined")
        case "document":
            write = f"echo '# Document {number}' > document-{number}.md && echo Written"
            yield from until(Call("Bash", command=write), "Written")
            call = Call("mcp__fleet__make_docx", path=f"document-{number}.md")
            yield from until(call, "Saved as")
    while True:
        yield Say(f"Finished {number}.")


def write_handoff(request):
    call = Call("mcp__fleet__write_handoff", text="The facts")
    yield from until(call, "Delivered", "this handoff already")
    while True:
        yield Say("Handed over.")


def until(call, *signs):
    """As a model would, make a call again when a crash has swallowed its outcome."""
    for _ in range(4):
        outcome = yield call
        if any(sign in outcome for sign in signs):
            return
