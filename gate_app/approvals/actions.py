"""Defines a kind of outgoing action, which is a schema, a rendering and a writer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from pydantic import BaseModel, ConfigDict

from agents_app.system.registry import Registry
from gate_app.wording import Words, later

Content = TypeVar("Content", bound=BaseModel)


class Frozen(BaseModel):
    """The base of all that gets approved. It refuses a field that its schema does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def word_target(text: str) -> str:
    """Put a target, as a preview or the ledger has it, into the active language."""
    at = pgettext("before a server's address", "at")
    return _(text).replace(" at http", f" {at} http")


@dataclass(frozen=True)
class Target:
    """The system and company that a write goes to.

    The fields go into the checksum, so they are the same in every language.
    """

    system: str
    company: str

    @property
    def name(self) -> Words:
        return later(word_target, self.system)

    def __str__(self) -> str:
        return f"{self.company} in {self.name}" if self.company else str(self.name)


@dataclass(frozen=True)
class Pdf:
    name: str
    content: bytes


@dataclass(frozen=True)
class Answer:
    """What a system replied that keeps no record which Fleet could read back."""

    text: str
    """The system's own words, for the owner."""
    for_agent: str
    """The same, marked as data."""
    failed: bool


class Writer(ABC, Generic[Content]):
    """The way into one system. Only `approvals.writer` calls `write`."""

    target: Target

    @abstractmethod
    def write(self, key: str, content: Content) -> str | Answer:
        """Write the content under the key, and return the system's number for it, or its answer.

        A `Refusal` means that nothing was written, for certain.
        """

    @abstractmethod
    def find(self, key: str, content: Content) -> list[str]:
        """Return the numbers of what has been written under this key."""

    @abstractmethod
    def differences(self, number: str, content: Content) -> Sequence[Words]:
        """Read it back, and say where it is not what was approved."""


class Action(ABC, Generic[Content]):
    """A kind of outgoing action, such as a quote."""

    name: str
    schema: type[Content]
    template: str
    """Renders `content` whole."""
    is_document = True
    """It bears the key as its reference and gets a number. Else the number is an id, not shown."""
    is_call = False
    """Its writer gets an `Answer`. Nothing can be looked up, so only the owner settles a doubt."""
    has_pdf = False
    """It implements `make_pdf`. The card then links to the PDF, and the agent gets a copy."""

    @abstractmethod
    def title(self, content: Content) -> str: ...

    @abstractmethod
    def fields(self, content: Content) -> dict[str, str]:
        """Return every value under a label, for comparing two versions."""

    def lines(self, content: Content) -> list[str]:
        """Return every value as plain text, for a card and the terminal."""
        return [f"{label}: {value}" for label, value in self.fields(content).items()]

    def cautions(self, content: Content, defaults: Sequence[str]) -> Iterable[str]:
        """Say what the owner must not overlook, given the fields that the agent left out."""
        return ()

    def addressee(self, content: Content) -> str:
        """Say whom it is for. If given, a second request for the same one is pointed out."""
        return ""

    def facts_to_record(self, content: Content) -> Iterable[str]:
        """Tell the agent, in English, what the title leaves out of something that was written."""
        return ()

    def make_pdf(self, content: Content, number: str, key: str) -> Pdf:
        """Make the document for the addressee. Without a number, mark it as a draft."""
        raise NotImplementedError

    def shown_number(self, number: str) -> str:
        return number if self.is_document else ""

    def writer(self) -> Writer[Content]:
        """Return the writer for the system that the settings name now."""
        raise NotImplementedError

    def writer_for(self, content: Content) -> Writer[Content]:
        """Return the writer, where that depends on the content, or refuse to write it any more."""
        return self.writer()


_actions = Registry[Action[Any]]()


def register_actions(*actions: type[Action[Any]]) -> None:
    for action in actions:
        _actions.add(action(), action.name)


def action_named(name: str) -> Action[Any]:
    return _actions[name]
