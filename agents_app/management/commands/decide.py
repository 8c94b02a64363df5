"""`fleet decide` answers something on the desk."""

import sys
from typing import Any

from django.core.management.base import CommandParser

from agents_app.desk.decisions import decide
from agents_app.desk.kinds import TERMINAL
from agents_app.management.base import FAILED, FleetCommand


class Command(FleetCommand):
    help = "Answer something on the desk."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int)
        parser.add_argument("answer", nargs="+", help="yes, no, or an answer's text.")
        parser.add_argument("--checksum", default="", help="Decide only if this is what is asked.")
        parser.add_argument("--note", default="", help="Words for the agent beside a yes or no.")

    def handle(self, *, id: int, answer: list[str], checksum: str, note: str, **_: Any) -> None:
        text = " ".join(answer).strip()
        verdict = decide(id, text, channel=TERMINAL, checksum=checksum, note=note)
        decision = verdict.decision
        data = {"id": id, "state": decision.state, "answer": decision.answer}
        self.show({**data, "counted": verdict.counted}, str(verdict))
        spellings = [decision.answer.casefold(), decision.answer_in_words.casefold()]
        if not verdict.counted and text.casefold() not in spellings:
            sys.exit(FAILED)
