"""`capture --rewrite`, against a loopback server."""

import pytest

from tests.capture.test_mining import COMMAND, MEDIAN, test_file
from tests.capture.test_secrets import SECRET
from tests.endpoint import Server, completion, in_turn, prompt_of
from tests.repository import OLD
from tests.support import needs_sandbox, run, write

pytestmark = needs_sandbox
GOOD = "Give the middle one of some numbers, in whatever order they come."
LEAKY = "Return sorted(items)[len(items) // 2]."


@pytest.fixture
def rewrite(repo):
    test = test_file("stats.median([1])") + f'API_KEY = "{SECRET}"\n'
    repo.commit(
        "Fix #218", {"stats.py": OLD + MEDIAN, "test_m.py": test, "tests/.pgpass": "db:5432:app:admin:hunter"}
    )

    def rewrite(script, *more, expect=0):
        with Server(script) as server:
            said = repo.capture(
                "HEAD", *COMMAND, "--rewrite", "w", "--base-url", server.url, *more, expect=expect
            )
        return said, server.bodies

    return rewrite


def test_the_task_is_the_models_with_the_hints_and_no_secret_goes_either_way(repo, rewrite):
    said, (body,) = rewrite(lambda body: f"{GOOD} {SECRET}")
    (case,) = repo.cases
    assert case.written_by == "w" and f"{GOOD} [key]" in case.prompt and "`def median(items)`" in case.prompt
    assert "218" not in case.prompt and "unfair" not in said
    assert all(each in prompt_of(body) for each in ("Fix #218", "+def median", "stats.median([1])"))
    assert SECRET not in str(body) and "hunter" not in str(body)
    assert rewrite(lambda body: GOOD)[1] == []


def test_a_task_that_gives_the_change_away_is_asked_for_again(repo, rewrite):
    _, bodies = rewrite(in_turn(LEAKY, GOOD))
    assert "sorted(items)" in prompt_of(bodies[1]) and GOOD in repo.cases[0].prompt


@pytest.mark.parametrize("reply", [LEAKY, "", completion(GOOD, "length")])
def test_an_unusable_task_leaves_the_message_and_the_same_command_tries_again(repo, rewrite, reply):
    assert "keeps its commit's message" in rewrite(lambda body: reply, expect=1)[0]
    assert "Fix #218" in repo.cases[0].prompt and repo.cases[0].written_by is None
    rewrite(lambda body: GOOD)
    assert GOOD in repo.cases[0].prompt


def test_a_task_that_its_owner_edited_stays(repo, rewrite):
    repo.capture("HEAD", *COMMAND)
    path = repo.root / repo.cases[0].path
    path.write_text(path.read_text().replace("Fix #218", "My own words"))
    said, bodies = rewrite(lambda body: GOOD)
    assert "Not rewritten" in said and not bodies and "My own words" in repo.cases[0].prompt


def test_the_spending_limit_holds(repo, rewrite):
    write(repo.root / "reviewtui.yaml", "models:\n  w: {price: {input: 100, output: 100}}\n")
    said, bodies = rewrite(lambda body: GOOD, "--max-cost", "0.001", expect=1)
    assert "Stopped at the budget" in said and not bodies and len(repo.cases) == 1


def test_a_missing_key_is_said_before_mining(repo, rewrite):
    assert "ABSENT_KEY" in rewrite(lambda body: GOOD, "--key-env", "ABSENT_KEY", expect=2)[0]
    assert not repo.cases
    assert "needs --rewrite" in run(repo.root, "capture", "--max-cost", "1", expect=2).stderr


def test_an_edit_made_while_the_model_writes_stays(repo, rewrite):
    def editing(body):
        path = repo.root / repo.cases[0].path
        path.write_text(path.read_text().replace("Fix #218", "My own words"))
        return GOOD

    assert "changed on disk" in rewrite(editing, expect=1)[0] and "My own words" in repo.cases[0].prompt
