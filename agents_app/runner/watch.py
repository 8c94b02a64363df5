"""Watches a run for a hit on its brakes, and for settings that Claude Code has dropped."""

from collections.abc import Sequence
from pathlib import Path

from django.utils.translation import gettext as _

from agents_app.brakes.guard import OUTSIDE, rule_that_denies
from agents_app.brakes.limits import Limits
from agents_app.brakes.own_settings import LOCAL_SETTINGS
from agents_app.jobs.calls import describe_call
from agents_app.models import Agent
from agents_app.runtime.stream import SettingsFault, ToolCall
from agents_app.text import clip
from agents_app.workspace.documents import BrokenFile, read_json


def describe_hit(limits: Limits, agent: Agent, call: ToolCall, words: str = OUTSIDE) -> str:
    """What was tried and what held. `words` serve if no rule can be named."""
    rule = rule_that_denies(limits, call)
    held = _("The rule {rule} held.").format(rule=rule) if rule else clip(_(words), 500)
    return _("Blocked: {call}\n{held}").format(
        call=describe_call(call.tool, call.arguments, agent), held=held
    )


def describe_dropped_settings(agent: Agent, faults: Sequence[SettingsFault]) -> BrokenFile:
    """A fault in what Fleet passed directly came from the owner's keys in the local file."""
    fault = faults[0]
    is_file = fault.file.endswith("settings.json") and Path(fault.file).is_file()
    path = Path(fault.file) if is_file else agent.path / LOCAL_SETTINGS
    document = read_json(path, f"{path.parent.parent.name}/.claude/{path.name}")
    cause = _('"{key}": {message}. Claude Code would drop the whole file.').format(
        key=fault.key, message=fault.message
    )
    return BrokenFile(document.name, document.line_of(fault.key.split(".")), cause)
