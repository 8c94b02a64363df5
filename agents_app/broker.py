"""django-q2's ORM broker, woken by a doorbell instead of by polling."""

from functools import cached_property

from django.db import connection
from django_q.brokers.orm import ORM

from agents_app import doorbell

# Every order waits for these two, and the ORM would take longer to write them than they run.
_OLDEST = 'SELECT id, payload FROM django_q_ormq WHERE "key" = %s ORDER BY id LIMIT 1'
_TAKE = "DELETE FROM django_q_ormq WHERE id = %s"


class DoorbellBroker(ORM):  # type: ignore[misc]
    def enqueue(self, task: str) -> int:
        package_id: int = super().enqueue(task)
        doorbell.ring(self.list_key)
        return package_id

    def dequeue(self) -> list[tuple[int, str]]:
        """Take the oldest task for good. The sweep offers again whatever a crash drops."""
        listener = self._listener  # Listen before looking, so that no ring falls between.
        with connection.cursor() as cursor:
            cursor.execute(_OLDEST, [self.list_key])
            for package in cursor.fetchall():
                cursor.execute(_TAKE, [package[0]])
                return [package] if cursor.rowcount else []
        listener.wait(5)
        return []

    def acknowledge(self, task_id: int) -> None:
        """Nothing is left to acknowledge."""

    @cached_property
    def _listener(self) -> doorbell.Listener:
        return doorbell.Listener(self.list_key)
