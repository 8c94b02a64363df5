"""What a scripted model is asked, what it can reply, and how a script is played."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ORDER_NOTE = "<fleet-order"


@dataclass(frozen=True)
class Say:
    """Text. Given an iterable, each piece is streamed as soon as it is produced."""

    text: str | Iterable[str]
    stop_reason: str = "end_turn"
    """Counts if this ends a reply without calls. "max_tokens" says that it was cut off."""


class Call:
    """A tool call."""

    def __init__(self, tool: str, /, **arguments: Any) -> None:
        self.tool = tool
        self.arguments = arguments


@dataclass(frozen=True)
class Fault:
    """An HTTP error of the Messages API."""

    status: int
    type: str
    message: str
    headers: Mapping[str, str] = field(default_factory=dict)


Reply = Say | Call | list[Say | Call] | Fault
Steps = Generator[Reply, str, None]
Script = Callable[["Request"], Steps]


@dataclass(frozen=True)
class Request:
    """One request to the Messages API."""

    body: dict[str, Any]
    headers: Mapping[str, str]

    @property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def text(self) -> str:
        """Everything that the model was shown."""
        return "\n".join([*_texts(self.body.get("system", "")), *_texts(self.body["messages"])])

    @property
    def folder(self) -> Path:
        named = re.findall(r"working directory: (.+)", self.text, re.IGNORECASE)[-1]
        return Path(named.partition(" (was /")[0])  # After a rename, the old path follows.

    @property
    def order(self) -> str:
        """The owner's words of the latest order: the text just before Fleet's note about it."""
        texts = list(_texts(self.body["messages"][self._start]))
        notes = [index for index, text in enumerate(texts) if text.startswith(ORDER_NOTE)]
        return texts[notes[-1] - 1 if notes else -1].strip()

    def outcomes(self) -> list[str]:
        """For each reply that the model gave since the latest order, all that came back."""
        outcomes: list[list[str]] = []
        for message in self.body["messages"][self._start + 1 :]:
            if message["role"] == "assistant" and not _is_filler(message):
                outcomes.append([])
            elif outcomes and message["role"] != "assistant":
                outcomes[-1].extend(_texts(message))
        return ["\n".join(outcome) for outcome in outcomes]

    @property
    def _start(self) -> int:
        orders = [
            index
            for index, message in enumerate(self.body["messages"])
            if any(text.startswith(ORDER_NOTE) for text in _texts(message))
        ]
        return orders[-1] if orders else 0


def play(script: Script) -> Callable[[Request], Reply]:
    """Make a model of a generator that yields replies and is sent what came of each.

    The script is replayed against the request's own history, so the model holds no state and
    carries on correctly in a resumed session.
    """

    def reply(request: Request) -> Reply:
        steps = script(request)
        try:
            step = next(steps)
            for outcome in request.outcomes():
                step = steps.send(outcome)
        except StopIteration:
            return Say("My script ends here.")
        return step

    return reply


def _is_filler(message: dict[str, Any]) -> bool:
    """Claude Code inserts this reply itself when it resumes a session that stopped in mid-turn."""
    return list(_texts(message)) == ["No response requested."]


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _texts(child)
    elif isinstance(node, dict):
        yield from _texts(node.get("text") or node.get("content"))
