import itertools
import json
import random
import re

import pytest
from msgspec.structs import replace

from reviewtui.cases.model import Case, Check, Criterion
from reviewtui.cases.settings import Thresholds
from reviewtui.records import GRADER, Answer, CheckResult, Confabulation, Failure, Mark, Preference, Ref
from reviewtui.reports.decision import decision_sentence, why
from reviewtui.reports.headline import headline
from reviewtui.scoring.decision import decision_on
from reviewtui.scoring.results import Results
from reviewtui.scoring.rule import Margin, MeanPrice, Side, Totals, cases_to_tell
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.evidence import Evidence
from tests.support import add_answers, add_case, run, write

CHECK = Check("contains", "x", "handles a space")


def world(costs=None, times=None, prefer="", by_eye=True, **models):
    """A letter a case: Pass, Fail, X fatal, ? unread, C unread with a failed check, N not checked, E error,
    S stale, - none. A + starts the next repeat. `prefer` has n or o for the model preferred, in capitals if
    not blind. Without `by_eye`, the check alone decides.
    """
    found, criteria = {}, (Criterion("right"),) * by_eye
    for model, word in models.items():
        for repeat, letters in enumerate(word.split("+"), 1):
            for number, letter in enumerate(letters):
                if number not in found:
                    found[number] = Evidence(
                        Case(f"c{number}", "work", f"Why {number}?", checks=(CHECK,), by_eye=criteria)
                    )
                evidence, ref = found[number], Ref(model, repeat, model)
                if letter in "-E":
                    evidence.add([Failure(ref=ref, cause="HTTP 500.")] * (letter == "E"))
                    continue
                facts = {"cost": (costs or {}).get(model), "latency_ms": (times or {}).get(model)}
                records = [Answer(ref=ref, text=model, prompt_hash="0" if letter == "S" else None, **facts)]
                status = "failed" if letter == "C" or (letter == "F" and not by_eye) else "passed"
                records += [
                    CheckResult(ref=ref, check=evidence.case.check_hash(CHECK), status=status, grader=GRADER)
                ] * (letter != "N")
                records += [Mark(ref=ref, by="r1", criterion="right", met=letter == "P")] * (
                    letter in "PF" and by_eye
                )
                records += [Confabulation(ref=ref, by="r1", quote="csv.strict")] * (letter == "X")
                evidence.add(records)
    for evidence, letter in zip(found.values(), prefer, strict=False):
        winner = {"n": "first", "o": "second"}.get(letter.lower(), "tie")
        new, old = (Ref(model, 1, model) for model in ("new", "old"))
        evidence.add([Preference(ref=new, second=old, by="r1", winner=winner, blind=not letter.isupper())])
    return list(found.values())


def decided(evidence=None, **given):
    return decision_on("work", Results(evidence or world(**given), 100), Thresholds(), "new", "old")


def split(cases, only_new, only_old, rest="P"):
    """Each model's letters, where so many cases are passed by one alone."""
    both = rest * (cases - only_new - only_old)
    return {"new": "P" * only_new + "F" * only_old + both, "old": "F" * only_new + "P" * only_old + both}


TENTH = {"costs": {"new": 0.001, "old": 0.01}}
DEAR = {"costs": {"new": 1, "old": 0.01}}
FAST = {"times": {"new": 500, "old": 1000}}
EXAMPLES = [
    (split(12, 5, 0), "switch passes", "It passes 12 of 12, old 7. A lead that large is seldom luck."),
    (
        split(12, 4, 0),
        "promising passes",
        "new passes 12 of 12, old 8. That lead could be luck: about 3 more",
    ),
    (split(12, 1, 0), "stay level", "No clear difference: new passes 12 of 12, old 11."),
    (split(12, 0, 0) | TENTH, "promising cost", "at a tenth of the price. Too few to be sure: about 8 more"),
    (split(20, 0, 0) | TENTH, "switch cost", "It passes 20 of 20, old 20, at a tenth of the price."),
    (
        {"new": "F" * 39 + "P", "old": "X" + "P" * 39},
        "neither disqualified",
        "old confabulated, and new passes 1 of 40.",
    ),
    (
        {"new": "P" * 9 + "---", "old": "F" * 5 + "P" * 7},
        "undecided incomplete",
        "3 of 12 answers by new are missing. So far: 9 to 4 for new on 9 cases. Run 'reviewtui run new'.",
    ),
    (split(9, 9, 0), "switch passes", "That lead is proven."),
    (split(40, 1, 0) | DEAR, "stay level", "old 39, and new costs 100 times as much."),
    (split(12, 0, 5), "stay passes", "It passes 12 of 12, new 7. A lead that large"),
    (split(12, 0, 2), "stay passes", "That lead could be luck."),
    (split(12, 1, 0, "F"), "neither low", "Both pass under a quarter: new passes 1 of 12, old 0."),
    (split(40, 5, 0, "F"), "switch passes", "It passes 5 of 40, old 0."),
    (
        split(12, 0, 0) | {"prefer": "nnnnn"},
        "switch preference",
        "Reviewers preferred new in 5 cases, old in 0; new",
    ),
    (split(12, 0, 0) | {"prefer": "nnNNN"}, "promising preference", "preferred new in 2 cases"),
    (
        split(12, 0, 1) | {"prefer": "nnnnn"},
        "stay level",
        "Reviewers preferred new in 5 cases, old in 0, but new passes 11 of 12, old 12.",
    ),
    (
        split(12, 5, 0) | {"prefer": "ooooo"},
        "switch passes",
        "seldom luck, though reviewers preferred old in 5 cases, new in 0.",
    ),
    (split(12, 0, 5) | {"prefer": "nnnnn"}, "stay passes", "though reviewers preferred new in 5 cases"),
    (split(60, 0, 3) | TENTH, "promising cost", "about 25 more cases would tell"),
    (split(20, 4, 0) | TENTH | {"prefer": "ooooo"}, "stay preference", "Reviewers preferred old in 5 cases"),
    (
        split(12, 0, 0) | FAST,
        "promising latency",
        "new takes half the time. Speed alone is no reason to switch, but about 8",
    ),
    (split(40, 0, 0) | FAST, "promising latency", "Speed alone is no reason to switch."),
    (split(4, 0, 0) | TENTH, "stay level", "a tenth of the price. That is too few cases to tell."),
    (split(20, 0, 1) | TENTH, "promising cost", "new passes 19 of 20, old 20"),
    (split(20, 0, 0) | {"costs": {"new": 0.2, "old": 0.3}}, "switch cost", "at 67% of the price"),
    (
        split(20, 0, 0) | {"costs": {"new": 0.7, "old": 1}, "times": {"new": 600, "old": 1000}},
        "stay level",
        "old 20.",
    ),
    (split(20, 0, 0) | {"costs": {"new": 0, "old": 0}}, "stay level", "old 20."),
    (split(20, 0, 0) | {"costs": {"new": 0, "old": 1}}, "switch cost", "at no cost"),
    (
        split(20, 0, 0) | TENTH | {"times": {"new": 3000, "old": 1000}},
        "stay level",
        "but takes 3 times as long",
    ),
    ({"new": "PPX", "old": "FF?"}, "stay disqualified", "new confabulated"),
    ({"new": "X?", "old": "PX"}, "neither disqualified", "Both old and new confabulated."),
    ({"new": "PPFF", "old": "PPPX"}, "switch disqualified", "old confabulated, and new passes 2 of 4."),
    (
        {"new": "P" * 10 + "F" * 10, "old": "X" + "P" * 19},
        "neither disqualified",
        "clearly less than old, with 19",
    ),
    (
        {"new": "P" * 8 + "E", "old": "F" * 9, "by_eye": False},
        "switch passes",
        "It passes at least 8 of 9, old 0.",
    ),
    (
        {"new": "P" * 10 + "E" * 10, "old": "F" * 6 + "P" * 14, "by_eye": False},
        "undecided incomplete",
        "10 of 20",
    ),
    ({"new": "C" * 6, "old": "P" * 6}, "stay passes", "It passes 6 of 6, new 0."),
    (
        {"new": "CC??", "old": "????"},
        "undecided incomplete",
        "2 by new already failed. Run 'reviewtui review --guided old new'.",
    ),
    ({"new": "?", "old": "?"}, "undecided incomplete", "2 of 2 answers by new and old are unread."),
    (
        {"new": "P" * 6, "old": "S" * 6},
        "undecided incomplete",
        "6 of 6 answers by old are stale. Run 'reviewtui run old'.",
    ),
    ({"new": "PPP+EEE+EEE", "old": "PFF"}, "undecided incomplete", "'reviewtui run new --repeats 3'"),
    ({"new": "NNNP", "old": "FFFF", "by_eye": False}, "undecided incomplete", "Run 'reviewtui check'."),
    ({"new": "P" * 19 + "?", "old": "F" * 20}, "undecided incomplete", "1 of 20 answers by new is unread."),
    ({"new": "P" * 20, "old": "F" * 19 + "?"}, "switch passes", "It passes 20 of 20, old at most 1."),
    (
        {"new": "PPP", "old": "PPX", "by_eye": False},
        "undecided incomplete",
        "1 of 3 answers by new needs a look",
    ),
    (
        {"new": "PPP", "old": "PPX", "by_eye": False, "prefer": "..n"},
        "switch disqualified",
        "new passes 3 of 3",
    ),
    ({"new": "PPP-", "old": "PPPX"}, "undecided incomplete", "1 of 4 answers by new is missing"),
    (
        {"new": "PPPP+PPPP+PPPP", "old": "PPPP+PPPP+FFFF"},
        "promising passes",
        "new passes 100% of 4 cases, old 67%.",
    ),
]


@pytest.mark.parametrize(("given", "expected", "words"), EXAMPLES)
def test_the_decision_and_its_words(given, expected, words):
    found = decided(**given)
    assert f"{found.decision} {found.reason}" == expected
    assert words in decision_sentence(found).in_full
    assert found.decision == "undecided" or len(re.findall(r"\.(?: |$)", why(found))) <= 2


@pytest.mark.parametrize(
    "given", [split(12, 4, 0), split(40, 6, 2), split(12, 0, 0) | TENTH, split(20, 0, 1) | TENTH]
)
def test_the_cases_that_would_tell_do_if_they_go_as_these_did(given):
    found = decided(**given)
    times = 1 + -(-found.more_cases // found.cases)
    assert found.decision == "promising"
    assert (
        decided(**given | {model: given[model] * times for model in ("new", "old")}).decision != "promising"
    )


def test_cases_with_one_prompt_are_one_piece_of_evidence():
    evidence = world(**split(12, 6, 0))
    for each in evidence[:5]:
        each.case = replace(each.case, prompt="The same?")
    assert (decided(evidence).decision, decided(evidence).cases) == ("promising", 8)


def filled(given, letters):
    supply = iter(letters)
    return given | {model: re.sub("[-ES?]", lambda _: next(supply), given[model]) for model in ("new", "old")}


@pytest.mark.parametrize("seed", range(2))
def test_supplying_an_answer_never_turns_switch_into_stay_or_back(seed):
    lot, firm = random.Random(seed), []
    for _ in range(60):
        size, repeats = lot.choice([5, 12, 25]), lot.choice([1, 1, 3])
        given = {"by_eye": lot.random() < 0.5, "costs": {"old": 1, "new": lot.choice([0.1, 1, 5])}}
        for model in ("new", "old"):
            rate = lot.choice([0.1, 0.5, 0.9, 1])
            word = "+".join("".join(lot.choices("PF", (rate, 1 - rate), k=size)) for _ in range(repeats))
            for place in lot.sample(range(size), lot.randint(0, 2)):
                word = word[:place] + lot.choice("ES?" if given["by_eye"] else "ES") + word[place + 1 :]
            given[model] = word
        before = decided(**given).decision
        if before in ("switch", "stay"):
            firm.append(before)
            holes = re.findall("[-ES?]", given["new"] + given["old"])
            # Each hole is passed, failed or left as it is. The last ending would leave them all.
            *endings, _ = itertools.product(*(f"PF{hole}" for hole in holes))
            for letters in lot.sample(endings, min(8, len(endings))):
                after = decided(**filled(given, letters)).decision
                assert {before, after} != {"switch", "stay"}, (given, letters)
    assert min(firm.count("switch"), firm.count("stay")) > 5


def test_worse_and_better_say_why():
    found = decided(new="CFXPP?", old="?PPFXP")
    assert [(each.case, each.why) for each in found.worse] == [
        ("c0", "fails 'handles a space'"),
        ("c1", "misses 'right'"),
        ("c2", 'confabulates "csv.strict"'),
    ]
    assert ([each.case for each in found.better], found.varies) == (["c3", "c4"], [])


def test_with_repeats_only_a_difference_in_every_answer_is_worse_or_better():
    found = decided(new="FPPPF+FFPFF+FPPPF", old="PPFPP+PPFFP+PPFPF", by_eye=False)
    assert [[each.case for each in own] for own in (found.worse, found.better)] == [["c0"], ["c2"]]
    assert [(each.case, each.why) for each in found.varies] == [
        ("c1", "passes 2 of 3, against 3 of 3"),
        ("c4", "passes 0 of 3, against 2 of 3"),
    ]


def test_a_card_leads_with_the_strongest_rival():
    def led(**models):
        (card,) = scorecards(world(**models), lambda _: Thresholds(), current=lambda _: "old")
        return " ".join(each.text for each in headline(card))

    assert led(a="PPPPPF", b="PPPPPP", old="FFFFFF").startswith("Switch to b.")
    assert led(a="PPPPPF", b="PPPPPP", old="FFFFFF").endswith("Also worth a switch: a.")
    assert led(a="FFF", b="???", old="PFF").startswith("Not yet. 3 of 3 answers by b")
    assert led(a="FFX", b="PFF", old="PPF").endswith("a is disqualified for confabulating.")


@pytest.fixture
def root(tmp_path):
    for case_id, category in (("c1", "untangle"), ("c2", "untangle"), ("d1", "diagnose")):
        add_case(tmp_path, case_id, category, case_id, by_eye=(), checks={"mechanical": {"contains": "yes"}})
    texts = {"m1": "yes", "m2": "yes", "m3": "no"}
    add_answers(tmp_path, {"c1": texts, "c2": texts | {"m2": "no", "m4": "yes"}, "d1": texts})
    write(tmp_path / "reviewtui.yaml", "current: m1\ncategories:\n  Diagnose: {current: m3}\n")
    return tmp_path


def test_the_gate_needs_no_review(root):
    run(root, "compare", "m2", "--gate", expect=1)
    run(root, "check")
    done = run(root, "compare", "m2", "--json", "--gate", expect=3)
    assert "cannot tell a regression from chance" in done.stderr
    printed = json.loads(done.stdout)
    assert list(printed) == ["format", "new", "categories"]
    diagnose, untangle = printed["categories"]
    assert [diagnose[key] for key in ("current", "decision", "reason", "pick")] == [
        "m3",
        "stay",
        "level",
        None,
    ]
    assert (untangle["decision"], untangle["worse"]) == (
        "stay",
        [{"case": "c2", "why": "fails 'contains yes'"}],
    )
    run(root, "compare", "m2", "--gate", "--category", "diagnose")
    run(root, "compare", "m2", "--gate", "--against", "m3")
    assert "no answer by m4" in run(root, "compare", "m4", "--gate", expect=1).stdout


def test_the_gate_passes_no_category_in_which_nothing_is_graded(root):
    run(root, "check")
    add_case(root, "e1", "essay")
    add_answers(root, {"e1": {"m2": "one", "m3": "two"}})
    done = run(root, "compare", "m2", "--gate", "--against", "m3", expect=1)
    assert "nothing of the new model is graded in essay" in done.stderr


@pytest.mark.parametrize("by_eye", [(), ("right",)])
@pytest.mark.parametrize(("flaky", "code"), [(4, 0), (5, 3)])
def test_the_gate_sees_a_clear_loss_among_cases_that_only_vary(tmp_path, by_eye, flaky, code):
    ids = [f"c{number}" for number in range(6)]
    for case_id in ids:
        add_case(tmp_path, case_id, prompt=case_id, by_eye=by_eye, checks={"mechanical": {"contains": "yes"}})
    for repeat, failing in enumerate((ids[:flaky], (), ()), 1):
        add_answers(
            tmp_path,
            {each: {"old": "yes", "new": "no" if each in failing else "yes!"} for each in ids},
            repeat,
        )
    run(tmp_path, "check")
    done = run(tmp_path, "compare", "new", "--against", "old", "--gate", expect=code)
    assert f"Varies ({flaky})" in done.stdout and "chance" not in done.stderr


def test_cards_and_status_lead_to_the_decision(root):
    run(root, "check")
    assert "Next: reviewtui compare m2" in run(root, "status").stdout
    run(root, "export", "cards")
    for page in ("index.md", "diagnose.md"):
        assert "Stay with m3" in (root / "cards" / page).read_text().split("\n\n")[1]


def test_without_a_model_to_beat_it_says_what_to_set(root):
    write(root / "reviewtui.yaml", "current: m11\n")
    assert "'m11' has no answers" in run(root, "lint").stdout
    assert "no answers by 'm11'" in run(root, "compare", "m2", expect=2).stderr
    write(root / "reviewtui.yaml", "")
    assert "--against" in run(root, "compare", "m2", expect=2).stderr


@pytest.mark.parametrize("cases", range(20, 81, 20))
def test_a_saving_at_the_edge_of_promising_is_settled_by_evidence_and_not_by_rounding(cases):
    cheap, dear, behind = Side(price=MeanPrice(1)), Side(price=MeanPrice(10)), cases // 20
    now = Totals(cases, 0.95, 1, Margin(-behind, behind), Margin(0, 0))
    # One loss in 20 is clear once there are more than four of them.
    assert cases + cases_to_tell(now, cheap, dear) == 81
