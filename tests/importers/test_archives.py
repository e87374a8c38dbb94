import zipfile

import pytest

from reviewtui.importers import archives
from reviewtui.importers.batch import ImportOptions
from reviewtui.importers.discover import read_paths

CSV = "id,prompt,model,answer\nc1,Why?,m1,Because.\n"
JSON = '[{"id": "c1", "prompt": "Why?", "model": "m1", "answer": "Because."}]'


def packed(tmp_path, files):
    with zipfile.ZipFile(path := tmp_path / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def read(path):
    return read_paths([path], {}, ImportOptions())


@pytest.mark.parametrize(("name", "text"), [("quiz.csv", CSV), ("out/quiz.json", JSON), ("a\\quiz.csv", CSV)])
def test_a_zip_opens_as_its_one_file(tmp_path, name, text):
    litter = dict.fromkeys(["__MACOSX/._quiz.csv", "out/.DS_Store", "out/", "README.md"], "")
    batch = read(packed(tmp_path, {name: text, **litter}))
    assert [(each.case_id, each.record.text) for each in batch.records] == [("c1", "Because.")]
    assert batch.problems == [] and batch.cases["c1"][1].category == "quiz"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": CSV, "b.csv": CSV}, "2 files (a.csv, b.csv)"),
        ({"__MACOSX/x": ""}, "no file to import"),
        ({"a.csv": b"\xff"}, "a.csv:1: not UTF-8"),
        ({"a.csv": CSV * 100}, "over the limit"),
    ],
)
def test_another_zip_is_refused_with_its_cause(tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 1000)
    batch = read(packed(tmp_path, files))
    assert not batch.records and cause in str(batch.problems[0])


def test_a_cut_off_zip_is_named(tmp_path):
    path = packed(tmp_path, {"a.csv": CSV})
    path.write_bytes(path.read_bytes()[:60])
    assert "damaged" in read(path).problems[0].message
