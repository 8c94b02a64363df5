"""The registry of tables whose rows can be found, and the core's own."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model, Q, QuerySet
from django.urls import reverse
from django.utils.functional import Promise
from django.utils.translation import pgettext_lazy

from agents_app.desk.kinds import kind_of
from agents_app.jobs.orders import word_task
from agents_app.models import Decision, Event, Job, Message, Notice, SearchEntry
from agents_app.system.registry import Registry
from agents_app.system.text import Refusal

Row = TypeVar("Row", bound=Model)

Kind = SearchEntry.Kind


@dataclass(frozen=True)
class Document:
    kind: SearchEntry.Kind
    title: str
    """It is shown, and searched only for a file."""
    text: str
    link: str
    written_at: datetime
    agent_id: int | None = None
    job_id: int | None = None
    is_waiting: bool = False
    """Its text comes later, from a conversion."""
    fault: str = ""
    """Why its text, or a part of it, is missing."""


class Source(ABC, Generic[Row]):
    """A table that is read in the order of its ids, so that writing to it costs nothing extra."""

    name: str
    label: str | Promise = ""
    """What a hit is called, if its kind does not say enough."""
    unsettled: Q | None = None
    """Rows whose text may still change. They are read again once this no longer holds."""

    @abstractmethod
    def rows(self) -> QuerySet[Row]: ...

    @abstractmethod
    def documents(self, row: Row) -> Iterable[Document]:
        """Return a row's texts, at most one of each kind."""

    def changes(self) -> QuerySet[Any, tuple[int, int]] | None:
        """Return a log of (id, row's id), if even a settled row can change."""
        return None


sources = Registry[Source[Any]]()


def register_sources(*classes: type[Source[Any]]) -> None:
    for source in classes:
        sources.add(source(), source.name)


class Jobs(Source[Job]):
    name = "job"
    unsettled = Q(state__in=Job.UNFINISHED)

    def rows(self) -> QuerySet[Job]:
        return Job.objects.all()

    def changes(self) -> QuerySet[Event, tuple[int, int]]:
        """Return the events, because a job that has ended can be tried again."""
        return Event.objects.values_list("pk", "job")

    def documents(self, job: Job) -> Iterator[Document]:
        title, link = str(job), job.get_absolute_url()
        text = word_task(job.text) if job.title else job.text
        order = f"{job.title}\n{text}".strip()
        yield Document(Kind.ORDER, title, order, link, job.created_at, job.agent_id, job.pk)
        ended_at = job.finished_at or job.created_at
        yield Document(Kind.RESULT, title, job.result, link, ended_at, job.agent_id, job.pk)


class Additions(Source[Message]):
    """What the owner added to a job. Orders and answers are found with jobs and decisions."""

    name = "addition"

    def rows(self) -> QuerySet[Message]:
        return Message.objects.select_related("job")

    def documents(self, message: Message) -> Iterator[Document]:
        if message.kind == Message.Kind.ADDITION:
            job = message.job
            yield Document(
                Kind.MESSAGE,
                str(job),
                message.text,
                job.get_absolute_url(),
                message.created_at,
                job.agent_id,
                job.pk,
            )


class Decisions(Source[Decision]):
    name = "decision"
    unsettled = Q(state=Decision.State.OPEN)

    def rows(self) -> QuerySet[Decision]:
        return Decision.objects.select_related("agent", "question")

    def documents(self, decision: Decision) -> Iterator[Document]:
        particulars = ""
        with suppress(ObjectDoesNotExist, Refusal):  # Its title and answer can still be found.
            particulars = kind_of(decision).describe(decision)
        title = "" if decision.title.removesuffix("…") in particulars else decision.title
        yield Document(
            Kind.DECISION,
            decision.title,
            "\n".join(filter(None, [title, particulars, decision.answer, decision.note])),
            decision.get_absolute_url(),
            decision.decided_at or decision.created_at,
            decision.agent_id,
            decision.job_id,
        )


class Notices(Source[Notice]):
    name = "notice"
    label = pgettext_lazy("search", "Notice")

    def rows(self) -> QuerySet[Notice]:
        return Notice.objects.select_related("job")

    def documents(self, notice: Notice) -> Iterator[Document]:
        page = notice.job.get_absolute_url() if notice.job else notice.link or reverse("desk")
        yield Document(
            Kind.MESSAGE,
            notice.heading or str(notice.job or notice),
            f"{notice.heading}\n{notice.text}".strip(),
            page,
            notice.created_at,
            notice.agent_id,
            notice.job_id,
        )
