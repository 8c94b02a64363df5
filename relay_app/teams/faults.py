"""How a request to Teams can fail, besides with a `Refusal`, which is final."""


class NotNow(Exception):
    """Nothing was done, and it may work later."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class UnclearAnswer(Exception):
    """It may have been done, or not."""
