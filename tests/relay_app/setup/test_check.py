"""`fleet cloud device` and `fleet cloud check`, against the Function's real handlers."""

import time

import pytest

from relay_app.cloud.envelopes import CONTROL_QUEUE, OWNER_QUEUE
from relay_app.mailbox.status import send_heartbeat
from relay_app.models import Chat, Device
from relay_app.setup import check
from tests.marks import thorough


def status_for(host, token):
    while host.bus.messages(CONTROL_QUEUE):
        time.sleep(0.02)
    return host.call("GET", "health", token).status_code


def test_a_token_works_from_adding_to_revoking(fleet, host):
    added = fleet("cloud", "device", "add", "--json", "Büro", "iPhone").json
    other = fleet("cloud", "device", "add", "iPad").text.partition("Bearer ")[2].split()[0]
    assert (added["sent"], added["url"]) == (True, f"{host.url}/api/voice")
    assert status_for(host, added["token"]) == 200
    listed = fleet("cloud", "device", "--json")
    assert [one["name"] for one in listed.json] == ["Büro iPhone", "iPad"]
    assert added["token"] not in listed.text + str(list(Device.objects.values()))

    assert fleet("cloud", "device", "revoke", "BÜRO iphone").status == 0

    assert (status_for(host, added["token"]), status_for(host, other)) == (401, 200)


def test_a_change_that_cannot_be_sent_is_kept_and_says_so(fleet):
    added = fleet("cloud", "device", "add", "iPhone")
    assert added.status == 1 and "Bearer " in added.text and "does not work" in added.text
    assert "iPhone" in fleet("cloud", "device", "list").text

    revoked = fleet("cloud", "device", "revoke", "iPhone")

    assert revoked.status == 1 and "STILL WORKS" in revoked.text
    assert "FLEET_MAILBOX_SEND is not set" in revoked.text
    assert not Device.objects.exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["add", " "], "is empty"),
        (["add", "IPHONE"], "has a token already"),
        (["add", "x" * 61], "the limit is 60"),
        (["add", "i\u200bPad"], "cannot be seen"),
        (["add", "fleet cloud check"], "Fleet itself"),
        (["revoke", "iPad"], "Devices: iPhone."),
    ],
)
def test_a_bad_name_changes_nothing(fleet, words, cause):
    Device.objects.create(name="iPhone", digest="kept")
    result = fleet("cloud", "device", *words)
    assert result.status == 2 and cause in result.text
    assert Device.objects.get().digest == "kept"


def faults(fleet):
    result = fleet("cloud", "check", "--json")
    assert all(one["remedy"] for one in result.json if one["level"] != "ok")
    errors = {one["rule"]: one["message"] for one in result.json if one["level"] == "error"}
    assert result.status == (1 if errors else 0)
    return errors


@pytest.fixture
def chat(fleet):
    Chat.objects.create(service_url="https://teams.example/", conversation_id="a:1")


def test_a_sound_set_up_passes_and_the_checks_token_is_gone(fleet, host, chat):
    fleet("cloud", "device", "add", "iPhone")
    levels = {one["rule"]: one["level"] for one in fleet("cloud", "--json").json}
    sound = dict.fromkeys(
        ["function", "queues", "heartbeat", "notes", "bot", "chat", "speech"], "ok"
    )
    assert levels == sound | {"relay": "warning", "devices": "ok"}
    used = host.requests[-1].headers["Authorization"].removeprefix("Bearer ")
    assert status_for(host, used) == 401
    assert Device.objects.get().name == "iPhone"
    assert (host.bus.messages(OWNER_QUEUE), host.errors) == ([], [])

    send_heartbeat(from_relay=True)

    result = fleet("cloud", "check")
    assert result.status == 0
    assert {line.split()[0] for line in result.text.splitlines()} == {"ok"}


def test_without_settings_each_leg_says_what_is_missing(fleet):
    errors = faults(fleet)
    assert set(errors) == {"function", "queues", "bot", "chat", "speech"}
    assert errors["queues"] == "Not set: FLEET_MAILBOX_LISTEN, FLEET_MAILBOX_SEND."


def test_wrong_secrets_and_a_missing_deployment_are_each_found(fleet, host, chat):
    host.setenv("FLEET_MAILBOX_URL", f"{host.url}/nothing")
    host.setenv("FLEET_TEAMS_APP_SECRET", "expired")
    host.setenv("FLEET_SPEECH_KEY", "wrong")
    host.bus.keys["send"] = "renewed"

    errors = faults(fleet)

    assert set(errors) == {"function", "queues", "bot", "speech"}
    assert "HTTP 404" in errors["function"]
    assert "FLEET_MAILBOX_SEND" in errors["queues"]
    assert "AADSTS7000215" in errors["bot"]
    assert "refused the key" in errors["speech"]


def test_a_function_without_its_storage_is_found(fleet, host, chat):
    host.blobs.answer = lambda request: None
    assert faults(fleet) == {"function": f"{host.url}/api/health answers HTTP 500."}


def test_queues_whose_connection_is_an_empty_setting_are_found(fleet, host, chat):
    host.setenv("MAILBOX_QUEUES", "")
    assert faults(fleet) == {"notes": f"{host.url}/api/trial answers HTTP 500."}


@pytest.mark.parametrize("queue", ["notes", thorough("notes-poison")])
def test_a_queue_that_has_stopped_since_the_last_check_is_found(
    fleet, host, chat, monkeypatch, queue
):
    assert faults(fleet) == {}
    monkeypatch.setattr(check, "ARRIVAL_SECONDS", 3)
    host.unreadable_queues = {queue}
    assert faults(fleet) == {"notes": f"A trial note did not come through {queue} in 3 seconds."}


def test_the_functions_own_key_to_speech_is_tried(fleet, host, chat):
    host.setenv("MAILBOX_SPEECH_KEY", "wrong")
    [(leg, message)] = faults(fleet).items()
    assert leg == "notes" and "refused the key" in message


def test_a_stranger_can_neither_start_nor_read_a_trial(host):
    assert {host.call(method, "trial", "guess").status_code for method in ("GET", "POST")} == {401}
    assert host.storage_queue.empty()


def test_a_heartbeat_that_does_not_arrive_is_found(fleet, host, chat, monkeypatch):
    monkeypatch.setattr(check, "ARRIVAL_SECONDS", 0.2)
    monkeypatch.setattr(host.bus, "messages", lambda queue: [])
    assert list(faults(fleet)) == ["heartbeat"]
    assert not Device.objects.exists()
