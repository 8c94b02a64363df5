"""Scripts that many tests give the model."""

from agents_app.runtime.scripted import Call, Say


def ask(question="Which room?", checkpoint="Read the case. Left: the sheet.", **more):
    return Call("mcp__fleet__ask_owner", question=question, checkpoint=checkpoint, **more)


def bash(command):
    return Call("Bash", command=command)


def asks(request):
    yield ask()
    yield Say("Thank you.")


def makes(*calls):
    """Makes the calls one by one, and then reports what came of each."""

    def script(request):
        outcomes = []
        for call in calls:
            outcomes.append((yield call))
        yield Say("\n".join(outcomes))

    return script


def thinks_until(gate):
    def script(request):
        gate.wait(120)
        while True:
            yield Say("Thought it through.")

    return script
