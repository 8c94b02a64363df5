"""All that differs between an ordinary job and one that is confined for a peer."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

from django.utils.translation import gettext as _

from agents_app.brakes import guard
from agents_app.brakes.launch import cockpit_launch, confine, confined_launch
from agents_app.brakes.limits import Limits
from agents_app.brakes.offers import Offer, offer_for
from agents_app.crew.memory import memory_prompt
from agents_app.crew.sync import reach_of
from agents_app.documents.reading import vet_read
from agents_app.handoffs.triggers import look_at_board
from agents_app.jobs.blocks import allowances_of
from agents_app.jobs.changes import commit_owners_edits, record_before
from agents_app.jobs.events import remark
from agents_app.models import Run
from agents_app.runner import prompts
from agents_app.runner.corrections import corrections_for, forget_heard, record_edits
from agents_app.runner.readings import Readings
from agents_app.runner.recap import changes_meanwhile, recap_for
from agents_app.runtime.launch import Launch
from agents_app.runtime.stream import ToolCall
from agents_app.workspace.inbox import write_order_to_inbox


class Scope(ABC):
    """What a run may reach, what it is told, and what is recorded around it."""

    def __init__(self, run: Run, limits: Limits) -> None:
        self.run = run
        self.limits = limits
        self.readings = Readings(run)

    @abstractmethod
    def launch(self) -> Launch:
        """Return the process's settings and system prompt."""

    @abstractmethod
    def prepare(self) -> None:
        """Make the folder ready, before the first prompt is sent."""

    @abstractmethod
    def recap(self) -> list[str]:
        """Return what a new session is told of earlier jobs, ahead of its order."""

    @abstractmethod
    def notes(self, *, has_order: bool, transcript: Path | None) -> list[str]:
        """Return what Fleet adds to the first prompt. `transcript` is a resumed session's."""

    @abstractmethod
    def vet_call(self, call: ToolCall) -> None:
        """Raise `Hit` or `Detour` for a tool call that must not be made."""

    @abstractmethod
    def vet_prompt(self, call: ToolCall) -> None:
        """Raise `Hit` or `Detour` for a call about which the owner is not to be asked."""

    @abstractmethod
    def offer_for(self, call: ToolCall) -> Offer | None:
        """Return what the owner may allow after a brake has stopped this call."""

    @abstractmethod
    def finish(self) -> None:
        """Look at what the run has left, once its process is gone."""


def scope_for(run: Run, limits: Limits) -> Scope:
    """Choose a run's scope, given its agent's limits."""
    if run.job.confined_dir:
        return ConfinedScope(run, confine(limits, run.job.confined_dir))
    limits = replace(limits, allowances=allowances_of(run.job))
    run.agent.reach = reach_of(limits)  # For Fleet's own tools, and in this process only.
    return AgentScope(run, limits)


class AgentScope(Scope):
    """A job for the owner, which works in its agent's folder."""

    def launch(self) -> Launch:
        briefing = prompts.briefing(self.run.agent, self.limits)
        return replace(cockpit_launch(self.limits), briefing=briefing)

    def prepare(self) -> None:
        # What is there before the run is the owner's doing, on the board and in the commit.
        write_order_to_inbox(self.run.job)
        look_at_board(self.run.agent)
        record_before(self.run, self.limits)
        commit_owners_edits(self.run)
        record_edits(self.run, self.limits)
        if fault := self.limits.site.sandbox_fault:
            words = _("{agent} works without a shell. {sandbox_fault}")
            remark(self.run.job, words.format(agent=self.run.agent, sandbox_fault=fault))

    def recap(self) -> list[str]:
        return recap_for(self.run.job)

    def notes(self, *, has_order: bool, transcript: Path | None) -> list[str]:
        notes = []
        if has_order:
            notes += [prompts.about_crew(self.run.agent), prompts.about_library(self.limits)]
        if has_order and not self.run.job.from_owner:
            notes.append(prompts.about_language())
        if has_order and (memory := memory_prompt(self.run.agent, self.limits)):
            notes.append(memory)
        if transcript and self._has_moved_since_last_run():
            notes.append(prompts.moved(self.limits))
        return [*notes, *changes_meanwhile(self.run), *corrections_for(self.run, transcript)]

    def vet_call(self, call: ToolCall) -> None:
        guard.vet_call(self.limits, call)
        vet_read(call)
        self.readings.before(call)

    def vet_prompt(self, call: ToolCall) -> None:
        guard.vet_prompt(self.limits, call)

    def offer_for(self, call: ToolCall) -> Offer | None:
        return offer_for(self.limits, self.run.agent.folder, call)

    def finish(self) -> None:
        look_at_board(self.run.agent, self.run.job)
        forget_heard(self.run.agent)

    def _has_moved_since_last_run(self) -> bool:
        run = self.run
        if run.agent.moved_at is None:
            return False
        session = Run.objects.filter(job__conversation=run.job.conversation).exclude(pk=run.pk)
        return not session.filter(started_at__gt=run.agent.moved_at, tokens__gt=0).exists()


class ConfinedScope(Scope):
    """A job for a peer, which has one folder and learns nothing of the owner's work."""

    def launch(self) -> Launch:
        briefing = prompts.confined_briefing(self.run.agent, self.limits)
        return replace(confined_launch(self.limits), briefing=briefing)

    def prepare(self) -> None:
        """Keep no history, because the folder holds no file of the owner's."""

    def recap(self) -> list[str]:
        return []

    def notes(self, *, has_order: bool, transcript: Path | None) -> list[str]:
        return []

    def vet_call(self, call: ToolCall) -> None:
        try:
            guard.vet_call(self.limits, call)
        except guard.Detour:  # A stranger's job is given no second try.
            raise guard.Hit(guard.OUTSIDE) from None

    def vet_prompt(self, call: ToolCall) -> None:
        raise guard.Hit(guard.OUTSIDE)  # Not even the owner's yes widens this job.

    def offer_for(self, call: ToolCall) -> Offer | None:
        return None

    def finish(self) -> None:
        look_at_board(self.run.agent)  # A change on the board is not this job's doing.
