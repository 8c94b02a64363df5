"""What Fleet's commands share: a ready home, exit statuses, and plain or JSON output."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.db import DatabaseError

from agents_app.checks import Finding
from agents_app.disk import refusal_for_disk
from agents_app.jobs.setup import set_up_home
from agents_app.text import Refusal

FAILED = 1
BAD_INPUT = 2

_OPTION = re.compile(r"--[a-z][a-z-]*(=.*)?|-h|-v\d?", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class FleetCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    needs_home = True
    offers_json = True

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **options)
        if self.offers_json:
            parser.add_argument("--json", action="store_true", help="Print JSON alone.")
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        """Text such as "-5% for Acme" is no option. A leading space tells argparse so."""
        super().run_from_argv([f" {word}" if _is_text_with_dash(word) else word for word in argv])

    def execute(self, *arguments: Any, **options: Any) -> Any:
        self.wants_json = options.get("json", False)
        try:
            if self.needs_home:
                set_up_home()
            return super().execute(*arguments, **options)
        except Refusal as refusal:
            raise CommandError(_harmless(str(refusal)), returncode=BAD_INPUT) from None
        except DatabaseError as error:
            cause = refusal_for_disk() or f"The database failed: {error}. Run `fleet doctor`."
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
        """Each with its remedy. An error among them fails the command."""
        rows = []
        for finding in findings:
            rows.append([finding.level, finding.rule, finding.message])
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


def _harmless(text: str) -> str:
    """An agent's words must not steer the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def _is_text_with_dash(word: str) -> bool:
    return word.startswith("-") and word != "--" and not _OPTION.fullmatch(word)
