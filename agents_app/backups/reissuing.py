"""Gives a restored fleet the credentials that its backup lacks, or says how to get them again."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _
from dotenv import set_key

from agents_app.backups.label import STATE, WITHHELD, WORKSPACE, Withheld
from agents_app.backups.masking import is_masked_copy
from agents_app.backups.registry import Restoration, parts
from agents_app.backups.swapping import Swap
from agents_app.backups.variables import PLACES, read_variables
from agents_app.workspace.versions import READINGS, VERSIONS

MAX_NAMES = 10


def reissue_credentials(restoration: Restoration, former_workspace: Path, swap: Swap) -> None:
    account = settings.FLEET_STATE / WITHHELD
    if account.exists():
        withheld = Withheld.model_validate_json(account.read_bytes())
        account.unlink()
        for home in reversed(restoration.replaced_homes):
            _take_over_state(withheld, home, swap)
        _take_over_files(withheld, former_workspace)
        _drop_masked_copies(withheld)
        restoration.notes.extend(_advice(withheld))


def _take_over_state(withheld: Withheld, home: Path, swap: Swap) -> None:
    """The same fleet has just been set aside, and still has them."""
    for former in [*home.glob(f"{STATE}/*"), *home.glob(f"{STATE}/keys/*")]:
        if (name := str(former.relative_to(home))) in withheld.files:
            place = settings.FLEET_HOME / name
            swap.expect([settings.FLEET_STATE / place.relative_to(settings.FLEET_STATE).parts[0]])
            place.parent.mkdir(exist_ok=True)
            (shutil.copytree if former.is_dir() else shutil.copy2)(former, place)
            withheld.files.remove(name)
    file = settings.FLEET_STATE / ".env"
    wanted = withheld.variables - {*PLACES, *read_variables(file)}
    for name, value in read_variables(home / STATE / ".env").items():
        if name in wanted:
            set_key(file, name, value)


def _take_over_files(withheld: Withheld, former_workspace: Path) -> None:
    """Only a file that differs in nothing but its asterisks."""
    for place in settings.FLEET_WORKSPACE.rglob("*") if withheld.masked else []:
        inner = place.relative_to(settings.FLEET_WORKSPACE)
        name, former = f"{WORKSPACE}/{inner}", former_workspace / inner
        is_pair = name in withheld.masked and former.is_file() and not place.is_symlink()
        if is_pair and is_masked_copy(place.read_bytes(), former.read_bytes()):
            shutil.copyfile(former, place)
            withheld.masked.remove(name)


def _drop_masked_copies(withheld: Withheld) -> None:
    """They go by the checksum of the true content, so an undo would pass asterisks off as that."""
    for copy in [*READINGS, *VERSIONS]:
        if f"{STATE}/{copy.relative_to(settings.FLEET_STATE)}" in withheld.masked:
            copy.unlink()


def _advice(withheld: Withheld) -> Iterator[str]:
    present = read_variables(settings.FLEET_STATE / ".env")
    if names := withheld.variables - {*PLACES, *present}:
        note = _("Put these into state/.env again: {names}.")
        yield note.format(names=", ".join(sorted(names)))
    advice = {name: str(text) for part in parts for name, text in part.advice.items()}
    yield from filter(None, map(advice.get, sorted(withheld.files | withheld.masked)))
    if names := {name for name in withheld.masked - {*advice} if name.startswith(WORKSPACE)}:
        note = _("Enter the credentials again where these files have asterisks: {names}.")
        yield note.format(names=_listed(names))
    if names := withheld.files - {*advice}:
        note = _("These were left out, because they may hold credentials. Copy them over: {names}.")
        yield note.format(names=_listed(names))


def _listed(names: set[str]) -> str:
    shown = [name.removeprefix(f"{WORKSPACE}/") for name in sorted(names)]
    return ", ".join(shown[:MAX_NAMES] + ["…"] * (len(shown) > MAX_NAMES))
