import json

import pytest

from reviewtui.records import Confabulation, Mark
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from tests.support import add_answers, add_case, cards, run, write
from tests.ui.driving import reviewing


def scored(root, table, **case):
    """`table` gives each case a sign for m1, m2 and so on: + passed, - failed, ? unread, ! made up."""
    for case_id, signs in table.items():
        add_case(root, case_id, **case)
        add_answers(root, {case_id: {f"m{n}": f"text {n}" for n in range(1, len(signs) + 1)}})
        workspace = Workspace(root)
        evidence = workspace.evidence(workspace.cases[case_id])
        for (_, answer), sign in zip(sorted(evidence.answers.items()), signs, strict=True):
            mark = Mark(ref=answer.ref, by="r2", criterion="right", met=sign == "+")
            invention = Confabulation(ref=answer.ref, by="r2", quote="text")
            workspace.record(evidence, {"?": [], "!": [invention]}.get(sign, [mark]))


async def test_a_retired_case_leaves_the_work_without_a_warning(tmp_path):
    scored(tmp_path, {"c1": "+-"})
    scored(tmp_path, {"c2": "!??"}, retired=True)
    scored(tmp_path, {"c3": "??"}, retired=True, category="old")
    add_case(tmp_path, "c4", variant_of="c2", variant="wording")
    (card,) = cards(tmp_path).values()
    assert [row["id"] for row in card["rows"]] == ["c1", "c4"]
    assert [model["name"] for model in card["models"]] == ["m1", "m2"]
    assert "0 errors, 0 warnings" in run(tmp_path, "lint").stdout
    status = run(tmp_path, "status").stdout
    assert "Retired: c2, c3" in status and "deleted" not in status
    assert [model["disqualified"] for model in card["models"]] == [True, False]
    assert "in c2 (a retired case)" in run(tmp_path, "scorecard").stdout
    compared = run(tmp_path, "compare", "m1", "--against", "m2", "--gate", expect=3).stdout
    assert "Stay with m2  m1 confabulated" in compared and compared.count("c2") == 1
    assert "in c2 (a retired case)" in compared
    run(tmp_path, "export", "cards")
    assert "text 1" in (tmp_path / "cards/evidence/c2/m1.md").read_text()
    assert "a retired case" in run(tmp_path, "export", "-", "--format", "html").stdout
    ask = ("run", "m9", "--base-url", "http://127.0.0.1:9", "--dry-run")
    assert "2 answers to ask" in run(tmp_path, *ask).stdout
    for command in ((*ask, "--case", "c2"), ("review", "--case", "c2"), ("scorecard", "--category", "old")):
        assert "is retired" in run(tmp_path, *command, expect=2).stderr
    async with reviewing(tmp_path) as screen:
        assert "1 of 1" in await screen.press("o")


@pytest.mark.parametrize("guided", [False, True])
def test_a_case_that_retires_during_a_review_leaves_the_queue(tmp_path, guided):
    scored(tmp_path, {"c1": "??", "c2": "??"})
    workspace = Workspace(tmp_path)
    session = Session(workspace, ["m1", "m2"], Selection(guided=guided))
    add_case(tmp_path, retiring := session.pairing.case.id, retired=True)
    workspace.reload()
    session.refresh()
    assert [entry.case for entry in session.queue] == list({"c1", "c2"} - {retiring})


def test_a_retired_case_imports_and_exports_whole(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    scored(first, {"c1": "+-"})
    before = Workspace(first).cases["c1"].prompt_hash
    add_case(first, "c1", retired=True)
    assert Workspace(first).cases["c1"].prompt_hash == before
    write(first / "answers/m3/c1.md", "late")
    run(first, "import", "answers")
    assert "Every case is retired" in run(first, "scorecard").stderr
    exported = run(first, "export", "-", "--format", "jsonl").stdout
    assert [json.loads(line)["type"] for line in exported.splitlines()].count("answer") == 3
    assert "late" in run(first, "export", "-", "--format", "jsonl", "--model", "m3").stdout
    (second / "cases").mkdir(parents=True)
    run(second, "import", write(tmp_path / "all.jsonl", exported))
    assert Workspace(second).cases["c1"].retired
    add_case(first, "c1", retired=False)
    assert [model["passed"] for model in cards(first)["general"]["models"]] == [1, 0, 0]


def test_a_card_names_the_cases_that_tell_no_models_apart(tmp_path):
    scored(tmp_path, {"c1": "+++", "c2": "---", "c3": "++-", "c4": "++?", "c5": "+", "c6": "-!"})
    for models in ((), ("m1", "m2")):
        card = cards(tmp_path, *models)["general"]
        assert (card["all_passed"], card["all_failed"]) == (["c1"], ["c2", "c6"])
    said = " ".join(run(tmp_path, "scorecard").stdout.split())
    assert "passed c1." in said and "'retired: true'" in said
    workspace = Workspace(tmp_path)
    (card,) = scorecards(
        workspace.all_evidence(), workspace.settings.thresholds, shown=lambda case, _: case == "c2"
    )
    assert (card.all_passed, card.all_failed) == ([], ["c2"])


def test_a_model_is_still_stopped_early_on_a_card_without_the_leader(tmp_path):
    scored(tmp_path, {"c1": "+-", "c2": "++", "c3": "+?"})
    assert cards(tmp_path, "m2")["general"]["models"][0]["out_of_reach"]
    said = " ".join(run(tmp_path, "scorecard", "m2").stdout.split())
    assert "stopped early, so with no rate: m2 (" in said and "50%" not in said and "not on this card" in said
