"""Fills a migrated scratch home with a year of use. The same scale gives the same year."""

import hashlib
import json
import random
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from itertools import product

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from agents_app import models
from agents_app.jobs.crew import refresh_crew
from agents_app.workspace.boards import case_key
from agents_app.workspace.inbox import order_paths

JOBS, AGENTS, EVENTS_A_JOB = 10_000, 9, 100
CASES_AN_AGENT, ROWS_A_BOARD, BATCH = 60, 25, 500

NAMES = ["Anna", "Bea", "Charly", "Ingrid", "Judith", "Konrad", "Lukas", "Martin", "Otto"]
PLACES = [
    "Nordhafen",
    "Südwerk",
    "Alpen",
    "Rhein",
    "Hanse",
    "Küsten",
    "Berg",
    "Tal",
    "Stadt",
    "See",
]
TRADES = ["Logistik", "Maschinenbau", "Energie", "Software", "Klinik", "Verlag"]
TASKS = [
    "Prepare the meeting with {}, and list what is still open",
    "Draft a quote for {} from the last workshop's notes",
    "Fasse den Wartungsvertrag mit {} zusammen",
    "Prüfe die Ausschreibungsunterlagen von {}",
]
PROSE = "The **budget** is confirmed, and the Geschäftsführung wants a pilot by spring. " * 4


def fill(scale=1):
    """Scale 1 is 10,000 jobs, a million events and 9 agents. A second call adds as much again.

    The files are not committed, and the readings have no copies.
    """
    year = Year(_hire(max(AGENTS, round(AGENTS * scale))), round(JOBS * scale))
    for first in range(0, year.size, BATCH):
        with transaction.atomic():
            year.add_jobs(range(first, min(first + BATCH, year.size)))
    year.write_files()


def _hire(count):
    for number in range(count):
        name = f"{NAMES[number % AGENTS]}{number // AGENTS or ''}"
        folder = settings.FLEET_WORKSPACE / name.lower()
        (folder / "inbox").mkdir(parents=True, exist_ok=True)
        if not (folder / "agent.json").exists():
            manifest = {"name": name, "role": "Looks after cases", "dispatcher": name == "Charly"}
            (folder / "agent.json").write_text(json.dumps(manifest))
    return refresh_crew()


def _checksum(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _slug(case):
    return case_key(case).replace(" ", "-")


class Year:
    def __init__(self, crew, size):
        self.crew, self.size, self.now = crew, size, timezone.now()
        self.random = random.Random(size)
        count = max(2, min(CASES_AN_AGENT, size // len(crew) // 10))
        names = [f"{place} {trade}" for place, trade in product(PLACES, TRADES)]
        self.cases = {
            agent: [f"{name} {self.random.randrange(1, len(crew))}" for name in names[:count]]
            for agent in crew
        }
        self.files = {}
        """The content of each agent's files, and when it was written."""
        self.rows = defaultdict(list)

    def add(self, model, **fields):
        self.rows[model].append(model(**fields))
        return self.rows[model][-1]

    def add_jobs(self, numbers):
        jobs = []
        for number in numbers:
            jobs.append(self._order(number, jobs))
        self._save(models.Conversation)
        self._save(models.Job)
        for job in jobs:
            job.parent = job.cause
        models.Job.objects.bulk_update([job for job in jobs if job.cause], ["parent"])
        for job in jobs:
            self._work(job)
        for model in [models.Run, models.Decision, models.Handoff, *self.rows]:
            self._save(model)
        _add_events(jobs)

    def _save(self, model):
        model.objects.bulk_create(self.rows.pop(model, []))

    def _order(self, number, before):
        """Of each ten jobs, the ninth writes a handoff and the tenth takes it up."""
        moment = self.now - timedelta(days=365) * (1 - number / self.size) - timedelta(minutes=10)
        cause = before[-1] if number % 10 >= 8 else None
        agent = cause.agent if number % 10 == 8 else self.random.choice(self.crew)
        case = cause.case if cause else self.random.choice(self.cases[agent])
        is_parked = number >= self.size * 0.998 and number % 2 == 0 and not cause
        state = "parked" if is_parked else "failed" if number % 50 == 3 else "done"
        job = self.add(
            models.Job,
            agent=agent,
            conversation=self.add(models.Conversation, agent=agent),
            origin="handoff" if cause else self.random.choice(models.Job.OWNER_ORIGINS),
            text=self.random.choice(TASKS).format(case),
            state=state,
            result="" if is_parked else f"{case}: {PROSE}",
            last_event=EVENTS_A_JOB,
            created_at=moment,
            exchanged_at=None if cause else moment,
            finished_at=None if is_parked else moment + timedelta(minutes=3),
        )
        job.number, job.case, job.cause = number, case, cause
        return job

    def _work(self, job):
        run = self.add(
            models.Run,
            job=job,
            agent=job.agent,
            started_at=job.created_at,
            ended_at=job.created_at + timedelta(minutes=3),
            outcome=job.state,
            cost=Decimal(self.random.randrange(2, 90)) / 100,
            tokens=self.random.randrange(5_000, 200_000),
        )
        self.add(models.Message, job=job, kind="order", text=job.text, handed_over=True)
        if job.from_owner:
            self._land(job, order_paths(job)[0], job=job)
        elif job.number % 10 == 9:
            self._hand_over(job)
        self._read_and_write(job, run)
        if job.state == "parked" or job.number % 5 == 0:
            decision = self._decide("question", job, is_open=job.state == "parked")
            self.add(models.Question, decision=decision, text=f"Which date suits? {PROSE}")
        if job.state == "failed" or job.number % 7 == 0:
            facts = {"trouble": job.state == "failed", "dismissed": job.number < self.size * 0.99}
            self.add(
                models.Notice,
                agent=job.agent,
                job=job,
                text=PROSE,
                created_at=run.ended_at,
                **facts,
            )

    def _read_and_write(self, job, run):
        """A case that was handed over is not the agent's own, so it works on one of those."""
        cases = self.cases[job.agent]
        case = job.case if job.case in cases else self.random.choice(cases)
        folder = f"cases/{_slug(case)}"
        written = ["board.md", f"{folder}/case.md", f"{folder}/notes.md"]
        for path in [*written, "price-list.md", f"{settings.FLEET_WORKSPACE}/library/rates.md"]:
            self._read(job, path)
        for path in written:
            text = f"---\ncustomer: {case} GmbH\n---\n# {case}\n\n{PROSE}\n\nAs of job {job.pk}.\n"
            self.files[job.agent, path] = text, run.ended_at
            self.add(models.Change, run=run, agent=job.agent, path=path, checksum=_checksum(text))

    def _read(self, job, path):
        text, written_at = self.files.get(
            (job.agent, path), (PROSE, self.now - timedelta(days=400))
        )
        facts = {"checksum": _checksum(text), "size": len(text), "written_at": written_at}
        self.add(
            models.Reading, job=job, agent=job.agent, path=path, created_at=job.created_at, **facts
        )

    def _land(self, reader, path, **origin):
        self.files[reader.agent, path] = reader.text, reader.created_at
        self.add(models.InboxFile, agent=reader.agent, path=path, **origin)
        self._read(reader, path)

    def _decide(self, kind, job, *, is_open=False):
        decided_at = job.created_at + timedelta(minutes=self.random.randrange(1, 9))
        answer = {
            "state": "decided",
            "answer": "yes",
            "channel": "cockpit",
            "decided_at": decided_at,
        }
        about = {
            "title": f"{job.case}: which date suits?",
            "checksum": _checksum(f"{kind}{job.pk}"),
        }
        return self.add(
            models.Decision,
            kind=kind,
            agent=job.agent,
            job=job,
            created_at=job.created_at,
            **about,
            **({} if is_open else answer),
        )

    def _hand_over(self, job):
        path = f"inbox/{job.created_at:%Y-%m-%d}-handoff-{job.pk}.md"
        handoff = self.add(
            models.Handoff,
            decision=self._decide("handoff", job.cause.cause),
            state="delivered",
            recipient=job.agent,
            rule=1,
            case=job.case,
            case_key=case_key(job.case),
            reason="The case is won.",
            carries="The scope and the contacts",
            task=job.text,
            job=job.cause,
            content=job.text,
            checksum=_checksum(job.text),
            path=path,
            delivered_at=job.created_at,
            recipient_job=job,
        )
        self._land(job, path, handoff=handoff)

    def write_files(self):
        for (agent, path), (text, _) in self.files.items():
            (agent.path / path).parent.mkdir(parents=True, exist_ok=True)
            (agent.path / path).write_text(text)
        for agent, cases in self.cases.items():
            lines = ["| Case | Status | Next step | Due |", "|-|-|-|-|"]
            for case in cases[:ROWS_A_BOARD]:
                due = self.now.date() + timedelta(days=self.random.randrange(-10, 60))
                lines.append(f"| [{case}](cases/{_slug(case)}/case.md) | in talks | Call | {due} |")
            (agent.path / "board.md").write_text("\n".join(lines))


def _add_events(jobs):
    """The first job's story is written, and the database copies it to the others."""
    first, story = jobs[0], [("owner", "Prepare the meeting", {})]
    for number in range(EVENTS_A_JOB // 5):
        for call in (f"read-{number}", f"edit-{number}"):
            about = {"call": call, "arguments": [["file_path", "notes.md"]]}
            story += [("call", "Read notes.md", about), ("output", PROSE[:120], {"call": call})]
        story.append(("text", PROSE[:160], {}))
    models.Event.objects.bulk_create(
        models.Event(
            job=first,
            agent=first.agent,
            number=number,
            kind=kind,
            text=text,
            data=data,
            created_at=first.created_at,
        )
        for number, (kind, text, data) in enumerate([*story[:-2], story[-1]], start=1)
    )
    with connection.cursor() as cursor:
        cursor.execute(
            """
            INSERT INTO agents_app_event (job_id, agent_id, created_at, number, kind, text, data)
            SELECT job.id, job.agent_id, job.created_at, event.number, event.kind, event.text,
                event.data
            FROM agents_app_job job CROSS JOIN agents_app_event event
            WHERE event.job_id = %s AND job.id > %s
            """,
            [first.pk, first.pk],
        )
