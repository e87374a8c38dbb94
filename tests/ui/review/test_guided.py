import os
import random
from statistics import fmean

import pytest

from reviewtui.cases.settings import Thresholds
from reviewtui.files.cache import WORTH_KEEPING
from reviewtui.records import Preference, Reveal
from reviewtui.scoring.decision import decision_on
from reviewtui.scoring.results import Results
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.seen import knows_author
from reviewtui.ui.review.selection import NothingToReview, Selection
from reviewtui.ui.review.session import Session
from tests.support import add_answers, add_case, needs_sandbox, run, write
from tests.ui.review.sessions import focus
from tests.ui.review.simulated import (
    InMemory,
    answers_in,
    card_of,
    deal,
    full_pick,
    is_ever_proven,
    picked,
    review,
    review_restlessly,
    score,
)

SPREAD = {"a": 0.9, "b": 0.75, "c": 0.6, "d": 0.45, "e": 0.3}


def plain_cases(root, count):
    for number in range(count):
        add_case(root, f"c{number}", prompt=f"Why {number}?")
    return InMemory(root)


def mixed_cases(root, *, check_alone=True):
    """Criteria alone, with a check, a check alone, and variants."""
    check = {"mechanical": [{"contains": "x"}]}
    for number in range(3):
        add_case(root, f"c{number}", prompt=f"Why {number}?", by_eye=("right", "brief"))
    add_case(root, "checked", prompt="Checked?", checks=check)
    add_case(root, "only", prompt="Only?", by_eye=() if check_alone else ("right",), checks=check)
    add_case(root, "v1", variant_of="c0", variant="wording")
    workspace = InMemory(root)
    workspace.require_valid()
    return workspace


def on_disk(root, **verdicts):
    """One letter a case: p passes, f fails."""
    for number, column in enumerate(zip(*verdicts.values(), strict=True)):
        add_case(root, f"c{number}", prompt=f"Why {number}?")
        texts = [f"{'pass' if each == 'p' else 'fail'} {at}" for at, each in enumerate(column)]
        add_answers(root, {f"c{number}": dict(zip(verdicts, texts, strict=True))})
    return Workspace(root)


def sit(root, models):
    return Session(Workspace(root), models, Selection(guided=True))


@pytest.mark.parametrize(("judge", "most"), [(None, 0.48), (0.85, 0.37)])
def test_it_reads_under_half_of_five_models_answers(tmp_path, judge, most):
    workspace, read = plain_cases(tmp_path, 40), []
    for seed in range(20):
        deal(workspace, SPREAD, seed, judge=judge)
        read.append(len(answers_in(review(workspace, SPREAD, guided=True))))
    assert 0.25 < fmean(read) / 200 <= most


def random_world(seed):
    chance = random.Random(seed)
    rates = {model: chance.choice([0.15, 0.5, 0.8, 0.8, 1]) for model in "abcd"[: chance.randint(2, 4)]}
    choices = {"repeats": [1, 2], "missing": [0, 0, 0.2], "fatal": [0, 0.04], "alike": [0, 0.5]}
    choices["judge"] = [None, 0.85, 0, 0]
    return rates, {name: chance.choice(values) for name, values in choices.items()}


def picks_of_both(workspace, seed):
    rates, options = random_world(seed)
    deal(workspace, rates, seed, **options)
    review_restlessly(workspace, rates, seed)
    return picked(workspace), full_pick(workspace, rates, seed, **options)


@pytest.mark.parametrize("settings", ["", "current: a", "categories: {general: {pass_at: 50}}"])
def test_no_judge_slip_or_break_changes_the_pick(tmp_path, settings):
    write(tmp_path / "reviewtui.yaml", settings)
    # A decision waits for no preference where checks alone decide, though a full review gives one.
    workspace = mixed_cases(tmp_path, check_alone="current" not in settings)
    picks = [picks_of_both(workspace, seed) for seed in range(40)]
    assert [seed for seed, (guided, full) in enumerate(picks) if guided != full] == []
    assert len(set(picks)) > 3


@pytest.mark.parametrize("options", [{}, {"repeats": 2, "fatal": 0.03}, {"repeats": 2, "missing": 0.35}])
def test_the_pick_is_a_full_reviews(tmp_path, options):
    workspace = mixed_cases(tmp_path)
    for seed in range(15):
        rates = {"a": 0.8, "b": 0.8, "c": 0.5}
        full = full_pick(workspace, rates, seed, **options)
        deal(workspace, rates, seed, **options)
        review(workspace, rates, guided=True)
        card = card_of(workspace)
        assert (card.pick and card.pick.model) == full, seed
        assert all(model.stopped_early for model in card.models if model.waiting.unreviewed), seed


def test_equal_models_are_seldom_proven_by_a_one_sided_judge(tmp_path):
    workspace = plain_cases(tmp_path, 16)
    assert sum(is_ever_proven(workspace, {"a": 0.5, "b": 0.5}, seed) for seed in range(20)) <= 1


@pytest.mark.parametrize("rates", [{"old": 0.7, "new": 0.7}, {"old": 0.1, "new": 0.95, "third": 0.9}])
def test_compare_is_decided_at_the_end(tmp_path, rates):
    if "third" in rates:
        write(tmp_path / "reviewtui.yaml", "current: old")
    workspace, reached = mixed_cases(tmp_path), set()
    for seed in range(40):
        deal(workspace, rates, seed, repeats=2, fatal=0.03)
        review(workspace, rates, guided=True, old_then_new="third" not in rates)
        results = Results(workspace.all_evidence(), 100)
        reached |= {decision_on("general", results, Thresholds(), new, "old").decision for new in rates}
    assert "undecided" not in reached and reached >= {"switch", "promising", "stay"}


@needs_sandbox
@pytest.mark.parametrize("has_other", [True, False])
def test_a_switch_by_checks_waits_until_a_suspect_was_on_screen(tmp_path, has_other):
    for number in range(9):
        add_case(
            tmp_path,
            f"c{number}",
            prompt=f"Why {number}?",
            by_eye=(),
            checks={"mechanical": {"contains": "import"}},
        )
        write(
            tmp_path / f"answers/new/c{number}.md",
            "```python\nimport csv\n" + "csv.strict_headers()\n" * (not number) + "```",
        )
        if number or has_other:
            write(tmp_path / f"answers/old/c{number}.md", "No.")
    assert "Found 1 suspect" in run(tmp_path, "import", "answers").stderr
    compare, chats = ("compare", "new", "--against", "old"), ("export", "-", "--format", "chats")
    card = run(tmp_path, "scorecard").stdout
    assert "new is ahead so far" in card and "Nobody has looked at the suspects in 1 answer" in card
    done = run(tmp_path, *compare)
    assert "needs a look" in done.stdout and "Next: reviewtui review --guided old new" in done.stderr
    assert (
        "strict_headers" not in (done := run(tmp_path, *chats)).stdout
        and "1 row with a suspect" in done.stderr
    )
    session = Session(Workspace(tmp_path), ["old", "new"], Selection(guided=True, old_then_new=True))
    assert (session.pairing.case.id, session.pairing.is_pair) == ("c0", has_other)
    session.marking.score_row(True, True)
    assert session.onward() is None
    assert "Switch to new" in run(tmp_path, *compare).stdout
    assert "strict_headers" in run(tmp_path, *chats).stdout


def test_a_confabulation_in_a_retired_case_keeps_its_model_out(tmp_path):
    on_disk(tmp_path, a="ppp", b="ppf")
    session = focus(sit(tmp_path, "ab"), "a")
    session.marking.confabulate("pass")
    add_case(tmp_path, session.pairing.case.id, retired=True)
    shown = review(Workspace(tmp_path), "ab", guided=True)
    assert [[ref.model for ref in each.refs] for each in shown] == [["b"], ["b"]]


def test_a_stopped_model_is_marked_and_returns_if_the_leader_falls(tmp_path):
    workspace = on_disk(tmp_path, a="pppppp", b="ffffff", c="ffffff")
    session = sit(tmp_path, "abc")
    score(session)
    while (position := session.onward()) is not None:
        session.go_to(position)
        score(session)
    assert (
        position,
        session.queue.progress(session.cursor.position)[0],
        session.queue.finished_repeats(),
    ) == (None, "nothing left", None)
    card = card_of(workspace)
    assert [each.out_of_reach for each in card.models] == [False, True, True]
    stopped = [each for each in card.models if each.pending]
    assert stopped
    assert all(each.stopped_early and not each.candidate for each in stopped)
    assert (card.pick.model, card.pick.basis) == ("a", "leading")
    session.go_to(next(at for at, entry in enumerate(session.queue) if "a" in entry.models))
    focus(session, "a").marking.confabulate("pass")
    session.go_to(session.onward())
    assert "a" not in [ref.model for ref in session.pairing.refs]
    assert session.queue.unread == sum(each.pending for each in stopped)


def test_a_lone_answer_stays_blind_and_preferences_prove_nothing(tmp_path):
    workspace = on_disk(tmp_path, a="ppp", b="ppp", c="ppp")
    assert {pairing.is_pair for pairing in review(workspace, "abc", guided=True)} == {True, False}
    for evidence in workspace.all_evidence():
        assert not evidence.labels(Reveal)
        assert not any(knows_author(evidence, "r1", answer.ref) for answer in evidence.answers.values())
        assert all(each.blind and not each.shuffled for each in evidence.labels(Preference))


def test_it_resumes_on_a_half_scored_screen_and_skips_none(tmp_path):
    workspace = on_disk(tmp_path, a="ppp", b="ppp", c="ppp")
    for case in workspace.cases:
        add_case(tmp_path, case, by_eye=("right", "brief"))
    session = sit(tmp_path, "abc")
    session.marking.score_row(True, False)
    assert session.onward() == session.cursor.position
    again = sit(tmp_path, "abc")
    assert (again.pairing.case, again.pairing.refs, again.cursor.row) == (
        session.pairing.case,
        session.pairing.refs,
        1,
    )
    assert again.queue.finished_repeats() == set()


def test_undo_goes_back_a_screen_and_changes_what_comes_next(tmp_path):
    on_disk(tmp_path, a="ppp", b="ppp", c="ppp")
    session = sit(tmp_path, "abc")
    first = session.pairing.case
    session.marking.score_row(False, False)
    session.go_to(session.onward())
    assert (session.pairing.case, session.pairing.is_pair, session.queue.unread) == (first, False, 7)
    assert session.undo()
    assert (session.cursor.position, session.queue.unread, session.onward()) == (0, 9, 0)
    session.marking.score_row(True, True)
    session.go_to(session.onward())
    assert session.pairing.is_pair
    assert session.pairing.case != first


def test_what_a_colleague_scored_is_not_asked(tmp_path):
    workspace = on_disk(tmp_path, a="ppp", b="fpf")
    review(Workspace(tmp_path, "r2"), ["a"])
    assert {ref.model for pairing in review(workspace, "ab", guided=True) for ref in pairing.refs} == {"b"}
    with pytest.raises(NothingToReview):
        sit(tmp_path, "ab")


def test_a_new_version_costs_only_its_changed_answers(tmp_path):
    review(on_disk(tmp_path, old="ppffp"), ["old"])
    add_answers(tmp_path, {f"c{n}": {"new": "fail 0" if n == 3 else "pass 0"} for n in range(5)})
    workspace = Workspace(tmp_path)
    assert [(each.case.id, each.is_pair) for each in review(workspace, ["old", "new"], guided=True)] == [
        ("c2", False)
    ]
    assert picked(workspace) == "new"


def test_a_large_workspace_resumes_from_its_index(tmp_path):
    on_disk(tmp_path, a="pp", b="pp")
    for number in range(WORTH_KEEPING):
        os.utime(add_case(tmp_path, f"unanswered{number}"), (0, 0))
    first = sit(tmp_path, "ab")
    assert sit(tmp_path, "ab").pairing.case == first.pairing.case
    score(first)
    again = sit(tmp_path, "ab")
    assert (again.queue.unread, again.pairing.case == first.pairing.case) == (2, False)


def test_a_limit_ends_the_sitting(tmp_path):
    workspace = on_disk(tmp_path, a="ppppp", b="ppppp")
    assert [len(review(workspace, "ab", guided=True, limit=2)) for _ in range(4)] == [2, 2, 1, 0]
