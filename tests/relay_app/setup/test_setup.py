"""`fleet cloud setup`, with recording stand-ins for `az` and `tofu`."""

import os
import shutil
from types import SimpleNamespace

import pytest

from agents_app.system import locks
from relay_app.config import relay_config
from relay_app.setup import provisioning
from relay_app.setup.deployment import OUTPUTS
from tests.marks import thorough
from tests.relay_app.setup.test_connect import VALUES
from tests.stand_ins.azure_tools import ANSWERS, RESOURCES, SUBSCRIPTION, AzureTools

SETUP = ("cloud", "setup", "--location", "swedencentral")
NO_ROLE = "Zip deployment failed. InaccessibleStorageException: Failed to access storage account"
GUEST = {"id": "me", "userPrincipalName": "kim_mail.example#EXT#@acme.example"}
NO_APPS = {"defaultUserRolePermissions": {"allowedToCreateApps": False}}


def roles(*names):
    return {"az role assignment list": [{"roleDefinitionName": name} for name in names]}


@pytest.fixture
def folder(fleet, settings):
    return settings.FLEET_STATE / "cloud"


@pytest.fixture
def tools(fleet, tmp_path_factory, monkeypatch):
    """The PATH holds nothing else, so that no test can start the real ones."""
    programs = tmp_path_factory.mktemp("programs")
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(provisioning, "RETRY_SECONDS", 0)
    return AzureTools(programs, outputs={})


@pytest.fixture
def azure(host, tools):
    """The outputs lead to the Function's real handlers, and Fleet does not know them yet."""
    found = {name: os.environ.pop(f"FLEET_{name.upper()}", VALUES[name]) for name in OUTPUTS}
    tools.change(outputs=found)
    return tools


@pytest.fixture
def answer(monkeypatch):
    def answer(text):
        terminal = SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True))
        monkeypatch.setattr("relay_app.management.commands.cloud.sys", terminal)
        monkeypatch.setattr("builtins.input", lambda question: text)

    return answer


def test_one_command_leads_from_nothing_to_a_checked_mailbox(fleet, azure, host, folder, answer):
    answer("y")
    result = fleet("cloud", "setup", "--location", "Sweden Central")

    assert result.status == 0, result.text
    assert all(address in result.text for address in RESOURCES)
    assert "A trial note passes" in result.text and f"{folder}/fleet-teams.zip" in result.text
    assert (folder / "fleet-teams.zip").exists() and not (folder / "setup.tfplan").exists()
    assert relay_config().mailbox_url == host.url
    assert "bot-secret" not in result.text
    assert (folder / "terraform.tfvars").read_text().split() == [
        "subscription_id",
        "=",
        f'"{SUBSCRIPTION}"',
        "location",
        "=",
        '"swedencentral"',
    ]
    assert len(azure.calls("tofu apply")) == len(azure.calls("config-zip")) == 1

    saved = (folder / "terraform.tfvars").read_text()
    again = fleet("cloud", "setup", "--yes")
    assert again.status == 0 and "up to date" in again.text
    assert (folder / "terraform.tfvars").read_text() == saved


def test_without_a_yes_it_only_shows_what_it_would_make(fleet, tools, folder, answer):
    changes = fleet(*SETUP, "--json").json["changes"]
    assert {one["address"]: one["name"] for one in changes} == RESOURCES
    answer("")
    text = fleet(*SETUP).text
    assert "Nothing was made" in text and "registers the resource providers" in text
    assert tools.calls("apply") == tools.calls("config-zip") == []
    assert not list(folder.glob("*.tfplan")) + list(folder.glob("*.tfvars"))


@pytest.mark.parametrize(
    "step",
    [
        "tofu apply",
        thorough("config-zip"),
        thorough("tofu init"),
        thorough("tofu output -json"),
    ],
)
def test_it_can_be_run_again_after_a_failure(fleet, azure, folder, step):
    azure.fail(step)
    failed = fleet(*SETUP, "--yes")
    assert failed.status == 1 and "again" in failed.text
    assert not (folder / "setup.tfplan").exists()

    levels = {one["rule"]: one["level"] for one in fleet(*SETUP, "--yes", "--json").json}

    assert (levels["notes"], levels["bot"], levels["chat"]) == ("ok", "ok", "warning")


def test_ctrl_c_lets_opentofu_write_down_what_it_has_made(fleet, tools):
    tools.fail("tofu apply", "Ctrl-C")
    assert fleet(*SETUP, "--yes").status == 1
    changes = fleet("cloud", "setup", "--json").json["changes"]
    assert [one["address"] for one in changes] == list(RESOURCES)[1:]


def test_the_deployment_waits_for_a_new_role_but_not_for_ever(fleet, azure, monkeypatch):
    azure.fail("config-zip", NO_ROLE)
    result = fleet(*SETUP, "--yes")
    assert result.status == 0 and "can take 30 minutes" in result.text
    assert len(azure.calls("config-zip")) == 2

    monkeypatch.setattr(provisioning, "ROLE_MINUTES", 0)
    azure.fail("config-zip", NO_ROLE)
    assert fleet(*SETUP, "--yes").status == 1


def test_a_fault_in_the_final_check_fails_the_command(fleet, azure, host):
    host.setenv("MAILBOX_SPEECH_KEY", "wrong")
    result = fleet(*SETUP, "--yes")
    assert result.status == 1 and "refused the key" in result.text


def test_a_deletion_needs_an_answer_in_a_terminal(fleet, tools, answer):
    tools.change(replace=["azurerm_servicebus_namespace.mailbox"])
    assert fleet(*SETUP, "--yes").status == 1
    answer("no")
    assert "DELETES, with all that they hold: azurerm_servicebus" in fleet(*SETUP, "--yes").text
    assert tools.calls("apply") == []


@pytest.mark.parametrize(
    ("answers", "rule"),
    [
        ({"tofu version": {"terraform_version": "1.7.3"}}, "tofu"),
        ({"az version": {"azure-cli": "2.9.1"}}, "az"),
        ({"az ad signed-in-user show": GUEST}, "sign-in"),
        ({"az account show": ANSWERS["az account show"] | {"state": "Disabled"}}, "subscription"),
        (roles("Contributor"), "roles"),
        ({"authorizationPolicy": NO_APPS}, "entra"),
        ({"list-flexconsumption-locations": [{"name": "eastus"}]}, "region"),
        ({"list-skus": []}, "region"),
    ],
)
def test_what_is_missing_is_found_before_anything_is_made(fleet, tools, answers, rule):
    tools.answer(answers)
    result = fleet(*SETUP, "--yes", "--json")
    [fault] = [one for one in result.json if one["level"] != "ok"]
    assert (result.status, fault["rule"]) == (1, rule) and fault["remedy"]
    assert tools.calls("tofu init") == []


def test_a_missing_sign_in_and_missing_tools_are_named(fleet, tools):
    tools.fail("az account show", "ERROR: Please run 'az login' to setup account.")
    assert "-> Run `az login`" in fleet(*SETUP).text
    (tools.folder / "az").unlink()
    (tools.folder / "tofu").unlink()
    result = fleet(*SETUP)
    assert result.status == 1
    assert "brew install opentofu" in result.text and "brew install azure-cli" in result.text


def test_other_sufficient_rights_pass_and_hidden_ones_warn(fleet, tools):
    tools.answer(roles("Contributor", "User Access Administrator"))
    developer = {"value": [{"displayName": "Application Developer"}]}
    tools.answer({"authorizationPolicy": NO_APPS, "directoryRole": developer})
    tools.fail("list-skus", "Forbidden")
    result = fleet(*SETUP)
    assert result.status == 0 and "Not checked" in result.text and "create" in result.text


def test_a_deployment_made_by_hand_keeps_its_region_and_subscription(fleet, tools, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "terraform.tfvars").write_bytes(
        b'\xef\xbb\xbflocation="eastus" // near\r\n# name = "x"\r\n  subscription_id = "other"'
    )
    moved = fleet(*SETUP, "mine")
    assert moved.status == 2 and "names the region eastus" in moved.text
    result = fleet("cloud", "setup", "mine")
    assert result.status == 1 and "az account set --subscription other" in result.text


def test_it_makes_no_second_mailbox_and_runs_once_at_a_time(fleet, tools, monkeypatch):
    assert "--location" in fleet("cloud", "setup").text
    with locks.holding("cloud-setup"):
        assert "running already" in fleet(*SETUP).text
    monkeypatch.setenv("FLEET_MAILBOX_URL", "https://mailbox.example")
    assert "has no terraform.tfstate" in fleet(*SETUP, "--yes").text
    assert tools.calls("") == []


@pytest.fixture
def real_tofu(tool):
    return tool("opentofu") / "bin" / "tofu"


@pytest.mark.timeout(900)
def test_the_real_opentofu_plans_and_applies_as_the_stand_in_does(
    real_tofu, tools, tmp_path, monkeypatch
):
    """With its built-in resource alone, so that no provider and no service takes part."""
    monkeypatch.setenv("HOME", str(tmp_path))
    (tools.folder / "tofu").unlink()
    (tools.folder / "tofu").symlink_to(real_tofu)
    (tmp_path / "main.tf").write_text(
        'variable "subscription_id" {}\nvariable "location" {}\n'
        'resource "terraform_data" "one" { triggers_replace = var.location }\n'
    )

    def apply():
        with provisioning.planned(tmp_path, "eastus") as plan:
            plan.apply()
        return [change.action for change in plan.changes]

    assert apply() == ["create"]
    assert apply() == []
    variables = tmp_path / "terraform.tfvars"
    variables.write_text(variables.read_text().replace("eastus", "westus"))
    assert apply() == ["replace"]
