import random
import re
from urllib.parse import unquote

import pytest

from reviewtui.scoring.audit import kappa
from tests.models.judging import (
    MODELS,
    always_first,
    audit_of,
    build,
    fair,
    invention,
    judge,
    judges_of,
    load,
    mark,
    passes_everything,
    preference,
    truth,
)
from tests.support import add_answers, add_case, run


def kinds(voter):
    return {each["kind"]: each["receipts"] for each in voter["findings"]}


def test_kappa_is_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    chance = random.Random(1)
    for labels in [(True, False), (1, 0, -1)] * 20:
        ones = chance.choices(labels, k=40)
        others = [one if chance.random() < 0.5 else chance.choice(labels) for one in ones]
        expected = metrics.cohen_kappa_score(ones, others)
        assert kappa(list(zip(ones, others, strict=True))) == pytest.approx(expected, abs=1e-4)
    assert kappa([]) is kappa([(True, True)]) is None


def test_only_a_fair_judge_earns_trust(tmp_path):
    build(tmp_path, 16)
    judge(tmp_path, fair, name="fair")
    assert judges_of(tmp_path)["fair"]["trust"] == "unknown"
    assert "too few to tell" in " ".join(run(tmp_path, "audit").stdout.split())
    load(tmp_path, [label for number in range(16) for label in truth(number, reviewer="r1")])
    judge(tmp_path, always_first, name="first")
    judge(tmp_path, passes_everything, name="kind")
    judges = judges_of(tmp_path)
    assert {name: each["trust"] for name, each in judges.items()} == {
        "fair": "yes",
        "first": "no",
        "kind": "no",
    }
    assert "32 of 32 criteria" in judges["fair"]["verdict"]
    assert "always picks the answer shown first" in judges["first"]["verdict"]
    assert judges["first"]["position"] == {
        "pairs": 16,
        "flips": 16,
        "first_both_times": 16,
        "second_both_times": 0,
        "favours": "first",
    }
    assert "passed 16 of the 16 that people failed" in judges["kind"]["verdict"]
    marks = judges["kind"]["agreement"]["marks"]
    assert marks["confusion"] == {"met": {"met": 16, "missed": 0}, "missed": {"met": 16, "missed": 0}}
    assert (marks["agree"], marks["of"], marks["kappa"]) == (16, 32, 0)
    peers = {each["name"]: each["agreement"] for each in judges["fair"]["other_judges"]}
    assert [peers[name]["preferences"]["agree"] for name in ("first", "kind")] == [0, 16]


def test_agreeing_is_free_where_people_pass_nearly_everything(tmp_path):
    build(tmp_path, 16)
    slots = [(f"c{number}", model) for number in range(16) for model in MODELS]
    fails = {"reviewer": ("r1", slots[0]), "judge": ("j1", slots[1])}
    labels = [mark(*slot, slot != bad, **{key: by}) for key, (by, bad) in fails.items() for slot in slots]
    load(tmp_path, labels + [mark(*slot, slot != slots[0], judge="j2") for slot in slots])
    for each in judges_of(tmp_path).values():
        assert each["trust"] == "unknown"
        assert "agreeing was free" in each["verdict"]


def test_only_people_can_convict_a_judge_of_favouring_itself(tmp_path):
    build(tmp_path, 16)
    own, cases = MODELS[0], [f"c{number}" for number in range(16)]

    def labels(favourite, **who):
        return [mark(case, model, model == favourite, **who) for case in cases for model in MODELS]

    load(tmp_path, labels(own, judge=own) + labels(MODELS[1], judge="j2"))
    found = judges_of(tmp_path)[own]
    assert (found["is_contestant"], found["trust"]) == (True, "unknown")
    assert "kinder than other judges" in found["verdict"]
    assert len(kinds(found)["own_answer"]) == 16
    load(tmp_path, labels(own, reviewer="r1"))
    assert judges_of(tmp_path)[own]["trust"] == "yes"
    load(tmp_path, labels(None, reviewer="r1"))
    assert "100 points kinder than people" in judges_of(tmp_path)[own]["verdict"]


def test_a_taste_for_length_is_named(tmp_path):
    cases = [f"c{number}" for number in range(30)]
    for case in cases:
        add_case(tmp_path, case)
    add_answers(tmp_path, {case: {MODELS[0]: "Long-winded.", MODELS[1]: "Terse."} for case in cases})
    load(tmp_path, [preference(case, "first", judge="j1") for case in cases])
    found = judges_of(tmp_path)["j1"]
    assert "the longer answer won 30 of 30" in found["verdict"]
    assert found["position"]["pairs"] == 0
    load(tmp_path, [preference(case, "first", reviewer="r1") for case in cases])
    assert "longer" not in judges_of(tmp_path)["j1"]["verdict"]


@pytest.fixture
def audited(tmp_path):
    """With a finding of each kind, in two categories."""
    build(tmp_path, 2)
    add_case(tmp_path, "c1", category="other")
    judge(tmp_path, always_first, name=MODELS[0])
    judge(tmp_path, lambda body: "Who knows?", name="j2", expect=1)
    load(
        tmp_path,
        [
            *truth(1, reviewer="r1"),
            mark("c1", MODELS[0], True, reviewer="r2"),
            mark("c0", MODELS[0], False, reviewer="r1"),
            mark("c0", MODELS[0], False, judge="j2"),
            invention("c0", MODELS[1], "poor one", reviewer="r1"),
            invention("c1", MODELS[0], "poor one", judge="j2"),
        ],
    )
    return tmp_path


def test_the_json_has_the_promised_keys_and_no_model_across_categories(audited):
    found = audit_of(audited)
    first = found["judges"][0]
    assert found["format"] == 1
    for part in (first, *first["categories"], found["reviewers"]):
        for key in ("marks", "preferences", "preferences_without_ties"):
            assert {"agree", "of"} <= part["agreement"][key].keys()
    assert first["categories"][0]["marks"] == [
        {"model": MODELS[0], "met": 1, "of": 1},
        {"model": MODELS[1], "met": 0, "of": 1},
    ]
    assert kinds(first).keys() == {"flip", "people", "own_answer", "judges", "overlooked"}
    assert kinds(found["judges"][1]).keys() == {"judges", "invention", "unreadable"}
    assert kinds(found["reviewers"])["split"][0]["said"] == "missed, met"
    assert first["inventions_found"] == {"count": 0, "of": 1}
    spanning = [
        {key: value for key, value in each.items() if key not in ("categories", "findings")}
        for each in (*found["judges"], found["reviewers"])
    ]
    assert MODELS[1] not in str(spanning)
    printed = run(audited, "audit").stdout.splitlines()
    assert all(re.match(r"c\d ", line) for line in printed if MODELS[1] in line)


def test_findings_open_their_receipts_in_the_terminal_and_in_markdown(audited):
    printed = run(audited, "audit", "--receipts", "c0").stdout
    for words in ("A GOOD one.", "I compared them.", "Who knows?", "could not be read", "quoted data", "r1:"):
        assert words in printed
    assert "c0" in run(audited, "audit", "--receipts", "c00", expect=2).stderr.partition("c00")[2]
    run(audited, "export", "cards")
    folder = audited / "cards"
    assert "(audit.md)" in (folder / "index.md").read_text()
    links = re.findall(r"\[(c\d)\]\((.+?)\)", (folder / "audit.md").read_text())
    found = audit_of(audited)
    voters = (*found["judges"], found["reviewers"])
    assert len(links) == sum(len(each) for voter in voters for each in kinds(voter).values())
    pages = [(case, (folder / unquote(link)).read_text()) for case, link in links]
    assert all(page.startswith(f"# {case}") and " one." in page for case, page in pages)
    assert '"winner": "first"' in pages[0][1]
    assert "Who knows?" not in pages[0][1]


def test_labels_on_a_replaced_answer_stop_counting(tmp_path):
    build(tmp_path)
    assert "No judge has labelled anything" in run(tmp_path, "audit").stdout
    judge(tmp_path, always_first)
    add_answers(tmp_path, {"c0": dict.fromkeys(MODELS, "New.")})
    assert audit_of(tmp_path)["judges"] == []
