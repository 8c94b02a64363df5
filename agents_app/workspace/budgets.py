"""The budgets in agent.json and budgets.json."""

from pydantic import BaseModel


class Budget(BaseModel):
    pass
