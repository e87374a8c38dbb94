"""The screen's speed, beside its baselines: python -m tests.benchmarks.screen [PART...]

The parts are start, keys, status, compare, opening, cards and scale. With the path of another reviewtui
in their place, it times the two in turns.
"""

import compileall
import os
import shutil
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

from reviewtui.cli.demo import PAIR, copy_sample
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from tests.benchmarks.stopwatch import Timed
from tests.benchmarks.workspaces import MODELS, mark_everything, write_workspace
from tests.support import PROGRAM, REPOSITORY, run_process

BASELINE = (sys.executable, str(Path(__file__).with_name("baseline_app.py")))
DRAWN = " help"  # The last words of the first frame.
READING_SECONDS = 0.4


def report(measure, value, unit="ms", against=None):
    ratio = f"  {value / against[1]:.2f}x {against[0]}" if against else ""
    print(f"{measure:<58}{value:>9,.1f} {unit}{ratio}", flush=True)
    return value


def starts(*launches, times=9):
    """Median time and peak memory of each, taken in turns so that a busy moment hits them all."""
    found = [[] for _ in launches]
    for _ in range(times):
        for launch, results in zip(launches, found, strict=True):
            with Timed(*launch) as app:
                results.append((app.start_ms, app.peak_mb()))
    return [tuple(map(median, zip(*results, strict=True))) for results in found]


def imported(root, cases, size):
    run_process(write_workspace(root, cases, size), "import", "answers")
    return root


def next_cases(root, pause, program=PROGRAM):
    order = [entry.case for entry in Session(Workspace(root), MODELS, Selection()).queue]
    with Timed(program, root, DRAWN) as app:
        return [app.rest(pause) or app.press("]", f"marker-{case_id}.") for case_id in (order * 2)[1:]]


def next_case(root, pause):
    return median(next_cases(root, pause))


def scoring_keys(root, *models, program=PROGRAM):
    with Timed((*program, "review", *models), root, DRAWN) as app:
        times = []
        for _ in range(21):
            app.rest(0.2)
            times.append(app.press("3", " ✓ "))
            app.rest(0.1)
            app.press("u", " · ")
    return times


def scoring_key(root, *models):
    return median(scoring_keys(root, *models))


def beside(scratch, other):
    demo, programs = scratch / "demo", ((other,), PROGRAM)
    (empty, _), *found = starts(
        (BASELINE, scratch, "ready"),
        *(((*each, "review", *PAIR), demo, DRAWN) for each in programs),
        times=15,
    )
    for name, (took, _) in zip(("the other", "this"), found, strict=True):
        report(f"Start, {name}", took, against=("the empty app", empty))
    root, huge = (imported(scratch / f"beside-{size}", 8, size) for size in (2_000, 2_000_000))

    def fresh():
        """Each turn's marks would slow the next."""
        return shutil.copytree(demo, scratch / f"demo-{time.time_ns()}")

    measures = {
        "Next case, 2 MB, key held down": lambda program: next_cases(huge, 0.03, program),
        "Next case": lambda program: next_cases(root, READING_SECONDS, program),
        "Scoring key": lambda program: scoring_keys(fresh(), *PAIR, program=program),
    }
    for name, measure in measures.items():
        turns = [[measure(program) for program in programs] for _ in range(3)]
        old, new = ([took for turn in each for took in turn] for each in zip(*turns, strict=True))
        report(f"{name}, the other (slowest {max(old):.0f})", median(old))
        report(f"{name}, this (slowest {max(new):.0f})", median(new), against=("the other", median(old)))


def start(scratch):
    (empty, _), (own, _) = starts(
        (BASELINE, scratch, "ready"), ((*PROGRAM, "review", *PAIR), scratch / "demo", DRAWN)
    )
    report("Start: an empty Textual app", empty)
    report("Start: the demo's first case", own, against=("the empty app", empty))


def keys(scratch):
    sizes = {"2 KB": 2_000, "20 KB": 20_000, "2 MB": 2_000_000}
    roots = {name: imported(scratch / str(size), 8, size) for name, size in sizes.items()}
    files = [roots["20 KB"] / "answers" / model / "c0.md" for model in MODELS]
    with Timed((*BASELINE, *files), scratch, "ready") as app:
        widget = median(app.rest(2) or app.press("n", f"shown-{number}") for number in (1, 2, 3))
    report("Next case, 20 KB: Textual's Markdown widget", widget)
    for manner, pause in (("after reading", READING_SECONDS), ("key held down", 0.03)):
        times = {name: next_case(root, pause) for name, root in roots.items()}
        report(f"Next case, 2 KB, {manner}", times["2 KB"])
        report(
            f"Next case, 20 KB, {manner} ({widget / times['20 KB']:,.0f}x the widget's speed)", times["20 KB"]
        )
        report(f"Next case, 2 MB, {manner}", times["2 MB"], against=("2 KB", times["2 KB"]))
    demo = report("Scoring key: the demo", scoring_key(scratch / "demo", *PAIR))
    report("Scoring key: 2 MB answers", scoring_key(roots["2 MB"]), against=("the demo", demo))


def seconds(root, *arguments):
    started = time.perf_counter()
    run_process(root, *arguments)
    return time.perf_counter() - started


def growth(job, small, large):
    report(f"{job}: 1,000 cases x 2 models", small, "s")
    report(f"{job}: 10,000 cases", large, "s", ("1,000", small))


@cache
def reviewed(scratch, cases):
    """A workspace with ten marks a case, built once for all the parts."""
    root = write_workspace(scratch / f"reviewed-{cases}", cases, 2_000, criteria=5)
    run_process(root, "import", "answers")
    mark_everything(root, "colleague")
    return root


def unchanged_store(scratch, *command):
    few, many = reviewed(scratch, 12), reviewed(scratch, 5_000)
    report(f"{command[0]}: 5,000 cases, first time", 1000 * seconds(many, *command))
    turns = [[1000 * seconds(root, *command) for root in (few, many)] for _ in range(9)]
    small, large = map(median, zip(*turns, strict=True))
    report(f"{command[0]}: 12 cases", small)
    report(f"{command[0]}: 5,000 cases, second time on", large, against=("12 cases", small))


def status(scratch):
    unchanged_store(scratch, "status")


def compare(scratch):
    unchanged_store(scratch, "compare", MODELS[1], "--against", MODELS[0])


def opening(scratch):
    roots = [reviewed(scratch, cases) for cases in (12, 10_000)]
    with Timed(PROGRAM, roots[1], DRAWN) as app:
        report("Open 10,000 cases with 100,000 marks, first time", app.start_ms)
    (few, _), (many, memory) = starts(*((PROGRAM, root, DRAWN) for root in roots))
    report("Open 12 cases", few)
    report("Open 10,000 cases, second time on", many, against=("12 cases", few))
    report("Open 10,000 cases: peak memory", memory, "MB")


def cards(scratch):
    """Presses a key again and again while the overview and a card are counted, shown and saved as seen."""
    command = (*PROGRAM, "--reviewer", f"reader-{time.time_ns()}")
    with Timed(command, reviewed(scratch, 10_000), DRAWN) as app:
        report("s, 10,000 cases: until progress shows", app.press("s", "Counting"))
        report("s, 10,000 cases: Esc", app.press("\x1b", DRAWN))
        waits, started = [app.press("sR", "Counting")], time.perf_counter()
        for page, key, text in (("overview", "", "Each figure is"), ("card", "\r", "Saving")):
            waits += [app.press(key, "Counting")] if key else []
            while not app.has_drawn(text) and time.perf_counter() < started + 180:
                waits.append(theme_key(app))
            report(f"s, 10,000 cases: until the {page} shows", time.perf_counter() - started, "s")
            started = time.perf_counter()
        waits += [theme_key(app) for _ in range(40)]
    report("s, 10,000 cases: median key wait", median(waits[1:]))
    report("s, 10,000 cases: longest key wait", max(waits))


def theme_key(app):
    """Only a key makes the title be drawn again."""
    app.rest(0.25)
    return app.press("T", "Scorecards")


def scale(scratch):
    importing, roots = {}, {}
    for cases in (1_000, 10_000):
        roots[cases] = root = write_workspace(scratch / f"cases-{cases}", cases, 2_000, criteria=5)
        importing[cases] = seconds(root, "import", "answers")
        mark_everything(root, "colleague")
    growth("Import", importing[1_000], importing[10_000])
    # The smaller job is so short that one busy moment would swing the ratio.
    turns = [[seconds(roots[cases], "scorecard", "--json") for cases in (1_000, 10_000)] for _ in range(9)]
    growth("Scorecards", *map(median, zip(*turns, strict=True)))
    demo = report("Scoring key: the demo", scoring_key(scratch / "demo", *PAIR))
    report("Scoring key: 100,000 stored marks", scoring_key(roots[10_000]), against=("the demo", demo))


if __name__ == "__main__":
    # As pip does when it installs, and as it did for the baseline.
    compileall.compile_dir(REPOSITORY / "reviewtui", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CACHE_HOME=folder, XDG_CONFIG_HOME=folder, REVIEWTUI_REVIEWER="r1")
        copy_sample(Path(folder, "demo"))
        if sys.argv[1:] and Path(sys.argv[1]).is_file():
            beside(Path(folder), sys.argv[1])
        for part in (start, keys, status, compare, opening, cards, scale):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(folder))
