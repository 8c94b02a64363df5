"""The rows of all boards, by when they are due."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy

from agents_app.models import Agent
from agents_app.workspace.boards import Row, read_board
from agents_app.workspace.statuses import FINISHED, QUESTIONED, has_status


class Urgency(TextChoices):
    OVERDUE = "overdue", gettext_lazy("overdue")
    TODAY = "due today", gettext_lazy("due today")
    WEEK = "next 7 days", gettext_lazy("next 7 days")
    LATER = "later", gettext_lazy("later")
    UNDATED = "no clear date", gettext_lazy("no clear date")
    CLOSED = "closed", gettext_lazy("closed")


@dataclass(frozen=True)
class Item:
    agent: Agent
    row: Row
    urgency: Urgency


@dataclass(frozen=True)
class Pipeline:
    items: list[Item]
    """The most urgent first."""
    problems: list[tuple[Agent, str]]


def read_pipeline(crew: Iterable[Agent], today: date) -> Pipeline:
    boards = [(agent, read_board(agent)) for agent in crew]
    items = [
        Item(agent, row, urgency_of(row, today)) for agent, board in boards for row in board.rows
    ]
    order = list(Urgency)
    items.sort(key=lambda item: (order.index(item.urgency), item.row.due or date.max))
    return Pipeline(items, [(agent, board.problem) for agent, board in boards if board.problem])


def urgency_of(row: Row, today: date) -> Urgency:
    if has_status(row.statuses, FINISHED) and QUESTIONED not in row.statuses:
        return Urgency.CLOSED
    if row.due is None:
        return Urgency.UNDATED
    if row.due <= today:
        return Urgency.TODAY if row.due == today else Urgency.OVERDUE
    return Urgency.WEEK if row.due <= today + timedelta(days=7) else Urgency.LATER
