"""Changes to the owner's files that wait for a yes: an agent's, or a newer release's."""

import re

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from agents_app.models.desk import Decision

_LINE_NUMBERS = re.compile(r"^@@ .*", re.MULTILINE)
_VERBS = {
    "added": pgettext_lazy("file", "added"),
    "changed": pgettext_lazy("file", "changed"),
    "deleted": pgettext_lazy("file", "deleted"),
    "kept": pgettext_lazy("file", "stays as it is"),
}


class InstructionProposal(models.Model):
    decision = models.OneToOneField(Decision, models.CASCADE, primary_key=True)
    path = models.TextField(help_text="Relative to the agent's folder.")
    version = models.CharField(max_length=64, help_text="Of the file that the diff starts from.")
    text = models.TextField()
    diff = models.TextField()
    reason = models.TextField()

    class Meta:
        verbose_name = _("instruction proposal")
        verbose_name_plural = _("instruction proposals")

    def __str__(self) -> str:
        return self.decision.title


class StarterUpdate(models.Model):
    """What a release's starter files would change in the workspace."""

    decision = models.OneToOneField(Decision, models.CASCADE, primary_key=True)
    release = models.CharField(max_length=64, help_text="The checksum of that release's starter.")
    files = models.JSONField(help_text="Each is a FileChange.")
    passed_over = models.JSONField(help_text="New agents whose folder or name the owner uses.")

    def __str__(self) -> str:
        return self.decision.title

    @property
    def shown_files(self) -> list[dict[str, str]]:
        """The changes for reading. Files that differ only in line numbers are listed together."""
        fields = ["verb", "diff", "left_out", "reason"]
        groups: dict[tuple[str, ...], list[dict[str, str]]] = {}
        for file in self.files:
            key = tuple(_LINE_NUMBERS.sub("", file[name]) for name in fields)
            groups.setdefault(key, []).append(file)
        return [
            files[0]
            | {"path": ", ".join(file["path"] for file in files), "verb": str(_VERBS[verb])}
            for (verb, *_rest), files in groups.items()
        ]
