"""Tells the owner, once, that jobs are held because git is unsafe or a granted folder is gone."""

from collections.abc import Sequence

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents_app.desk.notices import dismiss, post_notice
from agents_app.jobs.alarms import Alarm
from agents_app.jobs.missing import granted_folder_fault
from agents_app.jobs.recovery import register_sweep
from agents_app.models import Agent, Job, Notice
from agents_app.workspace.landing import git_fault

_folder_alarm = Alarm(gettext_lazy("Jobs wait for a folder"))


@register_sweep
def review_git_hold(crew: Sequence[Agent]) -> None:
    """The notice leaves the desk with its cause. A mark keeps a dismissed one from coming back."""
    told = settings.FLEET_STATE / "run" / "git-hold"
    fault, heading = git_fault(), _("Jobs wait for git")
    if fault and not told.exists() and Job.objects.filter(state=Job.State.QUEUED).exists():
        text = _("{fault} The jobs then start by themselves.").format(fault=fault)
        post_notice(None, None, text, trouble=True, heading=heading)
        told.touch()
    elif not fault and told.exists():
        dismiss(Notice.objects.filter(heading=heading, dismissed=False))
        told.unlink()


@register_sweep
def review_folder_hold(crew: Sequence[Agent]) -> None:
    """The notice stands while a job waits for a granted folder."""
    queued = Job.objects.filter(state=Job.State.QUEUED, room="")
    waiting = set(queued.values_list("agent", flat=True))
    faults = [granted_folder_fault(agent) for agent in crew if agent.pk in waiting]
    fault = "\n".join(filter(None, faults))
    _folder_alarm.set(fault and _("{fault} The jobs then start by themselves.").format(fault=fault))
