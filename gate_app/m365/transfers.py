"""Files on their way between an agent's folder and Microsoft 365."""

import os
from pathlib import PurePosixPath

from agents_app.models import Agent
from agents_app.text import Refusal
from agents_app.tools.outside import hand_over
from agents_app.transfers import safe_name
from agents_app.workspace.paths import open_file
from agents_app.workspace.saving import save_for

MEBIBYTE = 2**20
"""What Microsoft's limits call an MB."""
MAX_BYTES = 150 * MEBIBYTE
CHUNK_BYTES = 10 * 320 * 1024
"""A drive takes multiples of 320 KiB, and Outlook less than 4 MB."""


def receive(agent: Agent, source: str, folder: str, name: str, content: bytes) -> str:
    path = save_for(agent, str(PurePosixPath(folder, safe_name(name))), content)
    saved = hand_over(agent, source, f"Saved as: {path}")
    return f"The file has {len(content):,} bytes, and what it says is outside data too.\n{saved}"


def read_to_send(agent: Agent, path: str, room: int = MAX_BYTES) -> bytes:
    with open_file(agent, path) as file:
        size = os.fstat(file.fileno()).st_size
        if size > room:
            raise Refusal(f"{path} goes past the limit of {MAX_BYTES // MEBIBYTE} MB in all.")
        if not size:
            raise Refusal(f"{path} is empty.")
        return file.read(size)
