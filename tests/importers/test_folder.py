import pytest

from reviewtui.errors import UserError
from reviewtui.files.names import answer_path
from reviewtui.importers.batch import MAX_ANSWER_BYTES, ImportOptions
from reviewtui.importers.discover import read_paths
from reviewtui.importers.intake import Intake
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, run, write


@pytest.fixture
def root(tmp_path):
    add_case(tmp_path / "work", "c1")
    return tmp_path / "work"


def take(root, files, path="answers", dry_run=False, **options):
    for name, text in files.items():
        write(root / "answers" / name, text)
    workspace = Workspace(root)
    batch = read_paths([root / path], workspace.cases, ImportOptions(**options))
    return Intake(workspace, batch, dry_run=dry_run).run()


def stored(root):
    return {
        (evidence.case.id, *slot): answer.text
        for evidence in Workspace(root).all_evidence()
        for slot, answer in evidence.answers.items()
    }


@pytest.mark.parametrize(
    ("file", "path", "model", "slot"),
    [
        ("m1/c1.md", "answers", None, ("m1", 1)),
        ("m1/c1.md", ".", None, ("m1", 1)),
        ("m1/c1.TXT", "answers/m1", None, ("m1", 1)),
        ("m1/c1.md", "answers/m1/c1.md", None, ("m1", 1)),
        ("acme/m1/c1~12.md", "answers", None, ("acme/m1", 12)),
        ("m1/c1.md", "answers/m1", "other", ("other", 1)),
    ],
)
def test_the_model_and_repeat_come_from_the_path(root, file, path, model, slot):
    assert take(root, {file: "text"}, path, model=model).problems == []
    assert stored(root) == {("c1", *slot): "text"}


@pytest.mark.parametrize("typed", ["no", "007", "1.10", "2026-01-01", "a~2", "50%25"])
def test_a_file_matches_the_id_as_typed(root, typed):
    write(root / "cases/other.yaml", f"id: {typed}\nprompt: x")
    take(root, {f"m1/{typed}.md": "text"})
    assert stored(root) == {(typed, "m1", 1): "text"}


def test_litter_is_passed_over(root):
    litter = ["m1/.DS_Store", "m1/._c1.md", "m1/c1.md~", "LICENSE", "README.md", "__MACOSX/m1/c1.md"]
    assert take(root, {"m1/c1.md": "text", **dict.fromkeys(litter, b"\xff")}).problems == []
    assert stored(root) == {("c1", "m1", 1): "text"}


def test_similar_names_and_equal_texts_are_kept_apart(root):
    models = ["acme/m1:free", "acme_m1_free", "M1", "m1"]
    for number, model in enumerate(models):
        take(root, {f"{number}/c1.md": "same"}, f"answers/{number}", model=model)
    assert stored(root) == {("c1", model, 1): "same" for model in models}


@pytest.mark.parametrize("name", ["../../../up", "/abs", "a//b", "..", ".hidden", "a%2Fb", "x~2", "a\\b"])
def test_any_name_survives_the_layout_and_stays_inside(root, name):
    path = answer_path(name, name, 2)
    assert (root / path).resolve().is_relative_to(root)
    assert take(root, {path: "text"}, create_cases=True, category="../x").problems == []
    assert stored(root) == {(name, name, 2): "text"}
    assert list(root.parent.iterdir()) == [root]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"m2/c11.md": "x"}, "Did you mean 'c1'"),
        ({"m2/c1.md": b"caf\xe9"}, "not UTF-8"),
        ({"m2/c1.md": "x", "m2/c1.txt": "y"}, "answers the same case"),
        ({"m2/c1~99999.md": "x"}, "the repeat must be"),
        ({"m\n2/c1.md": "x"}, "line break"),
        ({"m2/c1.md": b"x" * (MAX_ANSWER_BYTES + 1)}, "limit of 20 MB"),
    ],
)
def test_a_bad_file_is_listed_and_the_rest_is_stored(root, files, words):
    [problem] = take(root, {"m1/c1.md": "", **files}).problems
    assert words in problem.message and next(iter(files)) in problem.where
    assert stored(root) == {("c1", "m1", 1): ""}


def test_a_folder_without_answers_says_so(root):
    problem, hint = take(root, {"m1/c1.pdf": "x"}).problems
    assert hint.warning and "rename it" in hint.message
    assert "nothing to import" in problem.message


def test_one_name_cannot_pool_several_models(root):
    with pytest.raises(UserError, match="m1, m2"):
        take(root, {"m1/c1.md": "a", "m2/c1.md": "b"}, model="m")


def test_new_replaced_and_unchanged(root):
    assert take(root, {"m1/c1.md": "a\nb\n"}).counts == {"new": 1}
    before = {path: path.read_bytes() for path in root.glob("store/**/*.json")}
    assert take(root, {"m1/c1.md": "\ufeffa\r\nb\r\n"}).counts == {"unchanged": 1}
    assert {path: path.read_bytes() for path in root.glob("store/**/*.json")} == before
    assert take(root, {"m1/c1.md": "c"}).counts == {"replaced": 1}
    assert take(root, {"m1/c1.md": "a\nb\n"}).counts == {"replaced": 1}
    assert stored(root) == {("c1", "m1", 1): "a\nb\n"}


def test_a_dry_run_writes_nothing(root):
    report = take(root, {"m1/c1.md": "a", "m1/c2.md": "b"}, dry_run=True, create_cases=True, category="sql")
    assert report.counts == {"new": 2, "cases": 1}
    assert not (root / "store").exists() and list(Workspace(root).cases) == ["c1"]


def test_a_forgotten_model_returns_when_imported(root):
    take(root, {"m1/c1.md": "a"})
    Workspace(root).store.name_model("m1", "m1", forgotten=True)
    assert take(root, {}, dry_run=True).restored == ["m1"] and stored(root) == {}
    report = take(root, {})
    assert (report.restored, report.counts) == (["m1"], {"unchanged": 1})
    assert stored(root) == {("c1", "m1", 1): "a"}


def test_a_file_named_for_an_earlier_id_matches(root):
    add_case(root, "c1", was="old")
    take(root, {"m1/old.md": "<think>hm</think>\na"})
    assert stored(root) == {("c1", "m1", 1): "a"}


def test_a_text_that_was_stored_with_its_reasoning_is_not_replaced(tmp_path):
    reply = "<THINK>Hm.</THINK>\nBecause."
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m": reply}}, is_split=True)
    write(tmp_path / "answers" / "m" / "c1.md", reply)
    assert "0 replaced, 1 unchanged" in run(tmp_path, "import", "answers").stdout
