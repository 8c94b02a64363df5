"""The main job on an installed Fleet, from its first start to the commit."""

import re
import shutil
import subprocess
import zipfile
from unittest.mock import patch

import psutil

from agents_app.runtime.scripted import Call, Say
from tests.e2e import installation
from tests.e2e.installation import Installation
from tests.e2e.scripts import ask

ORDER = "Anna, prepare tomorrow's ten o'clock meeting"
GOAL = "Agree on a technical workshop"


class Installed(Installation):
    """In the default home, which its own first start makes."""

    def __init__(self, user):
        super().__init__(user.root, HOME=str(user.home), FLEET_PARK_AFTER_SECONDS="2")
        del self.environment["FLEET_HOME"]
        self.user = user
        self.home = user.home / "Fleet"
        self.workspace = self.home / "agents"

    def _seed(self):
        pass

    def git(self, *arguments):
        command = self.user.command("git", "-C", self.workspace, *arguments)
        return subprocess.check_output(command, env=self.environment, cwd="/", text=True).strip()


def walk(user):
    with patch.object(installation, "FLEET", user.launcher()), Installed(user) as fleet:
        user.own(user.root)
        fleet.up()
        assert psutil.Process(fleet.supervisor.pid).uids().effective != 0
        _look_around(fleet)
        _prepare_the_meeting(fleet)
        _take_out_the_cloud_files(fleet)
        assert fleet.stop() == 0


def _look_around(fleet):
    page = fleet.web.get("/").text
    assert "banner-sandbox" not in page, "The agents have no sandbox."
    sheets = re.findall(r'href="(/static/[^"]+\.css)"', page)
    assert sheets
    for address in [*sheets, *re.findall(r'src="(/static/[^"]+)"', page)]:
        assert fleet.web.get(address).raise_for_status().content
    crew = fleet.json("agents")
    assert len(crew) == 9
    assert not [agent["problems"] for agent in crew if agent["problems"]]
    assert (fleet.workspace / "anna/.claude/settings.json").is_file()
    for language in ["de", "en"]:
        fleet.post("/language/", language=language).raise_for_status()
        assert ("Schreibtisch" in fleet.web.get("/").text) == (language == "de")


def _prepares(request):
    case = request.folder / "cases/nordkai"
    yield Call("Read", file_path=str(case / "case.md"))
    yield Call("Read", file_path=str(case / "discovery-call.txt"))
    answer = yield ask("What should the meeting aim for?")
    yield Call("Write", file_path=str(case / "prep-sheet.md"), content=answer)
    program = "import docx, openpyxl, pptx, pypdf; print(40 + 2)"
    yield Call("Bash", command=f"python3 -I -c '{program}' > cases/nordkai/sum.txt")
    yield Say("The prep sheet is ready.")


def _prepare_the_meeting(fleet):
    (cases,) = fleet.user.venv.glob("lib/*/site-packages/fleet_project/demo/workspace")
    shutil.copytree(cases, fleet.workspace, dirs_exist_ok=True)
    fleet.user.own(fleet.workspace)
    job = fleet.order(ORDER, _prepares)
    fleet.reach(job, "parked")
    assert "Read cases/nordkai/discovery-call.txt" in fleet.page(job)

    assert fleet.stop() == 0
    fleet.up()
    (question,) = fleet.json("desk")
    fleet.run("decide", question["id"], GOAL)

    assert fleet.outcome(job)["state"] == "done"
    assert "a truck waits 47 minutes" in fleet.model.requests[-1].text
    assert fleet.git("log", "-1", "--format=%an: %s") == f"Anna: {ORDER}"
    assert GOAL in fleet.git("show", "HEAD:anna/cases/nordkai/prep-sheet.md")
    assert fleet.git("show", "HEAD:anna/cases/nordkai/sum.txt") == "42"


def _take_out_the_cloud_files(fleet):
    assert "main.tf" in fleet.run("cloud", "infra", "--json").stdout
    fleet.run("cloud", "zip")
    with zipfile.ZipFile(fleet.user_home / "fleet-function.zip") as function:
        assert {"host.json", "requirements.txt", "function_app.py"} <= set(function.namelist())
