import json
import shutil

import pytest

from reviewtui.cli.main import COMMANDS
from reviewtui.cli.manual import MANUAL
from tests.support import SHARED_DATA, add_answers, add_case, cards, needs_shared_data, run, write
from tests.ui.review.sessions import finish, sit


@pytest.fixture
def root(tmp_path):
    add_case(tmp_path, "c1", category="alpha")
    for model in ("m1", "m2"):
        write(tmp_path / "answers" / model / "c1.md", f"by {model}")
    return tmp_path


def test_from_init_to_export(tmp_path):
    assert "reviewtui import answers" in run(tmp_path, "init").stdout
    assert "nothing was changed" in run(tmp_path, "init").stdout
    assert "nothing to review yet" in run(tmp_path).stderr
    assert "References pass 1 of 1" in run(tmp_path, "lint", "--no-sandbox").stdout
    write(tmp_path / "answers/m1/bash-quoting.md", '```sh\nfor f in *.log; do gzip "$f"; done\n```')
    write(tmp_path / "answers/m2/bash-quoting.md", "No idea.")
    assert "2 new" in run(tmp_path, "import", "answers", "--no-check").stdout
    assert "a check has not run: 1 by m1, 1 by m2. Run 'reviewtui check'" in run(tmp_path, "status").stdout
    assert run(tmp_path, "check", "--no-sandbox").stdout == "Ran 2 checks.\n"
    assert "No check is waiting" in run(tmp_path, "check").stdout
    assert run(tmp_path, "check", "--again", "--no-sandbox").stdout == "Ran 2 checks.\n"
    finish(sit(tmp_path), "m1")
    assert "Next: reviewtui export cards" in run(tmp_path / "cases", "status").stdout
    assert "m1" in run(tmp_path, "scorecard").stdout
    assert run(tmp_path, "export", "cards").stdout == ""
    assert "| m1 |" in (tmp_path / "cards" / "index.md").read_text()


def test_import_says_what_changed_and_what_it_left_out(root):
    assert "Dry run" in run(root, "import", "answers", "--dry-run").stdout
    assert not (root / "store").exists()
    run(root, "import", "answers")
    write(root / "answers/m1/c1.md", "changed")
    write(root / "answers/m1/c11.md", "stray")
    done = run(root, "import", "answers", expect=1)
    assert "0 new, 1 replaced, 1 unchanged" in done.stdout
    assert "c11.md" in done.stderr
    assert "'c1'" in done.stderr
    assert "1 new case" in run(root, "import", "answers", "--create-cases", "--category", "beta").stdout


def test_rename_and_forget_keep_the_marks(root):
    def passed():
        return {model["name"]: model["passed"] for model in cards(root)["alpha"]["models"]}

    run(root, "import", "answers")
    finish(sit(root), "m1")
    assert "never merged" in run(root, "rename", "m1", "m2", expect=2).stderr
    run(root, "rename", "m1", "best")
    run(root, "forget", "best")
    assert passed() == {"m2": 0}
    assert "is back" in run(root, "import", "answers/m1", "--model", "best").stdout
    assert passed() == {"best": 1, "m2": 0}


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("statsu", "Did you mean 'status'?"),
        ("--bogus", "No such option"),
        ("-C absent status", "There is no workspace"),
        ("review", "needs a terminal"),
        ("review m1 m1", "two different"),
        ("review m3", "no answers by 'm3'"),
        ("scorecard --category alpah", "Did you mean 'alpha'?"),
        ("forget m3", "no answers by 'm3'"),
        ("import absent", "does not exist"),
        ("import answers --create-cases", "needs --category"),
        ("export out.jsonl", "--format jsonl"),
        ("export store/cards", "own files"),
        ("export answers --format jsonl", "is a folder"),
        ("export answers/m1/c1.md/below", "Not a directory"),
        ("demo .", "another workspace"),
        ("help nothing-like-it", "no page"),
    ],
)
def test_a_mistake_is_a_message_and_exit_code_2(root, command, says):
    add_answers(root, {"c1": {"m1": "a", "m2": "b"}})
    done = run(root, *command.split(), expect=2)
    assert says in done.stderr
    assert done.stdout == ""


def test_an_invalid_workspace_lists_every_error(root):
    write(root / "cases/a.yaml", "prompt: a\nprompt: b\n")
    write(root / "cases/b.yaml", "prompt: a\nchecks:\n  by_ey: x\n")
    for listed in (run(root, "lint", expect=2).stdout, run(root, "status", expect=2).stderr):
        assert "a.yaml:2" in listed
        assert "b.yaml:3" in listed


def test_lint_exits_1_when_a_reference_fails_its_check(root):
    add_case(root, "c2", reference="text", checks={"mechanical": "false"})
    assert "fails its own check" in run(root, "lint", "--no-sandbox", expect=1).stdout


def test_status_names_the_reviewer_and_deleted_cases(root, tmp_path_factory):
    run(root, "import", "answers")
    (root / "cases/c1.yaml").unlink()
    printed = run(tmp_path_factory.mktemp("away"), "-C", root, "--reviewer", "r2", "status").stdout
    assert "You are r2" in printed
    assert "deleted cases, which do not count: c1" in printed


def test_jsonl_goes_to_a_file_or_to_standard_output(root):
    run(root, "import", "answers")
    printed = run(root, "export", "-", "--format", "jsonl").stdout
    assert [json.loads(line)["type"] for line in printed.splitlines()] == ["case", "answer", "answer"]
    run(root, "export", "out/all.jsonl", "--format", "jsonl")
    assert (root / "out/all.jsonl").read_text() == printed


def test_help_lists_every_command_and_page(tmp_path):
    usage, topics = run(tmp_path, "--help").stdout, run(tmp_path, "help").stdout
    assert all(f"  {name} " in usage for section in COMMANDS.values() for name in section)
    assert all(f"  {page.stem} " in topics for page in MANUAL.glob("*.md"))
    assert "Usage: reviewtui forget" in run(tmp_path, "help", "forget").stdout
    assert run(tmp_path, "--version").stdout.startswith("reviewtui, version ")


@needs_shared_data
def test_mt_bench_imports_240_answers(tmp_path):
    root = shutil.copytree(SHARED_DATA / "mt-bench-folder", tmp_path / "copy", copy_function=shutil.copyfile)
    assert "240 new, 0 replaced" in run(root, "import", "answers").stdout
    assert sum(model["pending"] for card in cards(root).values() for model in card["models"]) == 240
