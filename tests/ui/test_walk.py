"""Any keys, clicks and sizes, in any order."""

import random
from contextlib import nullcontext, suppress

import pytest
from rich.cells import cell_len
from textual import events

from reviewtui.cases.keys import DEFAULT_KEYS
from reviewtui.errors import UserError
from reviewtui.records import Label, Reveal
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.copies import verdict_of
from reviewtui.ui.review.selection import NothingToReview
from reviewtui.ui.screens import live_updates
from tests.checks.test_jobs import run_checks
from tests.support import add_answers, add_case
from tests.ui.driving import mouse, reviewing
from tests.ui.review.sessions import finish, sit

KEYS = [key for action, keys in DEFAULT_KEYS.items() if action != "quit" for key in keys]
KEYS += ["v", "語", *["escape", "enter", "f"] * 3]
SIZES = [(80, 24), (160, 50), (57, 13), (101, 9), (40, 12), (20, 6), (8, 3), (3, 30), (1, 1)]
TEXTS = [
    "",
    "\n\n",
    "<think>only thought",
    "日本語の文章です。" * 60 + "\n\n👩‍💻 é\ttab \x1b[31m",
    "x" * 7000,
    "# Title\n\n| a | b |\n|---|---|\n| 語 | $x^2$ |\n\n> - deep\n>   - deeper\n\n```py\nx = 1\n```\n" * 9,
    "```sh\n" + "echo never closed\n" * 70,
]
BORDERS = {"┏": "┓", "╭": "╮", "┗": "┛", "╰": "╯", "┃": "┃█", "│": "│┃"}


def awkward_workspace(root, chance):
    for number in range(6):
        case = f"c{number}" + "語" * 9 * number
        add_case(
            root,
            case,
            category=f"kind{number % 2}",
            prompt="Why?\n" + chance.choice(TEXTS),
            by_eye=[f"{n} " + "長い long " * chance.choice((0, 30)) for n in range(number * 2)],
            checks={"mechanical": ["true", "false"]} if number % 2 == 0 else None,
            **({"reference": TEXTS[number]} if number > 2 else {}),
        )
        for repeat in (1, 2):
            add_answers(root, {case: {model: chance.choice(TEXTS) for model in ("m1", "m2", "m3")}}, repeat)


def assert_whole(screen, width, height):
    drawn = screen.rows
    assert [cell_len(row) for row in drawn] == [width] * height
    if width < 20:
        return
    for row in (row for row in drawn if row[0] in BORDERS):
        assert row.rstrip()[-1] in "".join(BORDERS.values()), screen.text


@pytest.mark.parametrize("seed", range(3))
async def test_a_random_walk_never_crashes_and_fills_the_screen(tmp_path, seed):
    chance = random.Random(seed)
    awkward_workspace(tmp_path, chance)
    size = SIZES[0]
    async with reviewing(tmp_path, [("m1", "m2"), ("m3",), ()][seed % 3], size) as screen:
        for _ in range(200):
            at, to = ((chance.randrange(size[0]), chance.randrange(size[1])) for _ in range(2))
            roll = chance.random()
            if roll < 0.04:
                await screen.resize(*(size := chance.choice(SIZES)))
            elif roll < 0.15 and at[1] < size[1] - 1:  # The last row may offer to quit.
                await screen.click(at)
            elif roll < 0.2:
                kind = chance.choice([events.MouseScrollDown, events.MouseScrollUp, events.MouseMove])
                await screen.post(mouse(events.MouseDown, at), mouse(kind, to))
            elif roll < 0.23 and at != to:
                await screen.drag(at, to)
            else:
                await screen.press(*chance.choices(KEYS, k=chance.choice((1, 1, 4))))
            assert screen.app.return_code is None
            assert_whole(screen, *size)


REVIEWS = [
    (("m1", "m2"), {}),
    (("m1", "m2"), {"prefer": True}),
    (("m1", "m2", "m3"), {"guided": True}),
    (("m1", "m3"), {"guided": True, "limit": 4}),
    (("m3",), {}),
    (("m1", "m2", "m3"), {"unsure": True}),
]
# Whole gestures, which single random keys would hardly ever spell.
GESTURES = [
    *([key] for key in [*"1234" * 3, *"ynwuuu[]lhMSRCosV", "ctrl+r", "backspace", "up", "down", "escape"]),
    *[["enter"]] * 6,
    ["3", "3", "3", "1", "enter"],
    ["f", "enter"],
    ["S", "f", "enter"],
    ["c", "#", "a", "enter"],
    ["c", "b"],
    ["+", "?", "enter", "h"],
    ["+", "?", "enter", "a"],
    ["f", "j", "c", "?", "enter"],
    ["f", "k", "f"],
    ["e"],
    ["W", "?", "enter", "a", "y"],
    ["W", "?", "enter", "h", "n"],
    ["X", "enter", "b", "enter"],
]
IDLE = "k"  # It stores nothing, but the store is read before every key.
FEW_TEXTS = [
    "Yes. The answer is B or C.",
    "No. The answer is A or B.",
    "```python\nimport os\nos.invented()\n```",
]


def answer_again(root, chance, case, repeat):
    add_answers(root, {case: {model: chance.choice(FEW_TEXTS) for model in ("m1", "m2", "m3")}}, repeat)
    run_checks(root)


def write_case(root, chance, case):
    criteria = chance.sample(["right", "brief", "kind"], chance.randrange(3))
    checks = (
        {"mechanical": [{"contains": "Yes"}, {"choice": "B"}]}
        if not criteria or chance.random() < 0.3
        else None
    )
    add_case(root, case, category=f"kind{chance.randrange(2)}", by_eye=criteria, checks=checks)


def small_workspace(root, chance):
    for case in (f"c{number}" for number in range(5)):
        write_case(root, chance, case)
        for repeat in (1, 2):
            answer_again(root, chance, case, repeat)


def gesture(chance):
    return [chance.choice("abcdefghij") if key == "?" else key for key in chance.choice(GESTURES)]


def disturb(root, chance):
    """Does what another process might. The case c0 always stays."""
    case, roll = chance.choice(sorted(Workspace(root).cases)), chance.random()
    if roll < 0.3:
        answer_again(root, chance, case, chance.choice((1, 2)))
    elif roll < 0.6:
        write_case(root, chance, case)
    elif roll < 0.7 and case != "c0":
        (root / "cases" / f"{case}.yaml").unlink()
    else:
        with suppress(NothingToReview):
            finish(sit(root, chance.sample(["m1", "m2", "m3"], 2), chance.choice(("r1", "r2")), case), "m1")


def verdicts(evidence):
    return {label.slot: verdict_of(label) for label in evidence.labels(Label)}


def assert_true_to_the_store(app, root):
    session, review = app.session, app.screen_stack[0]
    pairing = session.pairing
    assert review.answers.pages.pairing is pairing or app.screen_stack[1:]
    assert session.cursor.first_row <= session.cursor.row < max(1, pairing.rows)
    assert session.cursor.side in pairing.sides
    assert session.queue.finished_count == sum(entry.state == "finished" for entry in session.queue)
    entry = session.queue[session.cursor.position]
    assert (entry.case, entry.finished) == (pairing.case.id, pairing.finished)
    if not app.screen_stack[1:]:
        assert verdicts(pairing.evidence) == verdicts(Workspace(root).evidence(pairing.case))


@pytest.mark.parametrize("seed", range(len(REVIEWS)))
async def test_a_walk_through_every_kind_of_review_stays_true_to_the_store(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(live_updates, "HOLD_SECONDS", 0)
    monkeypatch.setattr("reviewtui.ui.app.ReviewApp.suspend", lambda self: nullcontext())
    monkeypatch.setenv("VISUAL", "sed -i.bak -e s/brief/short/ -e s/kind1/kind2/")
    small_workspace(tmp_path, chance)
    models, selection = REVIEWS[seed % len(REVIEWS)]
    async with reviewing(tmp_path, models, SIZES[0], **selection) as screen:
        app = screen.app
        for _ in range(70):
            if chance.random() < 0.1:
                disturb(tmp_path, chance)
                await screen.press(IDLE)
            keys = gesture(chance)
            await screen.press(
                *["escape"] * (len(app.screen_stack) > 1 and chance.random() < 0.7), *keys, IDLE
            )
            if chance.random() < 0.3:
                screen.review._updates.tick()
                await screen.pilot.pause(0.01)
            with suppress(UserError):
                screen.review.prepare()
            assert app.return_code is None
            assert_whole(screen, *SIZES[0])
            assert_true_to_the_store(app, tmp_path)


@pytest.mark.parametrize("seed", range(6, 6 + len(REVIEWS)))
async def test_undo_takes_a_whole_walk_back(tmp_path, seed):
    chance = random.Random(seed)
    small_workspace(tmp_path, chance)
    before = {path: path.read_text() for path in (tmp_path / "cases").iterdir()}
    models, selection = REVIEWS[seed % len(REVIEWS)]
    async with reviewing(tmp_path, models, SIZES[0], **selection) as screen:
        session = screen.app.session
        for _ in range(35):
            await screen.press(*gesture(chance), "escape", "escape")
            afresh = session.queue.prepare_update(Workspace(tmp_path, "r1")).kept.values()
            assert [each.finished for each in session.queue] == [each.finished for each in afresh]
        while "Nothing to undo" not in await screen.press("u"):
            pass
    assert {path: path.read_text() for path in before} == before
    left = [label for each in Workspace(tmp_path).all_evidence() for label in each.labels(Label)]
    assert [label for label in left if not isinstance(label, Reveal)] == []
