"""An answer to another question, or by another model, counts as missing until the change is taken back."""

import json
import re
import shlex
import shutil

import pytest

from reviewtui.cases.write import to_yaml
from tests.endpoint import Server, completion, error, prompt_of
from tests.models.asking import answers
from tests.support import REPOSITORY, SHARED_DATA, add_case, cards, needs_shared_data, run, write
from tests.ui.review.sessions import finish, outcomes, sit

CHECKED = {"by_eye": (), "checks": {"mechanical": {"contains": "yes"}}}


@pytest.fixture
def server():
    def reply(body):
        if body["model"] == "gone":
            return error(404)
        is_cut = prompt_of(body) == "long" and body.get("max_tokens") == 5
        return completion("no" if body["model"] == "bad" or is_cut else "yes", "length" if is_cut else "stop")

    with Server(reply) as server:
        yield server


def configure(root, server, **entry):
    models = {"old": {"base_url": server.url}, "new": {"base_url": server.url, **entry}}
    write(root / "reviewtui.yaml", to_yaml({"current": "old", "models": models}))


@pytest.fixture
def root(tmp_path, server):
    for case_id in ("short", "long"):
        add_case(tmp_path, case_id, prompt=case_id, **CHECKED)
    configure(tmp_path, server)
    run(tmp_path, "run", "old", "new")
    server.requests.clear()
    return tmp_path


def decision(root, expect=0):
    return json.loads(run(root, "compare", "new", "--json", "--gate", expect=expect).stdout)["categories"][0]


@pytest.mark.parametrize("entry", [{"model": "bad"}, {"system": "Be brief."}, {"params": {"top_p": 0.5}}])
def test_a_changed_entry_is_asked_again_and_taking_it_back_costs_nothing(root, server, entry):
    configure(root, server, **entry)
    assert decision(root, expect=1)["waits_for"]["command"] == "reviewtui run new"
    run(root, "run", "new")
    decision(root, expect=3 if "model" in entry else 0)
    configure(root, server, params={"temperature": 0.0}, timeout=9, price={"input": 1, "output": 1})
    run(root, "run", "new")
    assert (len(server.requests), decision(root)["missing"]) == (2, [])


def test_a_flag_changes_the_candidate_even_if_no_reply_comes(root, server):
    run(root, "run", "gone", "--as", "new", "--base-url", server.url, "--dry-run")
    decision(root)
    run(root, "run", "gone", "--as", "new", "--base-url", server.url, expect=1)
    assert decision(root, expect=1)["decision"] == "undecided"
    run(root, "run", "new", "--system", "Be brief.", "--max-cost", 0, expect=1)
    assert decision(root, expect=1)["waits_for"]["command"] == "reviewtui run new --system 'Be brief.'"
    assert "its last run had other flags" in run(root, "run", "new", "--dry-run").stderr
    run(root, "run", "new", "--system", "Be brief.")
    decision(root)
    assert {each.settings["system"] for each in answers(root, "new").values()} == {"Be brief."}


def test_a_new_cap_asks_again_only_what_the_old_one_cut_off(root, server):
    configure(root, server, system="Go.", params={"max_tokens": 5})
    run(root, "run", "new")
    decision(root, expect=3)
    server.requests.clear()
    configure(root, server, system="Go.", params={"max_tokens": 500})
    run(root, "run", "new")
    assert ([prompt_of(body) for body in server.bodies], decision(root)["worse"]) == (["long"], [])


def test_a_new_time_limit_asks_again_only_what_ran_out_of_time(tmp_path):
    add_case(tmp_path, "quick", prompt="0", **CHECKED)
    add_case(tmp_path, "slow", prompt="900", follow_ups=["More."], **CHECKED)
    for timeout, asked in ((2, 2), (2, 0), (1, 1)):
        entry = {"command": "echo yes so far; sleep $(cat)", "timeout": timeout}
        write(tmp_path / "reviewtui.yaml", to_yaml({"models": {"m": entry}}))
        assert f"m: {asked} new answer" in run(tmp_path, "run", "m", "--trust-commands").stdout
    slow = answers(tmp_path)["slow"]
    assert (slow.text, slow.truncated, outcomes(tmp_path, "slow")) == ("yes so far", True, ["pass"])


@needs_shared_data
def test_an_agent_that_runs_out_of_time_on_half_loses_to_one_that_solves_eight(tmp_path):
    shutil.copytree(SHARED_DATA / "faults/agent-timeouts-dropped", tmp_path, dirs_exist_ok=True)
    for path in (tmp_path, *tmp_path.rglob("*")):
        path.chmod(0o755)
    run(tmp_path, "run", "old", "new", "--trust-commands")
    found = decision(tmp_path, expect=3)
    assert (found["decision"], found["pass_rates"]) == ("stay", {"new": 0.5, "old": 0.8})


def test_edited_questions_decide_nothing_until_both_answer_or_the_case_vouches(root):
    paths = [add_case(root, case_id, prompt=f"{case_id}?", **CHECKED) for case_id in ("long", "short")]
    run(root, "run", "new")
    run(root, "import", "answers")
    assert "2 of 2 answers by old are stale. Run 'reviewtui run old'." in run(root, "compare", "new").stdout
    lines = re.findall("^prompt_was: .*", run(root, "status").stdout, re.MULTILINE)
    for path, line in zip(paths, lines, strict=True):
        write(path, f"{path.read_text()}{line}\n")
    assert decision(root)["pass_rates"] == {"new": 1, "old": 1}


def test_marks_stay_with_their_wording_and_return_with_it(tmp_path, server):
    ask = ("run", "m1", "m2", "--base-url", server.url)
    add_case(tmp_path, "c1", prompt="Is 2 even?")
    run(tmp_path, *ask)
    finish(sit(tmp_path), "m1", "m2")
    add_case(tmp_path, "c1", prompt="Is 3 even?")
    assert outcomes(tmp_path) == ["stale", "stale"]
    run(tmp_path, *ask)
    assert outcomes(tmp_path) == ["pending", "pending"]
    finish(sit(tmp_path))
    run(tmp_path, "export", "all.jsonl", "--format", "jsonl")
    (copy := tmp_path / "copy" / "cases").mkdir(parents=True)
    run(copy.parent, "import", tmp_path / "all.jsonl")
    assert outcomes(tmp_path) == outcomes(copy.parent) == ["fail", "fail"]
    add_case(tmp_path, "c1", prompt="Is 2 even?")
    assert outcomes(tmp_path) == ["pass", "pass"]


def test_stale_answers_are_exported_and_are_stale_where_they_are_imported(root, server, tmp_path_factory):
    configure(root, server, model="bad")
    add_case(root, "short", prompt="Short?", **CHECKED)
    run(root, "export", "all.jsonl", "--format", "jsonl")
    run(elsewhere := tmp_path_factory.mktemp("elsewhere"), "import", root / "all.jsonl")
    assert [model["stale"] for model in cards(elsewhere)["general"]["models"]] == [2, 1]
    assert run(root, "export", "-", "--format", "csv").stdout.count('"stale"') == 3
    assert "stale" in run(root, "export", "-", "--format", "html").stdout
    before = cards(root)
    for form in ("csv", "answers"):
        run(root, "export", elsewhere / f"out.{form}", "--format", form)
        run(root, "import", elsewhere / f"out.{form}")
    assert cards(root) == before and len(list(elsewhere.glob("out.answers/*/*"))) == 1


def test_a_table_renews_a_stale_text_only_if_it_holds_all_that_is_asked_today(tmp_path):
    def imported(header, row):
        run(tmp_path, "import", write(tmp_path / "t.csv", f"id,model,answer,{header}\nc1,m,yes,{row}\n"))
        return outcomes(tmp_path)

    add_case(tmp_path, "c1", prompt="Why?", **CHECKED)
    assert imported("prompt", "Why?") == ["pass"]
    add_case(tmp_path, "c1", prompt="Why?", system="Be brief.", **CHECKED)
    assert imported("prompt", "Why?") == ["stale"]
    assert imported("prompt,system", "Why?,Be brief.") == ["pass"]


def test_a_command_that_stalls_says_what_it_last_complained_of(tmp_path):
    add_case(tmp_path, "c1", **CHECKED)
    entry = {"command": "echo Sign in first >&2; sleep 900", "timeout": 2}
    write(tmp_path / "reviewtui.yaml", to_yaml({"models": {"m": entry}}))
    assert "standard error ended: Sign in first" in run(tmp_path, "run", "m", "--trust-commands").stderr
    assert outcomes(tmp_path) == ["fail"]


@pytest.mark.parametrize(
    ("entry", "asked"),
    [
        ({}, 0),
        ({"model": "m1-mini"}, 1),
        ({"model": "m1.5"}, 1),
        ({"model": "acme/m1-20260101"}, 0),
        ({"system": "Be brief."}, 1),
    ],
)
def test_an_answer_of_the_first_release_counts_until_a_run_finds_that_it_differs(tmp_path, entry, asked):
    root = shutil.copytree(REPOSITORY / "tests/fixtures/store-format-1-run", tmp_path / "work")
    write(root / "reviewtui.yaml", to_yaml({"models": {"m1": {"base_url": "http://127.0.0.1:9", **entry}}}))
    assert "sum" in answers(root, "m1")
    assert f"m1: {asked} answer" in run(root, "run", "m1", "--dry-run").stdout


@pytest.mark.parametrize(
    "commands",
    [
        [],
        [("rename", "new", "newer")],
        [("forget", "new")],
        [("import", "-", "--model", "new", "--case", "long")],
    ],
)
def test_importing_our_own_copies_changes_nothing_but_an_edited_one_counts(root, commands):
    for command in commands:
        run(root, *command, stdin="A newer answer.")
    before = cards(root)
    assert "4 unchanged" in run(root, "import", "answers").stdout
    assert cards(root) == before
    write(root / "answers/old/long.md", "Mended by hand.")
    run(root, "import", "answers")
    assert answers(root, "old")["long"].text == "Mended by hand."


def test_a_text_that_is_imported_for_a_new_prompt_is_scored_again(tmp_path):
    def imported(prompt):
        add_case(tmp_path, "c1", prompt=prompt)
        table = f"id,prompt,model,answer\nc1,{prompt},m1,yes\nc1,{prompt},m2,no\n"
        return run(tmp_path, "import", write(tmp_path / "t.csv", table)).stdout

    imported("Is 2 even?")
    finish(sit(tmp_path), "m1")
    imported("Is 3 even?")
    assert outcomes(tmp_path) == ["pending", "pending"]
    assert imported("Is 3 even?").strip().endswith("0 new, 0 replaced, 2 unchanged.")
    add_case(tmp_path, "c1", prompt="Is 2 even?")
    assert outcomes(tmp_path) == ["pass", "fail"]


def test_a_colleagues_marks_follow_a_repeated_text_to_the_new_prompt(tmp_path, server):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    for root, prompt, passing in ((ours, "Is 2 even?", "m1"), (theirs, "Is 3 even?", "m2")):
        add_case(root, "c1", prompt=prompt)
        run(root, "run", "m1", "--base-url", server.url)
        run(root, "run", "bad", "--as", "m2", "--base-url", server.url)
        finish(sit(root, reviewer=root.name), passing)
    run(theirs, "export", tmp_path / "all.jsonl", "--format", "jsonl")
    add_case(ours, "c1", prompt="Is 3 even?")
    run(ours, "import", tmp_path / "all.jsonl")
    assert outcomes(ours) == ["fail", "pass"]


@pytest.mark.parametrize(("stop", "code"), [(("--max-cost", 0), 1), (("--key-env", "NO_SUCH_KEY"), 2)])
def test_repeats_that_a_run_did_not_reach_are_missing(root, server, stop, code):
    configure(root, server, price={"input": 1, "output": 1})
    run(root, "run", "new", "--repeats", 3, *stop, expect=code)
    assert [each["why"] for each in decision(root, expect=1)["missing"]] == [
        "no answer by new for repeat 2, 3"
    ] * 2
    run(root, "run", "new", "--case", "long")
    decision(root, expect=1)
    run(root, "run", "new", "--repeats", 2)
    decision(root)
    configure(root, server, model="bad")
    assert "'reviewtui run new --repeats 2' asks" in " ".join(run(root, "status").stdout.split())


def test_more_repeats_of_one_case_ask_nothing_of_the_others(root):
    run(root, "run", "new", "--case", "long", "--repeats", 3)
    assert decision(root)["missing"] == []


@pytest.mark.parametrize("has_entry", [True, False])
def test_imported_answers_do_not_stand_for_a_changed_model(tmp_path, server, has_entry):
    add_case(tmp_path, "c1", **CHECKED)
    for model in ("old", "new"):
        write(tmp_path / f"answers/{model}/c1.md", "Oh yes.")
    if has_entry:
        configure(tmp_path, server)
    run(tmp_path, "import", "answers")
    configure(tmp_path, server)
    if not has_entry:
        run(tmp_path, "run", "new")
    decision(tmp_path)
    configure(tmp_path, server, model="bad")
    decision(tmp_path, expect=1)
    run(tmp_path, "run", "new")
    assert "0 replaced" in run(tmp_path, "import", "answers").stdout
    decision(tmp_path, expect=3)
    configure(tmp_path, server)
    assert (answers(tmp_path, "new")["c1"].text, len(server.requests)) == ("Oh yes.", 1)
    configure(tmp_path, server, model="bad")
    run(tmp_path, "import", "-", "--model", "new", "--case", "c1", stdin="Now yes.")
    decision(tmp_path)


@pytest.mark.parametrize(
    "runs",
    [
        ["run old --command 'echo no'", "run new --command 'echo \"yes\" $HOME'"],
        ["run bad --as old --base-url URL", "run good --base-url URL --max-tokens 9", "rename good new"],
    ],
)
def test_the_next_command_settles_the_decision_as_it_is_printed(tmp_path, server, runs):
    write(tmp_path / "reviewtui.yaml", "current: old")
    add_case(tmp_path, "c1", **CHECKED)
    for line in runs:
        run(tmp_path, *shlex.split(line.replace("URL", server.url)))
    add_case(tmp_path, "c1", prompt="Why not?", **CHECKED)
    command = decision(tmp_path, expect=1)["waits_for"]["command"]
    for line in command.split(" && "):
        assert "other flags" not in run(tmp_path, *shlex.split(line)[1:]).stderr
    assert decision(tmp_path)["pass_rates"] == {"new": 1, "old": 0}


def test_the_flags_that_are_kept_hold_no_key_and_no_far_address(tmp_path):
    add_case(tmp_path, "c1", **CHECKED)
    run(tmp_path, "run", "m1", "--command", "API_KEY=sk-hushhushhushhush0123 echo yes")
    run(tmp_path, "run", "m2", "--base-url", "https://hush.invalid/v1", "--max-cost", 0, expect=1)
    stored = "".join(path.read_text() for path in tmp_path.glob("store/models/**/*.json"))
    assert '"URL"' in stored and "--command" in stored and "hush" not in stored
