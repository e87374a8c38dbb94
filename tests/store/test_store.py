import shutil

import pytest
from tinydb import TinyDB

from reviewtui.errors import StoreError
from reviewtui.importers.batch import make_answer
from reviewtui.records import CheckResult, Mark, Note, Ref
from reviewtui.store.store import Store
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, write

REF = Ref("m1", 1, "h")


def note(store, text="text", case="c1"):
    store.append([case], [Note(ref=REF, by="r1", text=text)])


def only_file(folder):
    [path] = folder.glob("reviews/*/*.json")
    return path


def texts(root):
    [evidence] = Workspace(root).all_evidence()
    return {model: answer.text for (model, _), answer in evidence.answers.items()}


def pull(source, destination):
    shutil.copytree(source, destination, ignore=shutil.ignore_patterns(".local"), dirs_exist_ok=True)


def test_reading_makes_no_store(tmp_path):
    assert Store(tmp_path / "store").read(["c1"], ["answers"]) == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("text", ["a\u2028b", "a\x85b", "a\ud800b", "a\0\r\nb", "日本🙂", "\n<<<<<<< HEAD"])
def test_any_text_is_one_record_on_one_line(tmp_path, text):
    store = Store(tmp_path)
    note(store, "first")
    lines = len(only_file(tmp_path).read_text("utf-8").splitlines())
    note(store, text)
    store.append(["c1"], [make_answer("test", "m1", 1, text)])
    assert len(only_file(tmp_path).read_text("utf-8").splitlines()) == lines + 1
    assert [each.text for each in store.read(["c1"], ["answers", "reviews"])] == [text, "first", text]


def test_a_file_is_plain_tinydb_and_local_files_are_ignored(tmp_path):
    note(Store(tmp_path))
    with TinyDB(only_file(tmp_path), access_mode="r") as database:
        assert [row["text"] for row in database.table("records")] == ["text"]
    assert (tmp_path / ".gitignore").read_text() == ".local/\n"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text.replace('"records"', '<<<<<<< HEAD\n=======\n>>>>>>> b\n"records"'), "conflict"),
        (lambda text: text.replace('"format": 1', '"format": 4'), "Upgrade"),
        (lambda text: text[:-20], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "null", "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"note"', '"mark"'), "damaged"),
        (lambda text: text.replace('"records": {', '"records": {"x": 1,'), "damaged"),
    ],
)
def test_a_spoilt_file_is_named_and_left_alone(tmp_path, spoil, words):
    store = Store(tmp_path)
    note(store)
    path = only_file(tmp_path)
    spoilt = spoil(path.read_text())
    path.write_text(spoilt)
    for attempt in (lambda: store.read(["c1"], ["reviews"]), lambda: note(store)):
        with pytest.raises(StoreError, match=words) as raised:
            attempt()
        assert str(path) in raised.value.title
    assert path.read_text() == spoilt


def test_a_newer_store_is_refused(tmp_path):
    write(tmp_path / "format.json", '{"format": 4}')
    with pytest.raises(StoreError, match=r"format\.json has format 4"):
        Store(tmp_path)


def test_an_unwritable_store_says_not_saved(tmp_path):
    with pytest.raises(StoreError, match="Not saved"):
        note(Store(write(tmp_path / "store", "a file, where even root cannot make a folder")))


def test_records_of_unknown_cases_are_listed(tmp_path):
    store = Store(tmp_path / "store")
    for case in ("c1", "C1", "../../up"):
        note(store, case=case)
    assert store.other_cases(["c1"]) == ["../../up", "C1"]
    assert list(tmp_path.iterdir()) == [tmp_path / "store"]


def test_clones_write_their_own_files_and_merge(tmp_path):
    here, there = tmp_path / "a", tmp_path / "b"
    note(Store(here), "1")
    shutil.copytree(here, there)
    note(Store(there), "2")
    pull(there, here)
    note(Store(here), "3")
    assert len(list(here.glob("reviews/*/c1.json"))) == 2
    assert [each.text for each in Store(here).read(["c1"], ["reviews"])] == ["1", "2", "3"]


def test_answers_that_raced_are_told_from_equal_ones(tmp_path):
    for clone in "ab":
        add_case(tmp_path / clone, "c1")
        add_answers(tmp_path / clone, {"c1": {"m1": "same", "m2": clone}})
    pull(tmp_path / "b", tmp_path / "a")
    pull(tmp_path / "a", tmp_path / "b")
    assert texts(tmp_path / "a") == texts(tmp_path / "b")
    [evidence] = Workspace(tmp_path / "a").all_evidence()
    assert [len(evidence.unreplaced_texts((model, 1))) for model in ("m1", "m2")] == [1, 2]


def test_another_clones_not_run_does_not_replace_a_result(tmp_path):
    add_case(tmp_path, "c1", checks={"mechanical": "true"})
    workspace = Workspace(tmp_path)
    case = workspace.cases["c1"]
    for status in ("failed", "not_run"):
        workspace.store.append(
            ["c1"], [CheckResult(ref=REF, check=case.check_hash(case.checks[0]), status=status)]
        )
    assert workspace.evidence(case).result(REF, case.checks[0]).status == "failed"


@pytest.fixture
def marked(tmp_path):
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "one", "m2": "two"}})
    workspace = Workspace(tmp_path)
    [evidence] = workspace.all_evidence()
    workspace.record(
        evidence, [Mark(ref=evidence.answers["m1", 1].ref, by="r1", criterion="right", met=True)]
    )
    return tmp_path


def marked_models(root):
    [evidence] = Workspace(root).all_evidence()
    return [mark.ref.model for mark in evidence.labels(Mark) if evidence.is_current(mark.ref)]


def test_a_rename_takes_the_marks_along_and_frees_the_name(marked):
    Workspace(marked).store.name_model("m1", "old")
    add_answers(marked, {"c1": {"m1": "new"}})
    assert texts(marked) == {"old": "one", "m1": "new", "m2": "two"}
    assert marked_models(marked) == ["old"]


def test_two_names_can_be_swapped(marked):
    for old, new in (("m1", "spare"), ("m2", "m1"), ("spare", "m2")):
        Workspace(marked).store.name_model(old, new)
    add_answers(marked, {"c1": {"m1": "three"}})
    assert (texts(marked), marked_models(marked)) == ({"m1": "three", "m2": "one"}, ["m2"])


def test_forgetting_hides_and_deletes_nothing(marked):
    Workspace(marked).store.name_model("m1", "m1", forgotten=True)
    assert (Workspace(marked).models, marked_models(marked)) == ({"m2": 1}, [])
    Workspace(marked).store.name_model("m1", "m1")
    assert marked_models(marked) == ["m1"]
