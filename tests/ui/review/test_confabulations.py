import csv
import io
import json

import pytest

from reviewtui.records import Confabulation, Mark
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.opinions import opinions_on
from tests.support import add_answers, add_case, cards, run
from tests.ui.review.sessions import finish, focus, sit

WHY = {"Use undoall.": "no such flag", "It is in POSIX.": "it is not", "Since 1999.": "git is from 2005"}
TEXT = " ".join(WHY)


def standing(root, model="m2"):
    [evidence] = Workspace(root).all_evidence()
    return {each.quote: each.note for each in evidence.labels(Confabulation) if each.ref.model == model}


@pytest.fixture
def session(tmp_path):
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "Use reset.", "m2": TEXT, "m3": TEXT}})
    session = focus(finish(sit(tmp_path), "m1"), "m2")
    for quote, why in WHY.items():
        session.marking.confabulate(quote, why)
    return session


def test_each_quote_is_changed_and_withdrawn_alone_on_every_equal_text(session, tmp_path):
    assert standing(tmp_path) == standing(tmp_path, "m3") == WHY
    session.marking.confabulate("Since 1999.", " wrong year ")
    session.marking.confabulate("Since 1999.", "wrong year")
    assert standing(tmp_path) == standing(tmp_path, "m3") == WHY | {"Since 1999.": "wrong year"}
    session.undo()
    session.marking.withdraw_confabulation("Use undoall.")
    assert [*standing(tmp_path)] == [*standing(tmp_path, "m3")] == [*WHY][1:]
    session.undo()
    assert standing(tmp_path) == standing(tmp_path, "m3") == WHY


def test_a_later_equal_text_takes_the_reasons(session, tmp_path):
    add_answers(tmp_path, {"c1": {"m4": TEXT}})
    sit(tmp_path, ("m1", "m4"))
    assert standing(tmp_path, "m4") == WHY


def test_quoting_again_keeps_a_reason_that_the_screen_hides(session, tmp_path):
    add_answers(tmp_path, {"c1": {"m4": "Use revert."}})
    other = focus(sit(tmp_path, ("m2", "m4")), "m2")
    other.marking.confabulate("Since 1999.")
    assert standing(tmp_path) == WHY and other.pairing.is_fatal(other.cursor.side)


def test_undo_keeps_a_reason_from_another_window(session, tmp_path):
    focus(sit(tmp_path), "m2").marking.confabulate("Since 1999.", "later")
    assert session.undo().startswith("Not undone") and standing(tmp_path)["Since 1999."] == "later"


@pytest.mark.parametrize(
    "command",
    [
        ["scorecard", "m1", "m2"],
        ["scorecard", "m1", "m2", "--json"],
        ["compare", "m2", "--against", "m1"],
        ["compare", "m1", "--against", "m2", "--json"],
        ["audit", "--receipts", "c1"],
        *(["export", "-", "--format", each] for each in ("html", "csv", "jsonl", "preferences")),
    ],
)
def test_every_report_has_every_quote_with_its_reason(session, tmp_path, command):
    said = run(tmp_path, *command).stdout
    assert [each for pair in WHY.items() for each in pair if each not in said] == []


def test_the_markdown_card_has_them_too(session, tmp_path):
    run(tmp_path, "export", "cards", "--reveal")
    said = "".join(path.read_text() for path in (tmp_path / "cards").glob("*.md"))
    assert [each for pair in WHY.items() for each in pair if each not in said] == []


def test_the_audit_counts_answers_and_lists_every_quote(session, tmp_path):
    evidence = session.pairing.evidence
    judge = {"ref": evidence.answers["m2", 1].ref, "by": "j", "judge": True}
    flags = [Confabulation(quote=quote, reason=why, **judge) for quote, why in WHY.items()]
    session.workspace.record(evidence, [Mark(criterion="right", met=False, **judge), *flags])
    [found] = json.loads(run(tmp_path, "audit", "--json").stdout)["judges"]
    [examples] = [each["receipts"] for each in found["findings"] if each["kind"] == "invention"]
    assert found["inventions_found"] == {"count": 1, "of": 1, "interval": [0.025, 1]}
    assert [each["said"].splitlines() for each in examples] == [sorted(WHY)]


def test_compare_quotes_both_models_when_both_confabulate(session, tmp_path):
    said = run(tmp_path, "compare", "m3", "--against", "m2").stdout
    assert all(f"{model} confabulated in c1, marked by r1: it is not" in said for model in ("m2", "m3"))


def test_three_quotes_are_one_answer(session, tmp_path):
    focus(sit(tmp_path, reviewer="r2"), "m2").marking.confabulate("Since 1999.")
    model = next(each for each in cards(tmp_path)["general"]["models"] if each["name"] == "m2")
    assert (model["scored"], model["confabulated"], len(model["confabulations"])) == (1, 1, 4)
    assert run(tmp_path, "scorecard", "m1", "m2").stdout.count("m2 confabulated in c1") == 4
    run(tmp_path, "export", "cards")
    assert "0/1, 1 confabulated" in (tmp_path / "cards" / "index.md").read_text()
    page = run(tmp_path, "export", "-", "--format", "html", "--model", "m2").stdout
    assert page.count("Confabulation, marked by") == 4
    rows = csv.DictReader(io.StringIO(run(tmp_path, "export", "-", "--format", "csv").stdout))
    row = next(each for each in rows if each["model"] == "m2")
    assert sorted(row["confabulations"].splitlines()) == sorted(WHY)
    [changed] = json.loads(run(tmp_path, "compare", "m2", "--against", "m1", "--json").stdout)["categories"]
    assert changed["worse"][0]["why"].startswith('confabulates "It is in POSIX." and 2 more quotes')


def test_a_repeat_with_the_same_text_is_another_answer(session, tmp_path):
    add_answers(tmp_path, {"c1": {"m1": "Use reset.", "m2": TEXT}}, repeat=2)
    sit(tmp_path)
    printed = run(tmp_path, "scorecard", "m1", "m2").stdout
    assert "✖ confabulated ×2" in printed and printed.count("m2 confabulated in c1") == 3


def test_a_colleague_reads_the_reason_with_names_masked(session, tmp_path):
    session.marking.confabulate("Since 1999.", "I am Claude")
    said = [each.says for each in opinions_on(sit(tmp_path, reviewer="r2").pairing, colleagues=True)]
    assert any(each.endswith("“Since 1999.” (I am ▒▒▒▒▒)") for each in said)
