"""An owner who orders, decides, undoes, renames and drags mail, and keeps a record of it."""

import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime

import httpx

from relay_app.cloud.envelopes import Envelope
from tests.chaos.crew import FOLDER, KINDS, LISTENER, LONG_KINDS, RECIPIENT, WORKERS
from tests.chaos.phone import Phone
from tests.chaos.records import rows
from tests.stand_ins.dovecot import letter

IN_FLIGHT = 8
ORDERS_A_RENAME = 6
ORDERS_A_MAIL = 10
SHORT_RUN = 16
UNFINISHED = "('queued', 'running', 'waiting', 'parked')"


class Owner:
    def __init__(self, fleet, bus, teams, mailbox, random, count):
        self.fleet, self.bus, self.teams, self.random = fleet, bus, teams, random
        self.to_give = [self._think_of(number) for number in range(count)]
        self.orders = []
        self.mailbox, self.mails = mailbox, []
        self.answers = {}
        """For each decision, the one answer that the owner ever sends."""
        self.phone, self.on_phone = Phone(fleet), set()
        """It gives every third order, and decides every third decision."""
        self.retries = 0
        self.renames = 0
        self.folders = {name: fleet.workspace / name.lower() for name in [*WORKERS, RECIPIENT]}
        work = [order for order in self.to_give if " work " in order]
        self.to_undo = set(random.sample(work, len(work) // 2))
        self.undone = set()
        self._due = {}
        for order in work:
            self._write_draft(order)
        self._send(source="teams", activity=teams.installs())

    def take_turn(self):
        """Whatever gets no reply is sent again in the next turn."""
        with suppress(httpx.TransportError):
            self._decide()
            self._try_again()
            self._order()
            self._undo()
        self._rename()
        self._drag_mail()

    def waits_for(self):
        """All that keeps the owner from being content."""
        unfinished = """
            SELECT 'job', id, state || ': ' || result FROM agents_app_job WHERE state != 'done'
            UNION SELECT 'decision', id, title FROM agents_app_decision WHERE state = 'open'
            UNION SELECT 'run', id, '' FROM agents_app_run WHERE ended_at IS NULL
            UNION SELECT 'incoming', id, state FROM relay_app_incoming WHERE state = 'stored'
            UNION SELECT 'outgoing', id, state FROM relay_app_outgoing
                WHERE state IN ('waiting', 'sending')
            UNION SELECT 'approval', decision_id, state FROM gate_app_approval
                WHERE state IN ('approved', 'sending')
            UNION SELECT 'handoff', decision_id, state || ': ' || fault FROM agents_app_handoff
                WHERE state NOT IN ('declined', 'delivered')
                OR state = 'delivered' AND recipient_job_id IS NULL AND asked_id IS NULL
            """
        taken = rows(self.fleet, "SELECT id FROM agents_app_occasion WHERE state = 'started'")
        plans = [*self.to_give, *self.to_undo, *self.mails[len(taken) :]]
        return [*plans, *self.bus.messages("owner"), *map(tuple, rows(self.fleet, unfinished))]

    def _write_draft(self, order):
        """For the job to overwrite."""
        name, _, number = order.replace(",", "").split()
        (self.folders[name] / "drafts").mkdir(exist_ok=True)
        (self.folders[name] / f"drafts/{number}.md").write_text(f"Draft {number}\n")

    def _undo(self):
        """Fleet refuses while the agent is at work, so the owner tries again."""
        for job in rows(self.fleet, "SELECT id, text FROM agents_app_job WHERE state = 'done'"):
            if job["text"] in self.to_undo:
                reply = self.fleet.post(f"/jobs/{job['id']}/undo/")
                if reply.status_code == 200 and "Left as they are" not in reply.text:
                    self.to_undo.remove(job["text"])
                    self.undone.add(job["text"])

    def _rename(self):
        """Whatever the agent is doing."""
        if self.renames < len(self.orders) // ORDERS_A_RENAME:
            self.renames += 1
            name = self.random.choice(list(self.folders))
            new = self.fleet.workspace / f"{name.lower()}-{self.renames}"
            self.folders[name] = self.folders[name].rename(new)

    def _drag_mail(self):
        """Each goes in, out and in again, and so has two UIDs there."""
        if len(self.mails) < len(self.orders) // ORDERS_A_MAIL:
            self.mails.append(f"Mail {len(self.mails)}")
            filed = self.mailbox.put(letter(self.mails[-1], "Text"))
            for folder in [FOLDER, "INBOX", FOLDER]:
                self.mailbox.move(filed, folder)

    def _think_of(self, number):
        """By voice or chat, words to an agent with an open question would answer that question."""
        kinds = KINDS if number < SHORT_RUN else [*KINDS, *LONG_KINDS]
        kind = kinds[number % len(kinds)]
        is_spoken = kind != "question" and self.random.random() < 0.4
        return f"{LISTENER if is_spoken else self.random.choice(WORKERS[1:])}, {kind} {number}"

    def _order(self):
        busy = rows(self.fleet, f"SELECT id FROM agents_app_job WHERE state IN {UNFINISHED}")
        if not self.to_give or len(busy) + len(self.bus.messages("owner")) >= IN_FLIGHT:
            return
        text = self.to_give[0]
        if text.startswith(LISTENER):
            if self.random.random() < 0.5:
                self._send(source="voice", text=text)
            else:
                self._send(source="teams", activity=self.teams.says(text))
        else:
            key = str(uuid.uuid5(uuid.NAMESPACE_URL, text))
            device = self.fleet if len(self.orders) % 3 else self.phone
            if device.post("/orders/", text=text, key=key).status_code != 302:
                return
        self.orders.append(text)
        self.to_give.pop(0)

    def _send(self, **fields):
        """The bus delivers each message twice."""
        envelope = Envelope(id=uuid.uuid4().hex, spoken_at=datetime.now(UTC), **fields)
        for _ in range(2):
            self.bus.put("owner", envelope.model_dump_json(), envelope.id)

    def _decide(self):
        for decision in rows(self.fleet, "SELECT * FROM agents_app_decision WHERE state = 'open'"):
            number = decision["id"]
            if number not in self._due:
                self._due[number] = time.monotonic() + self.random.uniform(0, 3)
            if time.monotonic() < self._due[number]:
                continue
            answer = self.answers.setdefault(number, self._choose(decision))
            device = self.fleet
            if number % 3 == 0:
                device = self.phone
                self.on_phone.add(number)
            for _ in range(self.random.choice([1, 1, 2])):
                device.post(f"/desk/{number}/decide/", answer=answer, checksum=decision["checksum"])

    def _choose(self, decision):
        if decision["kind"] == "question":
            return f"answer-{decision['id']}."
        may_decline = decision["kind"] not in ("second-try", "burst")
        return "no" if may_decline and self.random.random() < 0.25 else "yes"

    def _try_again(self):
        """After three deaths Fleet gives up on a job, and tells the owner."""
        gave_up = """
            SELECT id FROM agents_app_job WHERE state = 'failed' AND result LIKE '%process died%'
            """
        for job in rows(self.fleet, gave_up):
            self.fleet.post(f"/jobs/{job['id']}/retry/")
            self.retries += 1
        unwritten = """
            SELECT decision_id FROM agents_app_handoff JOIN agents_app_job job ON job.id = job_id
            WHERE agents_app_handoff.state = 'not_delivered' AND content = '' AND job.state = 'done'
            """
        for handoff in rows(self.fleet, unwritten):
            self.fleet.post(f"/handoffs/{handoff['decision_id']}/again/")
            self.retries += 1
