"""Notices, without a model, that a board row has reached a rule's status."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from agents_app import doorbell, locks
from agents_app.desk.notices import post_notice
from agents_app.handoffs.proposals import like, propose, rules_of
from agents_app.handoffs.rules import HandoffRule
from agents_app.jobs.crew import file_mark
from agents_app.jobs.recovery import register_sweep
from agents_app.models import Agent, BoardMemory, Handoff, Job, Run
from agents_app.workspace.boards import Row, has_status, read_board
from agents_app.workspace.documents import BrokenFile

FLOOD_ROWS = 5

Statuses = dict[str, list[str]]
Occasion = tuple[Row, HandoffRule, Agent]

_recorded: dict[str, str] = {}
"""The marks that this process has found in `BoardMemory`, which spares the sweep its query."""


@register_sweep
def look_at_boards(crew: Sequence[Agent]) -> None:
    """A job's own worker looks at its board, once the job has left it as it means to."""
    marks = {agent: _mark(agent) for agent in crew}
    changed = [agent for agent in crew if _recorded.get(_place(agent)) != marks[agent]]
    if not changed:
        return
    stored = dict(BoardMemory.objects.values_list("agent", "mark"))
    for agent in changed:
        if stored.get(agent.pk) == marks[agent]:
            _recorded[_place(agent)] = marks[agent]
        elif not Run.objects.open().filter(agent=agent).exists():
            look_at_board(agent)


def look_at_board(agent: Agent, job: Job | None = None) -> None:
    """While the rules are broken nothing is remembered, so that no occasion is lost."""
    with locks.holding(f"board-{agent.pk}"), suppress(BrokenFile):
        mark = _mark(agent)
        memory = BoardMemory.objects.filter(agent=agent).first() or BoardMemory(agent=agent)
        if memory.mark == mark:
            return
        rules = rules_of(agent, list(Agent.objects.crew()))
        board = read_board(agent)
        with transaction.atomic():
            if not (board.exists and board.problem):
                _take_in(memory, board.rows, rules, job)
            memory.mark = mark
            memory.save()
            doorbell.refresh_pages()


def _take_in(
    memory: BoardMemory, rows: list[Row], rules: list[tuple[HandoffRule, Agent]], job: Job | None
) -> None:
    """What a board holds when it is first read is the past, and fires nothing."""
    agent = memory.agent
    now: Statuses = {}
    for row in rows:
        now[row.key] = [*now.get(row.key, []), *row.statuses]
    if memory.path == agent.board:
        before = _with_renames(memory.statuses, set(memory.present), now)
        occasions = [
            (row, rule, recipient)
            for row in rows
            for rule, recipient in rules
            if has_status(row.statuses, rule.statuses)
            and not has_status(before.get(row.key, []), rule.statuses)
        ]
        for occasion in _without_flood(agent, occasions, before, job):
            _propose_once(agent, occasion, job)
    memory.path, memory.present = agent.board, list(now)
    memory.statuses = {**memory.statuses, **now}


def _with_renames(known: Statuses, present: set[str], now: Mapping[str, object]) -> Statuses:
    """A name that only grows or shrinks in one edit, as by a "GmbH", is still the same row."""
    gone = sorted(present - set(now))
    renamed = {new: known[old] for new in now for old in gone if _one_in_other(old, new)}
    return {**renamed, **known}


def _one_in_other(old: str, new: str) -> bool:
    return f" {old} " in f" {new} " or f" {new} " in f" {old} "


def _without_flood(
    agent: Agent, occasions: list[Occasion], before: Statuses, job: Job | None
) -> list[Occasion]:
    """Many rows that arrive with their status at once are an old list being pasted in."""
    arrivals = {row.key for row, _rule, _recipient in occasions if row.key not in before}
    if len(arrivals) <= FLOOD_ROWS:
        return occasions
    post_notice(
        agent,
        job,
        _(
            "{count} rows came onto the board at once, each with a status that calls "
            "for a handoff. Fleet proposed none of them. Tell {agent} if you want "
            "one."
        ).format(count=len(arrivals), agent=agent),
    )
    return [occasion for occasion in occasions if occasion[0].key not in arrivals]


def _propose_once(agent: Agent, occasion: Occasion, job: Job | None) -> None:
    """The job that set the status may also have proposed the handoff, or written it."""
    row, rule, recipient = occasion
    of_job = Q(decision__job=job) | Q(job=job) if job else Q(pk=None)
    earlier = like(agent, recipient, rule, row.case).filter(of_job | Q(state__in=Handoff.UNDER_WAY))
    if not rule.anonymised:
        earlier |= like(agent, recipient, None, row.case).filter(of_job)
    if not earlier.exists():
        reason = _("The board now says: {status_text}").format(status_text=row.status_text)
        propose(agent, recipient, rule, case=row.case, link=row.link, reason=reason, job=job)


def _mark(agent: Agent) -> str:
    return repr([agent.board, file_mark(_place(agent))])


def _place(agent: Agent) -> str:
    return os.path.join(settings.FLEET_WORKSPACE, agent.folder, agent.board)
