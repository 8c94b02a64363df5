"""Questions to the owner."""

from collections.abc import Sequence

from django.db import transaction
from django.utils.translation import gettext_lazy

from agents_app.desk.kinds import CHAT, VOICE, register_kind
from agents_app.jobs.asking import QUESTION, AskedKind, ask
from agents_app.models import Decision, Job, Question


@transaction.atomic
def ask_question(
    job: Job, text: str, options: Sequence[dict[str, str]] = (), *, multiple: bool = False
) -> Decision:
    decision = ask(job, QUESTION, text, content=[text, options])
    Question.objects.create(decision=decision, text=text, options=list(options), multiple=multiple)
    return decision


@register_kind
class QuestionKind(AskedKind):
    name = QUESTION
    template = "desk/question.html"
    verb = gettext_lazy("asks")
    channels = AskedKind.channels | {CHAT, VOICE}

    def read_answer(self, decision: Decision, text: str) -> str:
        return text

    def describe(self, decision: Decision) -> str:
        options = [
            ": ".join(filter(None, [f"- {option['label']}", option.get("description")]))
            for option in decision.question.options
        ]
        return "\n".join([decision.question.text, *options])
