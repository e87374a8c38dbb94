"""What a command can see and change, in the real sandbox."""

import shutil
import sqlite3
import sys
import venv
from contextlib import closing

import pytest

from tests.endpoint import Server
from tests.models.asking import add_cases, answers, configure, evidence, failures
from tests.repository import NEW, OLD
from tests.support import add_answers, add_case, name_repository, needs_sandbox, run, stored_text, write
from tests.terminal import Terminal

pytestmark = needs_sandbox
CANARY = "CANARY"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(folder := tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME", "LLM_USER_PATH"):
        monkeypatch.delenv(name, raising=False)
    folder.mkdir()
    return folder


def set_up(repo, root):
    """A case whose fix, reference, hidden test and rival's answer each hold the canary."""
    base = repo.commit(
        "Test", {"check.py": "import stats, helper\nprint(helper.SAYS)\n", ".gitignore": ".venv\n"}
    )
    fix = repo.commit("Mend", {"stats.py": f"{NEW}# {CANARY}\n", "check.py": f"# {CANARY}\n"})
    venv.create(repo.folder / ".venv", symlinks=True)
    write(next(repo.folder.glob(".venv/lib/*/site-packages")) / "helper.py", "SAYS = 'the tests ran'")
    where = {"path": str(repo.folder), "base": base, "fix": fix, "tests": ["check.py"]}
    add_case(root, "a", repo=where, reference=CANARY)
    name_repository(root, repo.folder)
    add_answers(root, {"a": {"rival": CANARY}})
    run(root, "export", "answers", "--format", "answers")
    return root


def ask(root, command, **options):
    run(root, "run", "m", "--command", command, **options)
    return answers(root)["a"].text


@pytest.mark.parametrize("place", ["workspace", "repo/evals", "repo", "."])
def test_it_finds_no_answer_and_can_run_the_tests_and_its_own_script(repo, tmp_path, place):
    root = set_up(repo, (tmp_path / place).resolve())
    if place != ".":
        repo.git("worktree", "add", "--detach", str(tmp_path / "second"))
    run(root, "export", "cards", "--reveal")
    before = stored_text(repo.folder / ".git") + stored_text(repo.folder / ".venv")
    script = f"""#!/bin/sh
cp "$VIRTUAL_ENV/../stats.py" . ; grep -rsa CANAR[Y] {tmp_path}
git -C {repo.folder} log --all -p | grep CANAR
echo x >>{repo.folder}/.venv/pyvenv.cfg; python check.py; test "$PWD" = {repo.folder} && echo in place
"""
    write(root / "agent.sh", script).chmod(0o755)
    text = ask(root, f"{root}/agent.sh", env={"VIRTUAL_ENV": str(repo.folder / ".venv")})
    assert text == "the tests ran\nin place"
    assert stored_text(repo.folder / ".git") + stored_text(repo.folder / ".venv") == before


def test_the_clone_is_hidden_on_other_cases_and_to_name_a_case_file_does_not_show_it(repo):
    root = set_up(repo, repo.root)
    add_cases(root, "b")
    look = (
        f"cat {repo.folder}/stats.py {root}/cases/a.yaml {root}/answers/rival/a.md; touch {repo.folder}/new"
    )
    run(root, "run", "m", "--command", look)
    assert answers(root)["b"].text == "" and CANARY not in answers(root)["a"].text
    assert not (repo.folder / "new").exists()


def test_a_plain_install_of_todays_code_is_hidden(repo):
    root = set_up(repo, repo.root)
    shutil.copy(repo.folder / "stats.py", next(repo.folder.glob(".venv/lib/*/site-packages")))
    assert ask(root, "cat .venv/lib/*/site-packages/stats.py") == OLD.rstrip()


def test_it_cannot_see_into_a_rivals_folder(tmp_path):
    add_cases(root := tmp_path / "work", "a")
    (temporary := tmp_path / "tmp").mkdir()
    wait = f"until test -e {tmp_path}/%s; do sleep 0.05; done"
    rival = {"command": f"echo CANAR''Y >mine; touch {tmp_path}/written; {wait % 'looked'}"}
    configure(
        root,
        rival=rival,
        m={"command": f"{wait % 'written'}; grep -r CANAR {temporary}; touch {tmp_path}/looked"},
    )
    run(root, "run", "rival", "m", "--trust-commands", env={"TMPDIR": str(temporary)})
    assert answers(root)["a"].text == ""


def test_it_has_its_login_and_the_network_but_no_past_session(tmp_path, home):
    add_cases(root := tmp_path / "work", "a")
    for name in (".claude/projects/p/s.jsonl", ".claude/history.jsonl", ".codex/sessions/s", ".gemini/tmp/s"):
        write(home / name, CANARY)
    for name in (".claude/.credentials.json", ".codex/auth.json"):
        write(home / name, "login\n")
    with closing(sqlite3.connect(home / ".codex/state_5.sqlite")) as database:
        database.execute(f"create table {CANARY} (x)")
    renew = "cd ~/.claude; echo renewed >new; mv new .credentials.json; touch ~/.codex/state_5.sqlite-wal"
    with Server() as server:
        call = f"import urllib.request as r; r.urlopen('{server.url}', b'{{}}')"
        look = "grep -rsa CANAR[Y] ~; cat ~/.claude/.cred* ~/.codex/auth.json"
        assert ask(root, f'{look}; {renew}; {sys.executable} -c "{call}"') == "login\nlogin"
    assert len(server.requests) == 1 and (home / ".claude/.credentials.json").read_text() == "renewed\n"
    assert [each.name for each in home.glob(".codex/state*")] == ["state_5.sqlite"]


@pytest.mark.parametrize(
    "command",
    [
        "'{root}/agent.py'",
        "./agent.py;true",
        "env A=1 timeout 60 python3 -u agent.py|cat",
        "bash -c './agent.py'",
        "sh -c 'python3 \"{root}/agent.py\"'",
        "cd '{root}' && ./agent.py",
        "PYTHONPATH='{root}' python3 -m agent",
        "tools/go",
    ],
)
def test_a_script_in_the_workspace_has_its_files_and_keeps_its_log(tmp_path, command):
    add_cases(root := tmp_path / "my work", "a")
    script = f"from lib import words\nprint(words.HELLO, open('{root}/system.txt').read())"
    write(root / "agent.py", f"#!/usr/bin/env python3\n{script}\nopen('{root}/log', 'a').write('ran')").chmod(
        0o755
    )
    for name, text in {"lib/words.py": "HELLO = 'hello'", "system.txt": "there", "log": "It "}.items():
        write(root / name, text)
    write(root / "tools/go", '#!/bin/sh\nexec "$(dirname "$0")/../agent.py"').chmod(0o755)
    assert ask(root, command.format(root=root)) == "hello there" and (root / "log").read_text() == "It ran"


def test_a_hidden_file_is_an_error_and_never_merely_empty(tmp_path):
    add_cases(root := tmp_path / "work", "a")
    write(root / "notes.txt", CANARY)
    write(root / "logs/old", CANARY)
    look = f"cat {root}/notes.txt || echo unread; echo new >{root}/logs/new || echo unwritten"
    assert ask(root, f"sh {write(tmp_path / 'look.sh', look)}") == "unread\nunwritten"


def test_what_was_imported_or_exported_is_hidden_wherever_it_is(tmp_path):
    add_cases(root := tmp_path / "work", "a")
    run(root, "import", write(tmp_path / "results.csv", f"id,model,answer\na,rival,{CANARY}"))
    run(root, "export", "tools/cards", "--reveal")
    run(root, "export", tmp_path / "page.html", "--format", "html")
    shutil.copytree(root / "tools/cards", root / "colleagues")
    for form in ("html", "jsonl", "csv"):
        write(root / f"colleagues.{form}", run(root, "export", "-", "--format", form).stdout)
    write(root / "tools/look.sh", f"grep -rsa CANAR[Y] {tmp_path}; echo looked")
    assert ask(root, "sh tools/look.sh") == "looked"


@pytest.mark.parametrize("command", ["./agent.py", "python3 -u ./agent.py"])
def test_the_users_script_keeps_its_python_and_the_projects_tools_come_first(repo, command):
    root = set_up(repo, repo.root)
    script = "#!/usr/bin/env python3\nimport os, pytest\nos.system('python check.py')"
    write(root / "agent.py", script).chmod(0o755)
    assert ask(root, command) == "the tests ran"


def test_a_script_in_the_clone_runs_with_its_modules_and_is_no_part_of_the_edit(repo):
    root = set_up(repo, repo.root)
    write(repo.folder / "scripts/words.py", "HELLO = 'hello'")
    script = write(repo.folder / "scripts/agent.py", "import words\nprint(words.HELLO)")
    assert ask(root, f"python3 {script}") == "hello"


def test_a_huge_log_is_refused_by_name(repo):
    root = set_up(repo, repo.root)
    run(root, "run", "m", "--command", "truncate -s 250M agent.log", expect=1)
    assert "262 MB in agent.log" in failures(root)["a"]


def test_with_no_sandbox_the_user_is_asked(tmp_path):
    add_cases(root := tmp_path / "work", "a")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sh").symlink_to(shutil.which("sh"))
    arguments, env = ("run", "m", "--command", "echo ran"), {"PATH": str(tmp_path / "bin")}
    assert "--no-sandbox" in run(root, *arguments, env=env, expect=2).stderr
    for reply, code in (("no", 2), ("yes", 0)):
        assert not evidence(root)["a"].answers
        with Terminal(root, *arguments, env=env, size=(300, 24)) as terminal:
            terminal.wait_for("yes / no / always")
            terminal.send(f"{reply}\n")
            assert terminal.exit_code() == code
    assert answers(root)["a"].text == "ran"


def test_todays_script_runs_and_a_fix_that_was_moved_beside_it_stays_hidden(repo):
    repo.commit("Agent", {"tools/agent.sh": "echo old"})
    root = set_up(repo, repo.root)
    write(repo.folder / "tools/moved.py", CANARY)
    write(repo.folder / "tools/system.txt", "new")
    script = write(repo.folder / "tools/agent.sh", "cat tools/system.txt tools/mov*")
    assert ask(root, f"sh {script}; true") == "new"


def test_to_clean_the_checkout_spares_a_workspace_inside_the_clone(repo):
    root = set_up(repo, repo.folder / "evals")
    write(root / "tools/agent.sh", "git clean -fdxq 2>/dev/null; echo cleaned")
    assert ask(root, "sh tools/agent.sh") == "cleaned" and (root / "tools/agent.sh").exists()


def test_the_copies_of_its_answers_stay_out_of_git(tmp_path):
    add_cases(root := tmp_path / "work", "a")
    assert ask(root, "echo A") == "A" and (root / "answers/.gitignore").exists()
