"""Closes a message, and answers it in Teams where that is set up."""

from agents_app.models import Agent, Job
from agents_app.text import Refusal
from relay_app.config import relay_config
from relay_app.models import Chat, Incoming
from relay_app.teams.formatting import Run, read_markdown
from relay_app.teams.outbox import queue_formatted, queue_text


def teams_is_on() -> bool:
    """A slip in a setting must not stop the desk, nor lose what should go out."""
    try:
        return relay_config().has_teams
    except Refusal:
        return Chat.objects.exists()


def settings_are_sound() -> bool:
    """While they are not, messages and cards wait. The relay's page names the slip."""
    try:
        relay_config()
    except Refusal:
        return False
    return True


def reply(text: str, job: Job | None = None) -> None:
    if teams_is_on():
        queue_text(text, job=job)


def pass_on(agent: Agent, markdown: str, job: Job | None) -> None:
    """Send an agent's words, formatted, under its name."""
    first, *rest = read_markdown(markdown)
    queue_formatted([[Run(f"{agent}: "), *first], *rest], job=job)


def settle(
    incoming: Incoming,
    outcome: str,
    job: Job | None = None,
    *,
    state: Incoming.State = Incoming.State.TAKEN,
) -> None:
    """Call this in the transaction of what the message caused, so that it happens once."""
    incoming.state, incoming.outcome, incoming.job = state, outcome, job
    incoming.save(update_fields=["state", "text", "outcome", "job", "taken_as"])
