"""Defines what a kind of decision has to say, and finds the kind of a decision."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.models import Decision
from agents_app.models.desk import ANSWERS
from agents_app.system.registry import Registry
from agents_app.system.text import Refusal

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

COCKPIT = "cockpit"
TERMINAL = "terminal"
CARD = "card"
CHAT = "chat"
VOICE = "voice"
STANDING = "standing"
"""Fleet gives a yes that the owner has given beforehand."""

YES = "yes"
NO = "no"

AT_THE_DESK = gettext_lazy("This is done at the desk, on your computer.")


class Kind(ABC):
    """How one kind of decision is shown, who may decide it, and what follows."""

    name: str
    noun: "StrOrPromise"
    """What the owner calls a decision of this kind."""
    template: str
    group_template = ""
    verb: "StrOrPromise" = gettext_lazy("needs your decision")
    channels = frozenset({COCKPIT, TERMINAL, CARD})
    phone_answers = frozenset({NO})
    """Those that a paired phone may give. None of them may change a brake or an instruction."""
    needs_checksum = False
    takes_note = True

    def speaker(self, decision: Decision) -> str:
        """Return the name of whoever asks."""
        return decision.agent.name

    def group(self, decision: Decision) -> object:
        """Return a value that is equal for the decisions that stand together on the desk."""
        return decision.pk

    def answers(self, decision: Decision) -> list[str]:
        """List the answers that are offered as buttons."""
        return [YES, NO]

    def works_on_phone(self, decision: Decision, answer: str) -> bool:
        return answer in self.phone_answers

    def label(self, decision: Decision, answer: str) -> str:
        """Return the text of an answer's button."""
        return str(ANSWERS.get(answer, answer)).capitalize()

    def read_answer(self, decision: Decision, text: str) -> str:
        """Check the owner's answer, which may be in their language, and return it as recorded."""
        answers = self.answers(decision)
        spellings = {str(ANSWERS.get(answer, answer)).lower(): answer for answer in answers}
        answer = spellings.get(text.lower(), text.lower())
        if answer not in answers:
            either = _("or")
            raise Refusal(
                _("The answer to this {kind} must be {answers}.").format(
                    kind=self.noun, answers=f" {either} ".join(answers)
                )
            )
        return answer

    def effect(self, decision: Decision) -> str:
        """Say what the answer has opened, where the title and the answer do not tell."""
        return ""

    def keeps_note(self, decision: Decision) -> bool:
        """Say whether the kind itself gives the owner's note to the agent at a later time."""
        return False

    @abstractmethod
    def describe(self, decision: Decision) -> str:
        """Return all that is being decided, as plain text."""

    @abstractmethod
    def follow(self, decision: Decision) -> None:
        """Act on the answer, inside the transaction that records it."""


_kinds = Registry[Kind]()


def register_kinds(*kinds: type[Kind]) -> None:
    for kind in kinds:
        _kinds.add(kind(), kind.name)


def kind_of(decision: Decision) -> Kind:
    return _kinds[decision.kind]
