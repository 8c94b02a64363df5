"""Defines a watcher, through which another app shows the core the owner's mail or meetings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from agents_app.system.registry import Registry
from agents_app.system.text import Refusal
from agents_app.workspace.schedules import Trigger

Watched = TypeVar("Watched", bound=Trigger)


class Offline(Refusal):
    """The server gave no answer, which mostly passes by itself."""


class SignInRefused(Refusal):
    """Trying again each minute could get the account locked."""


class AlreadyTold(Refusal):
    """Its cause has a notice of its own on the desk."""


class NotThereYet(Refusal):
    """The folder is missing, so whatever it holds later has come since."""


class Vanished(Exception):
    """What was seen has gone before it could be fetched."""


@dataclass(frozen=True)
class Papers:
    """What goes into the inbox. The files' names are Fleet's own, since the prompt lists them."""

    record: str
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Sighting:
    """A mail in the folder, or a meeting whose job is due."""

    identity: str
    """It is the same each time that this is seen, wherever it has been moved."""
    title: str
    """For the owner alone."""
    fetch: Callable[[], Papers]


@dataclass(frozen=True)
class Look:
    sightings: list[Sighting]
    cursor: str = ""
    """Where the next look may go on."""
    gap: str = ""
    """What could not be seen, in words for the owner."""
    account: str = ""
    """Whose mail was seen. When that changes, what is there already starts nothing."""


class Watcher(ABC, Generic[Watched]):
    trigger: type[Watched]
    grant: str
    """What the agent needs under "tools"."""
    noun: str
    """Fleet's word for one sighting, in a prompt and in a file's name."""

    @abstractmethod
    def look(self, trigger: Watched, cursor: str) -> Look:
        """Return at least what has come since the cursor.

        Without a cursor, return all that there is. A `Refusal` is worded for the owner.
        """


watchers = Registry[Watcher[Any]]()


def register_watchers(*classes: type[Watcher[Any]]) -> None:
    for watcher in classes:
        watchers.add(watcher(), watcher.trigger)
