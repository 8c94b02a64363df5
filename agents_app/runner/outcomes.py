"""Reads from a process's output how its run ended."""

from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from agents_app.jobs.endings import Ending
from agents_app.models import Run
from agents_app.runner.recorder import MAX_TEXT
from agents_app.runtime import stream
from agents_app.text import clip

Outcome = Run.Outcome

_NO_SESSION = "No conversation found"


@dataclass
class Evidence:
    """What a run's output has shown so far."""

    result: stream.Result | None = None
    fault: str = ""
    resets_at: datetime | None = None
    model_answered: bool = False
    folder_moved: bool = False

    def add(self, event: stream.StreamEvent) -> None:
        match event:
            case stream.Result():
                self.result = event
            case stream.ApiFault(name):
                self.fault = name
            case stream.LimitReached(resets_at):
                self.resets_at = resets_at
            case stream.FolderMoved():
                self.folder_moved = True
            case stream.Draft() | stream.Text() | stream.ToolCall():
                self.model_answered = True

    def ending(self, *, complete: bool, stop: Ending | None, last_words: str) -> Ending:
        """`complete` says that the last result answered every prompt; `stop` is Fleet's own."""
        result = self.result
        finished = result and complete and not result.failed and result.reason == "completed"
        if result and finished and not (stop and stop.outcome == Outcome.BLOCKED):
            outcome, text = Outcome.DONE, result.text
        elif stop:
            outcome, text = stop.outcome, stop.text
        elif self.folder_moved:
            outcome, text = Outcome.MOVED, ""
        elif _NO_SESSION in last_words:
            outcome, text = Outcome.SESSION_LOST, last_words
        elif result and (complete or result.failed):
            outcome, text = self._failure(result)
        else:
            outcome, text = Outcome.CRASHED, last_words
        cost = result.totals.cost if result else None
        return Ending(outcome, clip(text, MAX_TEXT), self.resets_at, cost)

    def _failure(self, result: stream.Result) -> tuple[Outcome, str]:
        """An API error comes with the subtype "success", so the subtype is never asked."""
        status = result.http_status
        if result.reason == "hook_stopped":
            cause = _("One of the agent's hooks stopped the run. {text}")
            return Outcome.FAILED, cause.format(text=result.text)
        if self.fault == "authentication_failed" or status == 401:
            return Outcome.NO_LOGIN, result.text
        if self.fault in ("rate_limit", "billing_error") or status in (402, 429):
            return Outcome.USAGE_LIMIT, result.text
        if result.reason == "api_error" and self._is_passing(status):
            return Outcome.OUTAGE, result.text
        cause = _("Claude Code stopped early ({reason}).").format(reason=result.reason)
        return Outcome.FAILED, result.text or cause

    def _is_passing(self, status: int | None) -> bool:
        if status is None:
            return self.fault in ("server_error", "unknown")  # No connection, or it broke.
        return status == 408 or status >= 500
