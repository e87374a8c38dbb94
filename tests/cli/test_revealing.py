"""Outside the review, nothing tells who wrote an answer that waits for marks."""

import pytest

from reviewtui.records import Confabulation, Mark, Reveal
from reviewtui.store.workspace import Workspace
from tests.endpoint import Server, completion, prompt_of
from tests.support import add_answers, add_case, run, write
from tests.ui.driving import stored
from tests.ui.review.sessions import finish, focus, sit

REPORTS = [
    ("scorecard",),
    ("compare", "m2"),
    ("audit",),
    ("export", "-", "--format", "html"),
    ("export", "cards"),
]


def built(root, authors):
    """Each case has a good answer and a bad one, which was cut off. `authors` wrote the bad ones."""
    write(root / "reviewtui.yaml", "current: m1")
    for case_id, bad in zip(("c1", "c2"), authors, strict=True):
        add_case(root, case_id, prompt=case_id, checks={"mechanical": {"contains": f"good {case_id}"}})
        add_answers(root, {case_id: {bad: "I am Claude, and bad"}}, finish_reason="length", cost=2)
        add_answers(root, {case_id: {"m1" if bad == "m2" else "m2": f"good {case_id}"}}, cost=1)
    run(root, "check")
    workspace = Workspace(root)
    for each, bad in zip(workspace.all_evidence(), authors, strict=True):
        ref = each.answers[bad, 1].ref
        judged = {"ref": ref, "by": "j1", "judge": True}
        workspace.record(
            each, [Confabulation(**judged, quote="bad"), Mark(**judged, criterion="right", met=False)]
        )
    return root


def output(root, *command):
    printed = run(root, *command).stdout
    pages = sorted((root / "cards").rglob("*.md"))
    return printed + "".join(f"{page.relative_to(root)}\n{page.read_text()}" for page in pages)


@pytest.mark.parametrize("command", REPORTS)
def test_the_output_is_the_same_whoever_wrote_which_until_it_is_revealed(tmp_path, command):
    roots = [built(tmp_path / order[0] / "work", order) for order in (("m1", "m2"), ("m2", "m1"))]
    assert output(roots[0], *command) == output(roots[1], *command)
    assert stored(roots[0], Reveal) == [] and sit(roots[0]).is_blind
    revealed = output(roots[0], *command, "--reveal")
    assert revealed != output(roots[1], *command, "--reveal")
    assert len(stored(roots[0], Reveal)) == 2 and not sit(roots[0]).is_blind
    assert output(roots[0], *command) == revealed


def test_a_finished_case_is_named_and_a_program_gets_everything(tmp_path):
    root = built(tmp_path, ("m2", "m1"))
    assert "fails 'contains good c1'" in run(root, "compare", "m2", "--gate", expect=3).stdout
    assert "fails 'contains good c1'" in run(root, "compare", "m2", "--json").stdout
    finish(sit(root, case="c1"), "m1")
    printed = run(root, "compare", "m2").stdout
    assert "c1" in printed and "c2" not in printed and "pending answer: 1 better" in printed
    assert stored(root, Reveal) == stored(root, Reveal, "c2") == []


@pytest.mark.parametrize("command", [("audit", "--receipts", "c1"), ("export", "cards", "--model", "m1")])
def test_a_command_that_asks_for_names_is_recorded(tmp_path, command):
    run(built(tmp_path, ("m2", "m1")), *command)
    assert not sit(tmp_path, case="c1").is_blind


def test_a_quote_is_always_shown_and_is_recorded_while_its_case_waits(tmp_path):
    focus(sit(built(tmp_path, ("m2", "m1")), case="c1"), "m2").marking.confabulate("and bad")
    assert "and bad" in run(tmp_path, "scorecard").stdout
    assert [each.ref.model for each in stored(tmp_path, Reveal)] == ["m2"]


def test_a_run_names_a_cut_off_answer_only_where_nobody_will_review_it(tmp_path):
    add_case(tmp_path, "by-eye", prompt="one")
    add_case(tmp_path, "checked", prompt="two", by_eye=(), checks={"mechanical": {"contains": "x"}})
    with Server(
        lambda body: completion(prompt_of(body), "length" if body["model"] == "m1" else "stop")
    ) as server:
        done = run(tmp_path, "run", "m1", "m2", "--base-url", server.url)
    assert "by-eye" not in done.stdout + done.stderr
    assert "1 cut off: checked." in done.stdout and "Among the answers to review: 1 cut off." in done.stdout


def test_a_model_is_not_given_away_before_its_rival_is_run(tmp_path):
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "Half an ans"}}, finish_reason="length")
    assert "c1" not in run(tmp_path, "scorecard").stdout and stored(tmp_path, Reveal) == []
    assert "Half an ans" in run(tmp_path, "export", "-", "--format", "html").stdout
    add_answers(tmp_path, {"c1": {"m2": "A whole answer."}})
    assert not sit(tmp_path).is_blind


def test_a_warning_about_one_answer_names_no_model(tmp_path):
    add_case(tmp_path, "c1")
    with Server(
        lambda body: completion("So", "MALFORMED_FUNCTION_CALL" if body["model"] == "m1" else "stop")
    ) as server:
        said = run(tmp_path, "run", "m1", "m2", "--base-url", server.url).stderr
    assert "\nAn endpoint could not read a tool call" in said
