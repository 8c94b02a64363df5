"""What counts as a source for a job's figures, and how the owner is shown them."""

import json
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from docx import Document

from agents_app.jobs.calls import argument_lines
from agents_app.jobs.events import record
from agents_app.jobs.review import ask_for_change
from agents_app.models import Decision, Event, Handoff, InboxFile, Reading, UncheckedRun
from agents_app.sources.checking import check_ended_runs, expect_check
from agents_app.tools.registry import Caller, call_tool
from agents_app.workspace.history.copies import keep_version, read_file_state
from tests.agents_app.documents.files import saved
from tests.agents_app.workspace.history.acts import put
from tests.gate_app.quoting import quote
from tests.places import command
from tests.steps import finish, order, start


def begin(agent, text="Work", **options):
    run = start(order(text, to=agent, **options))
    expect_check(run)
    return run


def call(run, tool, output="", **arguments):
    key, lines = uuid.uuid4().hex, [[name.replace("_", " "), v] for name, v in arguments.items()]
    record(run.job, Event.Kind.CALL, tool, call=key, tool=tool, arguments=lines)
    record(run.job, Event.Kind.OUTPUT, output, call=key, failed=False)


def read(run, path):
    state = read_file_state(run.agent, str(path))
    Reading.objects.create(
        job=run.job,
        agent=run.agent,
        path=state.path,
        checksum=keep_version(run.agent, state),
        written_at=state.written_at,
    )


def write(run, path, text):
    put(run.agent.path, {path: text})
    call(run, "Write", file_path=str(run.agent.path / path), content=text)


def end(run, result="Done."):
    """Finish the job, and return the source of each of its figures."""
    finish(run, text=result)
    check_ended_runs()
    listed = json.loads(command("sources", run.job_id, "--json"))
    return {one["figure"]: one["source"] for one in listed}


@pytest.fixture
def invented(anna):
    """A job that left one sound and one invented amount in a file and in its memory."""
    run = begin(anna, "The budget is 48k")
    for path in ["sheet.md", "memory.md"]:
        write(run, path, "Budget 48.000 €. Licences 7.300 €.\n")
    assert end(run) == {"48.000 €": "Your order", "7.300 €": None}
    return run.job


def test_a_figure_may_be_quoted_ahead_of_its_calculation(anna):
    run = begin(anna, "They have 60 wrong deliveries a month, at EUR 250 each")
    write(run, "a-sheet.md", "It costs them about EUR 15,000, or even EUR 19,000.")
    write(run, "b-sums.md", "60 deliveries at EUR 250 make about EUR 15,000.")
    end(run)
    assert [one.text for one in run.job.findings.filter(verdict="unsourced")] == ["EUR 19,000"]


def test_attachments_files_and_outputs_are_sources_as_they_were(anna):
    document = Document()
    document.add_paragraph("Wir haben 142 Mitarbeitende.")
    put(anna.path, {"rates.md": "1.250 EUR", "unread.md": "900 EUR"})
    run = begin(anna, files=[SimpleUploadedFile("Brief.docx", saved(document))])
    read(run, "rates.md")
    (anna.path / "rates.md").unlink()
    call(run, "mcp__fleet__crm_read", '{"closeprobability": 70}')

    assert end(run, "142 employees, €1,250, 70% and €900.") == {
        "142 employees": "Brief.docx",
        "€1,250": "rates.md",
        "70%": "mcp__fleet__crm_read",
        "€900": None,
    }
    assert not UncheckedRun.objects.exists()


def test_a_job_cannot_give_itself_a_source(anna):
    run = begin(anna, "The budget is 48k")
    write(run, "draft.md", "7.300 €")
    read(run, "draft.md")
    call(run, "Bash", "7.300 €", command="grep -r € .")
    call(run, "Bash", "4100", command="echo 4100")
    call(run, "Bash", "6307", command="python3 -c 'print(5300 * 1.19)'")
    call(run, "Bash", "57120", command="python3 -c 'print(48000 * 1.19)'")
    call(run, "Task", "It is 8.800 €", prompt="Guess")

    found = end(run, "7.300 €\n\n4.100 €\n\n6.307 €\n\n8.800 €\n\n57.120 €")
    assert [figure for figure, source in found.items() if source] == ["57.120 €"]


@pytest.mark.parametrize("way", ["read", "renamed", "grep", "memory"])
def test_an_earlier_invention_stays_without_a_source(anna, invented, way):
    if way != "memory":
        (anna.path / "memory.md").unlink()
    if way == "renamed":
        (anna.path / "sheet.md").rename(anna.path / "moved.md")
    run = begin(anna, new_topic=True)
    if way == "grep":
        call(run, "Grep", (anna.path / "sheet.md").read_text(), pattern="€")
    elif way != "memory":
        read(run, {"read": "sheet.md", "renamed": "moved.md"}[way])

    found = end(run, "EUR 48,000 and EUR 7,300")
    assert (bool(found["EUR 48,000"]), found["EUR 7,300"]) == (True, None)


def test_the_owners_word_is_a_source_but_a_quoted_passage_is_not(anna, invented):
    job = ask_for_change(anna, "sheet.md", "Add 500 €", passage="Licences 7.300 €", job=invented)
    assert end(start(job), "7.300 €\n\n500 €") == {"7.300 €": None, "500 €": "Your order"}
    assert end(begin(anna, "Yes, 7300 Euro is right"), "7.300 €") == {"7.300 €": "Your order"}


def test_a_handed_over_invention_stays_without_a_source(anna, hire, owner):
    otto, text = hire("Otto"), "Budget 48.000 €. Licences 7.300 €."
    run = begin(anna, "The budget is 48k")
    decision = Decision.objects.create(
        kind="handoff", agent=anna, state="decided", answer="yes", decided_at=timezone.now()
    )
    handoff = Handoff.objects.create(
        decision=decision, recipient=otto, job=run.job, content=text, path="inbox/h.md"
    )
    end(run)
    put(otto.path, {"inbox/h.md": text})
    InboxFile.objects.create(agent=otto, path="inbox/h.md", handoff=handoff)
    run = begin(otto)
    read(run, "inbox/h.md")

    assert end(run, "€48k and €7,300") == {"€48k": "inbox/h.md", "€7,300": None}
    for url in ["/agents/otto/files/inbox/h.md", handoff.get_absolute_url()]:
        assert "1 figure without a source" in owner.get(url).text


def test_only_what_a_job_adds_is_checked_and_a_download_is_a_source(anna):
    put(anna.path, {"notes.md": "The owner noted 900 €.\n"})
    run = begin(anna)
    put(anna.path, {"call.txt": "We have 35 trucks, and 12 %."})
    call(run, "mcp__fleet__transcript_save", "Saved as: call.txt")
    read(run, "call.txt")
    write(run, "notes.md", "The owner noted 900 €.\n35 trucks\n")

    assert end(run) == {"35 trucks": "call.txt"}


def test_a_connections_answer_is_a_source_and_so_is_the_file_of_a_long_one(anna):
    run = begin(anna)
    put(anna.path, {"downloads/crm-1.md": "We have 35 trucks."})
    call(
        run, "mcp__fleet__crm__make_report", "All of it is in downloads/crm-1.md. It starts: 900 €"
    )
    read(run, "downloads/crm-1.md")

    found = end(run, "35 trucks for 900 €, or 700 €")
    assert found["900 €"] and (found["35 trucks"], found["700 €"]) == ("downloads/crm-1.md", None)


def test_a_file_that_cannot_be_read_is_named(anna, owner):
    run = begin(anna, files=[SimpleUploadedFile("Brief.docx", b"broken")])
    assert end(run, "900 €") == {"900 €": None, "Brief.docx": None}
    assert "Not all files were checked" in owner.get(run.job.get_absolute_url()).text


def test_only_links_to_missing_files_are_marked(anna):
    put(anna.path, {"a b.md": ""})
    links = "[a](<a b.md>) [b](gone.md#top) [c](https://example.com/x.md) `[d](code.md)` [e](#top)"
    assert end(begin(anna), links) == {"gone.md": None}


@pytest.mark.parametrize("name", ["sheet.md", "sheet.txt"])
def test_marks_leave_text_as_text_and_go_when_the_owner_removes_the_figure(anna, owner, name):
    run = begin(anna, "<script>alert(1)</script> costs 900 €")
    write(run, name, '<img src=x> 900 € & 7.300 € [x](a.md "> 7.300 €")')
    end(run)
    page = owner.get(f"/agents/anna/files/{name}").text

    assert "<img src=x>" not in page and "<script>alert" not in page
    assert "&lt;img src=x&gt; <button" in page and "&lt;script&gt;alert" in page
    assert page.count('class="figure unsourced"') == {"sheet.md": 1, "sheet.txt": 2}[name]
    put(anna.path, {name: "900 €"})
    assert "without a source" not in owner.get(f"/agents/anna/files/{name}").text


def test_the_trail_lists_an_attachment_that_a_script_opened(anna, owner):
    run = begin(anna, files=[SimpleUploadedFile("Preise.csv", b"a;b")])
    end(run)
    assert ">Preise.csv</a>" in owner.get(f"/jobs/{run.job_id}/trail/").text


@pytest.mark.parametrize("by_a_job", [True, False])
def test_the_trail_and_the_marks_follow_a_renamed_file(anna, owner, invented, by_a_job):
    run = begin(anna, "Tidy up") if by_a_job else None
    (anna.path / "sheet.md").rename(anna.path / "moved.md")
    if run:
        end(run)
    trail = owner.get(reverse("file-trail", args=["anna", "moved.md"]))
    assert (trail.context["origin"].job, trail.context["origin"].edited) == (invented, False)
    assert "1 figure without a source" in owner.get("/agents/anna/files/moved.md").text


def test_a_quotes_card_counts_the_price_that_nobody_named(hire, owner):
    otto = hire("Otto", tools=["preview_quote"])
    run = begin(otto, "Quote Acme 2.5 days at 1.350 €")
    reply = call_tool(Caller(otto, run), "preview_quote", {"quote": quote()})
    call(run, "mcp__fleet__preview_quote", reply, **dict(argument_lines({"quote": quote()})))

    assert end(run, "It comes to 3.500 €.") == {"2.5": "Your order", "1400": None, "3.500 €": None}
    card = owner.get(run.job.decisions.get().get_absolute_url())
    assert "1 figure without a source" in card.text


def test_a_mark_goes_once_a_job_with_a_source_changes_the_file(anna, owner, invented):
    for number, (words, is_marked) in enumerate([("Tidy it", True), ("7300 € is right", False)]):
        run = begin(anna, words)
        write(run, "sheet.md", "Licences 7.300 €" + "!" * number)
        end(run)
        assert ("without a source" in owner.get("/agents/anna/files/sheet.md").text) == is_marked


def test_a_made_document_has_the_figures_of_its_markdown(anna):
    run = begin(anna, "The budget is 48k")
    write(run, "offer.md", "48.000 € and 7.300 €")
    read(run, "offer.md")
    reply = call_tool(Caller(anna, run), "make_docx", {"path": "offer.md"})
    call(run, "mcp__fleet__make_docx", reply, path="offer.md")
    end(run)

    findings = run.job.findings.filter(path="offer.docx")
    assert dict(findings.values_list("text", "verdict")) == {
        "48.000 €": "found",
        "7.300 €": "unsourced",
    }


def test_instructions_are_a_source_for_a_rate_but_not_for_a_bare_count(anna):
    put(
        anna.path, {"CLAUDE.md": "A day costs 1.400 €. Write 12.5 days exactly. Ask two questions."}
    )
    found = end(begin(anna), "| Pilot | 12.5 | 1400 |\n\n2 workshops")
    assert found == {"12.5": None, "1400": "CLAUDE.md", "2 workshops": None}
