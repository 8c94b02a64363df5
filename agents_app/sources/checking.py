"""Checks the figures of a job after each of its runs, and stores what it finds."""

import logging
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt

from agents_app.models import Agent, Change, Finding, Handoff, Job, Run, UncheckedRun
from agents_app.sources.figures import find_figures
from agents_app.sources.gathering import Call, Material
from agents_app.sources.matching import Sources
from agents_app.system import doorbell, locks, queue
from agents_app.system.text import storable
from agents_app.workspace.history.copies import VERSIONS

logger = logging.getLogger(__name__)

MAX_FILES = 50

Verdict = Finding.Verdict

_CODE = (".py", ".sh", ".js", ".css", ".svg")
_QUOTE_TOOL = "mcp__fleet__preview_quote"
_QUOTE_FIELDS = {
    "quantity": "| | {} |",
    "unit price": "| | {} |",
    "discount": "{} %",
    "tax rate": "{} %",
    "valid until": "{}",
    "description": "{}",
    "subject": "{}",
    "terms": "{}",
}
"""What the agent itself puts into a quote, and how to read it. Fleet works out the rest."""


@dataclass(frozen=True)
class Writing:
    """A text that a job wrote: a file, a handoff, a quote or its result."""

    agent: Agent
    text: str
    path: str = ""
    decision: int | None = None
    before: str = ""
    doubted: Collection[str] = ()
    """The figures in `before` that had no source."""


def expect_check(run: Run) -> None:
    """Note that this run is to be checked, so that not even a crash lets it pass."""
    if not run.job.confined_dir:
        UncheckedRun.objects.create(run=run)


def queue_checks() -> None:
    queue.enqueue(queue.CHORES, "agents_app.sources.checking.check_ended_runs")


def check_ended_runs() -> None:
    """Check the runs that wait, oldest first, since a later job may have read an earlier's work."""
    with locks.holding("sources"):
        waiting = UncheckedRun.objects.exclude(run__ended_at=None).order_by("run__ended_at")
        for row in waiting.select_related("run__job__agent"):
            try:
                check_job(row.run.job)
            except Exception:
                logger.exception("The figures of job %s were not checked", row.run.job_id)
            row.delete()


def findings_of_job(job: Job) -> list[Finding]:
    """Return a job's findings, and check it first if that has not been done."""
    check_ended_runs()
    if not (job.findings.exists() or job.confined_dir or job.runs.open().exists()):
        check_job(job)
    return list(job.findings.all())


def check_job(job: Job) -> None:
    """Look for the source of each figure that the job added, in place of any earlier findings."""
    material = Material(job)
    writings = list(_writings(material))
    findings = list(_missing_files(job))
    if any(find_figures(one.text) for one in writings):
        sources = material.sources()
        for one in writings:  # A figure may be quoted ahead of the place that works it out.
            sources.judge(one.text, timezone.localdate(job.finished_at))
        findings += [finding for one in writings for finding in _judge(job, one, sources)]
    findings += [
        Finding(job=job, agent=job.agent, text=name, verdict=Verdict.UNREAD, passage=cause)
        for name, cause in material.unread.items()
    ]
    with transaction.atomic():
        is_news = job.findings.all().delete()[0] or findings
        Finding.objects.bulk_create(findings, batch_size=500)
        if is_news:
            doorbell.refresh_pages()


def _writings(material: Material) -> Iterator[Writing]:
    """Yield what the job wrote: its files, handoffs, quotes and result."""
    job = material.job
    changes = Change.objects.filter(run__job=job, unsure=False).select_related("agent")
    first = {(one.agent, one.path): one for one in changes.order_by("-pk")}
    last = {(one.agent, one.path): one for one in changes.order_by("pk")}
    kept = [one for one in last.values() if one.checksum and not one.path.endswith(_CODE)]
    own = [one for one in kept if not material.is_fetched(one.path)]
    for change in own[:MAX_FILES]:
        path, old = change.path, first[change.agent, change.path].old_checksum
        text = material.markdown_of(change) or material.text_of(
            path, VERSIONS.path(change.checksum)
        )
        before = material.text_of(path, VERSIONS.path(old)) if old else ""
        yield Writing(
            change.agent, text, path, before=before, doubted=material.doubted_in(change.agent, path)
        )
    if len(own) > MAX_FILES:
        cause = _("Fleet checks the first {limit} files of a job.").format(limit=MAX_FILES)
        material.unread[f"{own[MAX_FILES].path} …"] = cause
    for handoff in Handoff.objects.filter(decision__job=job).exclude(asked=None):
        yield Writing(job.agent, handoff.reason, decision=handoff.pk)
    for handoff in Handoff.objects.filter(job=job):
        body = handoff.content.split("\n---\n", 1)[-1]  # Fleet wrote the header.
        yield Writing(job.agent, body, decision=handoff.pk)
    decisions = set(job.decisions.values_list("pk", flat=True))
    for call in material.calls:
        receipt = re.match(r"Request (\d+) ", call.output)
        if call.tool == _QUOTE_TOOL and receipt and int(receipt[1]) in decisions:
            yield Writing(job.agent, _quote_text(call), decision=int(receipt[1]))
    if job.state == Job.State.DONE:
        yield Writing(job.agent, job.result)


def _quote_text(call: Call) -> str:
    return "\n".join(
        pattern.format(text)
        for name, text in call.arguments
        for field, pattern in _QUOTE_FIELDS.items()
        if name.endswith(field) and text.strip("0.")
    )


def _judge(job: Job, writing: Writing, sources: Sources) -> Iterator[Finding]:
    """Yield a finding for each spelling that is new in the text, or has a source at last."""
    old, seen = {one.text for one in find_figures(writing.before)}, set()
    judged = sources.judge(writing.text, timezone.localdate(job.finished_at))
    # Where one spelling stands twice, the place without a source decides.
    for figure, evidence in sorted(judged, key=lambda pair: pair[1] is not None):
        is_confirmed = evidence and figure.key in writing.doubted
        if figure.text in seen or (figure.text in old and not is_confirmed):
            continue
        seen.add(figure.text)
        finding = Finding(
            job=job,
            agent=writing.agent,
            path=writing.path,
            decision_id=writing.decision,
            text=figure.text,
            key=figure.key,
            verdict=Verdict.WORKED_OUT if evidence else Verdict.UNSOURCED,
            passage=evidence.passage if evidence else "",
        )
        if evidence and (source := evidence.source):
            finding.verdict, finding.source = Verdict.FOUND, source.name
            finding.reading_id = source.reading
        yield finding


def _missing_files(job: Job) -> Iterator[Finding]:
    """Yield a finding for each link of the result that leads to no file."""
    blocks = MarkdownIt().parse(job.result) if job.state == Job.State.DONE else []
    tokens = [token for block in blocks for token in block.children or []]
    targets = [str(token.attrs.get("href") or token.attrs.get("src") or "") for token in tokens]
    for target in dict.fromkeys(targets):
        path = unquote(re.split("[?#]", target)[0])
        is_address = re.match(r"[\w+.-]+:|//", target) or target in dict(job.links).values()
        if path and not is_address and not os.path.lexists(job.agent.path / path):
            text = storable(path)
            yield Finding(job=job, agent=job.agent, text=text, verdict=Verdict.MISSING_FILE)
