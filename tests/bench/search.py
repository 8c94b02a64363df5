"""Times the search page: `python -m tests.bench.search JOBS [postgresql]`."""

import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.e2e.installation import FLEET, Installation
from tests.stand_ins.postgres import Postgres

SYLLABLES = (  # noqa: SIM905
    "an ge bot ver trag rah men lie fer ung kun de mül ler stra ße be richt ter min preis lis te "
    "pro jekt lei tung prü fen zah len werk statt fäh re ko sten plan schlüs sel quo ta work shop"
).split()
ROUNDS = 5

_dice = random.Random(1)
WORDS = ["".join(_dice.choices(SYLLABLES, k=_dice.randint(2, 4))) for _ in range(30_000)]
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

QUERIES = {
    "frequent word": [{"q": word} for word in WORDS[:4]],
    "middling word": [{"q": word} for word in WORDS[300:304]],
    "rare word": [{"q": word} for word in WORDS[-4:]],
    "two words": [{"q": f"{WORDS[n]} {WORDS[n + 2000]}"} for n in range(4)],
    "absent word": [{"q": word} for word in ["Zylinder", "e-mail", "Müllerei", "4711"]],
    "filtered": [{"q": word, "kind": "file", "agent": "anna"} for word in WORDS[:4]],
    "frequent letters": [{"q": word} for word in ["e", "ü", "an", "ß"]],
    "absent letters": [{"q": word} for word in ["x", "qz", "§", "ki"]],
}


def prose(words):
    return " ".join(_dice.choices(WORDS, cum_weights=_ZIPF, k=words))


def fill(count):
    """Runs in `fleet shell`. Orders have 15 words, results 60, and each agent's 50 files 400."""
    from datetime import timedelta

    from django.utils import timezone

    from agents_app.jobs.crew import refresh_crew
    from agents_app.models import Job

    crew, now = refresh_crew(), timezone.now()
    jobs = (
        Job(
            agent=crew[number % len(crew)],
            state="done",
            text=prose(15),
            result=prose(60),
            created_at=now - timedelta(minutes=5 * (count - number)),
            finished_at=now - timedelta(minutes=5 * (count - number) - 2),
        )
        for number in range(count)
    )
    Job.objects.bulk_create(jobs, batch_size=1000)
    for agent, number in itertools.product(crew, range(50)):
        (agent.path / f"notes-{number}.md").write_text(prose(400))


def measure(fleet, count):
    fleet.run("agents")
    shell = f"from tests.bench.search import fill; fill({count})"
    fleet.run("shell", "-c", shell, PYTHONPATH=str(Path.cwd()))
    began = time.perf_counter()
    subprocess.run([FLEET, "search", "Zylinder"], env=fleet.environment, check=True)
    print(f"first indexing: {time.perf_counter() - began:.0f} s")
    fleet.up()
    everything = []
    for name, queries in QUERIES.items():
        times = [_time(fleet, query) for query in queries * (ROUNDS + 1)][len(queries) :]
        everything += times
        _report(name, times)
    _report("all", everything)


def _time(fleet, query):
    began = time.perf_counter()
    fleet.web.get("/search/", params=query).raise_for_status()
    return (time.perf_counter() - began) * 1000


def _report(name, times):
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"{name:<17} p50 {statistics.median(times):4.0f} ms  p95 {p95:4.0f} ms", flush=True)


if __name__ == "__main__":
    with ExitStack() as stack:
        variables = {}
        if "postgresql" in sys.argv:
            variables["FLEET_DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        measure(stack.enter_context(Installation(root, **variables)), int(sys.argv[1]))
