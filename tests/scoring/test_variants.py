import pytest

from reviewtui.cases.model import Case
from reviewtui.models.run import sampled
from reviewtui.records import Mark, Preference
from reviewtui.store.workspace import Workspace
from tests.endpoint import Server
from tests.support import add_answers, add_case, cards, run, write


def score(root, results):
    """`results` gives, by case, whether m1 passes. m2 never does, and m1 is preferred when it does."""
    add_answers(root, {case_id: {"m1": "one", "m2": "two"} for case_id in results})
    workspace = Workspace(root)
    for case_id, passes in results.items():
        evidence = workspace.evidence(workspace.cases[case_id])
        one, two = (evidence.answers[model, 1].ref for model in ("m1", "m2"))
        marks = [
            Mark(ref=ref, by="r1", criterion="right", met=met) for ref, met in ((one, passes), (two, False))
        ]
        workspace.record(
            evidence, [*marks, Preference(ref=one, second=two, by="r1", winner="first" if passes else "tie")]
        )
    return cards(root)["general"]


def families(root, size, kind):
    for number in range(size):
        add_case(root, f"c{number}", prompt=f"Why {number}?")
        add_case(root, f"v{number}", prompt=f"How {number}?", variant_of=f"c{number}", variant=kind)
    return {f"{letter}{number}": True for number in range(size) for letter in "cv"}


@pytest.mark.parametrize(
    ("kind", "lost", "warning"),
    [("numbers", 3, "memorisation"), ("wording", 3, "fragility"), ("numbers", 2, None)],
)
def test_a_drop_of_15_points_warns(tmp_path, kind, lost, warning):
    flipped = [f"v{number}" for number in range(lost)]
    card = score(tmp_path, families(tmp_path, 20, kind) | dict.fromkeys(flipped, False))
    (gap,) = card["models"][0]["variants"]
    assert (gap["cases"], gap["drop"], gap["warning"], gap["lost"]) == (20, 5 * lost, warning, flipped)
    printed = run(tmp_path, "scorecard").stdout
    assert ("Likely memorisation" in printed, "Fragile" in printed) == (
        warning == "memorisation",
        warning == "fragility",
    )
    assert "v0, v1" in printed


@pytest.mark.parametrize(("lost", "warning", "band"), [(1, None, "ready"), (5, "memorisation", "borderline")])
def test_one_missed_variant_is_no_pattern_and_a_pattern_is_not_ready(tmp_path, lost, warning, band):
    write(tmp_path / "reviewtui.yaml", "categories: {general: {ready_at: 50}}")
    missed = {f"v{number}": False for number in range(lost)}
    model = score(tmp_path, families(tmp_path, 5, "numbers") | missed)["models"][0]
    assert (model["variants"][0]["warning"], model["band"]) == (warning, band)


def test_only_cases_scored_on_both_sides_are_compared(tmp_path):
    families(tmp_path, 3, "numbers")
    (gap,) = score(tmp_path, {"c0": True, "v0": True, "c1": True, "v2": False})["models"][0]["variants"]
    assert (gap["cases"], gap["drop"]) == (1, 0)


def test_variants_of_one_case_are_one_piece_of_evidence(tmp_path):
    add_case(tmp_path, "c0", was="old")
    add_case(tmp_path, "v0", variant_of="old", variant="numbers")
    for number in range(1, 12):
        add_case(tmp_path, f"v{number}", variant_of=f"v{number - 1}", variant="wording")
    card = score(tmp_path, {"c0": True} | {f"v{number}": True for number in range(12)})
    assert card["models"][0]["interval"] == [0.025, 1]
    assert (card["pick"]["basis"], card["pick"]["compared_on"]) == ("leading", 1)
    assert card["pairs"][0]["passes"]["cases"] == card["pairs"][0]["preference"]["cases"] == 1


@pytest.mark.parametrize(
    ("fields", "said", "code"),
    [
        ({"variant_of": "c0"}, "variant: numbers", 2),
        ({"variant": "numbers"}, "name the original", 2),
        ({"variant_of": "v", "variant": "numbers"}, "circle", 2),
        ({"variant_of": "c00", "variant": "numbers"}, "Did you mean 'c0'", 0),
        ({"variant_of": "c0", "variant": "numbers", "category": "other"}, "not compared", 0),
    ],
)
def test_a_faulty_link_is_named(tmp_path, fields, said, code):
    add_case(tmp_path, "c0")
    add_case(tmp_path, "v", **fields)
    assert said in run(tmp_path, "lint", expect=code).stdout


def test_the_breakdown_by_level(tmp_path):
    for case_id, level in {"a": "school", "b": "school", "c": "graduate", "d": None}.items():
        add_case(tmp_path, case_id, prompt=case_id, level=level)
    card = score(tmp_path, {"a": True, "b": False, "c": True, "d": False})
    levels = [(each["name"], each["cases"], each["pass_rate"]) for each in card["models"][0]["by_level"]]
    assert levels == [("graduate", 1, 1), ("school", 2, 0.5)]


def test_a_sample_is_stable_and_keeps_variants_with_their_original():
    cases = [Case(f"{category}{number}", category, "?") for category in "ab" for number in range(30)]
    cases += [Case(f"v{each.id}", each.category, "?", variant_of=each.id) for each in cases]

    def drawn(among, seed):
        return {case.id for case in sampled(among, 3, seed)}

    first = drawn(cases, "1")
    assert sorted(each[0] for each in first) == list("aaabbbvvvvvv")
    assert all(each[1:] in first for each in first if each[0] == "v")
    assert first == drawn(cases[::-1], "1") != drawn(cases, "2")
    assert len(first - drawn([*cases, Case("new", "a", "?")], "1")) <= 2


def test_a_check_up_asks_the_same_cases_and_dates_its_card(tmp_path):
    for number in range(10):
        add_case(tmp_path, f"c{number}", prompt=f"Question {number}?")
    with Server(lambda body: "Yes.") as server:
        for name in ("m-may", "m-june"):
            run(tmp_path, "run", "m", "--as", name, "--base-url", server.url, "--sample", 3, "--seed", 7)
    asked = [request.body["messages"][0]["content"] for request in server.requests]
    assert len(asked) == 6 and set(asked[:3]) == set(asked[3:])
    first, _ = cards(tmp_path)["general"]["models"][0]["ran"]
    assert first[:10] in run(tmp_path, "scorecard").stdout
