"""What Fleet's commands share: a ready home, exit statuses, arguments, and plain or JSON output."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import date, datetime
from getpass import getpass
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.db import DatabaseError
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext, pgettext_lazy

from agents_app.backups.archive import check_passphrase, stored_passphrase
from agents_app.crew.names import fold
from agents_app.crew.setup import set_up_home
from agents_app.crew.sync import refresh_crew
from agents_app.jobs.dispatch import why_held
from agents_app.models import Agent, Hold, Job
from agents_app.system.checks import Finding
from agents_app.system.disk import refusal_for_disk
from agents_app.system.text import Refusal, headline, storable
from agents_app.workspace.locale import owners_locale

FAILED = 1
BAD_INPUT = 2
LEVELS = {
    "ok": pgettext_lazy("finding", "ok"),
    "warning": pgettext_lazy("finding", "warning"),
    "error": pgettext_lazy("finding", "error"),
}

_OPTION = re.compile(r"--[a-z][a-z-]*(=.*)?|-h|-v\d?", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class FleetCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    needs_home = True
    offers_json = True

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **options)
        if self.offers_json:
            parser.add_argument("--json", action="store_true", help="Print JSON alone.")
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        """Run the command, taking text such as "-5% for Acme" as text and not as an option.

        A leading space tells argparse so.
        """
        super().run_from_argv([f" {word}" if _is_text_with_dash(word) else word for word in argv])

    @owners_locale()
    def execute(self, *arguments: Any, **options: Any) -> Any:
        self.wants_json = options.get("json", False)
        try:
            if self.needs_home:
                set_up_home()
            return super().execute(*arguments, **options)
        except Refusal as refusal:
            raise CommandError(_harmless(str(refusal)), returncode=BAD_INPUT) from None
        except DatabaseError as error:
            cause = refusal_for_disk() or _(
                "The database failed: {error}. Run `fleet doctor`."
            ).format(error=error)
            raise CommandError(cause) from None
        except OSError:
            if cause := refusal_for_disk():
                raise CommandError(cause) from None
            raise

    def show(self, data: object, text: str) -> None:
        """Print the data as JSON if that was asked for, and else the text."""
        if self.wants_json:
            self.stdout.write(json.dumps(data, cls=DjangoJSONEncoder, indent=2))
        else:
            self.say(text)

    def show_findings(self, findings: Sequence[Finding]) -> None:
        """Print each finding with its remedy, and fail the command if one is an error."""
        rows: list[list[object]] = []
        for finding in findings:
            rows.append([LEVELS[finding.level], finding.rule, finding.message])
            if finding.remedy:
                rows.append(["", "", f"-> {finding.remedy}"])
        self.show([asdict(finding) for finding in findings], table(rows))
        if any(finding.level == "error" for finding in findings):
            sys.exit(FAILED)

    def say(self, text: str) -> None:
        self.stdout.write(_harmless(text))
        self.stdout.flush()


def table(rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def find_agent_by_name(text: str) -> Agent:
    """Find an agent by folder, name or alias. Only a folder tells a copy from its original."""
    crew = sorted(refresh_crew(), key=lambda agent: agent.pk)
    typed = text.strip().removesuffix("/")
    matches = [
        *(agent for agent in crew if agent.folder == typed),
        *(agent for agent in crew if fold(typed) in map(fold, [agent.name, *agent.aliases])),
        *(agent for agent in crew if fold(agent.folder) == fold(typed)),
    ]
    if matches:
        return matches[0]
    names = ", ".join(sorted(agent.name for agent in crew))
    known = _("The agents are {names}.").format(names=names) if crew else _("There are no agents.")
    raise Refusal(
        _('No agent is called "{name}". {known}').format(
            name=headline(storable(text), 60), known=known
        )
    )


def job_data(job: Job, holds: Sequence[Hold] | None = None) -> dict[str, Any]:
    holds = list(Hold.objects.all()) if holds is None else holds
    return {
        "id": job.pk,
        "agent": job.agent.name,
        "folder": job.agent.folder,
        "state": job.state,
        "held": why_held(job, holds, timezone.now()),
        "order": job.text,
        "origin": job.origin,
        "result": job.result,
        "unread": job.unread,
        "cost_usd": float(sum(run.cost for run in job.runs.all())),
        "created_at": job.created_at,
        "finished_at": job.finished_at,
    }


def state_word(state: str) -> str:
    """Name a job's state in the owner's language, for the middle of a line."""
    label = str(Job.State(state).label)
    return label[0].lower() + label[1:]


def local_time(moment: datetime) -> str:
    """Write a moment in figures, in the owner's time zone and as their language does."""
    return date_format(timezone.localtime(moment), pgettext("date format", "Y-m-d H:i"))


def local_day(day: date) -> str:
    """Write a date in figures. A moment's is the one in the owner's time zone."""
    local = timezone.localdate(day) if isinstance(day, datetime) else day
    return date_format(local, pgettext("date format", "Y-m-d"))


def job_text(data: dict[str, Any]) -> str:
    heading = _("Job {id} for {agent}: {state}.").format(
        id=data["id"], agent=data["agent"], state=state_word(data["state"])
    )
    heading = f"{heading} {data['held']}".rstrip()
    return "\n\n".join(filter(None, [heading, data["result"]]))


def is_yes(answer: str) -> bool:
    return answer.strip().lower() in ("y", "yes", "j", "ja")


def ask_passphrase(*, twice: bool = False) -> str:
    """Return the backup passphrase that is set, or ask for it. It is never an argument."""
    if passphrase := stored_passphrase():
        return passphrase
    if not sys.stdin.isatty():
        raise Refusal(_("This needs a passphrase. Set FLEET_BACKUP_PASSPHRASE, or use a terminal."))
    passphrase = getpass("Passphrase: ")
    if twice:
        check_passphrase(passphrase)
        if getpass(_("Once more: ")) != passphrase:
            raise Refusal(_("The two passphrases differ, so no backup was made."))
    return passphrase


def _harmless(text: str) -> str:
    """Replace control characters, so that an agent's words cannot steer the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def _is_text_with_dash(word: str) -> bool:
    return word.startswith("-") and word != "--" and not _OPTION.fullmatch(word)
