"""The steps of `fleet cloud setup`, which run the owner's `az` and `tofu`.

Each step can be repeated. What is done already is known from OpenTofu's state file alone.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from agents_app.system.checks import Finding
from agents_app.system.text import Refusal, headline
from agents_app.workspace.reading import cause_of_error
from relay_app.config import relay_config
from relay_app.setup import deployment
from relay_app.setup.check import ROLE_MINUTES, check_connections

MAX_COMPLAINT_LENGTH = 2000


GRAPH = "https://graph.microsoft.com/v1.0"
GRANTING_ROLES = {"User Access Administrator", "Role Based Access Control Administrator"}
REGISTERING_ROLES = {
    "Application Administrator",
    "Application Developer",
    "Cloud Application Administrator",
    "Global Administrator",
}


VARIABLES = "terraform.tfvars"
PLAN = "setup.tfplan"
TEAMS_APP = "fleet-teams.zip"
RETRY_SECONDS = 60.0
NO_ROLE_YET = "InaccessibleStorageException"


class ProgramFailed(Refusal):
    def __init__(self, command: Sequence[str], complaint: str) -> None:
        super().__init__(
            _("`{command}` failed: {complaint}").format(
                command=shlex.join(command), complaint=complaint[-MAX_COMPLAINT_LENGTH:]
            )
        )
        self.complaint = complaint


def capture(command: Sequence[str], folder: Path | None = None) -> str:
    """Run a program, and return its output. That may hold secrets, so no fault repeats it."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise ProgramFailed(command, f"{cause_of_error(error)}.") from None
    if done.returncode:
        raise ProgramFailed(command, done.stderr.strip())
    return done.stdout


def capture_json(command: Sequence[str], folder: Path | None = None) -> Any:
    try:
        return json.loads(capture(command, folder))
    except ValueError:
        raise ProgramFailed(command, _("It printed no JSON.")) from None


def run_to_the_end(command: Sequence[str], folder: Path) -> None:
    """Run a program with its output on the terminal, and never kill it.

    Ctrl-C reaches OpenTofu too, which then needs time to write down what it has made.
    `subprocess.run` would kill it, and the next run would not know those resources.
    """
    process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.__stderr__)
    while process.returncode is None:
        with suppress(KeyboardInterrupt):
            process.wait()
    if process.returncode:
        raise ProgramFailed(command, _("Its output above says why."))


def az(*arguments: str) -> Any:
    return capture_json(["az", *arguments, "--output", "json"])


def check_prerequisites(variables: Mapping[str, str]) -> list[Finding]:
    """Check tools, sign-in, rights and region, with commands that only read."""
    findings = [
        _tool(["tofu", "version", "-json"], "terraform_version", (1, 8), "opentofu"),
        _tool(["az", "version", "--output", "json"], "azure-cli", (2, 60), "azure-cli"),
    ]
    if any(finding.level == "error" for finding in findings):
        return findings
    try:
        account, user = az("account", "show"), az("ad", "signed-in-user", "show")
    except ProgramFailed as failure:
        remedy = _("Run `az login`, as the person who will talk to the bot.")
        return [*findings, Finding("error", "sign-in", headline(str(failure), 300), remedy)]
    return [
        *findings,
        _owner(user, variables.get("owner_object_id")),
        _subscription(account, variables.get("subscription_id")),
        *_ask_azure(account["id"], user["id"], variables["location"]),
    ]


def short_name(region: str) -> str:
    """Turn a region's name in the portal, such as "Sweden Central", into swedencentral."""
    return "".join(region.split()).lower()


@dataclass(frozen=True)
class Change:
    action: str
    """One of create, update, replace and delete."""
    address: str
    name: str

    @property
    def destroys(self) -> bool:
        """Whether something in Azure is lost. `terraform_data` only stands for a command."""
        is_real = not self.address.startswith("terraform_data.")
        return is_real and self.action in ("replace", "delete")


def choose_variables(folder: Path, location: str | None) -> dict[str, str]:
    """Return the saved variables with the region. Refuses to make a second mailbox."""
    if (url := relay_config().mailbox_url) and not (folder / "terraform.tfstate").exists():
        raise Refusal(
            _(
                "Fleet is connected to {url}, but {folder} has no terraform.tfstate. "
                "Name the folder that has it: `fleet cloud setup FOLDER`. If that "
                "mailbox is gone, delete FLEET_MAILBOX_URL from state/.env."
            ).format(url=url, folder=folder)
        )
    saved = _saved_variables(folder)
    region = short_name(location or saved.get("location", ""))
    if not region:
        raise Refusal(_("Name a region near you: `fleet cloud setup --location swedencentral`."))
    if saved.get("location", region) != region:
        raise Refusal(
            _(
                "{file} names the region {location}. Another region replaces every "
                "resource, and waiting messages are lost. If you mean that, change it "
                "there."
            ).format(file=folder / VARIABLES, location=saved["location"])
        )
    return saved | {"location": region}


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
    """Have OpenTofu plan its changes. The plan holds secrets, so its file goes after the block."""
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


def connect(folder: Path) -> list[str]:
    """Save the mailbox's settings. Returns those that the environment overrides."""
    variables = deployment.variables_in(capture_json(["tofu", "output", "-json"], folder))
    deployment.save_variables(variables)
    return deployment.overridden(variables)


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
        say(
            _(
                "The Function may not use its storage yet. That can take {role_minutes} minutes."
            ).format(role_minutes=ROLE_MINUTES)
        )
        time.sleep(RETRY_SECONDS)


def package_and_check(folder: Path) -> list[Finding]:
    """Write the Teams app, and check each connection. An unknown chat is a next step."""
    deployment.write_teams_app(folder / TEAMS_APP)
    upload = _(
        "Restart Fleet. In Teams, choose Apps, Manage your apps, Upload an app, "
        'and {file}. Then write "status" to it.'
    ).format(file=folder / TEAMS_APP)
    return [
        replace(finding, level="warning", remedy=upload)
        if (finding.rule, finding.level) == ("chat", "error")
        else finding
        for finding in check_connections()
    ]


def _tool(command: list[str], key: str, oldest: tuple[int, int], formula: str) -> Finding:
    name = command[0]
    remedy = _("Install the latest {formula}. On a Mac: `brew install {formula}`.").format(
        formula=formula
    )
    if not shutil.which(name):
        return Finding("error", name, _("It is not installed, or not on the PATH."), remedy)
    try:
        version = capture_json(command)[key]
    except ProgramFailed as failure:
        return Finding("error", name, headline(str(failure), 300), remedy)
    if tuple(map(int, re.findall(r"\d+", version))) < oldest:
        return Finding(
            "error",
            name,
            _("{version} is older than {major}.{minor}.").format(
                version=version, major=oldest[0], minor=oldest[1]
            ),
            remedy,
        )
    return Finding("ok", name, version)


def _owner(user: dict[str, Any], chosen: str | None) -> Finding:
    address = user["userPrincipalName"]
    if chosen:
        return Finding(
            "ok",
            "sign-in",
            _("{address}. The bot will answer only {chosen}.").format(
                address=address, chosen=chosen
            ),
        )
    if "#EXT#" in address:
        return Finding(
            "error",
            "sign-in",
            _(
                "{address} is a guest or a personal account, so Teams would not reach the bot."
            ).format(address=address),
            _("Run `az login` with the work account that you use in Teams."),
        )
    return Finding(
        "ok", "sign-in", _("{address}. The bot will answer nobody else.").format(address=address)
    )


def _subscription(account: dict[str, Any], saved: str | None) -> Finding:
    name = f"{account['name']} ({account['id']})"
    if saved and saved.lower() != account["id"].lower():
        message = _("`az` is set to {name}, but terraform.tfvars names another.").format(name=name)
        return Finding(
            "error",
            "subscription",
            message,
            _("Run `az account set --subscription {saved}`.").format(saved=saved),
        )
    if account["state"] != "Enabled":
        remedy = _("Enable it in the Azure portal, or pick another with `az login`.")
        return Finding(
            "error",
            "subscription",
            _("{name} is {state}.").format(name=name, state=account["state"]),
            remedy,
        )
    return Finding("ok", "subscription", name)


def _ask_azure(subscription: str, user: str, location: str) -> Iterator[Finding]:
    """Check roles and region. An answer that the organisation hides is only a warning."""
    questions: dict[str, Callable[[], Finding]] = {
        "roles": lambda: _roles(subscription, user),
        "entra": _app_registration,
        "region": lambda: _region(location),
    }
    for rule, ask in questions.items():
        try:
            yield ask()
        except ProgramFailed as failure:
            yield Finding(
                "warning",
                rule,
                _("Not checked. {failure}").format(failure=headline(str(failure), 400)),
            )


def _roles(subscription: str, user: str) -> Finding:
    assignments = az(
        "role",
        "assignment",
        "list",
        "--assignee",
        user,
        "--scope",
        f"/subscriptions/{subscription}",
        "--include-inherited",
        "--include-groups",
    )
    roles = {assignment["roleDefinitionName"] for assignment in assignments}
    if "Owner" in roles or ("Contributor" in roles and roles & GRANTING_ROLES):
        return Finding("ok", "roles", _("You may make resources, and give the Function its roles."))
    return Finding(
        "error",
        "roles",
        _("Your roles on the subscription: {roles}.").format(
            roles=", ".join(sorted(roles)) or _("none")
        ),
        _(
            "Ask for Owner, or for Contributor with User Access Administrator. If "
            "you are eligible for one, activate it first."
        ),
    )


def _app_registration() -> Finding:
    allowed = Finding("ok", "entra", _("You may register the bot's app."))
    policy = az("rest", "--url", f"{GRAPH}/policies/authorizationPolicy")
    if policy["defaultUserRolePermissions"]["allowedToCreateApps"]:
        return allowed
    roles = az("rest", "--url", f"{GRAPH}/me/transitiveMemberOf/microsoft.graph.directoryRole")
    if REGISTERING_ROLES & {role["displayName"] for role in roles["value"]}:
        return allowed
    message = _("Your organisation does not let its users register apps, and the bot is one.")
    return Finding("error", "entra", message, _("Ask for the Entra role Application Developer."))


def _region(location: str) -> Finding:
    offered = az("functionapp", "list-flexconsumption-locations")
    regions = sorted(short_name(region["name"]) for region in offered)
    if location not in regions:
        message = _("{location} is no region with Flex Consumption.").format(location=location)
        return Finding(
            "error",
            "region",
            message,
            _("Choose from: {regions}.").format(regions=", ".join(regions)),
        )
    plans = az(
        "cognitiveservices",
        "account",
        "list-skus",
        "--kind",
        "SpeechServices",
        "--location",
        location,
    )
    if not plans:
        remedy = _("Choose another, such as swedencentral, westeurope or eastus.")
        return Finding(
            "error",
            "region",
            _("{location} has no Azure Speech.").format(location=location),
            remedy,
        )
    return Finding(
        "ok", "region", _("{location} has Flex Consumption and Speech.").format(location=location)
    )


def _saved_variables(folder: Path) -> dict[str, str]:
    """Read terraform.tfvars, in which each of the mailbox's variables is `name = "text"`."""
    file = folder / VARIABLES
    text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    return dict(re.findall(r'^\s*(\w+)\s*=\s*"([^"]*)"', text, re.MULTILINE))


def _changes(folder: Path) -> Iterator[Change]:
    for resource in capture_json(["tofu", "show", "-json", PLAN], folder)["resource_changes"]:
        change = resource["change"]
        action = change["actions"][0] if len(change["actions"]) == 1 else "replace"
        if action not in ("no-op", "read"):
            values = change["after"] or change["before"] or {}
            name = values.get("name") or values.get("role_definition_name") or ""
            yield Change(action, resource["address"], name)
