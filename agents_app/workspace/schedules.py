"""The schedules in agent.json."""

from pydantic import BaseModel


class Schedule(BaseModel):
    pass
