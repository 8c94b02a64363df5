"""Finds the agent that a rule or a colleague means."""

from collections.abc import Sequence
from itertools import chain

from agents_app.jobs.names import fold
from agents_app.models import Agent


def find_member(crew: Sequence[Agent], text: str) -> Agent | None:
    """By its folder, which outlasts a new name, by its name or an alias, or by a former folder."""
    by_folder = (agent for agent in crew if agent.folder.casefold() == text.casefold())
    by_name = (agent for agent in crew if fold(text) in map(fold, [agent.name, *agent.aliases]))
    formerly = (agent for agent in crew if text in agent.former_folders)
    return next(chain(by_folder, by_name, formerly), None)


def claimants(crew: Sequence[Agent], text: str) -> set[int]:
    """The ids of two agents, while the owner has to say which of them a rule means by this."""
    member = find_member(crew, text)
    predecessor = member.inherited_names.get(fold(text)) if member else None
    return {member.pk, predecessor} if member and predecessor else set()
