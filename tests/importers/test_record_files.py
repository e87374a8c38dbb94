"""Records as a script writes them, and the commands that they may bring."""

import json

import pytest

from tests.importers.samples import RECORDS, lines, records, said, take_file, texts
from tests.support import REPOSITORY, needs_sandbox, run, write
from tests.terminal import Terminal

CASE, ANSWER, MARK = RECORDS[1], RECORDS[2], RECORDS[5]


def test_the_order_of_lines_does_not_matter(tmp_path):
    assert said(take_file(tmp_path, "r.jsonl", RECORDS[::-1])) == ""
    assert [(row["text"], row["outcome"]) for row in records(tmp_path, "answer")] == [
        ("Café", "pass"),
        ("5", "fatal"),
    ]
    assert records(tmp_path, "category") == RECORDS[:1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (ANSWER | {"type": "anwser"}, "Did you mean 'answer'?"),
        (ANSWER | {"case": "c9"}, "no case has the id 'c9'"),
        (ANSWER | {"text": None}, "no 'text'"),
        (ANSWER | {"cost": "dear"}, "`cost`"),
        (ANSWER | {"repaet": 2}, "warning: the answer's key 'repaet' is not read. Did you mean 'repeat'?"),
        (ANSWER | {"messages": [{"role": "Assistant"}]}, "the 'role' of message 1"),
        (CASE | {"id": "c2", "by_eye": ["right"]}, "'by_eye' is not read here"),
        (CASE | {"prompt": "How?"}, "different prompt"),
        (CASE | {"id": "c2", "was": "c1"}, "another case has"),
        (CASE | {"id": "c2", "variant_of": "c2", "variant": "wording"}, "circle"),
        (MARK | {"judge": "j1"}, "either its 'reviewer'"),
        (MARK | {"model": "m7"}, "'m7' has no answer"),
        (MARK | {"criterion": "rihgt"}, "Did you mean 'right'?"),
        (MARK | {"hash": "0"}, "does not count"),
        (RECORDS[7] | {"second": "m1 "}, "two different models"),
        (RECORDS[0] | {"pass_at": 101}, "from 0 to 100"),
    ],
)
def test_a_faulty_record_is_named_with_its_line(tmp_path, row, cause):
    [problem] = take_file(tmp_path, "r.jsonl", [CASE, ANSWER, row]).problems
    assert problem.where.endswith("r.jsonl:3") and cause in str(problem)
    assert [each["outcome"] for each in records(tmp_path, "answer")] in (["pending"], [])


def test_a_broken_line_leaves_the_rest_and_exits_1(tmp_path):
    write(tmp_path / "r.jsonl", lines([CASE]) + '{"type": "answer", \n' + lines([ANSWER]))
    assert "nothing was stored" in run(tmp_path, "import", "r.jsonl", "--dry-run", expect=1).stdout
    assert [path.name for path in tmp_path.iterdir()] == ["r.jsonl"]
    assert "r.jsonl:2: not valid JSON" in run(tmp_path, "import", "r.jsonl", expect=1).stderr
    assert texts(tmp_path) == {("c1", "m1", 1): "Café"}


def test_settings_are_never_overwritten_and_replaced_labels_are_counted(tmp_path):
    settings = write(tmp_path / "reviewtui.yaml", "# mine\n")
    assert "pass_at: 50" in said(take_file(tmp_path, "r.jsonl", RECORDS))
    assert settings.read_text() == "# mine\n"
    assert take_file(tmp_path, "r.jsonl", [MARK | {"met": False}]).counts == {"relabelled": 1}


def with_command(root, command):
    write(root / "r.jsonl", lines([CASE | {"checks": {"mechanical": command}}, ANSWER]))


def status_of(root):
    return records(root, "answer")[0]["checks"][0]["status"]


def test_an_imported_command_waits_for_agreement_even_without_a_sandbox(tmp_path):
    trace = tmp_path / "ran"
    with_command(tmp_path, f"touch {json.dumps(str(trace))}")
    assert "--trust-commands" in run(tmp_path, "import", "r.jsonl", "--no-sandbox").stderr
    run(tmp_path, "check", "--no-sandbox", stdin="yes\n")
    assert not trace.exists() and status_of(tmp_path) == "not_run"
    run(tmp_path, "check", "--no-sandbox", "--trust-commands")
    assert trace.exists() and status_of(tmp_path) == "passed"


@needs_sandbox
def test_a_terminal_shows_the_command_and_asks(tmp_path):
    with_command(tmp_path, "test -s answer.md")
    for command, keys, status in ((["import", "r.jsonl"], "\r", "not_run"), (["check"], "y\r", "passed")):
        with Terminal(tmp_path, *command) as terminal:
            terminal.wait_for("yes / no")
            assert "test -s answer.md" in terminal.text
            terminal.send(keys)
            assert terminal.exit_code() == 0
        assert status_of(tmp_path) == status
    assert "Ran 1 check" in run(tmp_path, "check", "--again").stdout


def test_the_manuals_example(tmp_path):
    page = (REPOSITORY / "reviewtui" / "manual" / "store.md").read_text(encoding="utf-8")
    assert said(take_file(tmp_path, "r.jsonl", page.split("```json\n")[1].split("```")[0])) == ""
    assert [row["outcome"] for row in records(tmp_path, "answer")] == ["pass", "fatal"]
