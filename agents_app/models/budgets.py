"""What has been said about budgets."""

from django.db import models


class BudgetAlert(models.Model):
    pass
