"""What each job read and changed, so that an output can be traced back."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from agents_app.models.agents import Agent
from agents_app.models.jobs import Job
from agents_app.models.runs import Run


class Reading(models.Model):
    """A file as a job read it. The content is kept under its checksum."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="readings", db_index=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+", db_index=False)
    path = models.TextField(help_text="Relative to the agent's folder, or absolute if outside it.")
    checksum = models.CharField(max_length=64, blank=True, help_text="SHA-256, if it was taken.")
    size = models.PositiveBigIntegerField(default=0)
    written_at = models.DateTimeField(null=True, help_text="When the file had last changed.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["agent", "path"], name="readings_of_a_file")]
        constraints = [
            models.UniqueConstraint(
                fields=["job", "agent", "path", "checksum"], name="one_reading_a_version"
            )
        ]

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return reverse("reading", args=[self.pk])

    @property
    def label(self) -> str:
        """The path, with the library and a colleague's folder named from the workspace."""
        if not self.path.startswith("/"):
            return self.path
        return self.path.removeprefix(f"{settings.FLEET_WORKSPACE.resolve()}/")


class Change(models.Model):
    """A file that a run added, changed or deleted."""

    class Verb(models.TextChoices):
        ADDED = "added", pgettext_lazy("file", "added")
        CHANGED = "changed", pgettext_lazy("file", "changed")
        DELETED = "deleted", pgettext_lazy("file", "deleted")

    run = models.ForeignKey(Run, models.CASCADE, related_name="changes")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+", db_index=False)
    path = models.TextField(help_text="Relative to the agent's folder.")
    verb = models.CharField(max_length=20, choices=Verb, default=Verb.CHANGED)
    checksum = models.CharField(max_length=64, blank=True, help_text="Of what the run left.")

    class Meta:
        indexes = [
            models.Index(fields=["agent", "path"], name="changes_of_a_file"),
            models.Index(fields=["checksum"], name="changes_by_content"),
        ]

    def __str__(self) -> str:
        return self.path
