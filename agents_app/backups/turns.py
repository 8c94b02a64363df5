"""Keeps a restored fleet from starting again what the original's clock may have started since."""

from datetime import datetime

from django.utils.translation import ngettext

from agents_app.backups.registry import Restoration
from agents_app.desk.decisions import open_decision
from agents_app.models import FollowUp, ScheduleMark


def skip_due_schedules(restoration: Restoration, now: datetime) -> None:
    """Without a due time, a schedule counts from the sweep's next look."""
    if count := ScheduleMark.objects.filter(due_at__lte=now).update(due_at=None):
        note = ngettext(
            "{count} schedule may have run since, and waits for its next turn.",
            "{count} schedules may have run since, and wait for their next turns.",
            count,
        )
        restoration.notes.append(note.format(count=count))


def ask_again_for_due_follow_ups(restoration: Restoration, now: datetime) -> None:
    due = list(FollowUp.objects.accepted().filter(due_at__lte=now))
    for follow_up in due:
        FollowUp.objects.filter(pk=follow_up.pk).update(state=FollowUp.State.CANCELLED)
        first = follow_up.decision
        decision = open_decision(
            first.kind, agent=first.agent, job=first.job, title=first.title, checksum=first.checksum
        )
        FollowUp.objects.create(decision=decision, task=follow_up.task, due_at=follow_up.due_at)
    if due:
        note = ngettext(
            "{count} follow-up may have run since, and runs only if you accept it again.",
            "{count} follow-ups may have run since, and run only if you accept them again.",
            len(due),
        )
        restoration.notes.append(note.format(count=len(due)))
