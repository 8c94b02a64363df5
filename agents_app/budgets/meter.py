"""Books a run's cost and tokens step by step, so that a budget can stop it in mid-flight."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from asgiref.sync import sync_to_async

from agents_app.budgets.holds import review_job
from agents_app.budgets.reserve import record_windows
from agents_app.budgets.usage import book
from agents_app.models import Conversation, Run
from agents_app.runtime import stream
from agents_app.runtime.launch import Launch
from agents_app.runtime.stream import Totals
from agents_app.runtime.transcripts import find_transcript, saved_totals

PATIENCE_SECONDS = 2


class Meter:
    """Reads a running session's totals after each step, and books them."""

    def __init__(self, run: Run, read_totals: Callable[[], Awaitable[Totals | None]]) -> None:
        self._run = run
        self._read_totals = read_totals
        self._start = self._latest = Totals()
        self._wanted: asyncio.Queue[None] = asyncio.Queue()
        self._step_is_read = self._has_subagents = False
        self._windows: dict[str, stream.WindowUsed] = {}

    @property
    def cached_tokens(self) -> int:
        return self._latest.cached - self._start.cached

    @property
    def tokens(self) -> int:
        return self._latest.tokens - self._start.tokens

    def start(self, launch: Launch, transcripts: Path) -> None:
        """Take the totals of a resumed session as the starting point.

        After a crash, Claude Code's count is not where Fleet left off.
        """
        if launch.resume and (transcript := find_transcript(launch.session_id, transcripts)):
            self._start = self._latest = saved_totals(transcript)
            Conversation.objects.filter(jobs=self._run.job_id).update(session_cost=self._start.cost)

    def add(self, event: stream.StreamEvent) -> None:
        if isinstance(event, stream.CallsMade):  # They may take long, or wait for the owner.
            self._step_is_read = True
            self._wanted.put_nowait(None)
        elif isinstance(event, stream.ToolCall):
            self._step_is_read = False
            self._has_subagents |= event.tool == "Agent"
        elif isinstance(event, stream.Result):
            self._note(event.totals)
        elif isinstance(event, stream.WindowUsed):
            self._windows[event.name] = event

    async def store_windows(self) -> None:
        """Store what has been reported of a subscription's limits since the last time."""
        if windows := list(self._windows.values()):
            self._windows.clear()
            await sync_to_async(record_windows)(windows)

    async def keep_reading(self) -> None:
        while True:
            await self._wanted.get()
            if totals := await self._read_totals():
                self._note(totals)
                await asyncio.shield(sync_to_async(self._book)())
            self._wanted.task_done()

    async def allows_request(self) -> bool:
        """Book the latest step, and say whether the budgets allow another request.

        A reading that is slow to come does not hold up the run, and counts a step later.
        """
        if (self._has_subagents or not self._step_is_read) and self._wanted.empty():
            self._wanted.put_nowait(None)  # A subagent's replies are not streamed.
        self._step_is_read = False
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wanted.join(), PATIENCE_SECONDS)
        await self.store_windows()
        return await sync_to_async(review_job)(self._run.job_id)

    def _note(self, totals: Totals) -> None:
        latest = self._latest
        self._latest = Totals(
            max(latest.cost, totals.cost),
            max(latest.tokens, totals.tokens),
            max(latest.cached, totals.cached),
        )

    def _book(self) -> None:
        book(self._run, self._latest.cost - self._start.cost, self.tokens, self.cached_tokens)
