"""A text that was scored is not asked again, whichever model wrote it."""

import json
import random

import pytest

from reviewtui.records import Confabulation, Hedge, Label, Mark, Note
from reviewtui.scoring.audit import audit_of
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, run, write
from tests.ui.review.sessions import favour, finish, focus, outcomes, sit


@pytest.fixture
def root(tmp_path):
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "same", "m2": "other"}})
    return tmp_path


def add_twin(root, model="m3"):
    add_answers(root, {"c1": {model: "same"}})


def labels(root, kind, model):
    [evidence] = Workspace(root).all_evidence()
    return [label for label in evidence.labels(kind) if label.ref.model == model]


def test_opening_copies_every_label_and_names_its_source(root):
    session = focus(finish(sit(root), "m1"), "m1")
    session.marking.toggle_hedge()
    session.marking.write_note("terse")
    add_twin(root)
    session = sit(root, ("m1", "m3"))
    assert session.pairing.preference.winner == "tie"
    assert (
        session.queue.news
        == "Copied your marks to 1 with texts that you have scored. Nothing is left to read."
    )
    assert [labels(root, kind, "m3")[0].copied_from.model for kind in (Mark, Hedge, Note)] == ["m1"] * 3
    assert outcomes(root) == ["pass", "fail", "pass"]
    assert sit(root, ("m1", "m3")).workspace.store.appends == 0
    assert not sit(root, ("m1", "m3"), "r2").pairing.finished


@pytest.mark.parametrize("revealed", [False, True])
def test_a_preference_carries_over_with_its_blindness(root, revealed):
    session = sit(root)
    if revealed:
        session.marking.reveal()
    finish(session, "m1")
    add_twin(root)
    session = sit(root, ("m2", "m3"))
    assert session.pairing.finished and not session.pairing.revealed
    assert (session.pairing.preference.lean("m3"), session.pairing.preference.blind) == (1, not revealed)
    assert session.is_blind is not revealed


def test_a_sitting_keeps_a_third_model_in_step(root):
    add_twin(root)
    finish(sit(root), "m1")
    assert outcomes(root) == ["pass", "fail", "pass"]
    session = sit(root, ("m2", "m3"))
    favour(session, "m2")
    assert outcomes(root) == ["fail", "pass", "fail"]
    session.undo()
    assert outcomes(root) == ["pass", "fail", "pass"]


def test_a_confabulation_follows_its_text_and_so_does_its_withdrawal(root):
    focus(sit(root), "m1").marking.confabulate("same")
    add_twin(root)
    add_answers(root, {"c1": {"m1": "mended"}})
    session = focus(sit(root, ("m2", "m3")), "m3")
    assert outcomes(root)[2] == "fatal"
    session.marking.withdraw_confabulation("same")
    sit(root, ("m2", "m3"))
    assert not labels(root, Confabulation, "m1") and not labels(root, Confabulation, "m3")


def test_a_copy_follows_a_source_that_an_import_changed(root):
    add_twin(root)
    finish(sit(root), "m1")
    mark = {"type": "mark", "case": "c1", "model": "m1", "criterion": "right", "met": False, "reviewer": "r1"}
    run(root, "import", write(root / "marks.jsonl", json.dumps(mark)))
    sit(root, ("m2", "m3"))
    assert outcomes(root) == ["fail", "fail", "fail"]


def test_a_different_mark_of_ones_own_is_kept(root):
    finish(sit(root), "m1")
    add_twin(root)
    workspace = Workspace(root)
    [evidence] = workspace.all_evidence()
    workspace.record(
        evidence, [Mark(ref=evidence.answers["m3", 1].ref, by="r1", criterion="right", met=False)]
    )
    sit(root, ("m2", "m3"))
    finish(sit(root), "m1", "m2")
    assert outcomes(root) == ["pass", "pass", "fail"]


def test_equal_texts_take_one_set_of_marks_and_tie(root):
    add_twin(root)
    session = sit(root, ("m1", "m3"))
    favour(session, "m1")
    assert (session.cursor.row, outcomes(root)) == (0, ["pending"] * 3)
    session.marking.score_focused(True)
    assert session.pairing.finished and outcomes(root) == ["pass", "pending", "pass"]
    session.undo()
    assert sit(root, ("m1", "m3")).pairing.preference is None
    session.marking.score_row(False, False)
    assert session.pairing.finished and outcomes(root) == ["fail", "pending", "fail"]


def test_with_no_criteria_an_unread_text_is_still_shown(tmp_path):
    add_case(tmp_path, "c1", by_eye=())
    add_answers(tmp_path, {"c1": {"m1": "same", "m2": "other", "m3": "same"}})
    assert not sit(tmp_path, ("m1", "m3")).pairing.finished
    finish(sit(tmp_path), "m1")
    assert sit(tmp_path, ("m1", "m3")).pairing.finished


def test_an_answer_to_another_wording_is_not_equal(root):
    add_answers(root, {"c1": {"m1": "same"}}, prompt_hash=Workspace(root).cases["c1"].prompt_hash)
    finish(sit(root), "m1")
    add_case(root, "c1", prompt="How?")
    add_twin(root)
    assert not sit(root, ("m2", "m3")).pairing.finished
    assert outcomes(root)[1:] == ["pending", "stale"]


def test_copies_add_nothing_to_agreement(root):
    for reviewer in ("r1", "r2"):
        finish(sit(root, reviewer=reviewer), "m1")
    before = audit_of(Workspace(root).all_evidence()).reviewers
    add_twin(root)
    for reviewer in ("r1", "r2"):
        assert all(sit(root, (model, "m3"), reviewer).pairing.finished for model in ("m1", "m2"))
    assert audit_of(Workspace(root).all_evidence()).reviewers == before


def test_commands_say_what_waits_and_copies_survive_an_export(root, tmp_path_factory):
    finish(sit(root), "m1")
    answer = write(
        root / "new.jsonl", json.dumps({"type": "answer", "case": "c1", "model": "m3", "text": "same"})
    )
    me, said = {"REVIEWTUI_REVIEWER": "r1"}, "1 answer equals one that you have scored."
    for command in (["import", answer], ["scorecard"], ["compare", "m3", "--against", "m1"]):
        assert said in run(root, *command, env=me).stderr
    assert "Nothing is left to read." in run(root, "review", "m1", "m3", env=me).stderr
    assert said not in run(root, "scorecard", env=me).stderr
    run(root, "export", "all.jsonl", "--format", "jsonl")
    other = tmp_path_factory.mktemp("other")
    assert "not read" not in run(other, "import", root / "all.jsonl").stderr
    assert labels(other, Mark, "m3")[0].copied_from == labels(root, Mark, "m1")[0].ref


@pytest.mark.parametrize("seed", range(10))
def test_equal_texts_never_drift_apart(root, seed):
    chance, models = random.Random(seed), ["m1", "m2"]
    for turn in range(6):
        if turn % 2:
            models.append(f"m{turn + 2}")
            add_answers(root, {"c1": {models[-1]: chance.choice(["same", "other"])}})
        session = sit(root, chance.sample(models, 2))
        for _ in range(6):
            session.cursor.side, session.cursor.row = chance.randrange(2), 0
            keys = [session.undo, session.redo, session.marking.clear_row, session.marking.toggle_hedge]
            keys += [
                lambda session=session: session.marking.withdraw_confabulation(chance.choice("ef")),
                lambda session=session: session.marking.confabulate(chance.choice("ef"), chance.choice("xy")),
            ]
            keys += [lambda session=session: session.marking.score_focused(chance.random() < 0.5)] * 3
            chance.choice(keys)()
    for model in models[1:]:
        sit(root, ("m1", model))
    by_text = {}
    for model in models:
        own = [each for each in labels(root, Label, model) if isinstance(each, Mark | Hedge | Confabulation)]
        [evidence] = Workspace(root).all_evidence()
        verdicts = {
            (type(each), *(getattr(each, name, None) for name in ("met", "quote", "note"))) for each in own
        }
        assert by_text.setdefault(evidence.answers[model, 1].text, verdicts) == verdicts
