"""`fleet jobs` lists the jobs, or shows one."""

from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.jobs.review import mark_read
from agents_app.management.base import FleetCommand, job_data, job_text, state_word, table
from agents_app.models import Hold, Job
from agents_app.system.text import Refusal, headline

TABLE_ROWS = 30


class Command(FleetCommand):
    help = "List the jobs, newest first, or show one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, nargs="?")
        parser.add_argument("--unread", action="store_true", help="Only results not yet seen.")
        parser.add_argument(
            "--limit", type=int, help=f"At most so many. Default: {TABLE_ROWS}; with --json, all."
        )

    def handle(self, *, id: int | None, unread: bool, limit: int | None, **options: Any) -> None:
        jobs = Job.objects.select_related("agent").prefetch_related("runs").order_by("-pk")
        if id is not None:
            job = jobs.filter(pk=id).first()
            if job is None:
                raise Refusal(_("There is no job {id}.").format(id=id))
            self.show(data := job_data(job), job_text(data))
            if not self.wants_json:  # A program that asks has shown the owner nothing.
                mark_read([job])
            return
        if limit is not None and limit < 1:
            raise Refusal(_("--limit must be at least 1."))
        jobs = jobs.filter(unread=True) if unread else jobs
        holds = list(Hold.objects.all())
        limit = limit or (None if self.wants_json else TABLE_ROWS)
        shown = list(jobs[:limit])
        rows = ([job.pk, job.agent, state_word(job.state), headline(str(job), 70)] for job in shown)
        nothing = (
            _("You have seen every result.")
            if unread
            else _('There are no jobs yet. Try `fleet order "..."`.')
        )
        self.show([job_data(job, holds) for job in shown], table(rows) or nothing)
