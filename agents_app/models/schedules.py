"""What starts by the clock."""

from django.db import models


class ScheduleMark(models.Model):
    pass


class FollowUp(models.Model):
    pass
