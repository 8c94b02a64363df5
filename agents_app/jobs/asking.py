"""What questions and permission prompts share: the job waits, and the answer lets it go on."""

from agents_app import doorbell
from agents_app.desk.decisions import checksum_of, open_decision
from agents_app.desk.kinds import Kind
from agents_app.jobs.dispatch import dispatch
from agents_app.jobs.events import record
from agents_app.jobs.states import lock_job, move, note_exchange, note_owners_word
from agents_app.models import Decision, Event, Job, Message
from agents_app.models.desk import DecisionQuerySet
from agents_app.text import Refusal

QUESTION = "question"
PERMISSION = "permission"
BRAKE = "brake"


def unanswered(job: Job) -> DecisionQuerySet:
    return Decision.objects.open().filter(job=job, kind__in=[QUESTION, PERMISSION])


def ask(job: Job, kind: str, text: str, content: object) -> Decision:
    """Make the job wait. Call this in the transaction that creates the kind's own row."""
    if not move(job, Job.ACTIVE, Job.State.WAITING):
        raise Refusal("This job has been stopped.")
    checksum = checksum_of(content)
    decision = open_decision(kind, agent=job.agent, job=job, title=text, checksum=checksum)
    record(job, Event.Kind.ASKED, text, decision=decision.pk)
    note_exchange(job)
    dispatch()
    return decision


class AskedKind(Kind):
    def follow(self, decision: Decision) -> None:
        assert decision.job_id
        job = lock_job(decision.job_id)
        words = "\n\n".join(filter(None, [decision.answer, decision.note]))
        job.messages.create(kind=Message.Kind.ANSWER, decision=decision, text=words)
        record(job, Event.Kind.OWNER, words)
        note_owners_word(job)
        if not unanswered(job).exists():
            move(job, [Job.State.WAITING], Job.State.RUNNING)
            move(job, [Job.State.PARKED], Job.State.QUEUED)
            dispatch()
        doorbell.ring(doorbell.RUNS)
