"""Every page of a home that `year.fill` has filled, each with a demanding example."""

from urllib.parse import quote

from agents_app.models import Decision, Handoff
from gate_app.models import Connection

RECORDS = [
    *(f"agents_app/{name}" for name in ["job", "question", "permissionprompt", "handoff"]),
    "agents_app/instructionproposal",
    "gate_app/approval",
    "gate_app/ledgerentry",
    "relay_app/incoming",
    "relay_app/outgoing",
]


def addresses():
    handoff = Handoff.objects.last()
    job, source = handoff.recipient_job, handoff.source
    agent, reading = f"/agents/{source.folder}", handoff.job.readings.get(path__endswith="notes.md")
    question = Decision.objects.filter(kind="question").last()
    return [
        "/",
        "/status/",
        "/pipeline/",
        "/customers/",
        "/jobs/",
        "/crew/",
        "/brakes/",
        "/welcome/",
        "/search/",
        "/insights/",
        "/insights/?weeks=52",
        "/budgets/",
        "/schedules/",
        "/backups/",
        "/relay/",
        "/peers/",
        "/phones/",
        "/voice/",
        f"/desk/{handoff.pk}/",
        f"/desk/{question.pk}/",
        *(f"{agent}/{tab}" for tab in ["", "inbox/", "history/", "files/", "files/inbox"]),
        *(f"{agent}/{tab}" for tab in ["memory/", "rehearsal/"]),
        *(f"{agent}/{view}/{quote(reading.path)}" for view in ["files", "trail"]),
        f"{agent}/cases/{quote(handoff.case)}",
        f"/jobs/{job.pk}/",
        f"/jobs/{job.pk}/trail/",
        f"/readings/{reading.pk}/",
        "/admin/",
        "/admin/accounts/",
        *(f"/admin/gate_app/connection/{page}" for page in ["", "add/"]),
        Connection.objects.last().get_absolute_url(),
        *(
            f"/admin/agents_app/agent/{page}"
            for page in ["", "add/", f"{source.pk}/change/", "house-rules/"]
        ),
        *(f"/admin/agents_app/agent/handoff-rules/{page}" for page in ["", "add/", "text/"]),
        *(f"/admin/{name}/{query}" for name in RECORDS for query in ["", "?q=Hanse"]),
        *(
            f"/admin/agents_app/job/?{query}"
            for query in ["q=Zylinder", "state__exact=failed", "origin__exact=voice", "o=-6"]
        ),
        f"/admin/agents_app/job/?agent__id__exact={source.pk}",
    ]
