"""A decision as a card, and as the outcome that takes the card's place."""

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents_app.desk.kinds import NO, kind_of
from agents_app.jobs.asking import QUESTION
from agents_app.models import Decision
from agents_app.text import clip, headline
from relay_app.chat.cards import Card
from relay_app.models import Button
from relay_app.teams.formatting import without_markdown

MAX_OPTION_BUTTONS = 5  # Teams shows six actions, and one is for the owner's own words.
LABEL_CHARACTERS = 40
EXCERPT_CHARACTERS = 1500
EXCERPT_LINES = 20


def decision_card(decision: Decision) -> Card:
    """Nothing can be granted on a card that does not show all of it."""
    kind = kind_of(decision)
    if decision.kind == QUESTION:
        text = kind.describe(decision) if _options_need_words(decision) else decision.question.text
        whole = _question_card(decision, text)
        return whole if whole.fits else _question_card(decision, _excerpt(text))
    whole = _choice_card(decision, kind.describe(decision), kind.answers(decision))
    if whole.fits:
        return whole
    advice = _("This is too long for a card, so you can grant it only in the cockpit.")
    return _choice_card(decision, f"{_excerpt(kind.describe(decision))}\n{advice}", [NO])


def outcome_card(decision: Decision) -> Card:
    card = _start(decision).say(title_of(decision))
    if decision.state == Decision.State.WITHDRAWN:
        return card.say(_("Withdrawn. It needs no answer any more."), weight="Bolder")
    answer = headline(": ".join(filter(None, [decision.answer_in_words, decision.note])), 1000)
    outcome = _("You answered {where}: {answer}").format(where=decision.where, answer=answer)
    return card.say(outcome, weight="Bolder")


def title_of(decision: Decision) -> str:
    """Only a question is Markdown. All else is shown exactly as it is decided."""
    return without_markdown(decision.title) if decision.kind == QUESTION else decision.title


def _start(decision: Decision) -> Card:
    kind = kind_of(decision)
    card = Card(f"{kind.speaker(decision)} {kind.verb}")
    return card.say(str(decision.job), isSubtle=True, size="Small") if decision.job else card


def _options_need_words(decision: Decision) -> bool:
    """A button shows only a short label."""
    options = decision.question.options
    return any(one.get("description") or len(one["label"]) > LABEL_CHARACTERS for one in options)


def _question_card(decision: Decision, text: str) -> Card:
    question = decision.question
    card = _start(decision).say_formatted(text)
    labels = [option["label"] for option in question.options]
    binding = {"decision": decision, "checksum": decision.checksum}
    if question.multiple or len(labels) > MAX_OPTION_BUTTONS:
        card.choices("picked", labels, multiple=question.multiple)
    else:
        for label in labels:
            card.button(
                headline(label, LABEL_CHARACTERS), Button.Act.DECIDE, answer=label, **binding
            )
    card.field("words", _("Or in your own words") if labels else _("Your answer"))
    return card.button(pgettext("button", "Answer"), Button.Act.ANSWER_FREELY, **binding)


def _choice_card(decision: Decision, text: str, answers: list[str]) -> Card:
    card = _start(decision).say(text)
    if kind_of(decision).takes_note:
        card.field("words", _("A word for {agent} (optional)").format(agent=decision.agent))
    binding = {"decision": decision, "checksum": decision.checksum}
    for answer in answers:
        label = kind_of(decision).label(decision, answer)
        card.button(label, Button.Act.DECIDE, answer=answer, **binding)
    return card


def _excerpt(text: str) -> str:
    start = "\n".join(text.split("\n")[:EXCERPT_LINES])
    return clip(text, min(len(start), EXCERPT_CHARACTERS))
