"""The steps of `fleet cloud setup`.

Each step can be repeated. What is done already is known from OpenTofu's state file alone.
"""

import json
import re
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from agents_app.checks import Finding
from agents_app.text import Refusal
from relay_app.config import relay_config
from relay_app.setup import deployment, outputs
from relay_app.setup.legs import ROLE_MINUTES, check_legs
from relay_app.setup.prerequisites import az, short_name
from relay_app.setup.programs import ProgramFailed, capture, capture_json, run_to_the_end

VARIABLES = "terraform.tfvars"
PLAN = "setup.tfplan"
TEAMS_APP = "fleet-teams.zip"
RETRY_SECONDS = 60.0
NO_ROLE_YET = "InaccessibleStorageException"


@dataclass(frozen=True)
class Change:
    action: str
    """One of create, update, replace and delete."""
    address: str
    name: str

    @property
    def destroys(self) -> bool:
        """`terraform_data` stands for a command, and for nothing in Azure."""
        is_real = not self.address.startswith("terraform_data.")
        return is_real and self.action in ("replace", "delete")


def choose_variables(folder: Path, location: str | None) -> dict[str, str]:
    """The folder's saved variables, with the region. Refuses what would make a second mailbox."""
    if (url := relay_config().mailbox_url) and not (folder / "terraform.tfstate").exists():
        raise Refusal(
            f"Fleet is connected to {url}, but {folder} has no terraform.tfstate. Name the folder "
            "that has it: `fleet cloud setup FOLDER`. If that mailbox is gone, delete "
            "FLEET_MAILBOX_URL from state/.env."
        )
    saved = _saved_variables(folder)
    region = short_name(location or saved.get("location", ""))
    if not region:
        raise Refusal("Name a region near you: `fleet cloud setup --location swedencentral`.")
    if saved.get("location", region) != region:
        raise Refusal(
            f"{folder / VARIABLES} names the region {saved['location']}. Another region replaces "
            "every resource, and waiting messages are lost. If you mean that, change it there."
        )
    return saved | {"location": region}


def _saved_variables(folder: Path) -> dict[str, str]:
    """All of the mailbox's variables are texts, so each is a line `name = "text"`."""
    file = folder / VARIABLES
    text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    return dict(re.findall(r'^\s*(\w+)\s*=\s*"([^"]*)"', text, re.MULTILINE))


@dataclass(frozen=True)
class Plan:
    folder: Path
    new_variables: dict[str, str]
    changes: list[Change]

    def apply(self) -> None:
        """Make exactly the planned changes. The variables are saved first, for the next run."""
        with (self.folder / VARIABLES).open("a") as file:
            for name, value in self.new_variables.items():
                file.write(f"\n{name} = {json.dumps(value)}\n")
        run_to_the_end(["tofu", "apply", "-input=false", PLAN], self.folder)


@contextmanager
def planned(folder: Path, location: str) -> Iterator[Plan]:
    """What OpenTofu would change. Its plan holds secrets, so the file goes after the block."""
    variables = {"subscription_id": az("account", "show")["id"], "location": location}
    saved = _saved_variables(folder)
    new = {name: value for name, value in variables.items() if name not in saved}
    given = [f"-var={name}={value}" for name, value in new.items()]
    try:
        capture(["tofu", "init", "-upgrade", "-input=false", "-no-color"], folder)
        capture(["tofu", "plan", "-input=false", "-no-color", f"-out={PLAN}", *given], folder)
        yield Plan(folder, new, list(_changes(folder)))
    finally:
        (folder / PLAN).unlink(missing_ok=True)


def _changes(folder: Path) -> Iterator[Change]:
    for resource in capture_json(["tofu", "show", "-json", PLAN], folder)["resource_changes"]:
        change = resource["change"]
        action = change["actions"][0] if len(change["actions"]) == 1 else "replace"
        if action not in ("no-op", "read"):
            values = change["after"] or change["before"] or {}
            name = values.get("name") or values.get("role_definition_name") or ""
            yield Change(action, resource["address"], name)


def connect(folder: Path) -> list[str]:
    """Save the mailbox's settings. Returns those that the environment overrides."""
    variables = outputs.variables_in(capture_json(["tofu", "output", "-json"], folder))
    outputs.save_variables(variables)
    return outputs.overridden(variables)


def deploy_function(folder: Path, say: Callable[[str], None]) -> None:
    """Upload the Function's code, waiting for as long as its new role on the storage may take."""
    deployment.write_function(folder / deployment.FUNCTION_ZIP)
    command = shlex.split(capture(["tofu", "output", "-raw", "deploy_command"], folder))
    deadline = time.monotonic() + ROLE_MINUTES * 60
    while True:
        try:
            capture(command, folder)
            return
        except ProgramFailed as failure:
            if NO_ROLE_YET not in failure.complaint or time.monotonic() > deadline:
                raise
        say(f"The Function may not use its storage yet. That can take {ROLE_MINUTES} minutes.")
        time.sleep(RETRY_SECONDS)


def package_and_check(folder: Path) -> list[Finding]:
    """Write the Teams app, and check each leg. An unknown chat is only the owner's next step."""
    deployment.write_teams_app(folder / TEAMS_APP)
    upload = (
        "Restart Fleet. In Teams, choose Apps, Manage your apps, Upload an app, and "
        f'{folder / TEAMS_APP}. Then write "status" to it.'
    )
    return [
        replace(finding, level="warning", remedy=upload)
        if (finding.rule, finding.level) == ("chat", "error")
        else finding
        for finding in check_legs()
    ]
