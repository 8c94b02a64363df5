"""`fleet order` gives an order."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from agents_app.jobs.orders import place_order
from agents_app.jobs.review import mark_read
from agents_app.jobs.routing import choose_route
from agents_app.management.base import FAILED, FleetCommand, job_data, job_text
from agents_app.models import Job
from agents_app.system import doorbell, locks
from agents_app.system.text import Refusal
from agents_app.workspace.reading import cause_of_error


class Command(FleetCommand):
    help = "Give an order, also while Fleet is stopped."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("text", nargs="+", help="Start with a name to pick the agent.")
        parser.add_argument(
            "--file", type=Path, action="append", default=[], help="Attach a file. Repeat for more."
        )
        topic = parser.add_mutually_exclusive_group()
        topic.add_argument("--new", action="store_true", help="Carry no earlier order over.")
        topic.add_argument("--after", type=int, metavar="JOB", help="Reply to this job.")
        parser.add_argument("--wait", action="store_true", help="Wait for the result.")

    def handle(
        self,
        *,
        text: list[str],
        file: list[Path],
        wait: bool,
        new: bool,
        after: int | None,
        **options: Any,
    ) -> None:
        words = " ".join(text)
        earlier = None if after is None else _find_job(after)
        route = choose_route(words, after=earlier, new_topic=new)
        with ExitStack() as stack:
            files = [stack.enter_context(_open(path)) for path in file]
            job = place_order(words, origin=Job.Origin.TERMINAL, files=files, route=route)
        if route.warning:
            self._hint(route.warning)
        if route.follows:
            self._hint(
                _("This continues job {id}: {follows}").format(
                    id=route.follows.pk, follows=route.follows
                )
            )
        if not locks.is_held(locks.SUPERVISOR):
            self._hint(_("Fleet is not running. The job starts with `fleet up`."))
        if wait:
            self._wait_for(job)
        data = job_data(job)
        self.show(data, job_text(data))
        if wait and not self.wants_json:
            mark_read([job])
        if wait and job.state != Job.State.DONE:
            sys.exit(FAILED)

    def _wait_for(self, job: Job) -> None:
        told = ""
        with doorbell.listening(doorbell.COCKPIT) as bell:
            while True:
                job.refresh_from_db()
                if not job.is_unfinished:
                    return
                asks = job.state in (Job.State.WAITING, Job.State.PARKED)
                news = job_data(job)["held"] or (
                    _("{agent} asks: see `fleet desk`.").format(agent=job.agent) if asks else ""
                )
                if news and news != told:
                    self._hint(news)
                told = news
                bell.wait(1)

    def _hint(self, text: str) -> None:
        if not self.wants_json:
            self.stderr.write(text, style_func=str)


def _find_job(job_id: int) -> Job:
    if job := Job.objects.filter(pk=job_id).first():
        return job
    raise Refusal(_("There is no job {id}.").format(id=job_id))


def _open(path: Path) -> "File[bytes]":
    if not path.is_file():
        raise Refusal(
            _("{path} is not a file.").format(path=path)
            if path.exists()
            else _("{path} does not exist.").format(path=path)
        )
    try:
        attachment = File(path.open("rb"), name=path.name)
    except OSError as error:
        raise Refusal(f"{path}: {cause_of_error(error)}.") from None
    return attachment
