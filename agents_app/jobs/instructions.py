"""An agent proposes a change to its own CLAUDE.md."""

from functools import partial
from pathlib import Path
from typing import Annotated

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field, StringConstraints

from agents_app.desk.decisions import checksum_of, open_decision, withdraw
from agents_app.desk.kinds import YES, Kind, register_kind
from agents_app.jobs.imports import check_new_imports
from agents_app.jobs.tools import Words
from agents_app.models import Agent, Decision, InstructionProposal
from agents_app.text import MAX_TEXT_LENGTH, Refusal, diff_of, reveal
from agents_app.tools.registry import Arguments, Caller, register_tool
from agents_app.workspace.documents import read_text
from agents_app.workspace.editing import save_files, version_of
from agents_app.workspace.history import commit_owners_edit
from agents_app.workspace.paths import resolve

INSTRUCTIONS = "instructions"
FILE = "CLAUDE.md"

WholeFile = Annotated[
    str,
    StringConstraints(strip_whitespace=False, max_length=MAX_TEXT_LENGTH, pattern=r"^[^\x00]*$"),
]


def instructions_path(folder: Path) -> Path:
    """Claude Code reads CLAUDE.md from the folder or from its .claude/."""
    plain, nested = folder / FILE, folder / ".claude" / FILE
    # While a shell command runs, the sandbox holds the place of a missing file with an empty one.
    is_written = plain.is_file() and plain.stat().st_size > 0
    return nested if nested.is_file() and not is_written else plain


class ProposeInstructions(Arguments):
    text: WholeFile = Field(description="Your whole new CLAUDE.md, not only the change.")
    reason: Words = Field(description="What happened that makes this change worth keeping.")


@register_tool()
def propose_instructions(caller: Caller, arguments: ProposeInstructions) -> str:
    """Propose a lasting change to your own CLAUDE.md, and go on working.

    The owner sees your reason and a diff, and decides later. Read the file first and keep every
    line that you do not mean to change. A new proposal replaces one that is still undecided.
    """
    agent, text = caller.agent, arguments.text
    path = _own_file(agent)
    version = version_of([agent.path / path])
    old = read_text(agent.path / path, path)
    if not text.strip():
        raise Refusal(f"The text is empty. Give your whole new {FILE}.")
    if text.replace("\r\n", "\n").strip() == old.strip():
        raise Refusal(f"This changes nothing: {path} already says so.")
    check_new_imports(agent, instructions_path(agent.path), old, text)
    diff = diff_of(old, text)
    with transaction.atomic():
        withdraw(Decision.objects.filter(kind=INSTRUCTIONS, agent=agent))
        decision = open_decision(
            INSTRUCTIONS,
            agent=agent,
            job=caller.run.job if caller.run else None,
            title=_("Change {agent}'s instructions: {reason}").format(
                agent=agent, reason=reveal(arguments.reason)
            ),
            checksum=checksum_of([path, version, text]),
        )
        InstructionProposal.objects.create(
            decision=decision,
            path=path,
            version=version,
            text=text,
            diff=diff,
            reason=arguments.reason,
        )
    return "The proposal is on the owner's desk. Go on under your present instructions."


@register_kind
class InstructionsKind(Kind):
    name = INSTRUCTIONS
    template = "desk/instructions.html"
    verb = gettext_lazy("proposes new instructions")

    def describe(self, decision: Decision) -> str:
        proposal = decision.instructionproposal
        question = _("May I change my {path}?").format(path=proposal.path)
        return reveal("\n".join([question, proposal.reason, "", proposal.diff]))

    def follow(self, decision: Decision) -> None:
        if decision.answer == YES:
            _apply(decision.agent, decision.instructionproposal)


def _apply(agent: Agent, proposal: InstructionProposal) -> None:
    file, name = agent.path / proposal.path, f"{agent.folder}/{proposal.path}"
    present = read_text(file, name)
    # The text is there already if Fleet was killed between writing it and recording the yes.
    if present != proposal.text:
        is_same_file = agent.path.is_dir() and _own_file(agent) == proposal.path
        if not is_same_file or version_of([file]) != proposal.version:
            raise Refusal(
                _(
                    "{name} has changed since this proposal, so nothing was written. "
                    "Say no, and ask {agent} to propose it again."
                ).format(name=name, agent=agent)
            )
        check_new_imports(agent, instructions_path(agent.path), present, proposal.text)
        save_files({file: proposal.text}, seen=[file], version=proposal.version)
    message = f"Change {agent}'s instructions as proposed\n\n{reveal(proposal.reason)}"
    transaction.on_commit(partial(commit_owners_edit, name, message))


def _own_file(agent: Agent) -> str:
    """Where the instructions really are, relative to the agent's folder."""
    path = resolve(agent, str(instructions_path(agent.path)))
    if path.is_absolute():
        raise Refusal(
            _("{file} is a link to {path}, which only the owner can change.").format(
                file=FILE, path=path
            )
        )
    return str(path)
