"""Writes what the owner deploys to Azure and Teams, and saves the deployment's outputs."""

import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from dotenv import set_key

import relay_app
from agents_app.system.text import Refusal, number
from agents_app.workspace.nesting import is_within
from agents_app.workspace.reading import cause_of_error
from relay_app.cloud.envelopes import CONTROL_QUEUE, OWNER_QUEUE
from relay_app.config import relay_config
from relay_app.peers.pairing import PEER_QUEUE

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

MAX_OUTPUT_BYTES = 1_000_000

GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_WORD = r"[\w.~+/=:;@-]+"


STANDARD_INPUT = "-"

CLOUD = Path(relay_app.__file__).parent / "cloud"
FUNCTION_ZIP = "fleet-function.zip"
AT_THE_ROOT = ["function_app.py", "host.json", "requirements.txt"]


def _key_to(queue: str) -> tuple[str, "StrOrPromise"]:
    pattern = f"Endpoint=sb://{_WORD};EntityPath={queue}"
    return pattern, format_lazy(
        gettext_lazy("a connection string for the queue {queue} alone"), queue=queue
    )


OUTPUTS: dict[str, tuple[str | re.Pattern[str], "StrOrPromise"]] = {
    "mailbox_url": (f"https://{_WORD}", gettext_lazy("an https address")),
    "mailbox_listen": _key_to(OWNER_QUEUE),
    "mailbox_send": _key_to(CONTROL_QUEUE),
    "peer_listen": _key_to(PEER_QUEUE),
    "peer_send": _key_to(PEER_QUEUE),
    "teams_app_id": (GUID, gettext_lazy("a GUID")),
    "teams_app_secret": (_WORD, gettext_lazy("a client secret")),
    "teams_tenant_id": (GUID, gettext_lazy("a GUID")),
    "teams_owner_id": (GUID, gettext_lazy("a GUID")),
    "speech_key": (_WORD, gettext_lazy("a key")),
    "speech_region": ("[a-z0-9]+", gettext_lazy("a region such as westeurope")),
}
"""Each is named after its field in relay_app/config.py."""


def connect_advice() -> str:
    return _("Run `tofu output -json | fleet cloud connect` in the deployment's folder.")


def variables_in(outputs: dict[str, Any]) -> dict[str, str]:
    """Turn OpenTofu's outputs into FLEET_* variables. No refusal repeats a secret value."""
    if missing := [name for name in OUTPUTS if name not in outputs]:
        raise Refusal(
            _(
                "These outputs are missing: {missing}. Let `tofu apply` finish first. {advice}"
            ).format(missing=", ".join(missing), advice=connect_advice())
        )
    variables = {}
    for name, (pattern, meaning) in OUTPUTS.items():
        value = outputs[name].get("value") if isinstance(outputs[name], dict) else None
        if not isinstance(value, str) or not re.fullmatch(pattern, value):
            raise Refusal(
                _('The "value" of the output {name} must be {meaning}. {advice}').format(
                    name=name, meaning=meaning, advice=connect_advice()
                )
            )
        variables[f"FLEET_{name.upper()}"] = value
    return variables


def save_variables(variables: dict[str, str]) -> None:
    path = (settings.FLEET_STATE / ".env").resolve()
    try:
        path.touch(mode=0o600)
        path.chmod(0o600)
        for name, value in variables.items():
            set_key(path, name, value)
    except OSError as error:
        raise Refusal(f"{path}: {cause_of_error(error)}.") from None


def overridden(variables: dict[str, str]) -> list[str]:
    """Return the variables that the environment sets otherwise, since it wins over the file."""
    return [
        name for name, value in variables.items() if os.environ.get(name, "") not in ("", value)
    ]


def read_json_object(name: str, limit: int) -> dict[str, Any]:
    where = _("The input") if name == STANDARD_INPUT else name
    try:
        data = _read(name, limit + 1)
    except OSError as error:
        raise Refusal(f"{where}: {cause_of_error(error)}.") from None
    if len(data) > limit:
        raise Refusal(
            _("{where} is larger than {limit} bytes.").format(where=where, limit=number(limit))
        )
    if not data.strip():
        raise Refusal(_("{where} is empty.").format(where=where))
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Refusal(_("{where} is not JSON: {error}.").format(where=where, error=error)) from None
    if not isinstance(content, dict):
        raise Refusal(_("{where} must hold one JSON object.").format(where=where))
    return content


def write_zip(path: Path, members: Mapping[str, bytes]) -> None:
    """Write a zip file whose bytes depend on its members alone."""
    if path.suffix.lower() != ".zip":
        raise Refusal(_("{path}: the name must end in .zip.").format(path=path))
    try:
        with ZipFile(path, "w") as archive:
            for name, content in sorted(members.items()):
                member = ZipInfo(name)
                member.external_attr = 0o100644 << 16
                archive.writestr(member, content, ZIP_DEFLATED)
    except OSError as error:
        raise Refusal(f"{path}: {cause_of_error(error)}.") from None


def copy_infrastructure(folder: Path) -> list[str]:
    """Replace Fleet's own files there. The owner's variables and OpenTofu's state stay."""
    if is_within(folder.resolve(), [settings.FLEET_WORKSPACE.resolve()]):
        raise Refusal(
            _(
                "{folder} is in the workspace, where agents could read OpenTofu's state "
                "file, which holds secrets. Choose another folder."
            ).format(folder=folder)
        )
    sources = sorted((CLOUD / "infra").glob("*.tf"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _refuse_strangers(folder, sources)
        for source in sources:
            (folder / source.name).write_bytes(source.read_bytes())
    except OSError as error:
        raise Refusal(f"{error.filename}: {cause_of_error(error)}.") from None
    return [source.name for source in sources]


def write_function(path: Path) -> None:
    members = {name: (CLOUD / name).read_bytes() for name in AT_THE_ROOT}
    members["relay_app/__init__.py"] = b""
    for module in CLOUD.rglob("*.py"):
        name = module.relative_to(CLOUD).as_posix()
        if name not in AT_THE_ROOT:
            members[f"relay_app/cloud/{name}"] = module.read_bytes()
    write_zip(path, members)


def write_teams_app(path: Path) -> None:
    config = relay_config()
    folder = CLOUD / "teams_app"
    if not GUID.fullmatch(config.teams_app_id):
        raise Refusal(
            _("FLEET_TEAMS_APP_ID must be the bot's app id, a GUID. {advice}").format(
                advice=connect_advice()
            )
        )
    if not config.mailbox_url.startswith("https://"):
        raise Refusal(
            _("FLEET_MAILBOX_URL must be the Function's https address. {advice}").format(
                advice=connect_advice()
            )
        )
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["id"] = manifest["bots"][0]["botId"] = config.teams_app_id
    # Teams demands these of every app, and a private one has no site but its mailbox.
    for link in ["websiteUrl", "privacyUrl", "termsOfUseUrl"]:
        manifest["developer"][link] = config.mailbox_url
    _describe(manifest)
    members = {name: (folder / name).read_bytes() for name in manifest["icons"].values()}
    write_zip(path, members | {"manifest.json": json.dumps(manifest, indent=2).encode()})


def _read(name: str, size: int) -> bytes:
    if name == STANDARD_INPUT:
        return sys.stdin.buffer.read(size)
    with open(name, "rb") as file:
        return file.read(size)


def _refuse_strangers(folder: Path, sources: list[Path]) -> None:
    """Refuse to overwrite another project's files, since names like main.tf are common."""
    for source in sources:
        target = folder / source.name
        if target.exists() and not target.read_bytes().startswith(b"# Fleet's mailbox"):
            raise Refusal(
                _("{target} is not from Fleet, and would be lost. Choose another folder.").format(
                    target=target
                )
            )


def _describe(manifest: dict[str, Any]) -> None:
    """Add the app's texts in the owner's language, because nobody else sees the app."""
    manifest["name"]["full"] = _("Fleet: your crew of agents")
    manifest["description"] = {
        "short": _("Give your crew orders, and decide what they ask"),
        "full": _(
            "Start a message with an agent's name to give an order. Questions arrive as cards, "
            "and results as messages and files. This app serves only the person who set it up."
        ),
    }
    manifest["bots"][0]["commandLists"][0]["commands"] = [
        {"title": "status", "description": _("Show who is doing what, and what needs you")},
        {"title": "stop", "description": _("Stop the current work")},
    ]
