"""Finds what has happened for a customer: handoffs, jobs, documents, and all of it in order."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet
from django.urls import reverse

from agents_app.boards.board import case_key
from agents_app.boards.cases import CASE_FILE
from agents_app.customers.directory import Customer, CustomerCase, Directory
from agents_app.models import Agent, Change, Decision, Handoff, InboxFile, Job, SearchEntry
from agents_app.search.files import OWN
from agents_app.system.text import Refusal
from agents_app.workspace.inbox import INBOX, is_order_record
from agents_app.workspace.paths import list_folder

MAX_DOCUMENTS = 10
MAX_FOLDERS_A_CASE = 20
MAX_STEPS = 30


@dataclass(frozen=True)
class Document:
    agent: Agent
    path: str
    modified_at: datetime

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def get_absolute_url(self) -> str:
        return reverse("files", args=[self.agent.folder, self.path])


@dataclass(frozen=True)
class Step:
    at: datetime
    kind: str
    """It is "job", "handoff", or the name of a kind of record."""
    agent: Agent
    title: str
    state: str
    state_label: str
    link: str


@dataclass
class Activity:
    directory: Directory
    customer: Customer

    @cached_property
    def handoffs(self) -> QuerySet[Handoff]:
        """Those of its cases, and those whose case is named after it."""
        titles = Handoff.objects.order_by().values_list("case", flat=True).distinct()
        named = [title for title in titles if self.directory.named_by(title) == [self.customer]]
        ours = Q(case__in=named)
        for one in self.customer.cases:
            of_case = Q(case_path="", case_key__in=[case_key(title) for title in one.titles])
            if one.case:
                of_case |= Q(case_path=one.case.path)
            ours |= Q(decision__agent=one.agent) & of_case
        return Handoff.objects.filter(ours)

    @cached_property
    def jobs(self) -> QuerySet[Job]:
        """Those that were ordered on its page, changed its cases, or led to a handoff or record."""
        ids: set[int | None] = set()
        ids.update(Change.objects.filter(self._in_cases("path")).values_list("run__job", flat=True))
        ids.update(*self.handoffs.values_list("decision__job", "job", "recipient_job"))
        decisions = [one.decision for ones in self.customer.records.values() for one in ones]
        asking = {decision.job_id for decision in decisions}
        outcomes = Job.objects.filter(origin=Job.Origin.GATE, parent__in=asking - {None})
        ids.update(asking)
        # One job can ask for several customers. An outcome names the checksum of its request.
        ids.update(
            pk
            for pk, background in outcomes.values_list("pk", "background")
            if any(decision.checksum in background for decision in decisions)
        )
        ordered = Job.objects.exclude(customer="").values_list("pk", "customer")
        ids.update(pk for pk, name in ordered if self.directory.called(name) == [self.customer])
        return Job.objects.filter(pk__in=ids - {None})

    @cached_property
    def inbox_files(self) -> QuerySet[InboxFile]:
        """What came with its jobs and handoffs."""
        return InboxFile.objects.filter(Q(job__in=self.jobs) | Q(handoff__in=self.handoffs))

    def latest_documents(self) -> list[Document]:
        documents = [file for one in self.customer.cases for file in _files_of(one)]
        documents += [
            Document(file.agent, file.path, file.created_at)
            for file in self.inbox_files.select_related("agent")
            if not is_order_record(file.path.removeprefix(f"{INBOX}/"))
            and os.path.lexists(f"{file.agent.path}/{file.path}")
        ]
        documents.sort(key=lambda document: document.modified_at, reverse=True)
        return documents[:MAX_DOCUMENTS]

    def timeline(self, limit: int = MAX_STEPS) -> list[Step]:
        """Return the latest steps, newest first."""
        return sorted(self._steps(limit), key=lambda step: step.at, reverse=True)[:limit]

    def search_filter(self) -> Q:
        """Build the filter for the search's entries that belong to the customer."""
        files = self._in_cases("title")
        received = self.inbox_files.values_list("agent", "path")
        for agent in {agent for agent, _path in received}:
            files |= Q(agent=agent, title__in=[path for one, path in received if one == agent])
        is_file = Q(kind=SearchEntry.Kind.FILE, source=OWN)
        return Q(job_number__in=self.jobs.values("pk")) | (is_file & files)

    def _in_cases(self, field: str) -> Q:
        """Build a filter for the rows whose agent and path lie in one of its cases' folders."""
        folders = Q(pk__in=[])
        for one in self.customer.cases:
            if one.folder:
                folders |= Q(agent=one.agent, **{f"{field}__startswith": f"{one.folder}/"})
        return folders

    def _steps(self, limit: int) -> Iterator[Step]:
        """Yield each kind's latest steps. A handoff stands for the job that wrote it."""
        jobs = self.jobs.filter(writes=None).select_related("agent").order_by("-created_at")
        for job in jobs[:limit]:
            state = job.state, job.get_state_display()
            yield Step(job.created_at, "job", job.agent, str(job), *state, job.get_absolute_url())
        for handoff in self.handoffs.select_related("decision__agent").order_by("-pk")[:limit]:
            state = handoff.state, handoff.get_state_display()
            yield _step_of("handoff", handoff.decision, *state)
        for kind, records in self.customer.records.items():
            for record in records:
                yield _step_of(kind, record.decision, record.state, record.state_label)


def _step_of(kind: str, decision: Decision, state: str, label: str) -> Step:
    at, link = decision.decided_at or decision.created_at, decision.get_absolute_url()
    return Step(at, kind, decision.agent, decision.title, state, label, link)


def _files_of(one: CustomerCase) -> Iterator[Document]:
    folders = deque(filter(None, [one.folder]))
    for _ in range(MAX_FOLDERS_A_CASE):
        if not folders:
            break
        with suppress(Refusal):
            for entry in list_folder(one.agent, folders.popleft()):
                if entry.name.startswith(".") or entry.name == CASE_FILE:
                    continue
                if entry.is_folder:
                    folders.append(entry.path)
                else:
                    yield Document(one.agent, entry.path, entry.modified_at)
