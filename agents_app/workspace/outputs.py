"""The files that make up a job's result."""

import re
from contextlib import suppress
from urllib.parse import unquote

from agents_app.models import Change, Job
from agents_app.text import Refusal
from agents_app.workspace.paths import open_file, resolve

_LINK = re.compile(r"\]\((?:<([^<>\n]{1,500})>|([^()\s]{1,500})\))")


def outputs_of(job: Job) -> list[str]:
    """Those that its result links to, or else what it wrote besides its own bookkeeping."""
    linked = [unquote(angled or plain) for angled, plain in _LINK.findall(job.result)]
    changes = Change.objects.filter(run__job=job, agent=job.agent, unsure=False).order_by("pk")
    own = {job.agent.board, "memory.md"}
    written = [change.path for change in changes if change.path not in own]
    return _files_among(job, linked) or _files_among(job, written)


def _files_among(job: Job, paths: list[str]) -> list[str]:
    files = []
    for path in dict.fromkeys(paths):
        with suppress(Refusal), open_file(job.agent, path):
            files.append(str(resolve(job.agent, path)))
    return list(dict.fromkeys(files))
