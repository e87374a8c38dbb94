"""Makes screenshots/ from the real app on the sample workspace: python -m tests.screenshots [FOLDER 80x24]

The marks below are model-labelled, and are made only in a temporary copy.
"""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from reviewtui.cli.demo import PAIR, copy_sample
from reviewtui.review.queue import Selection
from reviewtui.review.session import Session
from reviewtui.ui.app import ReviewApp
from reviewtui.workspace import Workspace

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
    pilot.app.handle(
        lambda view: view.go_to(next(at for at, entry in enumerate(queue) if entry.case == case_id))
    )
    await pilot.pause()
    return [ref.model for ref in pilot.app.session.pairing.refs]


async def score(pilot, case_id, *, rows=None):
    sides = await show_case(pilot, case_id)
    *met, winner = MARKS[case_id]
    by_side = [met[PAIR.index(model)] for model in sides]
    keys = [{"10": "1", "01": "2", "11": "3", "00": "4"}[a + b] for a, b in zip(*by_side, strict=True)]
    keys.append(str(sides.index(winner) + 1) if winner else "3")
    await pilot.press(*keys[:rows])
    return sides


async def tour(root, size, save):
    workspace = Workspace(root, "you")
    app = ReviewApp(workspace, Selection(), Session(workspace, PAIR, Selection()))
    async with app.run_test(size=size) as pilot:

        async def shot(name, *keys, then=()):
            await pilot.press(*keys)
            await pilot.pause()
            save(name, app.export_screenshot())
            await pilot.press(*then)

        *others, last = sorted(MARKS, key=lambda case_id: case_id == "csv-missing-id")
        for case_id in others[:7]:
            await score(pilot, case_id)
        sides = await score(pilot, last, rows=1)
        await shot("quoting", "hl"[sides.index(BRISK)], "f", "j", then=["enter"])
        await shot("review")
        await shot("light", "T", then=["T"])
        await shot("cases", "o", then=["escape"])
        await shot("help", "?", then=["escape"])
        await shot("palette", "ctrl+p", "d", "i", then=["escape"])
        await pilot.press("up", "up")
        for case_id in [*others[7:], last]:
            await score(pilot, case_id)
        await show_case(pilot, "retry-hotfix")
        await shot("diff", "d", "d")
        await show_case(pilot, "prune-releases")
        await shot("checks", "x", "e")
        await show_case(pilot, "failing-deploy")
        await shot("agent")
        await shot("agent-card", "s", then=["escape"])
        await show_case(pilot, "rolling-cylinder")
        await shot("science")
        await shot("science-card", "s", then=["escape"])
        await show_case(pilot, last)
        await shot("scorecard", "s")
        await shot("answer", "down", "enter")


def main(folder, size, wanted=None):
    def save(name, svg):
        if wanted is None or name in wanted:
            # With no font to fetch, the picture shows the same offline.
            svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
            Path(folder, f"{name}.svg").write_text(svg, encoding="utf-8")

    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        os.environ.pop("NO_COLOR", None)
        copy_sample(Path(scratch))
        asyncio.run(tour(Path(scratch), size, save))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], tuple(map(int, sys.argv[2].split("x"))))
    else:
        main("screenshots", (130, 38), {"review", "light", "diff", "scorecard", "agent"})
