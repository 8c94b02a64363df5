"""What the pages weigh, and how fast they come with years of records behind them."""

import json
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode

from tests.bench.figures import figure, percentile
from tests.bench.vocabulary import WORDS
from tests.e2e.installation import FLEET
from tests.stand_ins.postgres import Postgres

ROUNDS = 20
SLOWEST = 11

SEARCHES = {
    "frequent word": [{"q": word} for word in WORDS[:4]],
    "middling word": [{"q": word} for word in WORDS[300:304]],
    "rare word": [{"q": word} for word in WORDS[-4:]],
    "two words": [{"q": f"{WORDS[n]} {WORDS[n + 2000]}"} for n in range(4)],
    "absent word": [{"q": word} for word in ["Zylinder", "e-mail", "Müllerei", "471108"]],
    "one agent's files": [{"q": word, "kind": "file", "agent": "anna"} for word in WORDS[:4]],
    "frequent letters": [{"q": word} for word in ["e", "ü", "an", "ß"]],
    "absent letters": [{"q": word} for word in ["qx", "qz", "§", "jj"]],
}


def weight(fleet):
    pages = fill_and_start(fleet, 0.01)
    for part, is_admin in [("cockpit", False), ("admin", True)]:
        paths = [path for path, *_ in pages.values() if path.startswith("/admin/") == is_admin]
        kilobytes, path = max((_kilobytes(fleet, path), path) for path in paths)
        yield figure(f"Script and style of the {part}'s heaviest page", kilobytes, "KB", 200, path)


def year(fleet):
    yield from _speed(fleet, fill_and_start(fleet, 1), "A year", 100)


def ten_years(fleet):
    yield from _speed(fleet, fill_and_start(fleet, 10), "Ten times that", 200)


def year_on_postgresql(fleet):
    with Postgres() as server:
        fleet.environment["FLEET_DATABASE_URL"] = server.new_database()
        yield from _speed(fleet, fill_and_start(fleet, 1), "A year on PostgreSQL", 100)
        fleet.stop()


def customers(fleet):
    pages = fill_and_start(fleet, 1, "fill_with_customers")
    yield from _speed(fleet, pages, "Customers and searches in a year", 200)


def fill_and_start(fleet, scale, filler="fill_this_home"):
    """Returns the addresses of each page, by its name."""
    # Otherwise the daily upkeep would copy the home, and prune most events, while it is measured.
    fleet.environment |= {"FLEET_KEEP_BACKUPS": "0", "FLEET_KEEP_EVENTS_DAYS": "0"}
    fleet.json("agents")
    program = f"from tests.bench.pages import {filler}; {filler}({scale})"
    said = subprocess.check_output(
        [FLEET, "shell", "--no-imports", "-c", program],
        env={**fleet.environment, "PYTHONPATH": str(Path(__file__).parents[2])},
    )
    fleet.up()
    return json.loads(said)


def fill_this_home(scale):
    """Runs in the installation, where Django is set up."""
    from tests.bench.addresses import addresses

    _fill(scale)
    _add_connection_and_phone()
    print(json.dumps({path: [path] for path in addresses()} | _searches()))


def fill_with_customers(scale):
    from tests.bench.customers import add_quotes, busiest_customers

    _fill(scale)
    add_quotes()
    names = busiest_customers()
    pages = {
        "the list": ["/customers/"],
        "a customer": [f"/customers/page/?{urlencode({'name': name})}" for name in names],
        "search, one customer": [
            f"/search/?{urlencode({'q': word, 'customer': name})}"
            for name, word in zip(names, [WORDS[0], WORDS[300], WORDS[-1], "e"], strict=True)
        ],
    }
    print(json.dumps(pages | _searches()))


def _fill(scale):
    from django.db import connection

    from tests.bench.year import fill

    if connection.vendor == "sqlite":  # For this connection alone.
        for pragma in ["journal_mode=MEMORY", "synchronous=OFF", "cache_size=-500000"]:
            connection.cursor().execute(f"PRAGMA {pragma}")
    fill(scale)
    if connection.vendor == "postgresql":  # As autovacuum would have done during the year.
        connection.cursor().execute("VACUUM ANALYZE")


def _add_connection_and_phone():
    from django.utils import timezone

    from gate_app.models import Connection
    from relay_app.models import Phone

    Phone.objects.create(name="iPhone", digest="0" * 64)
    connection = Connection.objects.create(
        name="crm", command=["crm-server"], key_names=["API_TOKEN"], listed_at=timezone.now()
    )
    for number, word in enumerate(WORDS[:40]):
        connection.tools.create(
            name=f"find_{number}",
            description=" ".join(WORDS[number : number + 30]),
            schema={"type": "object", "properties": {word: {"type": "string"}}},
            read_only=number % 2,
            fingerprint=f"{number:064}",
            change=["", "new", "changed"][number % 3],
        )


def _searches():
    return {
        f"search, {name}": [f"/search/?{urlencode(query)}" for query in queries]
        for name, queries in SEARCHES.items()
    }


def _kilobytes(fleet, path):
    """The content policy allows no inline script or style, so the linked files are all."""
    html = fleet.web.get(path).raise_for_status().text
    assets = set(re.findall(r'<(?:script[^>]* src|link[^>]* href)="([^"]+)"', html))
    return sum(len(fleet.web.get(asset).raise_for_status().content) for asset in assets) / 1000


def _speed(fleet, pages, name, target):
    """Each page is opened once before it is timed. Then all take turns."""
    times = {page: [] for page in pages}
    for turn in range(ROUNDS + 1):
        for page, paths in pages.items():
            began = time.perf_counter()
            fleet.web.get(paths[turn % len(paths)]).raise_for_status()
            times[page].append((time.perf_counter() - began) * 1000)
    ranking = sorted(((percentile(spans[1:], 95), page) for page, spans in times.items()))[::-1]
    missed = sum(p95 > target for p95, _ in ranking)
    detail = f"{missed} of {len(pages)} pages over the target, n={ROUNDS} each"
    yield figure(f"{name}, the slowest page's p95", ranking[0][0], "ms", target, detail)
    for p95, page in ranking[: max(SLOWEST, missed)]:
        yield f"  {p95:.0f} ms (first opening {times[page][0]:.0f} ms) {page}"
