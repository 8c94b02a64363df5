"""Controls one process: records its output, serves its calls, and passes on the owner's wishes."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from django.utils.translation import gettext as _

from agents_app.brakes.guard import (
    EDITS,
    OUTSIDE,
    Detour,
    Hit,
    allows_domain,
    domain_of,
    path_of,
)
from agents_app.brakes.limits import read_limits
from agents_app.budgets.meter import Meter
from agents_app.jobs.changes import record_before_writing
from agents_app.jobs.dispatch import dispatch
from agents_app.jobs.endings import Ending
from agents_app.jobs.holds import lift_holds_disproved_by
from agents_app.jobs.questions import ask_permission, use_permission
from agents_app.models import Decision, Run
from agents_app.runner import prompts
from agents_app.runner.monitors import wait_for_disk_limit, wait_for_silence
from agents_app.runner.opening import mark_delivered, open_run, read_additions
from agents_app.runner.outcomes import OutcomeReader, describe_dropped_settings, describe_hit
from agents_app.runner.recorder import Recorder
from agents_app.runner.scopes import Scope
from agents_app.runner.waiting import AnswerWaiter, deliver_answers
from agents_app.runtime.launch import Launch, Opening
from agents_app.runtime.session import Session
from agents_app.runtime.stream import ReplyCutOff, SettingsFault, StreamEvent, ToolCall, ToolOutput
from agents_app.system import doorbell
from agents_app.system.text import Refusal
from agents_app.tools.registry import Caller, Reply, call_tool, find_tool

TICK_SECONDS = 0.5
# These let the calls under way finish. Any other stop interrupts them.
GENTLE_STOPS = {Run.Outcome.PARKED: prompts.PARKED, Run.Outcome.ROUTED: "The order was passed on."}


class RunController:
    """The host of a job's session. See `runtime.launch.Host` for the callbacks."""

    def __init__(self, scope: Scope, launch: Launch) -> None:
        run = scope.run
        self._scope = scope
        self._limits = scope.limits
        self._launch = launch
        self._calls: dict[str, ToolCall] = {}
        self._run = run
        self._job = run.job
        self._session = Session(launch, self, self._keep_to_budget)
        self._meter = Meter(run, self._session.read_totals)
        self._recorder = Recorder(run.job)
        self._outcome = OutcomeReader()
        self._waiting = AnswerWaiter(run)
        self._stop: Ending | None = None
        self._cut_off = asyncio.Event()

    async def run(self) -> Ending:
        """Run the process to its end, and return how it ended."""
        try:
            async with asyncio.TaskGroup() as group:
                watchers = [
                    self._recorder.keep_writing(),
                    self._meter.keep_reading(),
                    self._watch_cut_offs(),
                    self._watch_owner(),
                    self._watch_silence(),
                    self._watch_disk(),
                ]
                tasks = [group.create_task(watcher) for watcher in watchers]
                await self._session.run()
                for task in tasks:
                    task.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        await self._recorder.flush()
        await self._scope.readings.flush()
        await self._meter.store_windows()
        await sync_to_async(self._note_model_answer)()
        ending = self._outcome.ending(
            complete=self._session.complete,
            stop=self._stop,
            stderr_tail=self._session.process.stderr_tail,
        )
        offer = self._stop.offer if self._stop else None
        meter = self._meter
        return replace(ending, tokens=meter.tokens, cached_tokens=meter.cached_tokens, offer=offer)

    async def open(self) -> Opening:
        await sync_to_async(self._meter.start)(self._launch, self._limits.site.transcripts)
        return await sync_to_async(open_run)(self._scope, self._launch)

    def observe(self, event: StreamEvent) -> None:
        self._recorder.add(event)
        self._outcome.add(event)
        self._meter.add(event)
        if isinstance(event, ToolCall):
            self._calls[event.id] = event
        elif isinstance(event, ReplyCutOff):
            self._cut_off.set()
        elif isinstance(event, ToolOutput):
            self._scope.readings.after(event)
            call = self._calls.pop(event.id, None)
            if call and event.hit:
                quoted = _("Claude Code says: “{words}”").format(words=event.text)
                self._block(call, OUTSIDE if event.hit == "outside" else quoted)

    def accept_settings(self, faults: Sequence[SettingsFault]) -> None:
        if faults:
            raise describe_dropped_settings(self._run.agent, faults)

    def vet(self, call: ToolCall) -> None:
        with self._handling_refusals(call):
            self._scope.vet_call(call)

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> str:
        await self._recorder.flush()
        # A connection's server may take minutes, in which the shared thread must notice a stop.
        apart = database_sync_to_async(call_tool, thread_sensitive=False)
        call = sync_to_async(call_tool) if find_tool(name) else apart
        reply: Reply = await call(Caller(self._run.agent, self._run), name, arguments)
        if isinstance(reply, Decision):
            [answer] = await deliver_answers(await self._waiting.wait_for([reply]))
            return answer
        self._halt_if_gentle(await self._requested_stop())
        return reply

    async def permit(self, call: ToolCall) -> dict[str, Any]:
        await self._recorder.flush()
        with self._handling_refusals(call):
            self._scope.vet_prompt(call)
        domain = domain_of(call)
        use = sync_to_async(self._use_permission)
        if await use(call):
            return call.arguments
        # The list is read afresh, because the owner may have said "always" during this run.
        if domain and allows_domain(read_limits(self._limits.site, self._run.agent.folder), domain):
            return call.arguments
        decision = await sync_to_async(ask_permission)(self._job, call.tool, call.arguments, domain)
        answers = await self._waiting.wait_for([decision])
        if await use(call):
            return call.arguments
        [answer] = await deliver_answers(answers)
        raise Refusal(f"The owner did not allow this call: {answer}")

    def _use_permission(self, call: ToolCall) -> bool:
        """Use the owner's yes to this call, if there is one, and keep the file it writes."""
        if not use_permission(self._job, call.tool, call.arguments):
            return False
        if call.tool in EDITS and (file := path_of(self._limits, call)):
            record_before_writing(self._run, file)
        return True

    async def _keep_to_budget(self) -> None:
        if not await self._meter.allows_request() and self._stop is None:
            self._stop = Ending(Run.Outcome.OVER_BUDGET)
            self._session.halt(prompts.STOPPED)

    async def _watch_cut_offs(self) -> None:
        """Keep to the budget when a reply is cut off: Claude Code then goes on without a hook."""
        while await self._cut_off.wait():
            self._cut_off.clear()
            if not await self._meter.allows_request() and self._stop is None:
                await self._interrupt(Ending(Run.Outcome.OVER_BUDGET))

    async def _watch_owner(self) -> None:
        with doorbell.listening(doorbell.RUNS) as bell:
            while True:
                await bell.next_topics(TICK_SECONDS)
                await self._follow_owner()

    async def _follow_owner(self) -> None:
        await sync_to_async(self._note_model_answer)()
        requested = await self._requested_stop()
        self._halt_if_gentle(requested)
        await self._waiting.wake(close=self._stop is not None)
        if requested and requested not in GENTLE_STOPS:
            await self._interrupt(Ending(requested))
        elif self._session.accepts_prompts and not self._waiting.open_calls:
            await self._pass_on_additions()

    async def _pass_on_additions(self) -> None:
        """Send what the owner has added. One that comes too late gives the job another run."""
        additions, blocks = await sync_to_async(read_additions)(self._job)
        if additions and self._session.accepts_prompts:
            sending = self._session.send(blocks)
            await asyncio.shield(asyncio.gather(sending, sync_to_async(mark_delivered)(additions)))

    async def _watch_silence(self) -> None:
        cause = await wait_for_silence(self._session, self._waiting)
        await self._interrupt(Ending(Run.Outcome.FAILED, cause))

    async def _watch_disk(self) -> None:
        await self._interrupt(Ending(Run.Outcome.FAILED, await wait_for_disk_limit(self._limits)))

    async def _interrupt(self, ending: Ending) -> None:
        self._stop = ending
        await self._session.interrupt(prompts.STOPPED)

    @contextmanager
    def _handling_refusals(self, call: ToolCall) -> Iterator[None]:
        """End the job at a hit, and note a detour in its events."""
        try:
            yield
        except Hit as hit:
            self._block(call, str(hit))
            raise
        except Detour as detour:
            self._recorder.add_remark(detour.remark)
            raise

    def _block(self, call: ToolCall, words: str) -> None:
        """Halt the run as blocked. Claude Code's next hook sees that, so no further call begins."""
        if self._stop is None:
            text = describe_hit(self._limits, self._run.agent, call, words)
            self._stop = Ending(Run.Outcome.BLOCKED, text, offer=self._scope.offer_for(call))
            self._session.halt(prompts.BLOCKED)

    def _halt_if_gentle(self, requested: Run.Outcome | None) -> None:
        if requested in GENTLE_STOPS and self._stop is None:
            self._stop = Ending(requested)
            self._session.halt(GENTLE_STOPS[requested])

    async def _requested_stop(self) -> Run.Outcome | None:
        requested = await Run.objects.values_list("stop_as", flat=True).aget(pk=self._run.pk)
        return Run.Outcome(requested) if requested else None

    def _note_model_answer(self) -> None:
        """Lift the holds that an answer of the model has disproved."""
        if self._outcome.model_answered:
            self._outcome.model_answered = False
            if lift_holds_disproved_by(self._run):
                dispatch()
