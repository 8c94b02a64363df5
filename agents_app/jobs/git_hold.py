"""Tells the owner, once, that jobs are held because git is in a state that is unsafe to work in."""

from collections.abc import Sequence

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.desk.notices import dismiss, post_notice
from agents_app.jobs.recovery import register_sweep
from agents_app.models import Agent, Job, Notice
from agents_app.workspace.landing import git_fault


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
