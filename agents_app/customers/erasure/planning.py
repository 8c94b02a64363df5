"""Lists what an erasure would take and leave, and exports it. Nothing here changes a file."""

import hashlib
import json
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.utils.translation import gettext as _

from agents_app.backups import retention
from agents_app.backups.tables import database_files
from agents_app.brakes.site import Site, project_name, this_site
from agents_app.crew.sync import refresh_crew
from agents_app.customers.directory import read_directory
from agents_app.customers.erasure import records
from agents_app.customers.erasure.history import Rewrite
from agents_app.customers.erasure.records import Item, Records, name_of_table, parts
from agents_app.customers.erasure.scope import Scope, scope_of, workspace_path
from agents_app.customers.names import read_name
from agents_app.jobs.holds import erasure_journal
from agents_app.models import Agent, Change, Conversation, Decision, Job, Reading, ReplacedVersion
from agents_app.system import locks
from agents_app.system.text import Refusal, storable
from agents_app.workspace.history.bulk import is_bulk_folder
from agents_app.workspace.history.copies import READINGS, VERSIONS
from agents_app.workspace.history.git import GitError, git_folder, wait_until_safe
from agents_app.workspace.reading import cause_of_error

MAX_FILE_BYTES = 200_000_000

_SESSION = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Plan:
    """What an erasure does. Making one changes nothing."""

    scope: Scope
    records: Records
    history: Rewrite
    files: dict[str, bytes | None] = field(default_factory=dict)
    """What is left of each file of the workspace that changes."""
    lines: list[Item] = field(default_factory=list)
    copies: dict[Path, bytes | None] = field(default_factory=dict)
    """The same for the copies under state/."""
    attachments: list[Path] = field(default_factory=list)
    transcripts: list[Path] = field(default_factory=list)
    stays: list[Item] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.scope.spellings[0]

    @property
    def goes(self) -> dict[str, list[Item]]:
        """What goes, by the key that it has in JSON."""
        jobs = Job.objects.filter(pk__in=self.records.going[Job]).order_by("pk")
        tables = [
            (self.records.going, _("{count} deleted")),
            (self.records.changing, _("{count} cleared")),
        ]
        return {
            "files": [Item(storable(path)) for path, left in self.files.items() if left is None],
            "lines": self.lines,
            "history": [Item(storable(path)) for path in self._only_in_history],
            "jobs": [Item(str(job.pk), str(job)) for job in jobs],
            "records": sorted(
                Item(name_of_table(table), note.format(count=len(pks)))
                for rows, note in tables
                for table, pks in rows.items()
                if pks
            ),
            "copies": [Item(_shown(path)) for path in [*self.copies, *self.attachments]],
            "transcripts": [Item(_shown(path)) for path in self.transcripts],
        }

    @property
    def groups(self) -> list[tuple[str, str, list[Item]]]:
        """What goes, as the key, the heading and the items of each kind that has any."""
        headings = {
            "files": _("Files"),
            "lines": _("Lines in shared files"),
            "history": _("Files that name them only in the git history"),
            "jobs": _("Jobs"),
            "records": _("Records in the database"),
            "copies": _("Fleet's copies of files"),
            "transcripts": _("Claude Code's transcripts"),
        }
        return [(key, headings[key], items) for key, items in self.goes.items() if items]

    @property
    def checksum(self) -> str:
        """It changes with each name, file, line and row that would go."""
        rows = sorted(
            (table._meta.label, sorted(pks)) for table, pks in self.records.going.items() if pks
        )
        facts = [self.scope.names, list(self.files), self.lines, rows, self.transcripts]
        return hashlib.sha256(ascii([*facts, self._only_in_history]).encode()).hexdigest()[:12]

    @property
    def _only_in_history(self) -> list[str]:
        return sorted(self.history.changing - self.files.keys())


def plan_erasure(name: str) -> Plan:
    """Plan the erasure of the customer with this name, or the rest of an interrupted one."""
    refresh_crew()
    with locks.holding("history"):
        return make_plan(name)


def make_plan(name: str) -> Plan:
    """Plan an erasure. The caller holds the history's lock."""
    scope = _unfinished(name) or _scope_for(name)
    try:
        wait_until_safe()
        plan = Plan(scope, records.find_records(scope), Rewrite(scope))
        _add_workspace(plan)
        _add_copies(plan)
        _add_transcripts(plan, this_site())
        _add_what_stays(plan)
    except (GitError, OSError) as error:
        fault = _("Fleet cannot list what would go. {cause}")
        raise Refusal(fault.format(cause=describe_fault(error))) from error
    return plan


def export(plan: Plan, file: IO[bytes]) -> None:
    """Write the customer's files, lines and records as a ZIP archive."""
    rows = records.export_records(plan.scope, plan.records.going)
    lines = [one for one in plan.lines if not plan.scope.names_another(one.note)]
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path, left in plan.files.items():
            if left is None and not (settings.FLEET_WORKSPACE / path).is_symlink():
                archive.write(settings.FLEET_WORKSPACE / path, f"files/{storable(path)}")
        for kept in (one for path in plan.attachments for one in files_in(path)):
            archive.write(kept, _shown(kept))
        archive.writestr("lines.txt", "".join(f"{one.place}: {one.note}\n" for one in lines))
        archive.writestr(
            "records.json", json.dumps(rows, cls=_Encoder, ensure_ascii=False, indent=1)
        )


def files_in(root: Path, plan: Plan | None = None) -> Iterator[Path]:
    """List files and links. With a plan, repositories and packages that stay are passed over."""

    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    if root.is_file():
        yield root
        return
    for folder, inner, files in os.walk(root, onerror=fail):
        paths = [Path(folder, name) for name in sorted([*files, *inner])]
        yield from (path for path in paths if path.is_symlink() or path.is_file())
        inner[:] = [
            name for name in sorted(inner) if not (plan and _is_skipped(plan, Path(folder, name)))
        ]


def agents_folders() -> list[Path]:
    return [
        settings.FLEET_WORKSPACE / folder
        for agent in Agent.objects.all()
        for folder in [agent.folder, *agent.former_folders]
    ]


def backup_note() -> str:
    return _("A backup holds all that there was when it was made.")


def describe_fault(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{cause_of_error(error)}: {error.filename}"
    return str(error)


class _Encoder(DjangoJSONEncoder):
    def default(self, value: object) -> object:
        return (
            os.fsdecode(bytes(value))
            if isinstance(value, bytes | memoryview)
            else super().default(value)
        )


def _scope_for(name: str) -> Scope:
    """Find the customer by a whole name. A part of one is enough to look at, but not to erase."""
    directory, name = read_directory(), storable(name).strip()
    if not directory.called(name) and (lead := directory.lead_called(name)):
        return scope_of(lead, directory, _decisions_of_parts)
    customer = directory.find(name)
    if customer not in directory.called(name):
        raise Refusal(_("Give the whole name: {name}").format(name=customer.name))
    return scope_of(customer, directory, _decisions_of_parts)


def _decisions_of_parts(scope: Scope) -> list[Decision]:
    return [decision for part in parts for decision in part.decisions(scope)]


def _unfinished(name: str) -> Scope | None:
    if not erasure_journal().exists():
        return None
    scope = Scope(**json.loads(erasure_journal().read_bytes()))
    if read_name(name).stem not in [read_name(spelling).stem for spelling in scope.spellings]:
        raise Refusal(_("Finish the erasure of {name} first.").format(name=scope.spellings[0]))
    return scope


def _add_workspace(plan: Plan) -> None:
    scope, root = plan.scope, settings.FLEET_WORKSPACE
    for file in files_in(root, plan):
        path = str(file.relative_to(root))
        if file.is_symlink() and file.is_dir():
            plan.stays.append(Item(_shown(file), _("Fleet does not search this folder.")))
        if scope.owns(path):
            plan.files[path] = None
        elif (content := _read(plan, file)) is not None:
            plan.history.paths_of[hashlib.sha256(content).hexdigest()].add(path)
            if (left := scope.remainder(path, content)) != content:
                plan.files[path] = left
            if left is not None:
                kept = set(left.splitlines())
                lines = (line for line in content.splitlines() if line not in kept)
                plan.lines += [
                    Item(storable(path), line.decode(errors="replace")) for line in lines
                ]
                _report(plan, file, left, path)


def _add_copies(plan: Plan) -> None:
    """Treat each copy like the files whose content it is. One that another case has stays."""
    paths_of = defaultdict(set, plan.history.paths_of)
    columns = [
        (Change, "checksum"),
        (Change, "old_checksum"),
        (Reading, "checksum"),
        (ReplacedVersion, "checksum"),
    ]
    for table, column in columns:
        for checksum, *place in table._default_manager.values_list(column, "agent__folder", "path"):
            paths_of[checksum].add(workspace_path(*place))
    for copy in sorted([*READINGS, *VERSIONS]):
        content = copy.read_bytes()
        paths = sorted(paths_of[copy.name]) or [""]
        remainders = [plan.scope.remainder(path, content) for path in paths]
        left = max((one for one in remainders if one is not None), key=len, default=None)
        is_stray = paths == [""] and plan.scope.is_named(plan.scope.text_of("", content) or "")
        if is_stray or left != content:
            plan.copies[copy] = None if is_stray else left
        if left is not None and not is_stray:
            _report(plan, copy, left, paths[0])
    going = (path for part in parts for path in part.files(plan.records.going))
    plan.attachments = sorted({path for path in going if path.exists()})


def _add_transcripts(plan: Plan, site: Site) -> None:
    """Add all that Claude Code keeps of each session of this home that has seen the customer."""
    scope, sessions = plan.scope, set(plan.scope.sessions)
    known = set(map(str, Conversation.objects.values_list("session_id", flat=True)))
    folders = [settings.FLEET_WORKSPACE, *agents_folders()]
    doubtful: dict[Path, str] = {}
    projects = set(map(project_name, folders))
    # A session in the terminal may have started in any folder of the workspace.
    inside = json.dumps({"cwd": f"{folders[0]}/"}, ensure_ascii=False, separators=(",", ":"))[1:-2]
    for project in sorted(site.transcripts.glob("*")):
        is_near = project.name.startswith(project_name(folders[0]))
        for file in files_in(project):
            session = file.relative_to(project).parts[0].removesuffix(".jsonl")
            is_ours = session in known or project.name in projects
            if session not in sessions and (is_ours or is_near):
                text = os.fsdecode(file.read_bytes())
                if (is_ours or inside in text) and scope.may_be_named(text):
                    if _SESSION.fullmatch(session) and scope.is_named(text):
                        sessions.add(session)
                    else:
                        doubtful[file] = session
    for file, session in doubtful.items():
        if session not in sessions:
            _report(plan, file, file.read_bytes(), file.name)
    for session in sorted(sessions):
        plan.transcripts += sorted(site.transcripts.glob(f"*/{session}*"))
        plan.transcripts += sorted(site.claude_config.glob(f"*/*{session}*"))


def _add_what_stays(plan: Plan) -> None:
    scope, state, site = plan.scope, settings.FLEET_STATE, this_site()
    skipped = [state / name for part in parts for name in (*part.skipped, *part.caches)]
    skipped += [state / name for name in ("readings", "versions", "logs", "run/drafts")]
    skipped += [*plan.attachments, *database_files(), erasure_journal(), settings.FLEET_WORKSPACE]
    for folder in ("state", "erp", "peers"):
        for file in files_in(settings.FLEET_HOME / folder):
            if not any(map(file.is_relative_to, skipped)) and (content := _read(plan, file)):
                _report(plan, file, content, file.name)
    for file in (site.user_state_file, settings.FLEET_WORKSPACE / ".git" / "config"):
        if file.is_file():
            _report(plan, file, file.read_bytes(), file.name)
    for log in files_in(state / "logs"):
        _report(plan, log, os.fsencode(scope.without_lines(os.fsdecode(log.read_bytes()))), "")
    for commit, message in plan.history.messages.items():
        plan.stays.append(Item(f"git show {commit[:12]}", records.why_left(scope, message)))
    note = _("Earlier versions in git name them, but are another case's or cannot be edited.")
    plan.stays += [Item(storable(path), note) for path in sorted(plan.history.staying)]
    note = _("Fleet cannot read it, so it may name them.")
    gone = (path for path in plan.history.unread if not (settings.FLEET_WORKSPACE / path).exists())
    plan.stays += [Item(storable(path), note) for path in sorted(gone)]
    note = _("Fleet does not search this folder.")
    stores = [git_folder() / name for name in ("lfs", "modules", "rr-cache", "lost-found")]
    plan.stays += [Item(_shown(store), note) for store in stores if store.is_dir()]
    note = _("This may also mean something else, so Fleet does not search for it.")
    plan.stays += [Item(f"“{name}”", note) for name in scope.doubtful]
    note = _("It follows one of their jobs, but may be about something else.")
    later = Job.objects.filter(follows__in=scope.jobs).exclude(pk__in=scope.jobs).order_by("pk")
    plan.stays += [Item(_("Job {number}").format(number=job.pk), note) for job in later]
    plan.stays += records.staying_records(scope, plan.records)
    plan.stays += [item for part in parts for item in part.staying(scope, plan.records.going)]
    note = _("This git remote keeps the old history, and a pull would bring it back.")
    plan.stays += [Item(remote, note) for remote in plan.history.remotes]
    plan.stays += [Item(_shown(one.path), backup_note()) for one in retention.list_backups()]
    if connection.vendor != "sqlite":
        note = _("The server's write-ahead log, replicas and backups keep deleted rows.")
        plan.stays.append(Item("PostgreSQL", note))
    note = _(
        "Fleet does not search pictures, scans, granted folders outside the workspace, or "
        "backups and exports that you keep elsewhere. The model's provider has what was sent to it."
    )
    plan.stays.append(Item(_("Elsewhere"), note))


def _report(plan: Plan, file: Path, content: bytes, path: str) -> None:
    """List a file among what stays if it will still name the customer, or cannot be read."""
    text = plan.scope.text_of(path, content)
    if text is None:
        note = _("Fleet cannot read it, so it may name them.")
    elif not (note := records.why_left(plan.scope, f"{path}\n{text}")):
        return
    elif file.is_relative_to(settings.FLEET_HOME / "erp"):
        note = _("It is a business record, and stays.")
    plan.stays.append(Item(_shown(file), note))


def _is_skipped(plan: Plan, folder: Path) -> bool:
    path = str(folder.relative_to(settings.FLEET_WORKSPACE))
    if plan.scope.owns(path) or not (
        folder.name == ".git" or is_bulk_folder(path) or folder == settings.FLEET_STATE
    ):
        return False
    if path != ".git":
        plan.stays.append(Item(_shown(folder), _("Fleet does not search this folder.")))
    return True


def _read(plan: Plan, file: Path) -> bytes | None:
    if file.is_symlink():
        return None
    if file.stat().st_size > MAX_FILE_BYTES:
        plan.stays.append(Item(_shown(file), _("Fleet cannot read it, so it may name them.")))
        return None
    return file.read_bytes()


def _shown(path: Path) -> str:
    return storable(str(path).removeprefix(f"{settings.FLEET_HOME}/"))
