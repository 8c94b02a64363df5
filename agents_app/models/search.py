"""The search index."""

from django.db import models


class SearchEntry(models.Model):
    pass
