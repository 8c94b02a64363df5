"""`scripts/chaos`: the long chaos run."""

import argparse
import shutil
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from tests.chaos.run import run_chaos
from tests.e2e.installation import Installation

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("seeds", type=int, nargs="*", default=[1, 2, 3])
parser.add_argument("--orders", type=int, default=500)
parser.add_argument("--pause", type=float, default=5, help="Mean seconds between two blows.")
options = parser.parse_args()

for seed in options.seeds:
    root, began = Path(tempfile.mkdtemp(prefix="fleet-chaos-")), time.monotonic()
    print(f"Seed {seed} runs in {root}, which is kept if it fails.", flush=True)
    with redirect_stdout(StringIO()), Installation(root) as fleet:
        summary = run_chaos(fleet, seed=seed, orders=options.orders, pause=options.pause)
    print(f"{summary}; every promise held; {time.monotonic() - began:.0f} s", flush=True)
    shutil.rmtree(root)
