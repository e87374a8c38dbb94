"""What a guided review reads and picks, over seeded runs: `python -m tests.benchmarks.guided [RUNS]`."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from tests.ui.review.simulated import deal, guided_against_full, is_ever_proven, score
from tests.ui.review.test_guided import SPREAD, mixed_cases, plain_cases


def compare_with_full(name, workspace, rates, runs, **options):
    found = [guided_against_full(workspace, rates, seed, **options) for seed in range(runs)]
    same = sum((card.pick and card.pick.model) == full for _, card, full in found)
    print(
        f"{name}: read {fmean(share for share, _, _ in found):.0%}, same pick in {same} of {runs}", flush=True
    )


def time_a_screen(workspace):
    deal(workspace, SPREAD, 0)
    session, times = Session(workspace, list(SPREAD), Selection(guided=True)), []
    for _ in range(50):
        start = time.process_time()
        score(session)
        session.go_to(session.onward())
        session.queue.progress(session.cursor.position)
        times.append(time.process_time() - start)
    print(
        f"{len(workspace.cases):,} cases: {1000 * median(times):.1f} ms to score a screen and choose the next"
    )


def main(root, runs):
    ten, forty = plain_cases(root / "10", 10), plain_cases(root / "40", 40)
    compare_with_full("10 cases", ten, SPREAD, runs)
    compare_with_full("40 cases", forty, SPREAD, runs)
    awkward = {"repeats": 2, "missing": 0.3, "fatal": 0.02}
    compare_with_full(
        "repeats, gaps, checks, inventions", mixed_cases(root / "mixed"), SPREAD, runs, **awkward
    )
    for models in ("ab", "abc"):
        proven = sum(is_ever_proven(forty, dict.fromkeys(models, 0.5), seed) for seed in range(runs))
        print(f"{len(models)} equal models, 40 cases: ever proven in {proven} of {runs}", flush=True)
    time_a_screen(forty)
    time_a_screen(plain_cases(root / "large", 10_000))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 40)
