import pytest

from reviewtui.answers.turns import is_error, steps_of
from reviewtui.scoring.agents import efficiency, level_of
from tests.support import SHARED_DATA, cards, needs_shared_data, run
from tests.traces import answer, case, import_records, trace

OK, BAD = ("read", {"n": 1}, "fine"), ("read", {"n": 0}, "Error: no")


@pytest.mark.parametrize(("steps", "level"), [(0, "L1"), (3, "L1"), (4, "L2"), (7, "L2"), (8, "L3")])
def test_levels(steps, level):
    assert level_of(steps) == level


@pytest.mark.parametrize(
    ("reference", "calls", "ratio"), [(0, 0, 1), (0, 2, 0), (2, 0, 1), (2, 1, 1), (2, 8, 0.25)]
)
def test_efficiency(reference, calls, ratio):
    assert efficiency(reference, calls) == ratio


@pytest.mark.parametrize(
    ("content", "failed"),
    [
        ("Error: not found", True),
        ("Traceback (most recent call last):", True),
        ("ValueError: x", True),
        ({"error": "no"}, True),
        ('{"status": "error"}', True),
        ({"success": False}, True),
        ({"error": None, "value": 1}, False),
        ({"error": 0.03}, False),
        ("error rate: 2%", False),
        ("No error found", False),
        ([1, 2], False),
        (None, False),
    ],
)
def test_what_counts_as_an_error(content, failed):
    assert is_error({"role": "tool", "content": content}) is failed


def test_a_call_repeats_whatever_the_order_of_its_keys():
    path = trace(("t", {"a": 1, "b": 2}, ""), ("u", {"a": 1, "b": 2}, ""), ("t", {"b": 2, "a": 1}, ""))
    assert [step.repeats for step in steps_of(path)] == [None, None, 1]


def test_results_find_their_calls_in_any_order():
    calls = [{"id": name, "function": {"name": name, "arguments": {}}} for name in "abc"]
    answers = [{"role": "tool", "tool_call_id": name, "content": name.upper()} for name in "ba"]
    steps = steps_of([{"role": "assistant", "tool_calls": calls}, *answers])
    assert [step.result for step in steps] == ["A", "B", None]


def test_a_cards_agent_figures(tmp_path):
    import_records(
        tmp_path,
        case("short", reference_steps=1),
        case("long", reference_steps=8, prompt="And then?"),
        case("open", reference_steps=4),
        *answer("short", "m", trace(BAD, OK), 1, met=True),
        *answer("short", "m", trace(OK), 2, met=True),
        *answer("short", "m", trace(BAD, BAD), 3, met=False),
        *answer("long", "m", trace(OK), 1, met=True),
        *answer("open", "m", trace(BAD)),
    )
    (model,) = cards(tmp_path)["agent"]["models"]
    assert model["spl"] == pytest.approx(((0.5 + 1 + 0) / 3 + 1) / 2)
    assert model["mean_tool_calls"] == 7 / 5
    assert [(each["name"], each["pass_rate"]) for each in model["by_steps"]] == [("L1", 0.6667), ("L3", 1)]
    assert [(each["rate"], each["cases"]) for each in model["pass_k"]] == [(0.8333, 2), (0.3333, 1), (0, 1)]
    # The error in the pending answer is neither recovered nor lost yet.
    assert (model["paths"]["errors"], model["paths"]["loops"], model["recovery_rate"]) == (4, 1, 0.3333)
    assert "pass^3" in run(tmp_path, "scorecard").stdout


@needs_shared_data
def test_the_science_traces_give_their_figures(tmp_path):
    run(tmp_path, "import", SHARED_DATA / "sciagentgym")
    every = cards(tmp_path).values()
    for index, (calls, terms) in enumerate([(70, 4.644), (45, 4.952)]):
        own = [card["models"][index] for card in every]
        theirs = [card["judges"][0]["models"][index] for card in every]
        assert sum(model["paths"]["tool_calls"] for model in own) == calls
        assert sum(model["passed"] for model in theirs) == 7
        assert sum(model["spl"] * model["labelled"] for model in theirs) == pytest.approx(terms, abs=0.001)
        assert {(model["spl"], model["scored"]) for model in own} == {(None, 0)}


@needs_shared_data
def test_the_airline_traces_give_their_figures(tmp_path):
    run(tmp_path, "import", SHARED_DATA / "tau-bench", "--model", "m")
    (card,) = cards(tmp_path).values()
    (theirs,) = card["judges"][0]["models"]
    assert (card["cases"], theirs["labelled"], theirs["passed"], card["pick"]) == (12, 48, 6, None)
    assert [each["k"] for each in theirs["pass_k"]] == [1, 2, 3, 4]


def test_an_answer_without_messages_has_no_known_path(tmp_path):
    bare = {"type": "answer", "case": "c1", "model": "bare", "text": "Done."}
    records = [bare, answer("c1", "bare", [], met=True)[1], *answer("c1", "direct", trace(), met=True)]
    import_records(tmp_path, case("c1", reference_steps=5), *records)
    figures = [
        (each["pass_rate"], each["spl"], each["mean_tool_calls"])
        for each in cards(tmp_path)["agent"]["models"]
    ]
    assert figures == [(1, None, None), (1, 1, 0)]
