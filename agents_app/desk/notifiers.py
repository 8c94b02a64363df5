"""The registry of those who are told what happens on the desk."""

from typing import TypeVar

from agents_app.models import Decision, Job, Notice
from agents_app.plug_ins import Registry


class Notifier:
    """Each method is called in the transaction that records the event. It writes rows, no more."""

    def decision_opened(self, decision: Decision) -> None:
        """The row of the decision's kind does not exist yet."""

    def decision_closed(self, decision: Decision) -> None:
        """It has been answered or withdrawn."""

    def notice_posted(self, notice: Notice) -> None: ...

    def job_done(self, job: Job) -> None: ...


notifiers = Registry[Notifier]()

AnyNotifier = TypeVar("AnyNotifier", bound=Notifier)


def register_notifier(notifier: type[AnyNotifier]) -> type[AnyNotifier]:
    notifiers.add(notifier())
    return notifier
