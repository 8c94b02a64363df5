"""`fleet customer` lists the customers, or says what the crew knows of one."""

from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone
from django.utils.translation import gettext as _

from agents_app.boards.board import Item
from agents_app.crew.sync import refresh_crew
from agents_app.customers.activity import Activity, Step
from agents_app.customers.directory import Customer, CustomerCase, Directory, read_directory
from agents_app.customers.summary import RecordList, due_items, record_lists
from agents_app.management.base import FleetCommand, local_day
from agents_app.system.text import reveal


class Command(FleetCommand):
    help = "List the customers, or show one's contacts, cases, documents and timeline."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="*", help="Any spelling of the customer's name.")

    def handle(self, *, name: list[str], **options: Any) -> None:
        refresh_crew()  # Fleet may be stopped.
        directory = read_directory()
        for problem in directory.problems:
            self.stderr.write(
                reveal(_("Left out: {problem}").format(problem=problem)), style_func=str
            )
        if name:
            customer = directory.find(" ".join(name))
            activity = Activity(directory, customer)
            timeline = activity.timeline()
            data = _overview(directory, customer) | _history(activity, timeline)
            self.show(data, "\n".join(_page(data, record_lists(customer), timeline)))
        else:
            listed = [_overview(directory, customer) for customer in directory.customers]
            self.show(listed, "\n".join(map(_line, listed)) or _("No case names a customer yet."))


def _overview(directory: Directory, customer: Customer) -> dict[str, Any]:
    lists = record_lists(customer)
    return {
        "name": customer.name,
        "spellings": customer.spellings,
        "may_be": [other.name for other in directory.lookalikes(customer)],
        "contacts": customer.contacts,
        "link": customer.get_absolute_url(),
        "cases": [case for one in customer.cases for case in _cases(one)],
        "due": [_due(item) for item in due_items(customer, timezone.localdate())],
        "totals": {one.kind.name: one.totals for one in lists},
        **{one.kind.name: _records(one) for one in lists},
    }


def _cases(one: CustomerCase) -> list[dict[str, Any]]:
    """Describe a case once for each of its rows, or once without a status if it has none."""
    place = {"agent": one.agent.name, "folder": one.folder or None}
    rows = [(row.case, row.status_text, row.next_step, row.due) for row in one.rows]
    return [
        {**place, "case": case, "status": status, "next_step": next_step, "due": due}
        for case, status, next_step, due in rows or [(one.titles[0], "", "", None)]
    ]


def _due(item: Item) -> dict[str, Any]:
    row = item.row
    return {"agent": item.agent.name, "case": row.case, "next_step": row.next_step, "due": row.due}


def _records(records: RecordList) -> list[dict[str, Any]]:
    return [
        {
            "decision": record.decision.pk,
            "number": record.number or None,
            "state": record.state,
            "total": record.total,
            "currency": record.currency,
        }
        for record in records.records
    ]


def _history(activity: Activity, timeline: list[Step]) -> dict[str, Any]:
    return {
        "documents": [
            {"agent": one.agent.name, "path": one.path, "modified_at": one.modified_at}
            for one in activity.latest_documents()
        ],
        "timeline": [
            {
                "at": step.at,
                "kind": step.kind,
                "agent": step.agent.name,
                "title": step.title,
                "state": step.state,
                "link": step.link,
            }
            for step in timeline
        ],
    }


def _line(data: dict[str, Any]) -> str:
    agents = ", ".join(dict.fromkeys(case["agent"] for case in data["cases"]))
    due = data["due"] and _("due {day}").format(day=local_day(data["due"][0]["due"]))
    return _joined(
        data["name"],
        agents,
        due,
        data["may_be"] and _("may be {name}").format(name=data["may_be"][0]),
    )


def _page(data: dict[str, Any], lists: list[RecordList], timeline: list[Step]) -> Iterator[str]:
    sections = {
        _("Also spelt"): data["spellings"][1:],
        _("May be the same as"): data["may_be"],
        _("Contacts"): data["contacts"],
        _("Cases"): [
            _joined(
                *(case[key] for key in ("case", "agent", "status", "next_step")),
                case["due"] and local_day(case["due"]),
            )
            for case in data["cases"]
        ],
        **{str(one.kind.heading): list(_record_lines(one)) for one in lists},
        _("Latest documents"): [_joined(one["agent"], one["path"]) for one in data["documents"]],
        _("Timeline"): [
            _joined(local_day(step.at), step.agent, step.title, step.state_label)
            for step in timeline
        ],
    }
    yield data["name"]
    for heading, lines in sections.items():
        if lines:
            yield from ["", heading, *(f"  {line}" for line in lines)]


def _record_lines(records: RecordList) -> Iterator[str]:
    for record, amount in records.shown_records:
        yield _joined(record.number, amount, record.state_label)
    if records.totals:
        yield f"{records.kind.total_label}: {records.shown_totals}"


def _joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)
