"""Keeps credentials out of a backup that leaves state/ without a passphrase."""

import json
import os
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.backups.label import DATABASE, HISTORY, SESSIONS, STATE, WITHHELD, Withheld
from agents_app.backups.masking import (
    MAX_SETTINGS_BYTES,
    SETTINGS_FILE,
    Mask,
    find_credentials,
    find_possible_keys,
)
from agents_app.backups.packing import Packer, Skip
from agents_app.backups.pruning import versions_in_use
from agents_app.backups.registry import parts
from agents_app.backups.repositories import OBJECTS_AND_POINTERS, RepositoryCopy
from agents_app.backups.variables import read_variables
from agents_app.jobs.setup import has_pending_migrations
from agents_app.secrecy import is_secret, secrets_in
from agents_app.text import Refusal, storable
from agents_app.variables import env_file
from agents_app.workspace.manifest import agent_folders
from agents_app.workspace.versions import VERSIONS


class WithholdingPacker(Packer):
    """It first learns the home's credentials, and then lets none of them into any file."""

    def __init__(self, archive: tarfile.TarFile, scratch: Path) -> None:
        super().__init__(archive, scratch)
        self.withheld = Withheld()
        self._mask = Mask()
        self._variables = read_variables(env_file())
        for credential in [*secrets_in(os.environ), *secrets_in(self._variables)]:
            self._mask.learn(credential)
        present = [(str(path), path) for path in [env_file(), *_settings_files()]]
        for name, path in [*present, *_earlier_settings()]:
            # These are not packed either. An online-only file might be, once it has arrived.
            with suppress(FileNotFoundError, PermissionError), path.open("rb") as file:
                self._mask.learn_settings(file.read(MAX_SETTINGS_BYTES), name)

    def learn_history(self, history: RepositoryCopy) -> None:
        for name, content in history.settings_files():
            self._mask.learn_settings(content, name)

    def clear_row(self, table: str, row: dict[str, Any]) -> dict[str, Any]:
        cleared = row
        for part in parts:
            cleared = part.without_credentials(table, cleared)
        if cleared != row:
            self.withheld.masked.add(f"{DATABASE}/{table}.jsonl")
        return cleared

    def add_variables(self) -> None:
        """Written anew, because a comment may hold an old key."""
        lines = []
        for name, value in self._variables.items():
            line = f"{name}={json.dumps(value, ensure_ascii=False)}\n"
            if is_secret(name, value) or any(find_credentials(line)) or find_possible_keys(line):
                self.withheld.variables.add(name)
            else:
                lines.append(line)
        self.add_bytes(f"{STATE}/.env", "".join(lines).encode())

    def withhold(self, path: Path) -> None:
        """Of state/, only what is known to be harmless goes in: the owner may keep keys there."""
        for one in sorted(path.iterdir()) if path.name == "keys" else [path]:
            self.withheld.files.add(storable(f"{STATE}/{one.relative_to(settings.FLEET_STATE)}"))

    def add_history(self, history: RepositoryCopy) -> None:
        if history.detach(self._mask):
            self.withheld.masked.add(HISTORY)
        own = {PurePosixPath(HISTORY, name) for name in OBJECTS_AND_POINTERS}
        self.add(HISTORY, history.original, lambda name: name in own or name.suffix == ".lock")
        for name in OBJECTS_AND_POINTERS:
            self.add(f"{HISTORY}/{name}", history.path / name)

    def add_account(self) -> None:
        """Last of all, what was withheld."""
        self.add_bytes(f"{STATE}/{WITHHELD}", self.withheld.model_dump_json(indent=2).encode())

    def _add_opened(self, name: PurePosixPath, descriptor: int, skip: Skip) -> None:
        """No git is run on a repository that an agent may have made, so it cannot be searched."""
        is_folder = os.path.isdir(descriptor)
        if is_folder and str(name) != HISTORY and {"HEAD", "objects"} < {*os.listdir(descriptor)}:
            self.withheld.files.add(storable(str(name)))
        else:
            super()._add_opened(name, descriptor, skip)

    def _copy(self, name: PurePosixPath, source: IO[bytes], target: IO[bytes]) -> None:
        is_transcript = name.parts[0] in (SESSIONS, DATABASE)
        if not self._mask.copy(source, target, is_transcript=is_transcript):
            return
        if any(name.is_relative_to(sealed) for part in parts for sealed in part.sealed):
            fault = _(
                "No backup was made. A credential stands in {name}, which must not be changed. "
                "Make the backup with a passphrase: `fleet backup --encrypt FILE`."
            )
            raise Refusal(fault.format(name=name))
        self.withheld.masked.add(storable(str(name)))


def _settings_files() -> Iterator[Path]:
    """An agent's folder may be linked in, so each is searched by itself."""
    workspace = settings.FLEET_WORKSPACE
    linked = [workspace / name for name in agent_folders(workspace)]
    for root in [workspace, *filter(Path.is_symlink, linked), settings.FLEET_HOME / "peers"]:
        for folder, subfolders, names in os.walk(root, onerror=_raise_unless_left_out):
            subfolders[:] = set(subfolders) - {"node_modules", "objects"}
            paths = (Path(folder, name) for name in names)
            yield from (
                path for path in paths if SETTINGS_FILE.search(str(path)) and path.is_file()
            )


def _raise_unless_left_out(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError | PermissionError):
        raise error


def _earlier_settings() -> set[tuple[str, Path]]:
    """A key that a job has overwritten may be left only in that file's history."""
    versions = [] if has_pending_migrations() else versions_in_use()
    return {
        (path, VERSIONS.path(one)) for path, one in versions if SETTINGS_FILE.search(f"/{path}")
    }
