"""Erases a customer from the database, and holds the registry through which other apps join in.

Every text and JSON column of every installed model is searched, so no table can be forgotten.
A `Part` names only the exceptions.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.models import Session
from django.db import IntegrityError, connection, models, transaction
from django.db.models import Model, Q
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy
from django_q.models import OrmQ, Schedule, Task

from agents_app.backups.archive import FLEET_ID, REPLACED, UNPACKED, WITHHELD
from agents_app.boards.board import case_key
from agents_app.customers.erasure.scope import ERASED, Scope, workspace_path
from agents_app.models import (
    Agent,
    BoardMemory,
    Change,
    Decision,
    Event,
    Finding,
    Handoff,
    InboxFile,
    Job,
    KnownFiles,
    NamePair,
    Notice,
    Reading,
    ReplacedVersion,
    Run,
    SearchEntry,
    SearchMark,
    StandingApproval,
)
from agents_app.system.registry import Registry
from agents_app.workspace.inbox import kept_file

BATCH = 5_000

_TABLE_NAMES = {
    "inboxfile": pgettext_lazy("table", "inbox files"),
    "conversation": pgettext_lazy("table", "conversations"),
    "message": pgettext_lazy("table", "messages"),
    "event": pgettext_lazy("table", "events"),
    "brakehit": pgettext_lazy("table", "brake hits"),
    "notice": pgettext_lazy("table", "notices"),
    "spending": pgettext_lazy("table", "spendings"),
    "run": pgettext_lazy("table", "runs"),
    "correction": pgettext_lazy("table", "corrections"),
    "namepair": pgettext_lazy("table", "name pairs"),
    "reading": pgettext_lazy("table", "readings"),
    "change": pgettext_lazy("table", "changes"),
    "replacedversion": pgettext_lazy("table", "replaced versions"),
    "madefile": pgettext_lazy("table", "made files"),
    "finding": pgettext_lazy("table", "findings"),
    "standingapproval": pgettext_lazy("table", "standing approvals"),
    "occasion": pgettext_lazy("table", "occasions"),
    "followup": pgettext_lazy("table", "follow-ups"),
    "thread": pgettext_lazy("table", "threads"),
    "peermessage": pgettext_lazy("table", "peer messages"),
}

Table = type[Model]
Rows = dict[Table, set[Any]]
"""Primary keys."""


@dataclass(frozen=True, order=True)
class Item:
    """A line of the report: a place, and what happens to it or why it stays."""

    place: str
    note: str = ""


class Part:
    """A feature's share in an erasure. Folders and files are named from state/."""

    wholes: tuple[Table, ...] = ()
    """A row of these goes as a whole if it names the customer and no other."""
    bound: tuple[Table, ...] = ()
    """A row of these goes with the job or decision that it points to, even if it could let go."""
    sealed: tuple[Table, ...] = ()
    """Not searched: they hold nothing of customers, or this part sees to them itself."""
    emptied: tuple[Table, ...] = ()
    """Fleet fills them again by itself."""

    caches: tuple[str, ...] = ()
    """They are deleted."""
    searched: tuple[str, ...] = ()
    """What `files` leaves of them is searched and reported, like all that no part names."""
    skipped: tuple[str, ...] = ()
    """Not searched: they hold nothing of customers, or the report names them as a whole."""

    def decisions(self, scope: Scope) -> Iterable[Decision]:
        """Return decisions that are the customer's by what no table holds."""
        return ()

    def check(self, rows: Rows) -> None:
        """Raise `Refusal` if these rows cannot go just now."""

    def files(self, rows: Rows) -> Iterable[Path]:
        """Return the files and folders that go with these rows."""
        return ()

    def staying(self, scope: Scope, rows: Rows) -> Iterable[Item]:
        """Name what Fleet cannot clear, or does not."""
        return ()

    def erase(self, scope: Scope, rows: Rows) -> None:
        """Do what else is needed, in the transaction and before the rows go."""


class Core(Part):
    wholes = (Decision, Notice, LogEntry)
    sealed = (Agent, User, Group, Permission, ContentType, Session, OrmQ, Schedule)
    emptied = (SearchEntry, SearchMark, KnownFiles, Task)
    caches = ("run/snapshots", "run/backup", "run/git-index", "run/failed-reads", UNPACKED)
    searched = ("orders", "readings", "versions", "logs", "run", REPLACED, WITHHELD)
    skipped = ("backups", "secret_key", ".env", "language", "invitation-dismissed", FLEET_ID)

    def files(self, rows: Rows) -> Iterable[Path]:
        for table in (Job, Handoff):
            for key in table.objects.filter(pk__in=rows[table]).values_list("key", flat=True):
                yield kept_file(key, "")

    def erase(self, scope: Scope, rows: Rows) -> None:
        for memory in BoardMemory.objects.select_related("agent"):
            ours = scope.rows.get(f"{memory.agent.folder}/{memory.agent.board}", [])
            gone = {key for key in memory.statuses if key in ours or scope.is_named_alone(key)}
            memory.statuses = {key: one for key, one in memory.statuses.items() if key not in gone}
            memory.present = [key for key in memory.present if key not in gone]
            memory.save(update_fields=["statuses", "present"])
        for batch in _batches(rows[Reading]):
            Finding.objects.filter(reading__in=batch).update(source=ERASED, passage=ERASED)
        # These are left only because a standing approval was given with them.
        kept = (set(scope.decisions) | _decisions_of(scope.jobs)) - rows[Decision]
        Decision.objects.filter(pk__in=kept).update(title=ERASED, note="")
        texts = {one.name: "" for one in Handoff._meta.fields if type(one) is models.TextField}
        blank = {"case": ERASED, "case_key": case_key(ERASED), "names": [], "documents": []}
        Handoff.objects.filter(pk__in=kept).update(**texts | blank, doubtful_words=[])


parts = Registry[Part]()


def register_erasure(*classes: type[Part]) -> None:
    for part in classes:
        parts.add(part(), part)


@dataclass
class Records:
    """The rows that go, and those that only lose lines and names."""

    going: Rows
    changing: Rows


def find_records(scope: Scope) -> Records:
    going: Rows = defaultdict(set)
    named: Rows = defaultdict(set)
    going[Job] = set(Job.objects.filter(pk__in=scope.jobs).values_list("pk", flat=True))
    going[Decision] = set(
        Decision.objects.filter(pk__in=scope.decisions).values_list("pk", flat=True)
    )
    links = [Decision(pk=pk).get_absolute_url() for pk in going[Decision]]
    going[Notice] = set(Notice.objects.filter(link__in=links).values_list("pk", flat=True))
    pairs = NamePair.objects.filter(Q(first__in=scope.spellings) | Q(second__in=scope.spellings))
    going[NamePair] = set(pairs.values_list("pk", flat=True))
    wholes = _declared("wholes")
    for table in searched_tables():
        columns = _text_columns(table)
        for pk, *values in table._base_manager.values_list("pk", *columns).iterator():
            if scope.may_be_named(text := "\n".join(_strings(values))):
                is_whole = table in wholes and scope.is_named_alone(text)
                (going if is_whole else named)[table].add(pk)
        if {"agent", "path"} <= {one.name for one in table._meta.fields}:
            places = table._base_manager.values_list("pk", "agent__folder", "path")
            going[table] |= {pk for pk, *place in places if scope.owns(workspace_path(*place))}
    going[Event] |= _calls_about(scope, named[Event])
    _follow_links(going, _spared(going))
    return Records(going, {table: pks - going[table] for table, pks in named.items()})


def searched_tables() -> list[Table]:
    skipped = _declared("sealed") | _declared("emptied")
    return [one for one in apps.get_models() if one not in skipped and not one._meta.proxy]


def name_of_table(table: Table) -> str:
    """Name a table in the owner's language, or as the database does if it is only Fleet's aid."""
    declared = table._meta.original_attrs.get("verbose_name_plural")
    return str(declared or _TABLE_NAMES.get(table.__name__.lower(), table._meta.db_table))


def why_left(scope: Scope, text: str) -> str:
    """Word the report's note on a text that stays, or return "" if it has no trace of a name."""
    if not scope.may_be_named(text):
        return ""
    if scope.is_named(text):
        return _("It names them, but is not theirs alone. Fleet leaves it as it is.")
    return _("It has a name like theirs, which may be somebody else's. Fleet leaves that.")


def staying_records(scope: Scope, records: Records) -> Iterator[Item]:
    """Name the rows that keep a name, because it may be another customer's there."""
    for table, pks in records.changing.items():
        for row in _rows(table, pks, "pk", *_text_columns(table)):
            if note := why_left(scope, "\n".join(_strings(_cleared(scope, row)))):
                name = table._meta.original_attrs.get("verbose_name") or f"{name_of_table(table)}:"
                yield Item(f"{name} {row['pk']}", note)


def export_records(scope: Scope, rows: Rows) -> dict[str, list[dict[str, Any]]]:
    """Return the rows by their table, without the lines that name other customers."""

    def ours(text: str) -> str:
        return "".join(line for line in text.splitlines(True) if not scope.names_another(line))

    return {
        table._meta.db_table: [_map_strings(row, ours) for row in _rows(table, pks)]
        for table, pks in rows.items()
        if pks
    }


@transaction.atomic
def erase_records(
    scope: Scope, commits: Mapping[str, str], copies: Mapping[str, tuple[str, int]]
) -> None:
    """Erase the rows, and give the rest the new commits, and the copies' checksums and sizes."""
    records = find_records(scope)
    for part in parts:
        part.check(records.going)
        part.erase(scope, records.going)
    for table, pks in records.going.items():
        for batch in _batches(pks):
            # The database checks the links at the commit. Django would stop at a protected one.
            table._base_manager.filter(pk__in=batch)._raw_delete(connection.alias)
    for table, pks in records.going.items():
        for link, batch in product(_links_to(table), _batches(pks)):
            if link.null:
                pointing = link.model._base_manager.filter(**{f"{link.name}__in": batch})
                pointing.update(**{link.name: None})
    for table in _declared("emptied"):
        table._base_manager.all().delete()

    for table, pks in records.changing.items():
        for row in _rows(table, pks, "pk", *_text_columns(table)):
            pk = row.pop("pk")
            cleared = {name: _cleared(scope, value) for name, value in row.items()}
            _update(table, pk, **cleared)
    for pk, commit in Run.objects.exclude(commit="").values_list("pk", "commit"):
        if commit in commits:
            _update(Run, pk, commit=commits[commit])
    for old, (new, size) in copies.items():
        Change.objects.filter(checksum=old).update(checksum=new)
        Change.objects.filter(old_checksum=old).update(old_checksum=new)
        ReplacedVersion.objects.filter(checksum=old).update(checksum=new)
        for pk in Reading.objects.filter(checksum=old).values_list("pk", flat=True):
            _update(Reading, pk, checksum=new, size=size)


def compact_database() -> bool:
    """Write the database anew without what was deleted. Return False if a reader prevents that."""
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            for table in connection.introspection.django_table_names(only_existing=True):
                cursor.execute(f"VACUUM (FULL, ANALYZE) {connection.ops.quote_name(table)}")
            return True
        cursor.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%%USING fts5(%%'")
        for (index,) in cursor.fetchall():  # Deleting from it only adds a note to its segments.
            cursor.execute(f"INSERT INTO {index}({index}) VALUES ('rebuild')")
        cursor.execute("VACUUM")
        is_busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_busy


def _declared(role: str) -> set[Table]:
    return {table for part in parts for table in getattr(part, role)}


def _batches(pks: Iterable[Any]) -> list[list[Any]]:
    """Split keys up, because SQLite limits the parameters of a query."""
    ordered = sorted(pks)
    return [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]


def _rows(table: Table, pks: Iterable[Any], *columns: str) -> Iterator[dict[str, Any]]:
    for batch in _batches(pks):
        yield from table._base_manager.filter(pk__in=batch).order_by("pk").values(*columns)


def _text_columns(table: Table) -> list[str]:
    kinds = models.TextField, models.CharField, models.JSONField
    fields = (one for one in table._meta.fields if isinstance(one, kinds))
    return [one.attname for one in fields if not (one.choices or one.primary_key)]


def _links_to(table: Table) -> list["models.ForeignKey[Any, Any]"]:
    fields = (field for other in apps.get_models() for field in other._meta.local_fields)
    return [
        field
        for field in fields
        if isinstance(field, models.ForeignKey) and field.related_model is table
    ]


def _decisions_of(jobs: Iterable[int]) -> set[int]:
    return set(Decision.objects.filter(job__in=jobs).values_list("pk", flat=True))


def _calls_about(scope: Scope, events: set[int]) -> set[int]:
    """Find the tool calls on the customer in jobs that stay, with their output."""
    found: set[int] = set()
    for event in _rows(Event, events, "kind", "job", "text", "data"):
        is_call = event["kind"] == Event.Kind.CALL and "call" in event["data"]
        if is_call and scope.is_named_alone(event["text"]):
            pair = Event.objects.filter(job=event["job"], data__call=event["data"]["call"])
            found.update(pair.values_list("pk", flat=True))
    return found


def _spared(going: Rows) -> Rows:
    """Return the rows that must outlive what they point to.

    A standing approval holds for all customers. An inbox file without its row would start a job.
    """
    given = set(StandingApproval.objects.values_list("decision", flat=True))
    letters = set(InboxFile.objects.values_list("pk", flat=True)) - going[InboxFile]
    return {Decision: given, Handoff: given, InboxFile: letters}


def _follow_links(going: Rows, spared: Rows) -> None:
    """Add each row that cannot be without one that goes."""
    bound = _declared("bound")
    for table, pks in spared.items():
        going[table] -= pks
    waiting = [(table, batch) for table, pks in going.items() for batch in _batches(pks)]
    while waiting:
        table, batch = waiting.pop()
        for link in _links_to(table):
            other = link.model
            cascades = link.remote_field.on_delete is models.CASCADE
            if cascades or not link.null or (other in bound and other is not table):
                rows = other._base_manager.filter(**{f"{link.name}__in": batch})
                found = set(rows.values_list("pk", flat=True))
                if found := found - going[other] - spared.get(other, set()):
                    going[other] |= found
                    waiting += [(other, more) for more in _batches(found)]


def _update(table: Table, pk: Any, **values: Any) -> None:
    """Change a row, or delete it if it has become the same as another."""
    try:
        with transaction.atomic():
            table._base_manager.filter(pk=pk).update(**values)
    except IntegrityError:
        table._base_manager.filter(pk=pk).delete()


def _cleared(scope: Scope, value: Any) -> Any:
    return _map_strings(value, lambda text: scope.without_lines(text) or (text and ERASED))


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _map_strings(one, change) for key, one in value.items()}
    if isinstance(value, list):
        return [_map_strings(one, change) for one in value]
    return change(value) if isinstance(value, str) else value


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for one in value.items() if isinstance(value, dict) else value:
            yield from _strings(one)
