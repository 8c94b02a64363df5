"""The schedules in agent.json."""

from collections import Counter
from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from agents_app.workspace.timetables import Timetable, read_timetable

MAX_SCHEDULES = 20
MAX_NAME_LENGTH = 60
MAX_WHEN_LENGTH = 200
MAX_TASK_LENGTH = 10_000


class Schedule(BaseModel):
    # A misspelt "enabled" must not leave a schedule running.
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", str_strip_whitespace=True)

    name: Annotated[str, StringConstraints(max_length=MAX_NAME_LENGTH, pattern=r"^[^\p{Cc}]+$")]
    when: Annotated[str, StringConstraints(max_length=MAX_WHEN_LENGTH)]
    task: Annotated[str, StringConstraints(max_length=MAX_TASK_LENGTH, pattern=r"^[^\x00]+$")]
    enabled: bool = True

    @model_validator(mode="before")
    @classmethod
    def _is_whole(cls, data: Any) -> Any:
        """Said of the whole entry, so that the fault is shown on that entry's line."""
        if not isinstance(data, dict) or not {"name", "when", "task"} <= data.keys():
            raise ValueError(_('A schedule needs "name", "when" and "task"'))
        return data

    @field_validator("when")
    @classmethod
    def _is_readable(cls, when: str) -> str:
        read_timetable(when)
        return when

    @property
    def timetable(self) -> Timetable:
        return read_timetable(self.when)


def _named_apart(schedules: list[Schedule]) -> list[Schedule]:
    for name, count in Counter(schedule.name for schedule in schedules).items():
        if count > 1:
            raise ValueError(_("Two schedules are called {name}. Rename one").format(name=name))
    return schedules


Schedules = Annotated[list[Schedule], Field(max_length=MAX_SCHEDULES), AfterValidator(_named_apart)]
