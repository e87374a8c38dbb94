import json
import re

from tests.support import add_answers, add_case, cards, run, write
from tests.ui.review.sessions import finish, focus, sit


def reviewed(root, winners):
    """`winners` maps each category's one case to the model that passes it, and to that model's cost."""
    for name, (winner, cost) in winners.items():
        add_case(root, f"{name}-1", name, checks={"mechanical": "grep -q good answer.md"})
        for model in ("m1", "m2"):
            won = model == winner
            add_answers(root, {f"{name}-1": {model: "good" if won else "poor"}}, cost=cost if won else 0.5)
        finish(sit(root, case=f"{name}-1"), winner)
    return run(root, "check", "--no-sandbox").stdout


def test_json_has_the_documented_keys(tmp_path):
    reviewed(tmp_path, {"alpha": ("m1", None)})
    focus(sit(tmp_path), "m2").marking.confabulate("poor")
    card = cards(tmp_path)["alpha"]

    def holds(found, **expected):
        return {key: found[key] for key in expected} == expected

    first, second = card["models"]
    assert holds(card, name="alpha", cases=1)
    assert holds(
        first, name="m1", answers=1, scored=1, passed=1, pending=0, disputed=0, pass_rate=1, score=100
    )
    assert holds(first, interval=[0.025, 1], checks={"passed": 1, "failed": 0, "not_run": 0})
    assert holds(first, disqualified=False, confabulations=[], hedged=0, truncated=0)
    assert holds(first, mean_cost=None, mean_latency_ms=None, mean_output_tokens=None)
    assert holds(second["confabulations"][0], case="alpha-1", quote="poor", note=None, reviewer="r1")
    assert holds(card["pairs"][0], a="m1", b="m2", a_wins=1, b_wins=0, ties=0, proven=None)
    assert holds(card["pick"], model="m1", basis="only_candidate", compared_on=1, cheaper=None)


def test_no_output_has_a_figure_across_categories(tmp_path):
    """Such a figure would change with the results in `beta`, wherever it stood."""

    def outside_beta(root, beta):
        printed = {"check": reviewed(root, {"alpha": ("m1", 0.25), "beta": beta, "gamma": ("m1", 0.125)})}
        for model in ("m1", "m2"):
            write(root / "answers" / model / "beta-1.md", "good" if model == beta[0] else "poor")
        for command in ("status", "import answers", "export cards"):
            done = run(root, *command.split())
            printed[command] = done.stdout + done.stderr
        before, _, after = re.split(r"(?m)^ (?:beta|gamma)$", run(root, "scorecard").stdout)
        data = json.loads(run(root, "scorecard", "--json").stdout)
        assert data["categories"].pop(1)["pick"]["model"] == beta[0]
        index = (root / "cards" / "index.md").read_text().splitlines()
        records = run(root, "export", "-", "--format", "jsonl").stdout.splitlines()
        return (
            printed,
            ([line for line in before.splitlines() if not line.startswith("beta ")], after),
            data,
            [line for line in index if not line.startswith("| [beta]")],
            [(root / "cards" / f"{name}.md").read_text() for name in ("alpha", "gamma")],
            [{**json.loads(line), "at": None} for line in records if '"beta-1"' not in line],
        )

    assert outside_beta(tmp_path / "one", ("m1", 0.75)) == outside_beta(tmp_path / "two", ("m2", 8.0))


def test_scorecard_takes_models_and_a_category(tmp_path):
    reviewed(tmp_path, {"alpha": ("m1", None), "beta": ("m2", None)})
    chosen = cards(tmp_path, "m2", "--category", "BETA")
    assert {name: [model["name"] for model in card["models"]] for name, card in chosen.items()} == {
        "beta": ["m2"]
    }
