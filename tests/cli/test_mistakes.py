"""What a newcomer gets wrong is named, with the way out."""

import pytest

from tests.support import add_answers, add_case, needs_sandbox, run, write
from tests.ui.review.sessions import finish, sit


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("cases/a.yaml", "prompt: fix issue #12 please", "a.yaml:1: warning: YAML ends this text at ' #'"),
        (
            "cases/a.yaml",
            "prompt: é\nchecks:\n  by_eye:\n  - uses # comments",
            "a.yaml:4: warning: YAML ends",
        ),
        ("cases/a.yaml", "prompt: Why?  # a comment", "0 warnings"),
        ("cases/a.yaml.txt", "prompt: Why?", "Take '.txt' off"),
        ("reviewtui.yaml", "categories: {general: {pass_at: 0.8}}", "Did you mean 80?"),
        ("reviewtui.yaml", "categories: {genral: {pass_at: 80}}", "Did you mean 'general'?"),
    ],
)
def test_lint_warns(tmp_path, name, text, said):
    add_case(tmp_path, "c1")
    write(tmp_path / name, text)
    assert said in run(tmp_path, "lint").stdout


def test_a_key_in_the_settings_is_refused_unprinted(tmp_path):
    add_case(tmp_path, "c1")
    write(tmp_path / "reviewtui.yaml", "models: {m: {api_key: sk-secret}}")
    printed = run(tmp_path, "lint", expect=2).stdout
    assert "key_env" in printed and "sk-secret" not in printed


@pytest.mark.parametrize(
    ("names", "said", "code"),
    [
        (["m1/c1.md", "m2/c1.sh"], "c1.sh: warning: this is passed over", 0),
        (["m1/general/c1.md"], "'m1/general' is taken for a model's name", 0),
        (["m1/c11.md", "m2/notes.json"], "Did you mean 'c1'?", 1),
        ([], "answers/<model>/<case id>.md", 2),
    ],
)
def test_import_names_a_misplaced_answer(tmp_path, names, said, code):
    add_case(tmp_path, "c1")
    for name in names:
        write(tmp_path / "answers" / name, "hi")
    assert said in run(tmp_path, "import", "answers", expect=code).stderr


def test_an_option_after_the_command(tmp_path):
    assert "It goes before the command" in run(tmp_path, "status", "-C", ".", expect=2).stderr


@needs_sandbox
def test_a_check_that_lacks_its_file(tmp_path):
    add_case(tmp_path, "c1", checks={"mechanical": "python3 tests/test_it.py"})
    add_answers(tmp_path, {"c1": {"m1": "x = 1"}})
    assert "c1.yaml: 'tests/test_it.py' is not in the check's folder" in run(tmp_path, "check").stderr


def test_an_answer_with_none_to_meet_names_its_own_review(tmp_path):
    add_case(tmp_path, "c1")
    add_case(tmp_path, "c2")
    add_answers(tmp_path, {"c1": {"m1": "a", "m 2": "b"}, "c2": {"m 2": "c"}})
    finish(sit(tmp_path, ("m1", "m 2")), "m 2")
    for command in ("status", "scorecard"):
        printed = run(tmp_path, command).stdout
        assert "1 by m 2. Run 'reviewtui review 'm 2''" in printed
        assert "Pending, not reviewed" not in printed


def test_a_rename_never_lands_on_a_deleted_cases_model(tmp_path):
    add_case(tmp_path, "c1")
    gone = add_case(tmp_path, "c2")
    add_answers(tmp_path, {"c1": {"m1": "a"}, "c2": {"old": "b"}})
    gone.unlink()
    assert "already a model 'old'" in run(tmp_path, "rename", "m1", "old", expect=2).stderr
