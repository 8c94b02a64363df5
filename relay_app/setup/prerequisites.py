"""Checks the tools, the sign-in, the rights and the region before anything is made in Azure."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from agents_app.checks import Finding
from agents_app.text import headline
from relay_app.setup.programs import ProgramFailed, capture_json

GRAPH = "https://graph.microsoft.com/v1.0"
GRANTING_ROLES = {"User Access Administrator", "Role Based Access Control Administrator"}
REGISTERING_ROLES = {
    "Application Administrator",
    "Application Developer",
    "Cloud Application Administrator",
    "Global Administrator",
}


def az(*arguments: str) -> Any:
    return capture_json(["az", *arguments, "--output", "json"])


def check_prerequisites(variables: Mapping[str, str]) -> list[Finding]:
    """Takes the deployment's OpenTofu variables. Each command that it runs only reads."""
    findings = [
        _tool(["tofu", "version", "-json"], "terraform_version", (1, 8), "opentofu"),
        _tool(["az", "version", "--output", "json"], "azure-cli", (2, 60), "azure-cli"),
    ]
    if any(finding.level == "error" for finding in findings):
        return findings
    try:
        account, user = az("account", "show"), az("ad", "signed-in-user", "show")
    except ProgramFailed as failure:
        remedy = "Run `az login`, as the person who will talk to the bot."
        return [*findings, Finding("error", "sign-in", headline(str(failure), 300), remedy)]
    return [
        *findings,
        _owner(user, variables.get("owner_object_id")),
        _subscription(account, variables.get("subscription_id")),
        *_ask_azure(account["id"], user["id"], variables["location"]),
    ]


def _tool(command: list[str], key: str, oldest: tuple[int, int], formula: str) -> Finding:
    name = command[0]
    remedy = f"Install the latest {formula}. On a Mac: `brew install {formula}`."
    if not shutil.which(name):
        return Finding("error", name, "It is not installed, or not on the PATH.", remedy)
    try:
        version = capture_json(command)[key]
    except ProgramFailed as failure:
        return Finding("error", name, headline(str(failure), 300), remedy)
    if tuple(map(int, re.findall(r"\d+", version))) < oldest:
        return Finding("error", name, f"{version} is older than {oldest[0]}.{oldest[1]}.", remedy)
    return Finding("ok", name, version)


def _owner(user: dict[str, Any], chosen: str | None) -> Finding:
    address = user["userPrincipalName"]
    if chosen:
        return Finding("ok", "sign-in", f"{address}. The bot will answer only {chosen}.")
    if "#EXT#" in address:
        return Finding(
            "error",
            "sign-in",
            f"{address} is a guest or a personal account, so Teams would not reach the bot.",
            "Run `az login` with the work account that you use in Teams.",
        )
    return Finding("ok", "sign-in", f"{address}. The bot will answer nobody else.")


def _subscription(account: dict[str, Any], saved: str | None) -> Finding:
    name = f"{account['name']} ({account['id']})"
    if saved and saved.lower() != account["id"].lower():
        message = f"`az` is set to {name}, but terraform.tfvars names another."
        return Finding(
            "error", "subscription", message, f"Run `az account set --subscription {saved}`."
        )
    if account["state"] != "Enabled":
        remedy = "Enable it in the Azure portal, or pick another with `az login`."
        return Finding("error", "subscription", f"{name} is {account['state']}.", remedy)
    return Finding("ok", "subscription", name)


def _ask_azure(subscription: str, user: str, location: str) -> Iterator[Finding]:
    """Some organisations hide these answers from their users, which is no reason to stop."""
    questions: dict[str, Callable[[], Finding]] = {
        "roles": lambda: _roles(subscription, user),
        "entra": _app_registration,
        "region": lambda: _region(location),
    }
    for rule, ask in questions.items():
        try:
            yield ask()
        except ProgramFailed as failure:
            yield Finding("warning", rule, f"Not checked. {headline(str(failure), 400)}")


def _roles(subscription: str, user: str) -> Finding:
    assignments = az(
        *("role", "assignment", "list", "--assignee", user),
        *("--scope", f"/subscriptions/{subscription}", "--include-inherited", "--include-groups"),
    )
    roles = {assignment["roleDefinitionName"] for assignment in assignments}
    if "Owner" in roles or ("Contributor" in roles and roles & GRANTING_ROLES):
        return Finding("ok", "roles", "You may make resources, and give the Function its roles.")
    return Finding(
        "error",
        "roles",
        f"Your roles on the subscription: {', '.join(sorted(roles)) or 'none'}.",
        "Ask for Owner, or for Contributor with User Access Administrator. "
        "If you are eligible for one, activate it first.",
    )


def _app_registration() -> Finding:
    allowed = Finding("ok", "entra", "You may register the bot's app.")
    policy = az("rest", "--url", f"{GRAPH}/policies/authorizationPolicy")
    if policy["defaultUserRolePermissions"]["allowedToCreateApps"]:
        return allowed
    roles = az("rest", "--url", f"{GRAPH}/me/transitiveMemberOf/microsoft.graph.directoryRole")
    if REGISTERING_ROLES & {role["displayName"] for role in roles["value"]}:
        return allowed
    message = "Your organisation does not let its users register apps, and the bot is one."
    return Finding("error", "entra", message, "Ask for the Entra role Application Developer.")


def _region(location: str) -> Finding:
    offered = az("functionapp", "list-flexconsumption-locations")
    regions = sorted(short_name(region["name"]) for region in offered)
    if location not in regions:
        message = f"{location} is no region with Flex Consumption."
        return Finding("error", "region", message, f"Choose from: {', '.join(regions)}.")
    plans = az(
        *("cognitiveservices", "account", "list-skus"),
        *("--kind", "SpeechServices", "--location", location),
    )
    if not plans:
        remedy = "Choose another, such as swedencentral, westeurope or eastus."
        return Finding("error", "region", f"{location} has no Azure Speech.", remedy)
    return Finding("ok", "region", f"{location} has Flex Consumption and Speech.")


def short_name(region: str) -> str:
    """The portal's "Sweden Central" is swedencentral."""
    return "".join(region.split()).lower()
