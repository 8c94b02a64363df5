"""Creates the workspace from the starter crew in the owner's language, and records its base."""

import json
import logging
import shutil
import tarfile
import uuid
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.crew.identity import write_identity
from agents_app.crew.merging import merge_file
from agents_app.models import Job
from agents_app.system import locks
from agents_app.system.text import Refusal
from agents_app.workspace.editing import replace_file
from agents_app.workspace.history.commits import (
    commit_owners_edit,
    exclude_local_files,
    start_history,
)
from agents_app.workspace.history.git import Git, GitError
from agents_app.workspace.locale import ENGLISH, GERMAN, current_language, owners_locale
from agents_app.workspace.manifest import agent_folders
from agents_app.workspace.profile import HOUSE_RULES, Profile, is_german, read_profile, with_profile
from agents_app.workspace.reading import BrokenFile, read_json

RECORD = ".starter.json"
"""In the workspace: the starter's files as they were at its creation, or at its last update."""
MAX_RECORD_BYTES = 50_000_000

# The releases that kept no record committed their starter as one of these trees. The newest first.
_UNRECORDED = [
    "7d498aa66e9282cfc62a8941a188dd3130a38c7b",
    "a431040deda4c31db822589b99e12f50661f319e",
]

logger = logging.getLogger(__name__)

Files = dict[str, bytes]
"""From a path in the starter to its content."""


def starter_folders(language: str) -> list[Path]:
    """List the folders that make a starter. A file in a later one replaces that in an earlier."""
    translations = [settings.FLEET_GERMAN_STARTER] if language == GERMAN else []
    return [settings.FLEET_STARTER_WORKSPACE, *translations]


def read_starter(language: str) -> Files:
    """Read this release's starter files."""
    return {
        str(file.relative_to(root)): file.read_bytes()
        for root in starter_folders(language)
        for file in sorted(root.rglob("*"))
        if file.is_file() and file.name != ".DS_Store" and file.parent.name != "__pycache__"
    }


def language_of(starter: Files | None) -> str:
    """Return a starter's language. A workspace keeps it, whichever the cockpit speaks later."""
    house_rules = (starter or {}).get(HOUSE_RULES, b"").decode(errors="replace")
    return GERMAN if is_german(house_rules) else ENGLISH


def format_record(files: Files) -> str:
    texts = {name: content.decode(errors="surrogateescape") for name, content in files.items()}
    return json.dumps(texts, indent=2) + "\n"


def read_base() -> Files | None:
    """Read the starter that the workspace is based on, or None if it did not come from one."""
    record = settings.FLEET_WORKSPACE / RECORD
    if not record.exists():
        return _read_from_history()
    texts = read_json(record, RECORD, MAX_RECORD_BYTES).data
    if not all(isinstance(text, str) and _is_inside(name) for name, text in texts.items()):
        raise BrokenFile(RECORD, 1, _("this is not what Fleet wrote."))
    return {name: text.encode(errors="surrogateescape") for name, text in texts.items()} or None


def is_first_start() -> bool:
    workspace = settings.FLEET_WORKSPACE
    return not workspace.exists() or (workspace.is_dir() and not any(workspace.iterdir()))


def create_workspace() -> None:
    """Copy the starter, in the active language, into a workspace that has no content yet."""
    workspace = settings.FLEET_WORKSPACE
    if is_first_start():
        draft = workspace.with_name(f".{workspace.name}.new")
        for source in starter_folders(current_language()):
            shutil.copytree(source, draft, dirs_exist_ok=True)
        (draft / RECORD).write_text(format_record(read_starter(current_language())))
        for folder in agent_folders(draft):
            write_identity(draft / folder, uuid.uuid4())
        draft.replace(workspace)
    if not (workspace / ".git").exists():
        start_history()
    exclude_local_files()


@owners_locale()
def follow_chosen_language() -> None:
    """Translate the crew if it has had no job, and its texts are this release's, unedited."""
    if Job.objects.exists():
        return
    try:
        base = read_base()
        if base == read_starter(language_of(base)) and all(
            _read(name) in versions for name, versions in _versions(base).items()
        ):
            translate_crew()
    except (Refusal, GitError) as fault:
        logger.warning("The crew keeps its language: %s", fault)


def translate_crew() -> list[str]:
    """Put the starter's files into the active language, and return those that have changed.

    A file stays as it is if the translation would undo an edit.
    """
    with locks.holding("editing"):
        base = read_base()
        if base is None or language_of(base) == current_language():
            return []
        changed = []
        for name, (old, new) in _versions(base).items():
            if (own := _read(name)) is None:
                continue
            merge = merge_file(name, old, own, new)
            if own != merge.content == merge.alternative:
                replace_file(settings.FLEET_WORKSPACE / name, merge.content)
                changed.append(name)
        record = format_record(read_starter(current_language()))
        replace_file(settings.FLEET_WORKSPACE / RECORD, record)
    commit_owners_edit(RECORD, "Change the crew's language", also=changed)
    return changed


def _versions(base: Files) -> dict[str, tuple[bytes, bytes]]:
    """Pair each file that differs in the active language with its translation."""
    old, new = _with_owners_profile(base), _with_owners_profile(read_starter(current_language()))
    return {name: (old[name], new[name]) for name in old if old[name] != new.get(name, old[name])}


def _with_owners_profile(starter: Files) -> Files:
    if (profile := read_profile()) == Profile():
        return starter
    return starter | {HOUSE_RULES: with_profile(starter[HOUSE_RULES].decode(), profile).encode()}


def _read(name: str) -> bytes | None:
    with suppress(OSError):
        return (settings.FLEET_WORKSPACE / name).read_bytes()
    return None


def _read_from_history() -> Files | None:
    git = Git().without_filters()
    for tree in _UNRECORDED:
        if git.line("rev-parse", "--quiet", "--verify", f"{tree}^{{tree}}", ok=1):
            with tarfile.open(fileobj=BytesIO(git.run("archive", tree))) as archive:
                return {
                    member.name: content.read()
                    for member in archive
                    if (content := archive.extractfile(member))
                }
    return None


def _is_inside(name: str) -> bool:
    return not {"", ".", ".."} & set(name.split("/"))
