"""Makes sample documents on the owner's templates, and keeps a new template if its sample works."""

import hashlib
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.files import File
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agents_app.documents.exchange import Files
from agents_app.documents.making import make_document
from agents_app.documents.previews import plain_cause
from agents_app.documents.reading import render_pages
from agents_app.documents.templates import TEMPLATES, Template, check_size, folder
from agents_app.system import locks
from agents_app.system.text import Refusal, headline
from agents_app.workspace.editing import replace_file, version_of
from agents_app.workspace.history.commits import commit_owners_edit
from agents_app.workspace.library import LIBRARY
from agents_app.workspace.profile import house_rules_path
from agents_app.workspace.reading import cause_of_error

_SAMPLE = """\
---
lang: {language}
---
# {title}

{opening}

## {phases}

{table}

## {course}

```mermaid
flowchart LR
A["{first}"] --> B["{second}"] --> C["{third}"]
```

```chart bar
{table}
```
"""


def sample(suffix: str, trying: Files | None = None) -> bytes:
    """Make a short document in the owner's language. `trying` stands in for a template."""
    first, second, third = _("Analysis"), _("Pilot"), _("Roll-out")
    phase, days = _("Phase"), _("Working days")
    source = _SAMPLE.format(
        language=(get_language() or "en").partition("-")[0],
        title=_("A sample document"),
        opening=_("This is how a concept, a report or a quote from your crew will look."),
        phases=_("The effort"),
        course=_("The course of the project"),
        table=f"{phase} | {days}\n---|--:\n{first} | 12\n{second} | 30\n{third} | 18",
        first=first,
        second=second,
        third=third,
    )
    return make_document(suffix, source.encode(), trying or {}).files["document"]


def sample_page() -> bytes:
    """Return the first page of the sample PDF as a JPEG."""
    return render_pages(sample(".pdf"), 1, 1, pixels=1_000).pictures[1]


def version() -> str:
    """Return a mark that changes when a sample would."""
    files = [file for template in TEMPLATES.values() for file in template.files]
    state = [(file.name, file.stat().st_ctime_ns) for file in files]
    marks = f"{state}{get_language()}{version_of([house_rules_path()])}"
    return hashlib.sha256(marks.encode()).hexdigest()[:16]


def save_template(template: Template, upload: "File[Any] | None") -> None:
    """Put an upload in place of a template. If no sample can be made on it, the old one stays."""
    if upload is None:
        raise Refusal(_("Choose at least one file."))
    name = headline(upload.name or "")
    suffix = PurePosixPath(upload.name or "").suffix.lower()
    if suffix not in template.suffixes:
        fault = _("{name} does not end in one of {endings}.")
        raise Refusal(fault.format(name=name, endings=", ".join(template.suffixes)))
    check_size(name, upload.size)
    content = upload.read()
    try:
        sample(template.makes, {template.name: content})
    except Refusal as refusal:
        fault = _("{name} is not saved, because no sample can be made with it.")
        raise Refusal(f"{fault.format(name=name)} {plain_cause(refusal)}.") from None
    _replace(template, f"{template.name}{suffix}", content)


def remove_template(template: Template) -> None:
    _replace(template, "", b"")


def _replace(template: Template, name: str, content: bytes) -> None:
    """Leave only the named file of a template. The workspace's git log keeps the others."""
    path = f"{LIBRARY}/{folder().name}"
    with locks.holding("library"):
        commit_owners_edit(path, "Edit the templates")
        try:
            for file in filter(Path.is_symlink, template.files):
                file.unlink()  # What it leads to is the owner's original.
            if name:
                folder().mkdir(parents=True, exist_ok=True)
                replace_file(folder() / name, content)
            for file in template.files:
                if not (name and file.samefile(folder() / name)):
                    file.unlink()
        except OSError as error:
            fault = _("{name} could not be stored: {cause}.")
            raise Refusal(fault.format(name=path, cause=cause_of_error(error))) from error
        commit_owners_edit(path, f"{'Set' if name else 'Remove'} the {template.name} template")
