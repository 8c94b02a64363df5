"""From a spoken order to the file in Teams, through every real part between them."""

import json

from agents_app.runtime.scripted import Call, Say
from tests.e2e.installation import wait_for
from tests.e2e.scripts import ask
from tests.stand_ins.function_host import FunctionHost, spoken_m4a
from tests.stand_ins.service_bus import ServiceBus
from tests.stand_ins.teams import Teams

SENTENCES = ["Anna, prepare tomorrow's meeting.", "Keep it short."]
ORDER = " ".join(SENTENCES)
NEXT = "and add this to the agenda"
RESULT = "Here is the [sheet](sheet.md).\n" + "".join(f"Point {n:05} 測試.\n" for n in range(3200))


def prepare(request):
    answer = yield ask("Which room?", options=["Blue room", "Red room"])
    room = "Red" if "Red room\n" in answer else "unknown"
    yield Call("Write", file_path=str(request.folder / "sheet.md"), content=f"Room: {room}")
    yield Say(RESULT)


def test_a_voice_note_becomes_a_card_a_file_and_a_conversation(fleet):
    with (
        ServiceBus() as bus,
        Teams() as teams,
        FunctionHost(bus, teams.app_id, teams.tenant_id, teams.owner_id) as mailbox,
    ):
        fleet.environment |= {
            **bus.environment,
            **teams.environment,
            "FLEET_PARK_AFTER_SECONDS": "1",
            "FLEET_SPEECH_PHRASES": "Nordkai",
        }
        fleet.model.scripts[ORDER] = prepare
        token = fleet.json("cloud", "device", "add", "phone")["token"]
        fleet.up()

        def message_with(text):
            return wait_for(lambda: [one for one in teams.messages if text in json.dumps(one)])[-1]

        def heartbeat_with(phrase):
            wait_for(lambda: phrase in repr(mailbox.blobs.containers))

        mailbox.post_activity(teams.installs()).raise_for_status()
        message_with("This is Fleet.")
        fleet.hire("Xaver")
        heartbeat_with("Xaver")

        mailbox.speech.say(*SENTENCES)
        confirmation = mailbox.post_voice(spoken_m4a(ORDER), token)
        assert confirmation.is_success, confirmation.text
        message_with("Taken as an order for Anna.")
        [recording] = mailbox.speech.recordings
        assert {"Anna", "Charly", "Xaver", "Nordkai"} <= set(recording.phrases)
        assert len(recording.pcm) > 64_000

        card = message_with("Which room?")
        wait_for(lambda: fleet.json("jobs")[0]["state"] == "parked")
        fleet.stop()
        mailbox.post_activity(teams.presses(card, "Red room")).raise_for_status()
        fleet.up()
        assert message_with("You answered on a card in Teams: Red room")["id"] == card["id"]

        mailbox.post_activity(teams.accepts_file(message_with("acceptContext"))).raise_for_status()
        assert wait_for(lambda: teams.uploads) == {"sheet.md": b"Room: Red"}
        assert len(RESULT) > 50_000
        shown = RESULT.strip().replace("[sheet](sheet.md)", "sheet (sheet.md)")
        assert "".join(teams.texts).count(shown) == 1

        mailbox.post_activity(teams.says(NEXT, {"Angebot Müller.pdf": b"%PDF\xff"}))
        message_with("Taken as an order for Anna, continuing your conversation.")
        message_with("Anna: Done.")
        assert ORDER in fleet.model.requests_for(NEXT)[0].text
        [landed] = fleet.workspace.glob("anna/inbox/*/Angebot Müller.pdf")
        assert landed.read_bytes() == b"%PDF\xff"
        assert [job["origin"] for job in fleet.json("jobs")] == ["teams", "voice"]
        assert "Connected" in fleet.web.get("/relay/").text
        assert mailbox.errors == []
