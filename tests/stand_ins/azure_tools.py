"""Recording stand-ins for `az` and `tofu`. Neither talks to anything.

Run as a program, this file is the tool that its first argument names. What the tools know and
what they were asked is in world.json, in the folder that the second names.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

SUBSCRIPTION = "00000000-0000-0000-0000-00000000000a"
RESOURCES = {
    "azurerm_resource_group.mailbox": "fleet-mailbox",
    "azurerm_servicebus_namespace.mailbox": "fleet-1a2b3c4d",
    "azurerm_function_app_flex_consumption.mailbox": "fleet-1a2b3c4d",
}
DEPLOY = "az functionapp deployment source config-zip --src fleet-function.zip"
ANSWERS = {
    "tofu version": {"terraform_version": "1.10.6"},
    "az version": {"azure-cli": "2.77.0"},
    "az account show": {"id": SUBSCRIPTION, "name": "Pay-As-You-Go", "state": "Enabled"},
    "az ad signed-in-user show": {"id": "me", "userPrincipalName": "kim@acme.example"},
    "az role assignment list": [{"roleDefinitionName": "Owner"}],
    "authorizationPolicy": {"defaultUserRolePermissions": {"allowedToCreateApps": True}},
    "directoryRole": {"value": []},
    "list-flexconsumption-locations": [{"name": "swedencentral"}, {"name": "East US"}],
    "list-skus": [{"name": "S0"}],
}


class AzureTools:
    """Puts both programs into a folder. `world` may be changed between their runs."""

    def __init__(self, folder, outputs):
        self.folder = folder
        self._file = folder / "world.json"
        world = {"answers": ANSWERS, "outputs": outputs, "faults": [], "calls": [], "replace": []}
        self._file.write_text(json.dumps(world))
        for name in ("az", "tofu"):
            program = folder / name
            program.write_text(
                f'#!/bin/sh\nexec "{sys.executable}" -IS "{__file__}" {name} "{folder}" "$@"\n'
            )
            program.chmod(0o755)

    @property
    def world(self):
        return json.loads(self._file.read_text())

    def change(self, **changes):
        self._file.write_text(json.dumps(self.world | changes))

    def answer(self, answers):
        self.change(answers=self.world["answers"] | answers)

    def fail(self, words, complaint="It broke."):
        """Spoils the next call that holds these words. An apply first makes one resource."""
        self.change(faults=[*self.world["faults"], [words, complaint]])

    def calls(self, words):
        return [call for call in self.world["calls"] if words in call]


def _made():
    state = Path("terraform.tfstate")
    return json.loads(state.read_text()) if state.exists() else []


def _tofu(world, arguments):
    match arguments:
        case ["init", *_] if Path("main.tf").exists():
            Path(".terraform").mkdir(exist_ok=True)
        case ["plan", *options] if Path(".terraform").exists():
            [name] = [one.removeprefix("-out=") for one in options if one.startswith("-out=")]
            changes = [_change(world, address) for address in RESOURCES]
            Path(name).write_text(json.dumps({"resource_changes": changes}))
        case ["show", "-json", plan]:
            print(Path(plan).read_text())
        case ["apply", "-input=false", plan] if Path(plan).exists():
            Path("terraform.tfstate").write_text(json.dumps(list(RESOURCES)))
        case ["output", "-json"] if _made() == list(RESOURCES):
            print(json.dumps({name: {"value": value} for name, value in world["outputs"].items()}))
        case ["output", "-raw", "deploy_command"] if _made() == list(RESOURCES):
            print(DEPLOY, end="")
        case _:
            sys.exit(f"Error: tofu cannot do this here: {arguments}")


def _change(world, address):
    actions = ["no-op"] if address in _made() else ["create"]
    if address in world["replace"]:
        actions = ["delete", "create"]
    values = {"name": RESOURCES[address]}
    return {"address": address, "change": {"actions": actions, "before": None, "after": values}}


def _fail(call, complaint):
    if complaint == "Ctrl-C":
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(0.6)  # Longer than `subprocess.run` waits before it kills.
    if call.startswith("tofu apply"):
        Path("terraform.tfstate").write_text(json.dumps(list(RESOURCES)[:1]))
    sys.exit(complaint)


def main(name, folder, *arguments):
    file = Path(folder) / "world.json"
    world = json.loads(file.read_text())
    call = " ".join([name, *arguments])
    world["calls"].append(call)
    fault = next((fault for fault in world["faults"] if fault[0] in call), None)
    if fault:
        world["faults"].remove(fault)
    file.write_text(json.dumps(world))
    if fault:
        _fail(call, fault[1])
    elif answers := [answer for words, answer in world["answers"].items() if words in call]:
        print(json.dumps(answers[0]))
    elif name == "tofu":
        _tofu(world, arguments)
    elif call != DEPLOY or not Path("fleet-function.zip").exists():
        sys.exit(f"ERROR: az cannot do this here: {arguments}")


if __name__ == "__main__":
    main(*sys.argv[1:])
