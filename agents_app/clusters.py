"""The two django-q2 clusters: one runs agents, the other runs short work."""

from contextlib import AbstractContextManager

from django_q.tasks import async_task

from agents_app import locks

AGENTS = "agents"
CHORES = "chores"
CLUSTERS = [AGENTS, CHORES]


def enqueue(cluster: str, task: str, *arguments: int | str) -> None:
    """Queue a task by its dotted name. A task may be dropped or doubled, and must not mind."""
    async_task(task, *arguments, cluster=cluster)


def ping(cluster: str) -> None:
    enqueue(cluster, "agents_app.clusters.answer_ping", cluster)


def answer_ping(cluster: str) -> None:
    locks.lock_path(f"ping-{cluster}").touch()


def last_answer(cluster: str) -> int | None:
    """A mark that changes with each answer, or None if the cluster is not known to work."""
    try:
        return locks.lock_path(f"ping-{cluster}").stat().st_mtime_ns
    except FileNotFoundError:
        return None


def forget_answer(cluster: str) -> None:
    locks.lock_path(f"ping-{cluster}").unlink(missing_ok=True)


def workers_are_up() -> bool:
    return locks.is_held(locks.SUPERVISOR) and all(map(last_answer, CLUSTERS))


def hold_task_lock(cluster: str) -> AbstractContextManager[object]:
    """A worker holds it while it has a task."""
    return locks.holding(f"task-{cluster}", shared=True)


def has_task(cluster: str) -> bool:
    lock = locks.try_lock(f"task-{cluster}")
    if lock:
        lock.close()
    return lock is None
