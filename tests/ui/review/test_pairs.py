import os
import random
from itertools import combinations

import pytest

from reviewtui.files.cache import WORTH_KEEPING
from reviewtui.records import CheckResult, Confabulation, Mark, Preference
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.pairs import PairProgress, only_open_pair, pair_progress
from reviewtui.ui.review.selection import NothingToReview, Selection
from tests.support import add_answers, add_case, stored_text
from tests.ui.review.sessions import finish, sit

MODELS = ("m1", "m2", "m3", "m4")
SELECTIONS = [
    {},
    {"category": "odd"},
    *({name: True} for name in ("unscored", "disputed", "doubts", "prefer")),
]
SELECTIONS.append({"prefer": True, "unscored": True})


def progress(root, **selection):
    return pair_progress(Workspace(root, "r1"), Selection(**selection))


def opened(root, models, selection):
    try:
        items = list(sit(root, models, **selection).queue)
    except NothingToReview:
        items = []
    flags = ([not each.finished, each.disputed, bool(each.doubt)] for each in items)
    return PairProgress(models, len(items), *map(sum, zip([0, 0, 0], *flags, strict=True)))


def scatter(root, chance):
    for number in range(3):
        add_case(
            root,
            f"c{number}",
            "odd" if number % 2 else "even",
            by_eye=["right"] if number else (),
            checks={"mechanical": {"number": "1"}},
        )

    def answer(models):
        for repeat in (1, 2):
            texts = {
                f"c{n}": {m: chance.choice("abc") for m in models if repeat == 1 or chance.random() < 0.7}
                for n in range(3)
            }
            add_answers(root, texts, repeat)

    answer(MODELS[:3])
    for reviewer in ("r1", "r2") * 2:
        session = sit(root, chance.sample(MODELS[:3], 2), reviewer)
        for position in chance.sample(range(len(session.queue)), len(session.queue) // 2 + 1):
            session.go_to(position)
            finish(session, *chance.sample(MODELS, 2))
            chance.choice(
                [
                    session.undo,
                    session.marking.clear_row,
                    lambda s=session: s.marking.confabulate("a"),
                    *[list] * 5,
                ]
            )()
    answer(MODELS[3:])
    workspace = Workspace(root)
    for evidence in workspace.all_evidence():
        a, b = chance.sample([each.ref for each in evidence.answers.values() if each.ref.repeat == 1], 2)
        judged = [
            Preference(ref=x, second=y, winner="first", by="j", judge=True) for x, y in ((a, b), (b, a))
        ]
        judged += [Mark(ref=a, criterion="right", met=True, by="j", judge=True)]
        judged += [Confabulation(ref=b, quote="a", by="j", judge=True)] * (chance.random() < 0.3)
        check = evidence.case.check_hash(evidence.case.checks[0])
        workspace.record(evidence, [*judged, CheckResult(ref=b, check=check, status="unsure")])


@pytest.mark.parametrize("seed", range(6))
def test_each_pair_counts_what_its_review_holds_and_nothing_is_stored(tmp_path, seed):
    scatter(tmp_path, random.Random(seed))
    before = stored_text(tmp_path)
    found = [{pair.models: pair for pair in progress(tmp_path, **each)} for each in SELECTIONS]
    assert stored_text(tmp_path) == before
    for selection, pairs in zip(SELECTIONS, found, strict=True):
        for models in combinations(MODELS, 2):
            assert pairs.get(models, (models, 0, 0, 0, 0)) == opened(tmp_path, models, selection)


def test_the_only_pair_with_work_comes_first_and_opens(tmp_path):
    for case, models in {"c1": ("m1", "m2"), "c2": ("m2", "m3")}.items():
        add_case(tmp_path, case)
        add_answers(tmp_path, {case: {model: model for model in models}})
    assert only_open_pair(progress(tmp_path), Selection()) is None
    assert progress(tmp_path, case="c2") == [(("m2", "m3"), 1, 1, 0, 0)]
    finish(sit(tmp_path), "m1")
    pairs = progress(tmp_path)
    assert pairs == [(("m2", "m3"), 1, 1, 0, 0), (("m1", "m2"), 1, 0, 0, 0)]
    assert only_open_pair(pairs, Selection()) == ("m2", "m3")
    assert only_open_pair(pairs, Selection(guided=True)) is None
    finish(sit(tmp_path, reviewer="r2"), "m2")
    assert only_open_pair(progress(tmp_path), Selection()) is None
    assert only_open_pair(progress(tmp_path, disputed=True), Selection(disputed=True)) == ("m1", "m2")


def test_a_second_start_reads_only_what_changed(tmp_path, monkeypatch):
    for number in range(WORTH_KEEPING):
        os.utime(add_case(tmp_path, f"c{number}"), (1, 1))
    add_answers(tmp_path, {f"c{number}": {"m1": "a", "m2": "b"} for number in range(WORTH_KEEPING)})
    progress(tmp_path)
    finish(sit(tmp_path, case="c7"), "m1")
    read, evidence = [], Workspace.evidence
    monkeypatch.setattr(
        Workspace, "evidence", lambda self, case: read.append(case.id) or evidence(self, case)
    )
    assert (progress(tmp_path)[0].left, read) == (WORTH_KEEPING - 1, ["c7"])
