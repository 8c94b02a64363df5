"""Creates the workspace on a first start."""

import shutil
import uuid

from django.conf import settings

from agents_app.workspace.editing import replace_file
from agents_app.workspace.history import exclude_local_files, start_history
from agents_app.workspace.manifest import ID_FILE, agent_folders
from agents_app.workspace.starter_files import RECORD, format_record, read_starter


def is_first_start() -> bool:
    workspace = settings.FLEET_WORKSPACE
    return not workspace.exists() or (workspace.is_dir() and not any(workspace.iterdir()))


def create_workspace() -> None:
    """Copy the starter crew into a new workspace. One that has any content is the owner's."""
    workspace = settings.FLEET_WORKSPACE
    if is_first_start():
        draft = workspace.with_name(f".{workspace.name}.new")
        shutil.copytree(settings.FLEET_STARTER_WORKSPACE, draft, dirs_exist_ok=True)
        (draft / RECORD).write_text(format_record(read_starter()))
        for folder in agent_folders(draft):
            replace_file(draft / folder / ID_FILE, f"{uuid.uuid4()}\n")
        draft.replace(workspace)
    if not (workspace / ".git").exists():
        start_history()
    exclude_local_files()
