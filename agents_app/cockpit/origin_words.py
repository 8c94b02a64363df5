"""Says where a file came from, with links along the trail."""

from collections.abc import Collection

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from agents_app.cockpit.origins import Kind, Origin
from agents_app.models import Job
from agents_app.text import headline


def job_link(job: Job, shown: Collection[int] = (), words: str = "") -> SafeString:
    """To its step if that is among those `shown` on this page, or else to its own trail."""
    url = f"#step-{job.pk}" if shown and job.pk in shown else reverse("job-trail", args=[job.pk])
    words = words or _("“{title}”").format(title=headline(str(job), 60))
    return format_html('<a href="{}">{}</a>', url, words)


def origin_in_words(
    origin: Origin, shown: Collection[int] = (), here: Job | None = None
) -> SafeString:
    """`here` is the job in whose step the words stand."""
    job, handoff = origin.job, origin.handoff
    if handoff:
        source = job_link(job, shown, handoff.source.name) if job else handoff.source
        words = format_html(
            _handed_over(origin.edited, handoff.rule), agent=source, rule=handoff.rule
        )
    elif job:
        sentence = _came_with if origin.kind == Kind.ORDER else _written
        words = format_html(
            sentence(origin.edited, job == here), agent=job.agent, job=job_link(job, shown)
        )
    else:
        words = format_html("{}", _without_a_job(origin.kind))
    if origin.edited:
        return format_html(
            '<span><span class="pill waiting">{}</span> {}</span>', _("Edited by hand"), words
        )
    return format_html("<span>{}</span>", words)


def _handed_over(edited: bool, rule: int | None) -> str:
    if edited and rule:
        return _("after it was handed over by {agent}, under rule {rule}")
    if edited:
        return _("after it was handed over by {agent}")
    if rule:
        return _("Handed over by {agent}, under rule {rule}")
    return _("Handed over by {agent}")


def _came_with(edited: bool, is_here: bool) -> str:
    if is_here:
        return _("after it came with this order") if edited else _("Came with this order")
    return _("after it came with the order {job}") if edited else _("Came with the order {job}")


def _written(edited: bool, is_here: bool) -> str:
    if is_here:
        return _("after it was written in this job") if edited else _("Written in this job")
    if edited:
        return _("after it was written by {agent} in {job}")
    return _("Written by {agent} in {job}")


def _without_a_job(kind: Kind) -> str:
    match kind:
        case Kind.DROPPED:
            return _("Dropped into the inbox by hand")
        case Kind.BY_HAND:
            return _("Written outside any job: by hand, or in a terminal session")
        case Kind.LIBRARY:
            return _("From your library")
    return _("From a shared folder, whose changes Fleet does not follow")
