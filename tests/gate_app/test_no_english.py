"""A German owner with the German starter reads no English sentence, on a page or from a command."""

import ast
import re
import shutil
from io import StringIO
from pathlib import Path

import lxml.html
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import URLPattern, get_resolver, reverse

from agents_app.crew.starter import create_workspace
from agents_app.crew.sync import refresh_crew
from agents_app.desk.decisions import decide
from agents_app.handoffs.triggers import look_at_boards
from agents_app.jobs.questions import ask_permission, ask_question
from agents_app.models import Handoff
from agents_app.search.converting import convert_all
from agents_app.search.indexing import catch_up
from agents_app.search.query import select, unread
from agents_app.system.checks import run_checks
from gate_app.approvals.actions import Target
from gate_app.models import Connection
from tests.gate_app.quoting import approve, preview, work
from tests.steps import finish, order, start

# No German word is spelt like one of these.
ENGLISH = re.compile(
    r"(?<![\w/.-])(the|and|with|your?|is|are|of|not|has|have|for|to|from|this|it|no|yes|over"
    r"|written|approved|decided|cannot|warning|each|asked|folder|queued|blocked|question"
    r"|events|cost|week|restored|overdue)(?![\w/=-])",
    re.IGNORECASE,
)
UNREAD = (
    "//script | //style | //code | //pre | //textarea | //*[@lang='en'] | //*[@name='time_zone']"
)


def english_in(texts):
    return [text.strip() for text in texts if ENGLISH.search(re.sub(r"`.*?`", "", text))]


def texts_of(page):
    for element in page.xpath(UNREAD):
        element.drop_tree()
    return page.xpath("//text() | //@title | //@placeholder | //@aria-label | //@hx-confirm")


def fixed_routes(patterns, prefix="/"):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if not isinstance(pattern, URLPattern):
            yield from fixed_routes(pattern.url_patterns, route)
        elif re.fullmatch(r"[\w/-]*/", route):
            yield route


@pytest.fixture
def crew(workspace, german):
    shutil.rmtree(workspace)
    create_workspace()
    return {agent.folder: agent for agent in refresh_crew()}


def propose_handoff(crew):
    look_at_boards(list(crew.values()))
    with (crew["anna"].path / "board.md").open("a") as board:
        board.write("| Acme | gewonnen | Übergabe | 2020-01-02 |\n")
    look_at_boards(list(crew.values()))
    assert Handoff.objects.exists()


def test_no_page_has_an_english_sentence(crew, owner):
    approval = preview(crew["otto"])
    work(approve(approval))
    propose_handoff(crew)
    finish(start(order("Bewerte den Fall", to=crew["bea"])), text="Erledigt.")
    job = start(order("Bereite den Termin vor", to=crew["anna"])).job
    ask_question(job, "Verfolgen wir das?")
    ask_permission(job, "WebFetch", {"url": "https://example.org/"}, "example.org")
    connection = Connection.objects.create(name="crm", url="http://127.0.0.1:9/mcp")
    routes = [
        *(route for route in fixed_routes(get_resolver().url_patterns) if "out/" not in route),
        *(f"/agents/anna/{tab}" for tab in ["", "inbox/", "files/"]),
        f"/admin/agents_app/agent/{crew['anna'].pk}/change/",
        connection.get_absolute_url(),
        f"/jobs/{job.pk}/",
        "/search/?q=Acme",
        "/customers/erase/?name=Acme",
        f"/desk/{approval.pk}/",
    ]
    found = {}
    for route in dict.fromkeys(routes):
        response = owner.get(route)
        if response.status_code == 200 and "html" in response["Content-Type"] and response.content:
            found[route] = english_in(texts_of(lxml.html.fromstring(response.text)))
    assert {"/admin/gate_app/ledgerentry/", "/brakes/", "/schedules/", "/voice/"} <= found.keys()
    assert {route: texts for route, texts in found.items() if texts} == {}


def test_the_doctor_and_the_audit_have_none(crew):
    findings = run_checks()
    assert {"home", "claude", "database", "workers"} <= {finding.rule for finding in findings}
    assert english_in(text for one in findings for text in (one.message, one.remedy)) == []

    call_command("brakes", "anna", stdout=(printed := StringIO()))
    assert english_in(printed.getvalue().splitlines()) == []


def test_a_template_that_cannot_be_used_is_refused_in_german(crew, owner):
    upload = SimpleUploadedFile("brief.docx", b"Kein Word")
    answer = owner.post(reverse("template", args=["letterhead"]), {"file": upload}).text
    assert "brief.docx" in answer and ".docx-Datei" in answer
    assert english_in([answer]) == []


def test_a_target_and_a_document_that_cannot_be_searched_are_named_in_german(crew):
    assert str(Target("Tryton at https://erp", "Acme")) == "Acme in Tryton unter https://erp"

    (crew["anna"].path / "brief.docx").write_bytes(b"Kein Word")
    catch_up()
    convert_all()
    [entry] = unread(select())
    assert ".docx-Datei" in entry.fault and english_in([entry.fault]) == []


def test_an_answer_may_be_german_and_is_recorded_in_english(crew):
    approval = preview(crew["otto"])
    assert "yes oder no" in printed_by("decide", approval.pk, "vielleicht")
    assert printed_by("decide", approval.pk, "Nein") == "Beantwortet: nein\n"
    assert printed_by("decide", approval.pk, "nein").startswith("Schon")
    assert decide(approval.pk, "no", channel="terminal").decision.answer == "no"


def printed_by(*arguments):
    """All that a command prints, its refusal included."""
    output = StringIO()
    try:
        call_command(*map(str, arguments), stdout=output, stderr=output)
    except CommandError as refusal:
        output.write(str(refusal))
    except SystemExit:
        pass
    return output.getvalue()


def test_no_command_prints_english(crew, tmp_path):
    work(approve(preview(crew["otto"])))
    propose_handoff(crew)
    done = finish(start(order("Bewerte den Fall", to=crew["bea"])), text="Erledigt.")
    ask_question(start(order("Bereite den Termin vor", to=crew["anna"])).job, "Verfolgen wir das?")
    commands = [
        *["agents", "desk", "jobs", "pipeline", "budget", "insights", "customer", "gate"],
        *["connect", "peer", "phone"],
        *["order Konrad, rechne", f"jobs {done.pk}", "jobs 999", "budget lift", "memory anna"],
        *["customer Acme", "search Acme", "erase Acme", "backup --list", "restore fehlt.tar.gz"],
        *["peer invite --name Kim", "peer accept fleet1", "peer remove Kim", "phone pair"],
        *["cloud device", "cloud connect fehlt.json", "teams package", "voice fehlt.m4a", "m365"],
    ]
    printed = {command: printed_by(*command.split()) for command in commands}
    assert all(printed.values())
    found = {command: english_in(text.splitlines()) for command, text in printed.items()}
    assert {command: lines for command, lines in found.items() if lines} == {}


ROOT = Path(__file__).parents[2]
PRINTING = [
    "*/management/**/*.py",
    "relay_app/setup/*.py",
    "relay_app/peers/pairing.py",
    "fleet_project/service/*.py",
    "agents_app/backups/archive.py",
    "agents_app/backups/restore.py",
]
MARKED_OR_HELP = re.compile(
    r"_|n?p?gettext\w*|logger\..*|add_step|.*\.add_(argument|parser)|.*ArgumentTypeError"
)
NAMES = re.compile(r"[\w ]+ (Administrator|Developer)|fleet [^.]*(\.\.\.\))?|# .*", re.DOTALL)
"""Azure's roles, command lines, and the comment in a service's file."""


def unmarked_texts(node):
    """The strings of two or more words that are neither translated, nor help, nor docstrings."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Assign([ast.Name("help")]):
            return
        case ast.Call(function) if MARKED_OR_HELP.fullmatch(ast.unparse(function)):
            return
        case ast.Constant(str(text)):
            if re.search(r"[A-Za-z]{2} [a-z]{2}", text) and not NAMES.fullmatch(text):
                yield text
    for child in ast.iter_child_nodes(node):
        yield from unmarked_texts(child)


@pytest.mark.parametrize("pattern", PRINTING)
def test_every_text_that_a_command_may_print_is_marked_for_translation(pattern):
    paths = list(ROOT.glob(pattern))
    assert paths
    assert [text for path in paths for text in unmarked_texts(ast.parse(path.read_text()))] == []


def test_an_unmarked_text_is_noticed():
    source = 'say(_("It is saved."), f"There is no job {id}.")'
    assert list(unmarked_texts(ast.parse(source))) == ["There is no job "]
