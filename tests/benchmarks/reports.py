"""What ten times the models cost each report: `python -m tests.benchmarks.reports [OTHER-REVIEWTUI]`."""

import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from reviewtui.importers.batch import make_answer
from reviewtui.records import Mark, Preference
from reviewtui.store.workspace import Workspace
from tests.benchmarks.workspaces import dense_markdown
from tests.support import PROGRAM, add_case, write

REPORTS = {
    "The printed card": ("scorecard",),
    "Markdown": ("export", "cards"),
    "The page": ("export", "page.html", "--format", "html"),
}


def write_scored(root, cases, models, answer_size=200, categories=4):
    """Models that pass from 90% to 30%, each run a month after the last, and each set beside the first."""
    for number in range(cases):
        add_case(root, f"c{number}", f"category-{number % categories}", f"Question {number}?")
    workspace, chance = Workspace(root), random.Random(1)
    for evidence in workspace.all_evidence():
        answers = [
            make_answer(
                "benchmark",
                f"model-{n}",
                1,
                dense_markdown(answer_size, f"{n}{evidence.case.id}"),
                cost=0.01 / (n + 1),
                latency_ms=900.0 + 100 * n,
                output_tokens=200 + 20 * n,
                ran_at=f"{2020 + n // 12}-{n % 12 + 1:02}-01T00:00:00+00:00",
            )
            for n in range(models)
        ]
        first, *others = refs = [answer.ref for answer in answers]
        rates = (0.9 - 0.6 * n / (models - 1) for n in range(models))
        marks = [
            Mark(ref=ref, by="r1", criterion="right", met=chance.random() < rate)
            for ref, rate in zip(refs, rates, strict=True)
        ]
        winners = chance.choices(["first", "second", "tie"], k=len(others))
        votes = [
            Preference(ref=first, second=ref, by="r1", winner=winner)
            for ref, winner in zip(others, winners, strict=True)
        ]
        workspace.record(evidence, [*answers, *marks, *votes])
    return root


def processor_seconds(program, root, arguments):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    subprocess.run(
        [*program, "-C", root, "--reviewer", "r1", *arguments], cwd=root, check=True, capture_output=True
    )
    return spent() - before


def main(folder, program):
    roots = [write_scored(folder / str(models), 200, models) for models in (10, 100)]
    for settings in ("", "current: model-1\n"):
        for name, arguments in REPORTS.items():
            for root in roots:
                write(root / "reviewtui.yaml", settings)
            few, many = (processor_seconds(program, root, arguments) for root in roots)
            row = name + ", with `current`" * bool(settings)
            print(f"| {row} | {few:.1f} s | {many:.1f} s | {many / few:.1f}x |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or PROGRAM)
