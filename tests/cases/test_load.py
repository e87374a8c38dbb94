import os

import pytest

from reviewtui.cases.load import MAX_CASE_BYTES, load_cases
from reviewtui.cases.model import Check, Criterion
from reviewtui.errors import UserError
from reviewtui.files.cache import WORTH_KEEPING
from reviewtui.store.workspace import Workspace, find_root
from tests.support import write


def load(root, source, name="c1.yaml"):
    write(root / "cases" / name, source)
    return load_cases(root)


def only_case(root, source, name="c1.yaml"):
    catalogue = load(root, source, name)
    assert catalogue.problems == []
    [case] = catalogue.cases.values()
    return case


@pytest.mark.parametrize("typed", ["no", "007", "1.10", "2026-01-01", "null", "0x1F", "1e3", "12:30"])
def test_values_stay_as_typed(tmp_path, typed):
    case = only_case(
        tmp_path, f"id: {typed}\ncategory: {typed}\nprompt: {typed}\nchecks:\n  by_eye: [{typed}]"
    )
    assert (case.id, case.category, case.prompt, case.criteria[0].text) == (typed,) * 4


@pytest.mark.parametrize(("name", "category"), [("c1.yml", "general"), ("sql/deep/c1.YAML", "sql")])
def test_defaults(tmp_path, name, category):
    case = only_case(tmp_path, "prompt: Why?", name)
    assert (case.id, case.category) == ("c1", category)
    assert case.criteria == (Criterion("answers the prompt correctly"),)


def test_an_id_used_twice_names_both_files(tmp_path):
    write(tmp_path / "cases/a.yaml", "id: 1\nprompt: x")
    [problem] = load(tmp_path, 'id: "1"\nprompt: x', "b.yaml").problems
    assert "cases/a.yaml" in str(problem) and "cases/b.yaml" in str(problem) and not problem.warning


def test_was_cannot_claim_a_living_case(tmp_path):
    write(tmp_path / "cases/a.yaml", "prompt: x")
    [problem] = load(tmp_path, "was: a\nprompt: x", "b.yaml").problems
    assert "cases/a.yaml" in problem.message and problem.where == "cases/b.yaml"


@pytest.mark.parametrize("prompt", ["Why?", "なぜ é 🙂"])
@pytest.mark.parametrize(
    "text", ["mentions X: not Y", "says 日本: not é", "ends with a colon:", "[a, b]", "{{x}}", 'says: "hi"']
)
def test_an_unquoted_criterion_is_its_text(tmp_path, prompt, text):
    case = only_case(tmp_path, f"prompt: {prompt}\nchecks:\n  by_eye:\n    - {text}\n    - second\n")
    assert [each.text for each in case.criteria] == [text, "second"]


@pytest.mark.parametrize("command", ["grep -q 'a: b' answer.md", "[ -s answer.md ]", "true"])
def test_an_unquoted_command_is_its_text(tmp_path, command):
    case = only_case(tmp_path, f"prompt: x\nchecks:\n  mechanical:\n    - {command}\n")
    assert case.checks == (Check("run", command),)
    assert case.criteria == ()


def test_the_long_forms_with_anchors(tmp_path):
    source = """
prompt: x
checks:
  mechanical:
    - &base {run: make, name: builds, timeout: 5, block: Last, weight: 2}
    - {<<: *base, name: again}
  by_eye: {text: right, weight: 3, was: [correct]}
"""
    case = only_case(tmp_path, source)
    assert case.checks == tuple(Check("run", "make", name, 5, "last", 2) for name in ("builds", "again"))
    assert case.criteria == (Criterion("right", 3, ("correct",)),)


def test_letter_case_does_not_split_keys_or_categories(tmp_path):
    write(tmp_path / "cases/diagnose/a.yaml", "prompt: x")
    catalogue = load(tmp_path, "Category: ' Diagnose '\nPROMPT: x\nChecks:\n  By-Eye: right")
    assert catalogue.problems == []
    assert {case.category for case in catalogue.cases.values()} == {"diagnose"}
    assert catalogue.cases["c1"].criteria == (Criterion("right"),)


CLEAN = "prompt: |\n  one\n  two\nchecks:\n  by_eye:\n    - a: b\n"


@pytest.mark.parametrize("source", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), f"---\n{CLEAN}---\n"])
def test_an_editors_habits_change_nothing(tmp_path, source):
    assert only_case(tmp_path, source) == only_case(tmp_path, CLEAN)


@pytest.mark.parametrize("prompt", ["{{.State.Status}}", "{% if x %}", "${HOME} %s {0}"])
def test_a_prompt_is_no_template(tmp_path, prompt):
    assert only_case(tmp_path, f"prompt: |-\n  {prompt}\n").prompt == prompt


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("prompt: a\nid: x\nprompt: b", 3, "given twice"),
        (b"id: x\nprompt: caf\xe9", 2, "not UTF-8"),
        ("prompt: x".encode("utf-16"), 1, "not UTF-8"),
        ("id: x", 1, "no prompt"),
        ("- a\n- b", 1, "must be a mapping"),
        ("prompt:\n  a: b\n  c: d", 2, "must be text"),
        ("id: x\nprompt: a: b", 2, "not valid YAML"),
        ('id: x\nprompt: "open\n\n', 2, "not valid YAML"),
        ("id: é\nprompt: a\x1b[0m", 2, "U+001B"),
        ("id: x\nprompt: *bold*", 2, "quotes"),
        ("prompt: !important x", 1, "tag"),
        ("prompt: a\n---\nprompt: b", 3, "second YAML document"),
        ("prompt: x\nchecks:\n  byeye: a", 3, "Did you mean 'by_eye'"),
        ("prompt: x\nchecks:\n  mechanical:\n    - rnu: a", 4, "Did you mean 'run'"),
        ("prompt: x\nchecks:\n  mechanical: {name: a}", 3, "no usable command"),
        ("prompt: x\nchecks:\n  mechanical: {run: a, timeout: nan}", 3, "must be a number"),
        ("prompt: x\nchecks:\n  mechanical: {run: a, block: middle}", 3, "must be one of"),
        ("prompt: x\nchecks:\n  by_eye: {text: a, weight: -1}", 3, "must be a number"),
        ("prompt: x\nchecks:\n  by_eye:\n    - a\n    - a", 5, "listed twice"),
        ("prompt: x\nchecks:\n  files:\n    ../up.py: a", 4, "outside its folder"),
        ("prompt: x\nchecks:\n  files:\n    /etc/x: a", 4, "outside its folder"),
        ('prompt: x\nid: "a\\nb"', 2, "line break"),
        ("prompt: x\nby_eye: y", 2, "Indent it under 'checks'"),
        ("prompt: x\nMechanical: y", 2, "Indent it under 'checks'"),
        ("prompt: x\ncriteria: y", 2, "Call it 'by_eye'"),
        ("prompt: x\nsystem_prompt: y", 2, "Did you mean 'system'"),
        ("prompt: x\nfollowups: y", 2, "Did you mean 'follow_ups'"),
        ("prompt: x\ncheck: {by_eye: y}", 2, "Did you mean 'checks'"),
        ("prompt: x\nfiles: {a: b}\nchecks: {mechanical: c}", 2, "indent it under 'checks'"),
        ("prompt: x\nprompt_was: Why not?", 2, "hash, not its text"),
    ],
)
def test_an_error_gives_the_file_and_line(tmp_path, source, line, words):
    catalogue = load(tmp_path, source)
    [problem] = catalogue.problems
    assert (problem.where, problem.warning, catalogue.cases) == (f"cases/c1.yaml:{line}", False, {})
    assert words in problem.message


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("prompt: x\nrefrence: y", "Did you mean 'reference'"),
        ("prompt: x\nprompt_id: y", "unknown key"),
        ("prompt: x\nsystem: y\nsystem_notes: z", "unknown key"),
    ],
)
def test_a_stray_top_level_key_is_a_warning(tmp_path, source, words):
    catalogue = load(tmp_path, source)
    [problem] = catalogue.problems
    assert problem.warning and words in problem.message and list(catalogue.cases) == ["c1"]


def test_one_run_lists_every_error(tmp_path):
    write(tmp_path / "cases/a.yaml", "checks:\n  nope: 1")
    write(tmp_path / "cases/b.yaml", "prompt: [")
    with pytest.raises(UserError, match="3 errors") as raised:
        Workspace(tmp_path).require_valid()
    assert len(raised.value.remedy.splitlines()) == 3


def doubling(first, line, times=60):
    return f"a0: &a0 {first}\n" + "".join(line.format(n + 1, n) for n in range(times))


TOO_MUCH = {
    "size": ("prompt: " + "x" * MAX_CASE_BYTES, "limit of 5 MB"),
    "flow nesting": ("prompt: " + "[" * 1_000_000, "nest"),
    "block nesting": ("- " * 1_000_000 + "x", "levels deep"),
    "alias nesting": (doubling("x", "a{0}: &a{0} [*a{1}]\n"), "levels deep"),
    "alias bomb": (doubling("x", "a{0}: &a{0} [*a{1}, *a{1}]\n"), "counting aliases"),
    "text bomb": (doubling("x" * 1_000_000, "a{0}: &a{0} [*a{1}, *a{1}]\n", 8), "counting aliases"),
    "merge bomb": (doubling("{x: y}", "a{0}: &a{0} {{<<: [*a{1}, *a{1}]}}\n"), "counting aliases"),
    "alias loop": ("prompt: &a [*a]", "refers to no anchor"),
}


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_limits_refuse(tmp_path, kind):
    source, words = TOO_MUCH[kind]
    [problem] = load(tmp_path, source).problems
    assert words in problem.message and not problem.warning


def test_odd_folder_entries_are_named_and_the_rest_loads(tmp_path):
    folder = write(tmp_path / "cases/c1.yaml", "prompt: x").parent
    write(folder / "._c1.yaml", b"\xff")
    os.mkfifo(folder / "pipe.yaml")
    for name, target in {"gone.yaml": "nowhere", "self": "self", "round": "."}.items():
        (folder / name).symlink_to(target)
    catalogue = load_cases(tmp_path)
    assert list(catalogue.cases) == ["c1"]
    assert [each.where.rpartition("/")[2] for each in catalogue.problems] == [
        "gone.yaml",
        "pipe.yaml",
        "self",
    ]


def test_the_index_of_a_large_workspace_follows_edits(tmp_path):
    for number in range(WORTH_KEEPING):
        source = "prompt: old\nstray: 1\nchecks: {mechanical: make, files: {a.py: x}, by_eye: right}"
        os.utime(write(tmp_path / f"cases/c{number}.yaml", source), (1, 1))
    assert load_cases(tmp_path) == load_cases(tmp_path)
    os.utime(write(tmp_path / "cases/c7.yaml", "prompt: new"), (1, 1))
    (tmp_path / "cases/c8.yaml").unlink()
    cases = load_cases(tmp_path).cases
    assert cases["c7"].prompt == "new" and "c8" not in cases


def test_the_workspace_is_found_upward(tmp_path):
    assert find_root(write(tmp_path / "cases/sql/c1.yaml", "prompt: x").parent) == tmp_path
