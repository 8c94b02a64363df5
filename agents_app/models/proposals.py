"""An agent's wish to change its own instructions."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents_app.models.desk import Decision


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
