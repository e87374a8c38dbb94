"""Tables without the usual names, read as they are or by the command that the refusal gives."""

import json
import shlex

import pytest

from reviewtui.cases.model import UNKNOWN_PROMPT
from tests.importers.samples import lines, records, take_file, texts
from tests.support import run, write

ASKED, SAID = "Which city is the capital of Peru?", "It is Lima, on the coast."
TURNS = [
    {"speaker": who, "message": what}
    for who, what in [("Student", ASKED), ("Tutor", SAID), ("Student", "Ta")]
]


@pytest.mark.parametrize(
    ("name", "content", "prompt"),
    [
        ("t.jsonl", lines([{"stimulus": ASKED, "condition": "a", "result": SAID}]), ASKED),
        ("t.jsonl", lines([{"data_source": "tc", "message": ASKED, "response": SAID}]), ASKED),
        ("t.jsonl", lines([{"user": ASKED, "m_output_final": "It is Lima.", "m_output_raw": SAID}]), ASKED),
        ("t.jsonl", lines([{"topic_key": "geo", "exchanges": TURNS}]), ASKED),
        ("t.jsonl", lines([{"pred": SAID}]), UNKNOWN_PROMPT),
        ("t.json", json.dumps({"q1": SAID, "q2": SAID}), UNKNOWN_PROMPT),
        ("t.csv", f'{ASKED},"{SAID}"\n', ASKED),
    ],
)
def test_the_offered_command_reads_the_file_rightly(tmp_path, name, content, prompt):
    write(tmp_path / name, content)
    refusal = run(tmp_path, "import", name, "--no-check", expect=2).stderr
    command = next(line for line in refusal.splitlines() if line.startswith("  reviewtui "))
    run(tmp_path, *shlex.split(command)[1:])
    assert {case["prompt"] for case in records(tmp_path, "case")} == {prompt}
    assert {(model, text) for (_, model, _), text in texts(tmp_path).items()} == {("unnamed-t", SAID)}


@pytest.mark.parametrize(
    ("cells", "answers"),
    [
        ({"answer": "Quota used up", "is_error": True}, []),
        ({"answer": "Error: 429", "status": "failed"}, []),
        ({"answer": SAID, "error": "AssertionError"}, [SAID]),
        ({"answer": SAID, "is_error": False}, [SAID]),
    ],
)
def test_a_row_marked_as_a_failed_request_is_no_answer(tmp_path, cells, answers):
    take_file(tmp_path, "t.jsonl", [{"prompt": ASKED, **cells}], model="m")
    assert list(texts(tmp_path).values()) == answers


def test_tsv_without_quoting_keeps_its_quotes(tmp_path):
    take_file(tmp_path, "t.tsv", 'prompt\tanswer\nWho?\t"Help" is a song\n', model="m")
    assert list(texts(tmp_path).values()) == ['"Help" is a song']


OTHER = "The capital of Peru is Lima."


def offered(root, name):
    refusal = run(root, "import", name, "--no-check", expect=2).stderr
    return [shlex.split(line)[1:] for line in refusal.splitlines() if line.startswith("  reviewtui ")]


@pytest.mark.parametrize(
    ("cells", "models"),
    [
        ({"old": {"ok": True, "solution": SAID}, "new": {"ok": True, "solution": OTHER}}, ("old", "new")),
        ({"baseline": SAID, "tuned": OTHER}, ("baseline", "tuned")),
        ({"training_output": "Lima is.", "a_output": SAID, "b_output": OTHER}, ("a_output", "b_output")),
    ],
)
def test_columns_that_stand_side_by_side_are_offered_as_models(tmp_path, cells, models):
    write(tmp_path / "t.jsonl", lines([{"question": ASKED, **cells}]))
    run(tmp_path, *offered(tmp_path, "t.jsonl")[0])
    assert {model: text for (_, model, _), text in texts(tmp_path).items()} == dict(
        zip(models, (SAID, OTHER), strict=True)
    )


def test_sheets_that_name_no_model_do_not_replace_each_other(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, text in (("old", SAID), ("new", OTHER)):
        sheet = book.create_sheet(name)
        sheet.append(["question", "response"])
        sheet.append([ASKED, text])
    book.save(tmp_path / "t.xlsx")
    for command in offered(tmp_path, "t.xlsx"):
        run(tmp_path, *command)
    assert {model: text for (_, model, _), text in texts(tmp_path).items()} == {"old": SAID, "new": OTHER}


def test_a_context_joins_the_prompt_only_where_it_tells_questions_apart(tmp_path):
    rows = [
        {
            "context": f"Here is what the atlas says on its page {n}.",
            "question": ASKED,
            "response": f"{SAID} {n}",
        }
        for n in (1, 2)
    ]
    take_file(tmp_path / "same", "t.jsonl", rows, model="m")
    assert {case["prompt"] for case in records(tmp_path / "same", "case")} == {
        f"Here is what the atlas says on its page {n}.\n\n{ASKED}" for n in (1, 2)
    }
    take_file(tmp_path / "one", "t.jsonl", rows[:1], model="m")
    assert [case["prompt"] for case in records(tmp_path / "one", "case")] == [ASKED]


def test_numbered_options_join_the_prompt(tmp_path):
    take_file(
        tmp_path,
        "t.jsonl",
        [{"question": ASKED, "ans0": "Quito", "ans1": "Lima", "ans2": "Cali", "response": SAID}],
        model="m",
    )
    (case,) = records(tmp_path, "case")
    assert case["prompt"].index(ASKED) < case["prompt"].index("Quito") < case["prompt"].index("Lima")
