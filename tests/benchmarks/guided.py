"""What a guided review reads and picks, over seeded runs: `python -m tests.benchmarks.guided [RUNS]`."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from tests.support import write
from tests.ui.review.simulated import answers_in, card_of, deal, full_pick, is_ever_proven, review, score
from tests.ui.review.test_guided import SPREAD, mixed_cases, plain_cases

JUDGES = {"no judge": None, "a judge that agrees 85%": 0.85, "a judge that is always wrong": 0}


def compare_with_full(name, workspace, rates, runs, **options):
    picks = [full_pick(workspace, rates, seed, **options) for seed in range(runs)]
    for words, judge in JUDGES.items():
        read, answers, screens, same = 0, 0, 0, 0
        for seed, full in enumerate(picks):
            deal(workspace, rates, seed, judge=judge, **options)
            shown, card = review(workspace, rates, guided=True), card_of(workspace)
            read, screens = read + len(answers_in(shown)), screens + len(shown)
            answers += sum(model.answers for model in card.models)
            same += (card.pick and card.pick.model) == full
        print(
            f"{name}, {words}: read {read / runs:.0f} of {answers / runs:.0f} ({read / answers:.1%}) "
            f"on {screens / runs:.0f} screens, same pick in {same} of {runs}",
            flush=True,
        )


def time_a_screen(workspace):
    deal(workspace, SPREAD, 0, judge=0.85)
    session, times = Session(workspace, list(SPREAD), Selection(guided=True)), []
    for _ in range(25):
        start = time.process_time()
        score(session)
        session.go_to(session.onward())
        session.queue.progress(session.cursor.position)
        times.append(time.process_time() - start)
    print(
        f"{len(workspace.cases):,} cases: {1000 * median(times):.1f} ms to score a screen and choose the next"
    )


def main(root, runs):
    twelve, forty = plain_cases(root / "12", 12), plain_cases(root / "40", 40)
    compare_with_full("5 models, 12 cases", twelve, SPREAD, runs)
    compare_with_full("5 models, 40 cases", forty, SPREAD, runs)
    compare_with_full("2 models, 40 cases", forty, {"a": 0.8, "b": 0.6}, runs)
    write(root / "current" / "reviewtui.yaml", "current: c")
    compare_with_full(
        "5 models, 40 cases, the middle one current", plain_cases(root / "current", 40), SPREAD, runs
    )
    awkward = {"repeats": 2, "missing": 0.3, "fatal": 0.02, "alike": 0.2}
    compare_with_full(
        "repeats, gaps, checks, inventions", mixed_cases(root / "mixed"), SPREAD, runs, **awkward
    )
    for models in ("ab", "abc"):
        proven = sum(is_ever_proven(forty, dict.fromkeys(models, 0.5), seed) for seed in range(runs))
        print(
            f"{len(models)} equal models, 40 cases, a one-sided judge: ever proven in {proven} of {runs}",
            flush=True,
        )
    time_a_screen(forty)
    time_a_screen(plain_cases(root / "large", 10_000))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 40)
