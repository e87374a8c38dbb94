import random
import re
from urllib.parse import unquote

import pytest

from reviewtui.scoring.audit import kappa
from reviewtui.scoring.statistics import clopper_pearson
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
    printed_audit,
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
    assert "a test takes 30 labels that people gave too, and it has none" in printed_audit(tmp_path)
    load(tmp_path, [label for number in range(16) for label in truth(number, reviewer="r1")])
    judge(tmp_path, always_first, name="first")
    judge(tmp_path, passes_everything, name="kind")
    judges = judges_of(tmp_path)
    assert {name: each["trust"] for name, each in judges.items()} == {
        "fair": "yes",
        "first": "no",
        "kind": "no",
    }
    assert "agrees with people on criteria, well beyond chance" in judges["fair"]["verdict"]
    assert "agrees with people on criteria 32/32 100% 79–100% 1.00" in printed_audit(tmp_path)
    assert "always picks the answer shown first" in judges["first"]["verdict"]
    assert judges["first"]["position"] == {
        "pairs": 16,
        "flips": 16,
        "first_both_times": 16,
        "second_both_times": 0,
        "favours": "first",
        "interval": [0.7941, 1],
    }
    assert "passes too much that people failed" in judges["kind"]["verdict"]
    assert "passes what people failed 16/16 100% 79–100%" in printed_audit(tmp_path)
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


OWN, OTHER = MODELS


def favouring(favourite, cases, **who):
    return [mark(f"c{number}", model, model == favourite, **who) for number in cases for model in MODELS]


def test_people_can_convict_a_judge_of_favouring_itself_and_an_untested_judge_cannot(tmp_path):
    build(tmp_path, 16)
    cases = range(16)
    load(tmp_path, favouring(OWN, cases, judge=OWN) + favouring(OTHER, cases, judge="j2"))
    found = judges_of(tmp_path)[OWN]
    assert (found["is_contestant"], found["trust"], found["self_preference"]) == (True, "unknown", None)
    assert "own answers" not in found["verdict"] and "own_answer" not in kinds(found)
    assert "Not measured. That takes 10 labels on them by people, or by a judge" in printed_audit(tmp_path)
    load(tmp_path, favouring(OWN, cases, reviewer="r1"))
    assert judges_of(tmp_path)[OWN]["trust"] == "yes"
    load(tmp_path, favouring(None, cases, reviewer="r1"))
    found = judges_of(tmp_path)[OWN]
    assert (found["trust"], found["self_preference"], found["self_preference_beside"]) == ("no", 1, "people")
    assert "favours its own answers" in found["verdict"] and len(kinds(found)["own_answer"]) == 16
    assert 0.25 < found["self_preference_interval"][0] < 1
    assert "Beside people, and allowing for how it marks the rest, it gives them +100" in printed_audit(
        tmp_path
    )


def test_a_trusted_judge_measures_self_preference_on_what_it_was_tested_on(tmp_path):
    build(tmp_path, 28)
    tested, rest = range(16), range(16, 28)
    load(tmp_path, [each for n in tested for who in ("reviewer", "judge") for each in truth(n, **{who: "x"})])
    sides = ((OWN, "first"), ("x", "second"))
    load(tmp_path, [preference(f"c{n}", winner, judge=who) for n in rest for who, winner in sides])
    judges = judges_of(tmp_path)
    # It has agreed with people on 32 criteria, but on just 16 preferences.
    assert (judges["x"]["trust"], judges[OWN]["self_preference"]) == ("yes", None)
    load(tmp_path, favouring(OWN, rest, judge=OWN) + favouring(None, rest, judge="x"))
    load(tmp_path, favouring(OWN, rest, judge="untested"))
    found = judges_of(tmp_path)[OWN]
    assert (found["self_preference"], found["self_preference_judges"]) == (1, {"x": ["criteria"]})
    assert (found["trust"], found["self_preference_beside"]) == ("unknown", "judges")
    printed = printed_audit(tmp_path)
    assert "Beside the trusted judge x" in printed and "x criteria met 12/12 (74–100%) 0/12" in printed
    assert "untested criteria met" not in printed and "pairs won" not in printed
    load(tmp_path, favouring(OWN, range(6), reviewer="x"))
    judges = judges_of(tmp_path)
    assert (judges["x"]["trust"], judges[OWN]["self_preference"]) == ("with_care", None)


def test_an_intervals_unit_is_the_case_with_its_variants(tmp_path):
    build(tmp_path, 6)
    load(tmp_path, [each for number in range(6) for each in truth(number, reviewer="r1")])
    judge(tmp_path, always_first)

    def lower_ends():
        found = judges_of(tmp_path)["j1"]
        return [each["interval"][0] for each in (found["agreement"]["marks"], found["position"])]

    assert lower_ends() == pytest.approx([clopper_pearson(6, 6)[0]] * 2, abs=1e-4)
    add_case(tmp_path, "c1", prompt="Question 1?", variant_of="c0", variant="wording")
    assert lower_ends() == pytest.approx([clopper_pearson(5, 5)[0]] * 2, abs=1e-4)


def test_an_interval_holds_the_rate_beside_it(tmp_path):
    build(tmp_path, 12)
    many = [mark("c0", OWN, False, reviewer=f"r{number}") for number in range(100)]
    load(
        tmp_path,
        many + [each for n in range(12) for who in ("reviewer", "judge") for each in truth(n, **{who: "x"})],
    )
    marks = judges_of(tmp_path)["x"]["agreement"]["marks"]
    assert (marks["agree"], marks["of"], marks["interval"][0]) == (24, 124, round(24 / 124, 4))


def test_a_taste_for_length_is_named(tmp_path):
    cases = [f"c{number}" for number in range(30)]
    for case in cases:
        add_case(tmp_path, case, prompt=f"Question {case}?")
    add_answers(tmp_path, {case: {MODELS[0]: "Long-winded.", MODELS[1]: "Terse."} for case in cases})
    load(tmp_path, [preference(case, "first", judge="j1") for case in cases])
    found = judges_of(tmp_path)["j1"]
    assert "it favours the longer answer" in found["verdict"]
    assert "chooses the longer answer 30/30 100% 88–100%" in printed_audit(tmp_path)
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
        {"model": MODELS[0], "met": 1, "of": 1, "interval": [0.025, 1]},
        {"model": MODELS[1], "met": 0, "of": 1, "interval": [0, 0.975]},
    ]
    assert kinds(first).keys() == {"flip", "people", "own_answer", "judges", "overlooked"}
    assert kinds(found["judges"][1]).keys() == {"judges", "invention", "unreadable"}
    assert kinds(found["reviewers"])["split"][0]["said"] == "missed, met"
    assert first["inventions_found"] == {"count": 0, "of": 1, "interval": [0, 0.975]}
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
    # The two judges' one disagreement is in the findings of both, and is shown once.
    assert len(links) == sum(len(each) for voter in voters for each in kinds(voter).values()) - 1
    assert f"{OWN} said met; j2 said missed" in (folder / "audit.md").read_text()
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
