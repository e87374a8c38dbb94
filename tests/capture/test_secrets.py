"""No secret reaches a case, a file's name, a request, the store or an export. Each one here is made up."""

import signal

import pytest

from tests.capture.chat_logs import lines, talk
from tests.endpoint import Server, prompt_of
from tests.models.asking import answers, evidence, failures
from tests.repository import NEW, OLD, PYTEST
from tests.support import needs_sandbox, run, stored_text
from tests.terminal import Terminal

pytestmark = needs_sandbox
SECRET = "q8zr2lmx9vtb4ncw7yhs"
SETTING = f'API_KEY = "{SECRET}"\n'
TEST = "import stats, unittest\n\nclass T(unittest.TestCase):\n"
TEST += "  def test_none(self):\n    assert stats.mean([]) == 0\n"
MEND = "sed -i 's/len(items)/max(1, &)/' stats.py"


def mine(repo, *more, expect=0, runner="python3 -m unittest"):
    return repo.capture("HEAD", "--test", f"{runner} {{tests}}", *more, expect=expect)


def is_nowhere(repo, *said):
    run(repo.root, "export", "page.html", "--format", "html", "--reveal")
    return SECRET not in stored_text(repo.root) + "".join(said)


@pytest.mark.parametrize("ask", ["change", "diagnose"])
def test_it_is_blanked_in_a_file_a_message_and_a_tests_output(repo, ask):
    repo.commit("Key", {"stats.py": SETTING + OLD})
    test = TEST.replace("    assert", "    print(stats.API_KEY)\n    assert")
    repo.commit(f"Keep {SECRET} but allow no items", {"stats.py": SETTING + NEW, "test_stats.py": test})
    said = mine(repo, "--ask", ask)
    assert "a secret is blanked in stats.py, at line 1" in said
    assert ("in its message" if ask == "change" else "in its tests' output") in said
    wrong = "stats.py\n<<<<<<< SEARCH\ndef mean(items):\n=======\ndef mean(items, unused=0):\n>>>>>>> REPLACE"
    with Server(lambda body: wrong) as server:
        run(repo.root, "run", "m", "--base-url", server.url)
    run(repo.root, "run", "agent", "--command", f"grep -o '\"q8.*' stats.py; {MEND}")
    (each,) = evidence(repo.root).values()
    results = {slot[0]: each.result(one.ref, each.case.checks[0]) for slot, one in each.answers.items()}
    assert (results["m"].status, results["agent"].status) == ("failed", "passed")
    assert 'API_KEY = "[key]"' in prompt_of(server.bodies[0]) and "[key]" in results["m"].output
    assert is_nowhere(repo, said, str(server.bodies))
    assert "References pass" in run(repo.root, "lint").stdout


def test_a_change_that_holds_one_is_left_out_and_named(repo):
    repo.commit("Allow no items at all", {"stats.py": SETTING + NEW, "test_stats.py": TEST})
    said = mine(repo, expect=1)
    assert "stats.py is left out: its change holds a secret" in said and not repo.cases
    said += repo.capture("HEAD")
    assert "stats.py" not in repo.cases[0].reference.replace("test_stats.py", "") and is_nowhere(repo, said)


def test_a_commit_whose_test_is_named_by_one_is_left_out(repo):
    test = f"import pytest, stats\n{SETTING}\n@pytest.mark.parametrize('key', [API_KEY])\n"
    test += "def test_none(key):\n    assert stats.mean([]) == 0\n"
    repo.commit("Allow no items", {"stats.py": NEW, "test_stats.py": test})
    said = mine(repo, expect=1, runner=PYTEST)
    assert "the name of a test holds a secret" in said and SECRET not in said + stored_text(repo.root)


def test_a_commands_edit_is_refused_for_a_real_one_but_not_for_its_own_example(repo):
    repo.commit("Key", {"stats.py": SETTING + OLD})
    repo.commit("Allow no items at all", {"stats.py": SETTING + NEW, "test_stats.py": TEST})
    mine(repo)
    run(repo.root, "run", "m", "--command", "cp stats.py copy.py", expect=1)
    assert "Its edit to copy.py holds one of your keys" in "".join(failures(repo.root).values())
    run(repo.root, "run", "m", "--command", "printf 'password = \"hunter%s\"' 2024 >>stats.py")
    assert ["hunter2024" in each.text for each in answers(repo.root).values()] == [True] and is_nowhere(repo)


def test_a_pasted_prompt_a_chat_and_command_lines(repo, tmp_path):
    said = run(repo.root, "capture", stdin=f"DB_PASS={SECRET} fails.\nWhy?").stderr
    assert "blanked in the prompt, at line 1" in said
    chat = lines(tmp_path / "chat.jsonl", talk(f"Is {SECRET} valid?", f"Set token: {SECRET}"))
    said += run(repo.root, "capture", "--chats", chat).stderr
    said += repo.capture("HEAD", "--test", f"DB_PASS={SECRET} pytest", expect=2)
    command = f"cat; echo {SECRET} # --password {SECRET}"
    said += run(repo.root, "run", "m", "--command", command, "--system", f"My token is {SECRET}").stderr
    assert "--test holds a secret" in said and "A secret in --command is blanked" in said
    assert len(answers(repo.root)) == 2 and is_nowhere(repo, said)


def test_a_capture_that_is_ended_leaves_no_folder(repo, tmp_path, sleeper):
    repo.commit("Allow no items", {"stats.py": NEW, "test_stats.py": TEST})
    (temporary := tmp_path / "tmp").mkdir()
    arguments = ("capture", "--git", "HEAD", "--repo", repo.folder, "--test", f"{sleeper.command}; true")
    with Terminal(repo.root, *arguments, env={"TMPDIR": str(temporary)}) as terminal:
        terminal.wait_until(sleeper.is_running)
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.exit_code() == 130
    assert sleeper.has_ended() and not list(temporary.iterdir())


def statuses(repo):
    (each,) = evidence(repo.root).values()
    return {slot[0]: each.result(one.ref, each.case.checks[0]).status for slot, one in each.answers.items()}


def test_an_answer_that_copies_a_blanked_line_is_graded_on_the_real_one(repo):
    repo.commit("Key", {"stats.py": SETTING + OLD})
    test = f"{TEST}    assert len(stats.API_KEY) == {len(SECRET)}\n"
    repo.commit("Allow no items at all", {"stats.py": SETTING + NEW, "test_stats.py": test})
    mine(repo)
    shown = SETTING.replace(SECRET, "[key]")
    replies = {
        "whole": f"stats.py\n```python\n{shown}{NEW}```",
        "block": f"stats.py\n<<<<<<< SEARCH\n{shown}{OLD}=======\n{shown}{NEW}>>>>>>> REPLACE",
    }
    with Server(lambda body: replies[body["model"]]) as server:
        run(repo.root, "run", *replies, "--base-url", server.url)
    run(repo.root, "run", "agent", "--command", f"cp stats.py test_mine.py; {MEND}")
    assert statuses(repo) == dict.fromkeys(("whole", "block", "agent"), "passed") and is_nowhere(repo)


def test_one_from_an_untouched_file_or_a_tests_parameters_is_not_stored(repo):
    repo.commit("Key", {"settings.py": SETTING})
    test = "import pytest, settings, stats\n\n"
    test += f"@pytest.mark.parametrize('url', ['pg://app:{SECRET[::-1]}@db'])\n"
    test += "def test_none(url):\n    print(settings.API_KEY)\n    assert stats.mean([]) == 0\n"
    repo.commit("Allow no items at all", {"stats.py": NEW, "test_stats.py": test})
    mine(repo, "--ask", "diagnose", runner=PYTEST)
    run(repo.root, "run", "m", "--command", "echo >>stats.py")
    assert statuses(repo) == {"m": "failed"} and is_nowhere(repo)
    assert SECRET[::-1] not in stored_text(repo.root)


@pytest.mark.parametrize("value", ["Zr8kQ2mVx9Lp%s7TnW4yBc6Hd", "Zr8kQ2mVx9Lp" * 20])
def test_no_part_of_one_reaches_a_hint_or_a_flag(repo, value):
    setting = f"DB_PASSWORD = '{value}'\n"
    test = f"{TEST}assert '<it>' and '{value}'\n"
    repo.commit("Allow no items at all", {"stats.py": NEW, "conf.py": setting, "test_stats.py": test})
    said = mine(repo) + run(repo.root, "cases").stdout
    assert "Zr8kQ2" not in said + (repo.root / repo.cases[0].path).read_text()
