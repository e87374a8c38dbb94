"""A walk through every screen of the real app, for the snapshots and the screenshots.

Its marks are model-labelled, and are made only in a temporary copy of the sample workspace.
"""

import asyncio
import gc
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from reviewtui.cli.demo import PAIR, copy_sample
from reviewtui.records import Mark
from reviewtui.store.workspace import Workspace
from reviewtui.ui.app import review_app
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from tests.patch_sample import build_patches
from tests.ui.driving import Driver, build, reviewing
from tests.ui.review.sessions import finish, sit

BRISK, CAREFUL = PAIR
# For each case: what sample-brisk meets, what sample-careful meets, and which is preferred.
MARKS = {
    "capacitor-energy": ("1", "1", None),
    "capacitor-energy-numbers": ("1", "1", CAREFUL),
    "capacitor-energy-wording": ("1", "1", CAREFUL),
    "ice-in-brine": ("0", "1", CAREFUL),
    "rolling-cylinder": ("00", "11", CAREFUL),
    "no-force-no-change": ("11", "11", BRISK),
    "failing-deploy": ("11", "11", CAREFUL),
    "falling-ball": ("", "", CAREFUL),
    "reorder-bolts": ("10", "11", CAREFUL),
    "c-split-cents": ("11", "11", None),
    "csv-missing-id": ("00", "11", CAREFUL),
    "dict-changed-size": ("11", "11", None),
    "empty-export": ("11", "11", CAREFUL),
    "js-rollout-bucket": ("10", "11", CAREFUL),
    "lazy-batches": ("11", "10", BRISK),
    "posix-path-add": ("11", "11", BRISK),
    "prune-releases": ("10", "11", CAREFUL),
    "reset-after-idle": ("10", "11", CAREFUL),
    "retry-hotfix": ("11", "01", BRISK),
    "silent-exit": ("11", "11", None),
    "sql-null-average": ("11", "11", None),
}


async def show_case(pilot, case_id):
    queue = pilot.app.session.queue
    with pilot.app.attempt():
        Driver(pilot).review.go_to(next(at for at, entry in enumerate(queue) if entry.case == case_id))
    await Driver(pilot).post()
    return [ref.model for ref in pilot.app.session.pairing.refs]


async def score(pilot, case_id, *, rows=None):
    sides = await show_case(pilot, case_id)
    *met, winner = MARKS[case_id]
    by_side = [met[PAIR.index(model)] for model in sides]
    keys = [{"10": "1", "01": "2", "11": "3", "00": "4"}[a + b] for a, b in zip(*by_side, strict=True)]
    keys.append(str(sides.index(winner) + 1) if winner else "3")
    await Driver(pilot).press(*keys[:rows])
    return sides


def add_judge(workspace, case_id):
    """One that passes everything, so that the audit has a finding."""
    evidence = workspace.evidence(workspace.cases[case_id])
    common = {"by": "sample-judge", "judge": True, "met": True, "reason": "It reads well."}
    marks = [
        Mark(ref=answer.ref, criterion=criterion.text, **common)
        for answer in evidence.answers.values()
        for criterion in evidence.case.criteria
    ]
    workspace.record(evidence, marks)


async def _walk(root, size, save):
    workspace = Workspace(root, "you")
    app = review_app(workspace, Selection(), Session(workspace, PAIR, Selection()))
    async with app.run_test(size=size) as pilot:

        async def shot(name, *keys, then=()):
            await Driver(pilot).press(*keys)
            await Driver(pilot).post()
            save(name, app)
            await Driver(pilot).press(*then)

        *others, last = sorted(MARKS, key=lambda case_id: case_id == "csv-missing-id")
        for case_id in others[:7]:
            await score(pilot, case_id)
        sides = await score(pilot, last, rows=1)
        await shot(
            "quoting", "hl"[sides.index(BRISK)], "f", "j", then=["c", *"There is no such setting.", "enter"]
        )
        await shot("review")
        await shot("light", "T", then=["T"])
        await shot("note", "c", *"vague", then=["escape"])
        await shot("search", "/", *"csv", "enter", then=["escape"])
        await shot("cases", "o", then=["escape"])
        await shot("help", "?", then=["escape"])
        await shot("palette", "ctrl+p", "d", "i", then=["escape"])
        await Driver(pilot).press("up", "up")
        for case_id in [*others[7:], last]:
            await score(pilot, case_id)
        await show_case(pilot, "retry-hotfix")
        await shot("diff", "d", "d")
        await show_case(pilot, "prune-releases")
        await shot("checks", "x", "e", then=["e"])
        await show_case(pilot, "failing-deploy")
        await shot("agent")
        await shot("agent-card", "s", "enter", then=["escape"])
        await show_case(pilot, "rolling-cylinder")
        await shot("science", "e", then=["e"])
        await shot("science-card", "s", "enter", then=["escape"])
        await show_case(pilot, last)
        await shot("overview", "s")
        await shot("scorecard", "enter")
        await shot("answer", "down", "enter", then=["escape"])
        add_judge(workspace, last)
        await shot("audit", "a")
        await shot("receipts", "down", "enter")


async def _walk_patches(root, size, save):
    build_patches(root)
    workspace = Workspace(root, "you")
    app = review_app(workspace, Selection(), Session(workspace, ("m1", "m2"), Selection()))
    async with app.run_test(size=size) as pilot:
        stops = {
            "patch": "",
            "patch-text": "P",
            "patch-diff": "Pd",
            "patch-commit": "de",
            "patch-checks": "ex",
        }
        for name, keys in stops.items():
            await Driver(pilot).press(*keys)
            await Driver(pilot).post()
            save(name, app)


async def _pick(root, size, save):
    build(root, ("c1", "c2", "c3"), {"m1": "a", "m2": "b", "m3": "c"})
    finish(sit(root, case="c1", reviewer="you"), "m1")
    async with reviewing(root, (), size, "you") as screen:
        save("picker", screen.app)


def tour(size, save):
    """Calls `save` with each screen's name and the app that shows it."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.dict(os.environ, XDG_CONFIG_HOME=scratch),
        patch("reviewtui.ui.jobs.FIRST_SLICE_SECONDS", 60),
    ):
        os.environ.pop("NO_COLOR", None)
        copy_sample(Path(scratch))
        try:
            asyncio.run(_walk(Path(scratch), size, save))
            for walk in (_walk_patches, _pick):
                with tempfile.TemporaryDirectory() as other:
                    asyncio.run(walk(Path(other), size, save))
        finally:
            gc.unfreeze()
