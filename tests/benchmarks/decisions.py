"""How often `compare` says each thing, over seeded runs: `python -m tests.benchmarks.decisions [RUNS]`."""

import sys
import tempfile
from pathlib import Path

from tests.scoring.chance import shares

ROWS = {
    "Equal at 70%": ((0.7, 0.7), {}),
    "10 points worse": ((0.6, 0.7), {}),
    "20 points better": ((0.8, 0.6), {}),
    "20 points better, on unrelated cases": ((0.8, 0.6), {"alike": 0}),
    "40 points better": ((0.9, 0.5), {}),
    "Equal at 90%, and cheaper": ((0.9, 0.9), {"cost": 0.1}),
    "10 points worse, and cheaper": ((0.8, 0.9), {"cost": 0.1}),
}


def main(root, runs):
    for name, (rates, options) in ROWS.items():
        found = [shares(root / str(cases), cases, rates, runs, **options) for cases in (12, 40, 200)]
        cells = (f"{each['switch']:.1%}, {each['promising']:.0%}" for each in found)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for repeats in (1, 2, 3, 5):
        red = shares(root / "20", 20, (0.9, 0.9), runs, repeats=repeats, alike=0)[3]
        print(f"The gate, on equal models with {repeats} answers a case: red in {red:.1%}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 1000)
