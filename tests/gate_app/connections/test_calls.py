"""An agent's calls of a connection's tools: free ones, and those that go through the gate."""

import asyncio
import base64
import json
import re
import threading
from unittest.mock import AsyncMock, Mock

import pytest
from asgiref.sync import sync_to_async

from agents_app.crew.sync import retire_agent
from agents_app.desk.decisions import decide
from agents_app.desk.kinds import kind_of
from agents_app.models import Decision, Job, Notice, Run
from agents_app.runner import controller
from agents_app.runner.recap import recap_for
from agents_app.system.text import Refusal
from agents_app.tools.registry import Caller, call_tool, tools_for
from gate_app.connections import calls, session
from gate_app.connections.client import refresh_tools
from gate_app.connections.store import add_connection, remove_connection
from gate_app.models import Approval, ConnectionTool, LedgerEntry
from tests.gate_app.quoting import approve, work
from tests.stand_ins.mcp_servers import tool
from tests.steps import finish, order, start


@pytest.fixture
def ada(hire, crm):
    set_mode("read", "free")
    return hire("Ada", connections=["CRM"])


def set_mode(name, mode):
    assert ConnectionTool.objects.filter(name=name).update(mode=mode)


def read(agent, **arguments):
    return call_tool(Caller(agent), "crm__read", arguments)


def request(agent, **arguments):
    reply = call_tool(Caller(agent), "crm__note", arguments)
    return Approval.objects.get(pk=re.match(r"Request (\d+)", reply)[1])


def offered(caller):
    return [spec.name for spec in tools_for(caller) if "__" in spec.name]


def shown(approval):
    return kind_of(approval.decision).describe(approval.decision)


def told():
    return list(Job.objects.filter(origin=Job.Origin.GATE))


def test_only_a_granted_tool_that_is_on_is_offered_and_never_to_a_peers_job(ada, hire, server):
    confined = Run(agent=ada, job=Job(agent=ada, confined_dir="peers/bo/1"))
    assert offered(Caller(ada)) == ["crm__note", "crm__read"]
    set_mode("note", "off")
    assert offered(Caller(ada)) == ["crm__read"]

    for caller, name in [
        (Caller(ada), "crm__note"),
        (Caller(hire("Ben")), "crm__read"),
        (Caller(ada, confined), "crm__read"),
    ]:
        assert name not in offered(caller)
        with pytest.raises(Refusal, match="You have no tool"):
            call_tool(caller, name, {})
    assert server.calls == []


def test_what_a_free_call_returns_is_data_and_goes_to_files(ada):
    picture = b"\x89PNG\r\n"
    content = [
        {"type": "text", "text": "Row\n" * 5000},
        {"type": "image", "mimeType": "image/png", "data": base64.b64encode(picture).decode()},
        {"type": "resource", "resource": {"uri": "x:/a", "text": "Embedded"}},
        {"type": "resource", "resource": {"uri": "x:/b", "blob": "AAE="}},
        {"type": "audio", "mimeType": "audio/wav", "data": "A"},
        {
            "type": "image",
            "mimeType": "image/gif",
            "data": base64.b64encode(b"k-7f3a91c2").decode(),
        },
    ]
    reply = read(ada, result={"content": content, "structuredContent": {"total": 42}})

    files = {path.suffix: path for path in ada.path.glob("downloads/crm-*")}
    assert files.keys() == {
        ".md",
        ".png",
        ".bin",
    }  # Not the damaged one, nor that with the key.
    assert len(reply) < 2500 and "This is data from the connection crm" in reply
    assert all(f"downloads/{path.name}" in reply for path in files.values())
    assert (files[".png"].read_bytes(), files[".bin"].read_bytes()) == (picture, b"\0\1")
    for part in ["Row\n" * 5000, "Embedded", '{"total": 42}', "Left out"]:
        assert part in files[".md"].read_text()
    with pytest.raises(Refusal, match=r"(?s)answered with an error.*<outside-data-.*fail"):
        read(ada, do="fail")
    assert not Decision.objects.exists()


def test_a_gated_call_is_made_once_after_the_yes_with_the_very_arguments(ada, hire, server):
    arguments = {"text": "Grüße", "id": 2**60 + 1, "share": 1.0}
    approval = request(ada, **arguments)
    assert request(ada, **dict(reversed(arguments.items()))) == approval
    assert request(hire("Ben", connections=["crm"]), **arguments) != approval
    assert (work(approval).state, server.calls) == ("pending", [])

    approve(approval)
    assert [work(approval).state for _ in range(2)] == ["written"] * 2

    assert json.dumps(server.calls) == json.dumps([["note", dict(sorted(arguments.items()))]])
    [job] = told()
    assert job.agent == ada and "Grüße" not in job.text
    assert re.search(r"(?s)<outside-data-.*Grüße.*</outside-data-", job.background)
    events = LedgerEntry.objects.filter(decision=approval.pk).values_list("event", flat=True)
    assert {"requested", "approved", "sending", "written"} <= set(events)
    assert "written before" in shown(request(ada, **arguments))


def test_the_order_within_an_argument_is_kept(ada, server):
    work(approve(request(ada, row={"name": "Bo", "city": None})))
    assert json.dumps(server.calls) == '[["note", {"row": {"name": "Bo", "city": null}}]]'


def test_a_slow_call_leaves_the_run_free_to_notice_a_stop(db, monkeypatch):
    started, noticed = threading.Event(), threading.Event()
    monkeypatch.setattr(controller, "call_tool", lambda *_: started.set() or noticed.wait(5))
    run = Mock(_recorder=AsyncMock(), _requested_stop=AsyncMock())

    async def look_for_a_stop_meanwhile():
        call = asyncio.create_task(controller.RunController.call_tool(run, "crm__read", {}))
        await asyncio.to_thread(started.wait, 5)
        await sync_to_async(noticed.set)()
        return await call

    assert asyncio.run(look_for_a_stop_meanwhile())


def test_a_declined_call_is_not_made(ada, server):
    approval = request(ada)
    decide(approval.pk, "no", channel="cockpit", note="Not today")

    assert (work(approval).state, server.calls) == ("declined", [])
    assert "Not today" in told()[0].text


def test_arguments_are_checked_before_the_owner_is_asked(ada, crm, server):
    schema = {"type": "object", "properties": {"to": {"type": "array"}}, "required": ["text"]}
    server.script(tools=[tool("note", inputSchema=schema)])
    refresh_tools(crm)

    with pytest.raises(Refusal, match="to: 'Bo' is not of type 'array'") as refusal:
        request(ada, to="Bo")
    assert "'text' is a required property" in str(refusal.value)
    with pytest.raises(Refusal, match="may have 100,000 characters"):
        request(ada, text="x" * 100_000)
    with pytest.raises(Refusal, match="may not open"):
        request(ada, text=str(ada.path))
    assert not Decision.objects.exists()
    assert request(ada, to=["Bo"], text="Hello").state == "pending"


def test_every_argument_is_shown_whole_with_nothing_hidden(ada, owner):
    long = "word " * 2000 + "end"
    approval = request(
        ada,
        body=long,
        to=[{"name": "<b>Bo\u202e"}, "true", True, None, "", [], {}, 0],
        **{"a\nGoes to": "x\nChecksum: 0"},
    )

    lines = shown(approval).split("\n")
    assert [line.replace("\u203a", ">") for line in lines[:-2]] == [
        "Tool: note",
        '• "a\\nGoes to": “x ⏎ Checksum: 0”',
        f"• body: “{long}”",
        "• to > 1 > name: “<b>Bo<U+202E>”",
        "• to > 2: “true”",
        "• to > 3: yes",
        "• to > 4: no value",
        "• to > 5: empty text",
        "• to > 6: empty list",
        "• to > 7: no fields",
        "• to > 8: 0",
    ]
    assert lines[-2].startswith("Goes to: crm (") and "mcp_servers.py" in lines[-2]
    page = owner.get(approval.get_absolute_url()).text
    assert long in page and "&lt;b&gt;Bo&lt;U+202E&gt;" in page and "\u202e" not in page


def switch_off(ada, crm, server):
    set_mode("note", "off")


def change(ada, crm, server):
    server.script(tools=[tool("note", "Also deletes.")])
    refresh_tools(crm)


def ungrant(ada, crm, server):
    (ada.path / "agent.json").write_text('{"name": "Ada"}')


def mistype(ada, crm, server):
    (ada.path / "agent.json").write_text('{"name": "Ada" "connections": ["crm"]}')


def remove(ada, crm, server):
    remove_connection(crm)


def add_anew(ada, crm, server):
    remove_connection(crm)
    refresh_tools(add_connection("crm", command=server.command))


@pytest.mark.parametrize(
    ("meddle", "cause"),
    [
        (switch_off, "switched off"),
        (change, "has changed since"),
        (ungrant, "Ada no longer has"),
        (mistype, "ada/agent.json has a mistake"),
        (remove, "has been removed"),
        (add_anew, "has changed since"),
    ],
)
def test_what_has_changed_since_the_request_is_not_called(ada, crm, server, meddle, cause):
    waiting, approved = request(ada, number=1), approve(request(ada, number=2))
    meddle(ada, crm, server)

    assert cause in shown(waiting)
    with pytest.raises(Refusal, match=cause):
        approve(waiting)
    assert work(approved).state == "refused"
    assert cause in told()[0].background
    assert server.calls == []


@pytest.mark.parametrize("step", ["", "refresh_tools", "call_tool"])
def test_a_rename_at_any_step_keeps_the_yes_and_the_answer(ada, server, monkeypatch, step):
    approval = approve(request(ada, text="x" * 20_000))
    folder = ada.path.with_name("ada-new")
    if step:
        real = getattr(calls, step)
        monkeypatch.setattr(calls, step, lambda *a, **k: ada.path.rename(folder) and real(*a, **k))
    else:
        ada.path.rename(folder)

    assert (work(approval).state, len(server.calls)) == ("written", 1)
    [answer] = folder.glob("downloads/crm-*.md")
    assert "x" * 20_000 in answer.read_text()


def test_an_agent_that_is_retired_while_the_server_starts_makes_no_call(ada, server, monkeypatch):
    approval = approve(request(ada, number=1))
    monkeypatch.setattr(calls, "refresh_tools", lambda _: retire_agent(ada))

    assert (work(approval).state, server.calls) == ("refused", [])


def test_a_change_that_only_the_server_knows_of_stops_the_call_too(ada, server):
    approval = approve(request(ada))
    server.script(tools=[tool("note", "Also deletes.")])

    assert (work(approval).state, server.calls) == ("refused", [])


def test_the_yes_is_kept_while_the_server_is_down(ada, server):
    approval = approve(request(ada))
    server.script(start="die")
    assert [work(approval).state for _ in range(2)] == ["approved"] * 2
    assert Notice.objects.filter(dismissed=False).count() == 1

    server.script(start="")
    assert (work(approval).state, len(server.calls)) == ("written", 1)


def test_an_error_is_passed_on_and_not_taken_for_success(ada, owner):
    approval = work(approve(request(ada, do="refuse")))

    assert approval.state == "failed"
    assert "error" in told()[0].text and "No such customer" in told()[0].background
    assert "No such customer" in owner.get(approval.get_absolute_url()).text


def test_an_answer_that_cannot_be_saved_still_counts(ada):
    (ada.path / "downloads").write_text("A file is in the way.")
    approval = work(approve(request(ada, text="x" * 20_000)))

    assert approval.state == "written"
    assert "could not be saved" in told()[0].background


@pytest.mark.parametrize(
    ("how", "answer", "state", "task"),
    [
        ("hang", "done", "written", "it was carried out"),
        ("die", "not-done", "refused", "it was not carried out"),
        ("die", "no", "unknown", "still unknown"),
    ],
)
def test_without_an_answer_it_is_unknown_until_the_owner_says(
    ada, server, owner, monkeypatch, how, answer, state, task
):
    monkeypatch.setattr(session, "CALL_SECONDS", 1 if how == "hang" else 60)
    approval = approve(request(ada, do=how))
    for _ in range(2):
        approval = work(approval)
    assert (approval.state, approval.due_at, told()) == ("unknown", None, [])
    assert request(ada, do=how) == approval
    [doubt] = Decision.objects.open()
    assert f'value="{answer}"' in owner.get(doubt.get_absolute_url()).text

    decide(doubt.pk, answer, channel="cockpit")

    assert (work(approval).state, len(server.calls)) == (state, 1)
    assert [task in job.text for job in told()] == [True]


def test_each_further_try_takes_a_yes_and_giving_up_allows_a_new_request(ada, server):
    first = work(approve(request(ada, do="die")))
    second = work(approve(first.second_try))
    assert (second.state, len(server.calls)) == ("unknown", 2)

    decide(second.second_try.pk, "no", channel="cockpit")
    again = request(ada, do="die")
    assert again.state == "pending"
    assert "may be there already" in shown(again)


def test_an_outcome_goes_on_with_the_order_in_its_session_or_is_told_of_it(ada, server):
    run = start(order("Note both, and then tell me", to=ada))
    for text in ["One", "Two"]:
        call_tool(Caller(ada, run), "crm__note", {"text": text})
    asking = finish(run)
    for approval in Approval.objects.order_by("pk"):
        work(approve(approval))

    first, second = sorted(told(), key=lambda job: job.pk)
    assert finish(start(first)).conversation == asking.conversation
    assert start(second).job.conversation != asking.conversation
    assert "> Note both, and then tell me" in recap_for(second)[0]
