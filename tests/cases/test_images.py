import json
import os
import shutil

import pytest

from reviewtui.cases import images
from reviewtui.cases.load import load_cases
from reviewtui.store.workspace import Workspace
from reviewtui.text import digest
from tests.pictures import add_pictured_case, picture
from tests.support import add_answers, add_case, run, write


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_the_content_gives_the_type_and_the_path_is_from_the_case_file(tmp_path, kind):
    write(tmp_path / "shots" / "é b.png", picture(kind=kind))
    write(tmp_path / "cases/ui/c.yaml", "prompt: Why?\nimages: ../../shots/é b.png\n")
    (image,) = load_cases(tmp_path).cases["c"].images
    assert (image.path, image.media_type) == ("shots/é b.png", f"image/{kind.lower()}")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("gone.png", "has no cases/gone.png"),
        ("text.png", "not a PNG, JPEG, GIF or WebP"),
        ("pointer.png", "git lfs pull"),
        ("../../outside.png", "outside the workspace"),
        ("link.png", "a link that leads out"),
        ("../out/outside.png", "a link that leads out"),
        ("../out/../outside.png", "a link that leads out"),
        (".", "not a file"),
        ("large.png", "over the limit of 50 MB"),
        ("https://example.com/a.png", "not an address"),
        ('"a\\0"', "control character"),
    ],
)
def test_a_faulty_image_is_an_error_on_its_line(tmp_path, name, said):
    cases = tmp_path / "work/cases"
    write(cases / "good.png", picture())
    write(cases / "text.png", "<svg/>")
    write(cases / "pointer.png", "version https://git-lfs.github.com/spec/v1\n")
    os.truncate(write(cases / "large.png", picture()), images.MAX_IMAGE_BYTES)
    (cases / "link.png").symlink_to(write(tmp_path / "outside.png", picture()))
    (cases.parent / "out").symlink_to(write(tmp_path / "else/outside.png", picture()).parent)
    write(cases / "c.yaml", f"prompt: Why?\nimages:\n- good.png\n- {name}\n")
    found = load_cases(cases.parent)
    (problem,) = found.problems
    assert not found.cases and problem.where == "cases/c.yaml:4" and said in problem.message


def test_lint_refuses_too_many(tmp_path):
    add_case(tmp_path, "c", images=["a.png"] * 21)
    assert "at most 20 images" in run(tmp_path, "lint", expect=2).stdout


def test_only_a_changed_image_is_read_again_and_it_changes_the_prompt(tmp_path, monkeypatch):
    monkeypatch.setattr("reviewtui.files.cache.WORTH_KEEPING", 1)
    case_file, file = add_pictured_case(tmp_path), tmp_path / "cases/seen.png"
    for each in (case_file, file):
        os.utime(each, (1, 1))

    def surveyed():
        return Workspace(tmp_path).survey("hashes", str, lambda case: case.prompt_hash)["seen"]

    before = surveyed()
    with monkeypatch.context() as patch:
        patch.setattr(images, "_content_of", None)
        assert surveyed() == before
    os.utime(write(file, picture("blue")), (1, 1))
    assert surveyed() != before
    write(tmp_path / "cases/renamed.png", picture())
    add_case(tmp_path, "seen", images=["renamed.png"])
    assert surveyed() == before


def test_a_case_without_images_keeps_its_hash(tmp_path):
    add_case(tmp_path, "c", images=[])
    assert load_cases(tmp_path).cases["c"].prompt_hash == digest(["", "Why?"])


def test_records_name_images_and_an_import_needs_their_files(tmp_path):
    old, new, records = tmp_path / "old", tmp_path / "new", tmp_path / "all.jsonl"
    add_pictured_case(old)
    add_answers(old, {"seen": {"m": "Red."}})
    run(old, "export", records, "--format", "jsonl")
    assert json.loads(records.read_text().splitlines()[0])["images"] == ["cases/seen.png"]
    (new / "cases").mkdir(parents=True)
    refused = run(new, "import", records, expect=1)
    assert "has no cases/seen.png" in refused.stdout + refused.stderr and not Workspace(new).cases
    shutil.copy(old / "cases/seen.png", new / "cases")
    for _ in range(2):
        run(tmp_path, "-C", new, "import", records)
    assert Workspace(new).cases["seen"].prompt_hash == Workspace(old).cases["seen"].prompt_hash


def test_training_data_leaves_out_what_it_cannot_hold(tmp_path):
    add_pictured_case(tmp_path, by_eye=(), checks={"mechanical": [{"contains": "Red"}]})
    add_answers(tmp_path, {"seen": {"m": "Red."}})
    run(tmp_path, "check")
    done = run(tmp_path, "export", "-", "--format", "chats")
    assert done.stdout == "" and "a row holds no image: seen" in done.stderr
