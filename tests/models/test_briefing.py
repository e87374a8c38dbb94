"""The files under `show` are added when a model is asked."""

import json
import random

import pytest

from reviewtui.models.briefing import ALL_FILES, HOW_TO_REPLY, first_message
from reviewtui.store.workspace import Workspace
from tests.endpoint import Server, prompt_of
from tests.repository import NEW, OLD
from tests.support import run, run_process, write

TASK = "Allow a mean of no items.\n"


def add(repo, prompt=TASK, **fields):
    where = {"path": "../repo", "base": repo.git("rev-parse", "HEAD"), **fields}
    case = {"prompt": prompt, "repo": where, "checks": {"mechanical": [{"contains": "max"}]}}
    write(repo.root / "cases" / "c1.yaml", json.dumps(case))
    return Workspace(repo.root).cases.get("c1")


def test_a_model_a_command_a_judge_and_training_rows_all_get_the_files(repo):
    add(repo, show=["stats.py"])
    repo.commit("Later", {"stats.py": NEW})
    sent = f"{TASK}\n`stats.py`:\n\n```python\n{OLD}```\n\n{HOW_TO_REPLY}"
    with Server(lambda body: "max") as server:
        run(repo.root, "run", "m", "--base-url", server.url)
        run(repo.root, "judge", "j", "--base-url", server.url, expect=1)
    assert prompt_of(server.bodies[0]) == sent and sent.strip() in prompt_of(server.bodies[-1])
    rows = run(repo.root, "export", "-", "--format", "chats").stdout
    assert json.loads(rows)["messages"][0]["content"] == sent
    run(repo.root, "run", "echo", "--command", "grep -c 'def mean'", "--no-sandbox")
    assert (repo.root / "answers" / "echo" / "c1.md").read_text() == "1"


def test_a_prompt_without_show_is_sent_as_it_is_and_other_files_make_another_question(repo):
    cases = [add(repo, **fields) for fields in ({}, {"show": []}, {"show": "stats.py"})]
    assert [first_message(repo.root, case) for case in cases[:2]] == [TASK, f"{TASK}\n{HOW_TO_REPLY}"]
    assert len({case.prompt_hash for case in cases}) == 3


@pytest.mark.parametrize(
    ("name", "why"), [("gone.py", "is not in the commit"), (".env", "may hold a key"), ("a.bin", "binary")]
)
def test_a_file_that_cannot_be_sent_stops_its_case(repo, name, why):
    repo.commit("More", {".env": "KEY=1\n", "a.bin": "\0"})
    add(repo, show=[name])
    with Server(lambda body: "max") as server:
        assert why in run(repo.root, "run", "m", "--base-url", server.url, expect=1).stderr
    assert not server.bodies and why in run(repo.root, "lint", expect=2).stdout


def test_a_repository_that_nobody_named_is_not_read(repo, monkeypatch):
    add(repo, show=["stats.py"])
    monkeypatch.setenv("XDG_CONFIG_HOME", str(repo.root.parent / "another user"))
    with Server(lambda body: "max") as server:
        assert "not agreed" in run(repo.root, "run", "m", "--base-url", server.url, expect=1).stderr
    assert not server.bodies


def test_an_excerpt_keeps_imports_and_what_the_task_its_tests_and_the_fix_need(repo):
    def function(number):
        return f"def f{number}(a):\n" + "".join(
            f"    a += {number}_{line}  # Padding.\n" for line in range(20)
        )

    chance = random.Random(3)
    named, tested, fixed = chance.sample(range(400), 3)
    old = "import os\n\n" + "\n".join(map(function, range(400))) + "\nclass Busy(Exception):\n    pass\n"
    base = repo.commit("Large", {"big.py": old})
    change = {"big.py": old.replace(f"+= {fixed}_7 ", "-= 1 "), "test_big.py": f"assert f{tested}(1)\n"}
    fields = {"base": base, "fix": repo.commit("Fix", change), "tests": ["test_big.py"], "show": ["big.py"]}
    sent = first_message(repo.root, add(repo, f"Do as f{named} does.", **fields))
    assert "in part" in sent and "import os\n" in sent and "class Busy(Exception):\n    pass" in sent
    whole = [number for number in range(400) if function(number) in sent]
    assert {named, tested, fixed} <= set(whole) and 50 < len(whole) < 120
    assert all(f"def f{number}(a):" in sent for number in range(400)) and "-= 1" not in sent


def test_many_files_are_cut_to_fit_together_and_small_ones_stay_whole(repo):
    repo.commit("Many", {f"lib/{number}.txt": f"{number} words\n" * 9000 for number in range(8)})
    sent = first_message(repo.root, add(repo, show=["lib", "stats.py"]))
    assert ALL_FILES * 0.9 < len(sent) < ALL_FILES * 1.02 and sent.count(", in part:") == 8 and OLD in sent


def test_a_table_gives_way_to_a_named_definition_and_one_huge_line_to_the_limit(repo):
    helper = "def helper():\n" + "    step()\n" * 70
    table = "TABLE = [\n" + "".join(f"    {number:030},\n" for number in range(6000)) + "]\n"
    base = repo.commit("Large", {"big.py": table + helper, "data.json": "1" * 2_000_000})
    fields = {"base": base, "fix": repo.commit("Fix", {"data.json": "2"}), "show": ["big.py", "data.json"]}
    sent = first_message(repo.root, add(repo, "Mend helper.", **fields))
    assert helper in sent and len(sent) < 70_000


def test_training_rows_whose_files_are_not_here_are_left_out(repo):
    add(repo, show=["stats.py"])
    with Server(lambda body: "max") as server:
        run(repo.root, "run", "m", "--base-url", server.url)
    repo.folder.rename(repo.folder.with_name("elsewhere"))
    done = run_process(repo.root, "export", "-", "--format", "chats")
    assert not done.stdout and "Left out 1 row" in done.stderr
