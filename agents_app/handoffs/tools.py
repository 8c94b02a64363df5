"""The tools with which an agent hands work over, and asks a colleague."""

from contextlib import suppress
from typing import Annotated

from django.db import transaction
from django.utils.translation import gettext_lazy
from pydantic import Field

from agents_app.boards.board import Row, case_key, read_board
from agents_app.boards.cases import find_case
from agents_app.boards.statuses import is_plain
from agents_app.crew.names import find_addressee
from agents_app.crew.sync import refresh_crew
from agents_app.handoffs import requests
from agents_app.handoffs.proposals import earlier_handoffs, propose, rules_of
from agents_app.handoffs.rules import HandoffRule, find_member, read_rules
from agents_app.handoffs.triggers import find_respellings, name_key
from agents_app.handoffs.writing import take_text
from agents_app.models import Agent, BoardMemory, Handoff
from agents_app.system.text import Refusal, headline, storable
from agents_app.tools.registry import Arguments, Caller, Label, Words, in_a_job, tool
from agents_app.workspace.inbox import MAX_ATTACHMENTS
from agents_app.workspace.locale import in_english
from agents_app.workspace.reading import BrokenFile

MAX_QUESTION_LENGTH = 5000


class ProposeHandoff(Arguments):
    rule: int | None = Field(None, description="The number of one of your rules.")
    to: Label | None = Field(None, description="Without a rule: the colleague's name.")
    case: Label = Field(description="As on your board.")
    reason: Words = Field(description="For the owner: why, and why now.")


class AskColleague(Arguments):
    to: Label
    question: str = Field(
        min_length=1,
        max_length=MAX_QUESTION_LENGTH,
        description="All that you need, with the case and the documents, for a reader who knows "
        "nothing of your order.",
    )
    checkpoint: Words = Field(description="As for ask_owner.")


class WriteHandoff(Arguments):
    text: Annotated[str, Field(min_length=1, max_length=100_000)] = Field(
        description="Markdown, for a reader who knows nothing of the case."
    )
    files: list[Label] = Field(
        [], max_length=MAX_ATTACHMENTS, description="Documents from your own folder to go with it."
    )


@tool(gettext_lazy("Ask {subject}"), subject="to")
def ask_colleague(caller: Caller, arguments: AskColleague) -> str:
    """Ask a colleague for what they know and your order needs, and wait for the answer.

    It needs the owner's yes. Your job is parked at once, so make no other call beside this one.
    You keep your order, and go on when the answer is in your inbox.
    """
    if caller.run is None:
        raise Refusal(
            "Nothing was asked: a terminal session cannot wait for a colleague. Tell the owner "
            "what you need. They can give you this order in Fleet, where asking works, or have "
            f"{headline(arguments.to, 60)} hand it over to you."
        )
    colleague = _find_colleague(caller.agent, arguments.to, refresh_crew())
    question = storable(arguments.question).replace("\r\n", "\n")
    request = requests.ask(caller.job, colleague, question, arguments.checkpoint)
    where = f"on its way to {colleague}" if request.approval_id else "on the owner's desk"
    return f"Your question is {where}. Fleet parks this job, and a message will resume it."


def _colleagues_and_rules(caller: Caller) -> str:
    """List the colleagues and rules for a terminal session. A job's prompt has them."""
    if caller.run:
        return ""
    crew = list(Agent.objects.crew())
    lines = [f"Colleagues: {', '.join(agent.name for agent in crew if agent != caller.agent)}."]
    with suppress(BrokenFile):
        for rule, recipient in rules_of(caller.agent, crew):
            lines.append(f'Rule {rule.number}: status "{rule.statuses[0]}", to {recipient}.')
    return "\n".join(lines)


@tool(
    gettext_lazy("Propose a handoff of {subject}"),
    subject="case",
    particulars=_colleagues_and_rules,
)
def propose_handoff(caller: Caller, arguments: ProposeHandoff) -> str:
    """Ask the owner to let you hand a case to a colleague, by a rule or outside the rules.

    A board status that fires a rule needs no call.
    """
    source, job = caller.agent, caller.run.job if caller.run else None
    rule, recipient = _find_rule_and_recipient(source, arguments)
    rows = read_board(source).rows
    case = _as_on_board(source, arguments.case, rows)
    with transaction.atomic():
        same = earlier_handoffs(source, recipient, rule, case)
        if former := _former_spelling(source, case, rows):
            same |= earlier_handoffs(source, recipient, rule, former)
        if earlier := same.first():
            is_this_jobs = job and job in (earlier.decision.job, earlier.job)
            if earlier.state in Handoff.UNDER_WAY or is_this_jobs:
                with in_english():
                    return f"This was proposed already. Its state: {earlier.get_state_display()}."
            if earlier.state == Handoff.State.DECLINED and not _is_asked_anew(caller, earlier):
                raise Refusal("The owner has declined this handoff.")
        holds = rule is None or _board_bears_out(rule, case, rows)
        handoff = propose(
            source, recipient, rule, case=case, reason=arguments.reason, job=job, status_holds=holds
        )
    if handoff.approval_id:
        return "The owner's standing approval has accepted it. You write it in a job of its own."
    return "It is on the owner's desk. Do not wait for it."


@tool(gettext_lazy("Write the handoff"), offered=in_a_job)
def write_handoff(caller: Caller, arguments: WriteHandoff) -> str:
    """Deliver a handoff or an answer to a colleague, in the job that tells you to."""
    accepted = Handoff.objects.filter(job=caller.job).first()
    if accepted is None:
        raise Refusal(
            "Nothing was delivered: the owner has accepted no handoff for this job. Set the status "
            "on your board or call propose_handoff. You then get a job in which to write it."
        )
    handoff = take_text(accepted, arguments.text, arguments.files)
    if handoff.state == Handoff.State.NOT_DELIVERED:
        raise Refusal(handoff.fault)
    if handoff.state == Handoff.State.IN_REVIEW:
        cause = "The case lists no names to check against"
        if handoff.doubtful_words:
            cause = f"It has words that are part of a name ({', '.join(handoff.doubtful_words)})"
        return f"{cause}, so the owner reads it first. Do not wait for that."
    return f"Delivered to {handoff.recipient}."


def _find_rule_and_recipient(
    source: Agent, arguments: ProposeHandoff
) -> tuple[HandoffRule | None, Agent]:
    crew = refresh_crew()
    named = _find_colleague(source, arguments.to, crew) if arguments.to else None
    if arguments.rule is None:
        if named is None:
            raise Refusal("Give `rule` or `to`.")
        return None, named
    rules = {rule.number: (rule, recipient) for rule, recipient in rules_of(source, crew)}
    if arguments.rule not in rules:
        numbers = ", ".join(map(str, rules)) or "none"
        raise Refusal(f"Rule {arguments.rule} is not one of yours. You have: {numbers}.")
    rule, recipient = rules[arguments.rule]
    if named and named != recipient:
        raise Refusal(f"Rule {rule.number} leads to {recipient}, not to {named}.")
    return rule, recipient


def _find_colleague(agent: Agent, name: str, crew: list[Agent]) -> Agent:
    colleagues = [member for member in crew if member != agent]
    colleague = find_member(colleagues, name) or find_addressee(name, colleagues)
    if colleague is None:
        names = ", ".join(member.name for member in colleagues) or "nobody"
        raise Refusal(f"No colleague is called {name}. There are: {names}.")
    return colleague


def _board_bears_out(rule: HandoffRule, case: str, rows: list[Row]) -> bool:
    """Say whether the case's row plainly has the rule's status."""
    statuses = [status for row in rows if row.key == case_key(case) for status in row.statuses]
    known = [status for one in read_rules() if one.source == rule.source for status in one.statuses]
    return is_plain(statuses, rule.statuses, known)


def _as_on_board(agent: Agent, name: str, rows: list[Row]) -> str:
    """Return a case's name as the board has it, given another spelling or its slug."""
    key = case_key(name)
    fitting = [row for row in rows if row.key == key]
    fitting = fitting or [row for row in rows if name_key(row.key) == name_key(key)]
    if not fitting and (case := find_case(agent, name)):
        fitting = [row for row in rows if find_case(agent, row.case, row.link) == case]
    return fitting[0].case if fitting else name


def _former_spelling(agent: Agent, case: str, rows: list[Row]) -> str | None:
    """Return the row's earlier key, if the running job has respelled it.

    Fleet reads the board only when the job ends.
    """
    memory = BoardMemory.objects.filter(agent=agent).first()
    keys = {row.key for row in rows}
    return find_respellings(memory, keys).get(case_key(case)) if memory else None


def _is_asked_anew(caller: Caller, declined: Handoff) -> bool:
    """Say whether the owner may have changed their mind, in a terminal or a later order."""
    if caller.run is None:
        return True
    decided_at = declined.decision.decided_at
    return caller.job.from_owner and decided_at is not None and caller.job.created_at > decided_at
