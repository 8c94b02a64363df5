"""Carries the desk, and the results of orders from Teams or a voice note, to Teams."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents_app import doorbell
from agents_app.desk.notifiers import Notifier, register_notifier
from agents_app.models import Decision, Job, Notice
from agents_app.workspace.outputs import outputs_of
from relay_app.chat.decision_cards import outcome_card
from relay_app.chat.replies import pass_on, teams_is_on
from relay_app.models import Held, Incoming, Outgoing
from relay_app.teams.offers import offer_file
from relay_app.teams.outbox import OUTBOX

MAX_FILES = 5


@register_notifier
class TeamsNotifier(Notifier):
    def decision_opened(self, decision: Decision) -> None:
        self._hold(decision=decision)

    def notice_posted(self, notice: Notice) -> None:
        self._hold(notice=notice)

    def decision_closed(self, decision: Decision) -> None:
        Held.objects.filter(decision=decision).delete()
        cards = Outgoing.objects.filter(decision=decision, replaces=None)
        for card in cards.exclude(state__in=[Outgoing.State.DROPPED, Outgoing.State.FAILED]):
            outcome_card(decision).queue(decision=decision, replaces=card)

    def job_done(self, job: Job) -> None:
        if not teams_is_on() or not _is_awaited_in_teams(job):
            return
        paths = outputs_of(job)
        text = job.result or _("Done.")
        if (count := len(paths) - MAX_FILES) > 0:
            more = ngettext(
                "{count} more file is in the cockpit.",
                "{count} more files are in the cockpit.",
                count,
            )
            text += f"\n\n{more.format(count=count)}"
        pass_on(job.agent, text, job)
        for path in paths[:MAX_FILES]:
            offer_file(job.agent, path, job=job)

    def _hold(self, **subject: Decision | Notice) -> None:
        if teams_is_on():
            Held.objects.create(**subject)
            doorbell.ring(OUTBOX)


def _is_awaited_in_teams(job: Job) -> bool:
    additions = Incoming.objects.filter(job=job, taken_as=Incoming.TakenAs.ADDITION)
    return job.origin in (Job.Origin.TEAMS, Job.Origin.VOICE) or additions.exists()
