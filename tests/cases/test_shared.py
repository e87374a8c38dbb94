"""A category's criteria and system prompt count as if each case's file had them."""

import json
import random

import pytest

from reviewtui.cases.model import DEFAULT_CRITERION, Case, Criterion
from reviewtui.cases.shared import Shared
from reviewtui.cases.write import to_yaml
from reviewtui.files import cache
from reviewtui.store.workspace import Workspace
from tests.capture.chat_logs import lines, llm
from tests.capture.test_compose import FIRST, SECOND, composed
from tests.endpoint import Server, completion
from tests.support import add_answers, add_case, cards, needs_sandbox, run, stored_text, write
from tests.ui.review.sessions import finish, outcomes, sit

SYSTEM = "Reply in JSON."


def share(root, name="general", **keys):
    return write(root / "reviewtui.yaml", to_yaml({"categories": {name: keys}}))


def scored(root, **fields):
    """One case, on which m1 passes and m2 fails."""
    add_case(root, "c1", **fields)
    asked = Workspace(root).cases["c1"].prompt_hash
    add_answers(root, {"c1": {"m1": "Yes.", "m2": "No."}}, prompt_hash=asked)
    finish(sit(root), "m1")


def criteria(root, case="c1"):
    return Workspace(root).cases[case].criteria


@pytest.mark.parametrize(
    "by_eye", ["one", ["one", "a: b"], {"text": "one", "weight": 2}, [{"text": "one", "was": ["x", "y"]}]]
)
def test_every_form_is_read_as_in_a_case(tmp_path, by_eye):
    add_case(tmp_path, "c1", "Café", by_eye=())
    add_case(tmp_path, "c2", "other", by_eye=(), checks={"by_eye": by_eye})
    share(tmp_path, " CAFE\u0301", by_eye=by_eye)
    assert criteria(tmp_path) == criteria(tmp_path, "c2")


def test_a_criterion_in_both_places_is_asked_once(tmp_path):
    add_case(tmp_path, "c1", by_eye=["own", {"text": "both", "weight": 3, "was": "b"}])
    share(tmp_path, by_eye=[{"text": "both", "weight": 2, "was": "a"}, "last"])
    assert criteria(tmp_path) == (Criterion("both", 3, ("a", "b")), Criterion("last"), Criterion("own"))


def test_what_is_left_out_of_a_file_comes_back():
    lot = random.Random(1)

    def some():
        texts = lot.sample("abcd", lot.randrange(4))
        return tuple(
            Criterion(each, lot.choice([1, 2]), lot.choice([(), ("x",), ("y", "x")])) for each in texts
        )

    for _ in range(500):
        shared = Shared(some(), lot.choice([None, "s"]))
        case = shared.given_to(Case("c", "g", "?", lot.choice([None, "", "s", "t"]), by_eye=some()))
        assert shared.given_to(shared.taken_from(case)) == shared.given_to(case) == case


def test_run_sends_each_cases_system_prompt(tmp_path):
    add_case(tmp_path, "plain", prompt="plain")
    add_case(tmp_path, "own", prompt="own", system="Be brief.")
    add_case(tmp_path, "none", prompt="none", system="")
    add_case(tmp_path, "variant", prompt="variant", variant_of="own", variant="wording")
    add_case(tmp_path, "other", "other", prompt="other")
    share(tmp_path, system=SYSTEM)
    sent = {}

    def reply(body):
        *system, prompt = (each["content"] for each in body["messages"])
        sent[prompt] = system
        return completion("Yes.")

    with Server(reply) as server:
        run(tmp_path, "run", "m", "--base-url", server.url)
    assert sent == {"plain": [SYSTEM], "own": ["Be brief."], "none": [], "variant": [SYSTEM], "other": []}


def test_moving_changes_nothing_and_a_change_counts_at_once_in_a_cached_workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_KEEPING", 1)
    monkeypatch.setattr("reviewtui.cases.load.settled_stamp", lambda stat, now: cache.stamp(stat))
    scored(tmp_path, system=SYSTEM)

    def results():
        return (
            run(tmp_path, "status").stdout,
            run(tmp_path, "compare", "m1", "--against", "m2").stdout,
            cards(tmp_path),
        )

    before = results()
    add_case(tmp_path, "c1", by_eye=())
    share(tmp_path, by_eye="right", system=f"{SYSTEM}\n")
    assert results() == before
    for change, said in (({"system": "Other."}, "Stale"), ({"by_eye": ["right", "new"]}, "Pending")):
        share(tmp_path, **{"by_eye": "right", "system": SYSTEM, **change})
        status, comparison, _ = results()
        assert said in status and comparison != before[1]
    share(tmp_path, by_eye="right", system=SYSTEM)
    assert results() == before


def test_an_answer_that_missed_the_default_criterion_never_passes_unnoticed(tmp_path):
    scored(tmp_path, by_eye=())
    share(tmp_path, by_eye="polite")
    assert outcomes(tmp_path) == ["pending", "pending"]
    assert "cases/c1.yaml: warning: 2 marks stopped counting" in run(tmp_path, "lint").stdout
    finish(sit(tmp_path), "m1", "m2")
    assert "1 mark stopped counting" in run(tmp_path, "status").stdout
    share(tmp_path, by_eye=["polite", DEFAULT_CRITERION])
    assert outcomes(tmp_path) == ["pass", "fail"]
    assert "0 warnings" in run(tmp_path, "lint").stdout


def test_a_rewording_in_the_settings_is_reported_there_once(tmp_path):
    share(tmp_path, by_eye="is right")
    for name in ("c1", "c2"):
        add_case(tmp_path, name, by_eye=())
        add_answers(tmp_path, {name: {"m1": "Yes.", "m2": "No."}})
        finish(sit(tmp_path, case=name), "m1")
    share(tmp_path, by_eye="is true")
    said = run(tmp_path, "lint").stdout
    assert said.startswith("reviewtui.yaml:3: warning: 4 marks stopped counting")
    write(tmp_path / "reviewtui.yaml", f"categories:\n  general:\n    by_eye:\n{said.splitlines()[1]}\n")
    assert outcomes(tmp_path) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("by_ey: a", "3: unknown key 'by_ey' in a category. Did you mean 'by_eye'?"),
        ("system_prompt: a", "3: unknown key 'system_prompt' in a category. Did you mean 'system'?"),
        ("checks: {by_eye: a}", "3: 'checks' is not read here. Put 'by_eye' directly"),
        ("system: [a]", "3: 'system' must be text."),
        ("by_eye:\n    - a\n    - a", "5: the criterion 'a' is listed twice."),
        ("by_eye:\n    - {text: a, weight: x}", "4: 'weight' must be a number"),
        ("by_eye: a\n  General: {pass_at: 50}", "4: 'General' is the same category as on line 2."),
        ("by_eye: cites #3", "3: warning: YAML ends this text at ' #'."),
        ("by_eye: a\n  generl: {by_eye: a}", "4: warning: no case has the category 'generl'."),
        (
            f"system: Use sk-ant-api03-{'aB3_dE6-' * 8}",
            "3: warning: this system prompt seems to hold a secret.",
        ),
    ],
)
def test_lint_names_the_line(tmp_path, source, said):
    add_case(tmp_path, "c1")
    write(tmp_path / "reviewtui.yaml", f"categories:\n  general:\n    {source}\n")
    found, _ = run(tmp_path, "lint", expect=0 if "warning" in said else 2).stdout.splitlines()
    assert found.startswith(f"reviewtui.yaml:{said}")


@pytest.mark.parametrize("there", ["nothing", "settings", "a case"])
def test_records_carry_the_category_to_another_workspace(tmp_path, there):
    source, target = tmp_path / "source", tmp_path / "target"
    share(source, "General", by_eye={"text": "shared", "weight": 2}, system=SYSTEM, pass_at=50)
    scored(source)
    add_case(source, "c2", by_eye=(), system="")
    run(source, "export", tmp_path / "all.jsonl", "--format", "jsonl")
    (target / "cases").mkdir(parents=True)
    if there == "settings":
        share(target, pass_at=50)
    if there == "a case":
        add_case(target, "mine")
    run(target, "import", tmp_path / "all.jsonl")
    cases = Workspace(target).cases
    for name, case in Workspace(source).cases.items():
        assert (cases[name].prompt_hash, cases[name].criteria) == (case.prompt_hash, case.criteria)
    assert outcomes(target) == ["pass", "fail"]
    assert {text in stored_text(target / "cases") for text in (SYSTEM, "shared")} == {there != "nothing"}
    assert there != "a case" or (cases["mine"].system, len(cases["mine"].criteria)) == (None, 1)
    assert "2 unchanged" in run(target, "import", tmp_path / "all.jsonl").stdout


def test_a_scripts_category_record_reaches_its_cases_or_is_refused(tmp_path):
    share(tmp_path, pass_at=50)
    rows = [
        {"type": "case", "id": "c1", "category": "G", "prompt": "Why?"},
        {"type": "category", "name": "g", "by_eye": "shared"},
        {"type": "category", "name": "h", "by_eye": ["a", "a"]},
    ]
    (tmp_path / "cases").mkdir()
    said = run(tmp_path, "import", lines(tmp_path / "r.jsonl", rows), expect=1)
    assert "r.jsonl:3: the criterion 'a' is listed twice" in said.stderr
    assert criteria(tmp_path) == (Criterion("shared"),)


def test_import_compares_with_the_whole_case_and_copies_nothing(tmp_path):
    add_case(tmp_path, "c1")
    share(tmp_path, by_eye="shared", system=SYSTEM)
    rows = [
        {"prompt": "Why?", "model": "same", "answer": "a", "system": SYSTEM},
        {"prompt": "Why?", "model": "unsaid", "answer": "b"},
        {"prompt": "How?", "model": "same", "answer": "c", "system": SYSTEM, "criteria": "shared"},
    ]
    run(tmp_path, "import", lines(tmp_path / "t.jsonl", rows), "--category", "general")
    other = {"id": "c1", "prompt": "Why?", "model": "other", "answer": "d", "system": "Be brief."}
    run(tmp_path, "import", lines(tmp_path / "u.jsonl", [other]))
    workspace = Workspace(tmp_path)
    evidence = workspace.evidence(workspace.cases["c1"])
    assert (set(evidence.answers), set(evidence.stale)) == ({("same", 1), ("unsaid", 1)}, {("other", 1)})
    assert sorted(len(each.answers) for each in workspace.all_evidence()) == [1, 2]
    assert not any(text in stored_text(tmp_path / "cases") for text in (SYSTEM, "shared"))


def test_a_chat_without_the_system_prompt_answered_another_question(tmp_path):
    (tmp_path / "cases").mkdir()
    share(tmp_path, system=SYSTEM)
    chats = [llm("Why?", "So.", "a"), llm("How?", "{}", "b", system=SYSTEM)]
    for made in ("2 new drafts and 2 answers", "0 new drafts and 0 answers"):
        log = write(tmp_path / "log.json", json.dumps(chats))
        assert made in run(tmp_path, "capture", "--chats", log, "--category", "general").stderr
    found = {
        each.case.prompt: (len(each.answers), len(each.stale)) for each in Workspace(tmp_path).all_evidence()
    }
    assert found == {"Why?": (0, 1), "How?": (1, 0)}
    assert SYSTEM not in stored_text(tmp_path / "cases")


@needs_sandbox
def test_a_composed_path_is_for_the_system_prompt_of_its_new_category(tmp_path):
    add_case(tmp_path, "c1", tools=[FIRST, SECOND])
    share(tmp_path, "made", system=SYSTEM)
    run(tmp_path, "compose", "c1", "--count", 1, "--category", "made")
    (made,) = composed(tmp_path)
    assert made.composed.messages[0]["content"] == SYSTEM and not made.is_reworded(made.composed)
    assert SYSTEM not in stored_text(tmp_path / "cases")
