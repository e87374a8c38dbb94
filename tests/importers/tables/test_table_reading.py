"""Which column is taken for what, and the command that a refusal gives."""

import json
import random
import shlex

import pytest

from reviewtui.cases.model import UNKNOWN_PROMPT
from reviewtui.importers.tables.columns import ABSENT, value_at
from tests.importers.samples import call, lines, records, reply, said, take_file, texts, user
from tests.support import run, write
from tests.terminal import Terminal

LONG = "It is the one in the Andes, so I choose Cusco."
COMPLETION = {"choices": [{"message": reply(LONG), "finish_reason": "stop"}]}


def stored(root):
    case = records(root, "case")[0]
    return case["prompt"], case.get("reference"), list(texts(root).values())


@pytest.mark.parametrize(
    ("cells", "reference", "answers"),
    [
        ({"answer": "Lima", "llm_answer": "Cusco"}, "Lima", ["Cusco"]),
        ({"answer": "Lima", "prediction": "Cusco"}, "Lima", ["Cusco"]),
        ({"answer": "Lima", "pred": "Cusco", "generated_text": LONG}, "Lima", [LONG]),
        ({"answer": LONG, "pred": "4"}, LONG, ["4"]),
        ({"output": "Lima", "predict": "Cusco"}, "Lima", ["Cusco"]),
        ({"answer": "Cusco", "response": LONG, "gold_answer": "Lima"}, "Lima", [LONG]),
        ({"answer": LONG, "ground_truth": "Lima", "answer_relevancy": 0.5}, "Lima", [LONG]),
        ({"answer": "Lima", **COMPLETION}, "Lima", [LONG]),
        ({"response": COMPLETION}, None, [LONG]),
        ({"response": ["a", "a", "b"]}, None, ["a", "a", "b"]),
        ({"responses": "['a', 'b']"}, None, ["a", "b"]),
        ({"response": "['a', 'b']"}, None, ["['a', 'b']"]),
        ({"response": '[{"role": "user", "age": 3}]'}, None, ['[{"role": "user", "age": 3}]']),
        ({"response": "a", "options": {"temperature": 1}, "a": 1, "b": 2}, None, ["a"]),
        ({"question": "Where", "response": "a"}, None, ["a"]),
    ],
)
def test_the_answer_is_what_the_model_wrote(tmp_path, cells, reference, answers):
    assert said(take_file(tmp_path, "t.jsonl", [{"prompt": "Where?", **cells}], model="m")) == ""
    assert stored(tmp_path) == ("Where?", reference, answers)


@pytest.mark.parametrize(
    "cells",
    [
        {"options": ["Oak", "Tin"]},
        {"choices": "['Oak', 'Tin']"},
        {"choices": {"label": ["A", "B"], "text": ["Oak", "Tin"]}},
        {"Option B": "Tin", "Option A": "Oak"},
        {"A": "Oak", "B": "Tin", "C": ""},
        {"question": "Which?\n\nA. Oak\nB. Tin", "options": ["Oak", "Tin"]},
    ],
)
def test_options_follow_the_prompt_once(tmp_path, cells):
    take_file(tmp_path, "t.jsonl", [{"question": "Which?", "response": "B", **cells}], model="m")
    assert stored(tmp_path)[0] == "Which?\n\nA. Oak\nB. Tin"


REFUSED = {
    "it's odd.csv": ("Frage;Erwiderung\nWhere?;In Cusco\n", ["In Cusco"]),
    "two.csv": (f'prompt,response,completion\nWhere?,Lima,"{LONG}"\n', [LONG]),
    "twice.csv": ("prompt,response,response\nWhere?,In Cusco,Lima\n", ["In Cusco"]),
    "gold.csv": ("question,answer,gpt4_answer\nWhere?,Lima,Cusco\n", ["Cusco"]),
    "wide.csv": ("prompt,claude-3.5,gpt-4.1\nWhere?,Lima,Cusco\n", ["Lima", "Cusco"]),
    "inner.jsonl": (lines([{"input": {"q": "Where?"}, "output": {"n": 1, "said": LONG}}]), [LONG]),
    "deep.jsonl": (lines([{"a": {"question": "Where?"}, "b": [{"reply": LONG}]}]), [LONG]),
    "unnamed.jsonl": (lines([{"id": 1, "body": "Where?", "output": "a"}]), ["a"]),
    "lists.json": (json.dumps({name: [{"prompt": "Where?", "answer": name}] for name in "ab"}), ["a"]),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_stores_nothing_and_its_command_works(tmp_path, name):
    content, answers = REFUSED[name]
    write(tmp_path / name, content)
    refusal = run(tmp_path, "import", name, "--category", "my work", "--no-check", expect=2).stderr
    assert not (tmp_path / "cases").exists()
    program, *words = shlex.split(refusal.splitlines()[-1])
    assert (program, words[-1]) == ("reviewtui", "--no-check")
    run(tmp_path, *words)
    assert stored(tmp_path)[::2] == ("Where?", answers)
    assert records(tmp_path, "case")[0]["category"] == "my work"


def test_a_dry_run_names_the_columns_and_shows_the_first_answer(tmp_path):
    write(tmp_path / "t.csv", "question,answer,llm_answer,model,notes\nWhere?,Lima,Cusco,m1,x\n")
    done = run(tmp_path, "import", "t.csv", "--dry-run")
    assert "answer = llm_answer, reference = answer.\n  Not read: notes." in done.stderr
    assert "reference: Lima\n  model:     m1\n  answer:    Cusco" in done.stdout


def test_a_data_sets_own_row_gives_the_options_and_the_gold(tmp_path):
    row = {
        "item": {"question": "Which?", "choices": ["Oak", "Tin"], "answer": "B"},
        "response": LONG,
        "answer": "A",
    }
    take_file(tmp_path, "t.jsonl", [row], model="m")
    assert stored(tmp_path) == ("Which?\n\nA. Oak\nB. Tin", "B", [LONG])


def test_what_every_reply_ends_in_is_not_the_gold(tmp_path):
    rows = [{"question": f"{n}+0?", "response": f"I make it {n}.", "answer": str(n)} for n in range(20)]
    take_file(tmp_path, "t.jsonl", rows, model="m")
    assert not any(case.get("reference") for case in records(tmp_path, "case"))


def test_choosing_in_a_terminal(tmp_path):
    write(tmp_path / "t.csv", "prompt,response,completion\nWhere?,In Cusco,Lima\n")
    with Terminal(tmp_path, "import", "t.csv", size=(120, 30)) as terminal:
        for shown, typed in (("2  completion  Lima", "9"), ("from 1 to 2", "2"), ("The model's name", "m1")):
            terminal.wait_for(shown)
            terminal.send(f"{typed}\r")
        terminal.wait_for("again: reviewtui import t.csv --model m1 --column answer=completion")
        terminal.wait_for("1 new case")
    assert list(texts(tmp_path).values()) == ["Lima"]


@pytest.mark.parametrize(
    "document",
    [
        {"prompt": "Why?", "response": "So.", "sources": [{"id": 1, "text": "A page."}]},
        {"prompt": "Answer {question}", "results": [{"question": "Why?", "response": "So."}]},
        {"prompt": "Why?", "results": [{"model": "m", "response": "So."}]},
        {"messages": [user("Why?"), reply("So.")], "answer": "So."},
        {"0": {"origin_prompt": [{"role": "HUMAN", "prompt": "Why?"}], "prediction": "So."}},
    ],
)
def test_one_document(tmp_path, document):
    assert said(take_file(tmp_path, "t.json", document, model="m")) == ""
    assert stored(tmp_path) == ("Why?", None, ["So."])


def test_the_user_chooses(tmp_path):
    picks, asked = {"answer": ["left", "right"], "prompt": ["ask"]}, []

    def ask(question):
        asked.append(question.offers)
        return picks[question.field]

    assert said(take_file(tmp_path, "t.csv", "ask,left,right\nWhy?,x,y\n", ask=ask)) == ""
    assert asked[0] == {"ask": "Why?", "left": "x", "right": "y"}
    assert {key[1]: text for key, text in texts(tmp_path).items()} == {"left": "x", "right": "y"}


@pytest.mark.parametrize(
    ("row", "answers"),
    [
        ({"out": {"m1.5": {"text": "x"}, "m2": {"text": "y"}}}, ("out.m1.5.text", "out.m2.text")),
        (
            {"model_a": "m1.5", "model_b": "m2", "response_a": "x", "response_b": "y"},
            (),
        ),
        ({"replies": [{"model": "m1.5", "text": "x"}, {"model": "m2", "text": "y"}]}, ()),
    ],
)
def test_several_models_in_one_row(tmp_path, row, answers):
    assert said(take_file(tmp_path, "t.jsonl", [{"prompt": "Why?", **row}], answers=answers)) == ""
    assert {key[1]: text for key, text in texts(tmp_path).items()} == {"m1.5": "x", "m2": "y"}


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("1,a,\n2,b,\n1,a,\n2,b,\n", "ab"),
        ("1,a,7\n1,a,8\n", "aa"),
        ("1,a,\n1,a,\n2,b,\n2,c,\n", "aabc"),
    ],
)
def test_a_row_logged_twice_is_no_repeat(tmp_path, rows, kept):
    report = take_file(tmp_path, "t.csv", "prompt,answer,seed\n" + rows, model="m")
    assert "".join(texts(tmp_path).values()) == kept
    assert ("counted once" in said(report)) == (kept == "ab")


def test_conversations(tmp_path):
    turns = [("system", "Be brief."), ("human", "Why?"), ("gpt", "So."), ("human", "Sure?"), ("gpt", "Yes.")]
    take_file(tmp_path, "a.json", [{"conversations": [{"from": a, "value": b} for a, b in turns]}], model="m")
    [case] = records(tmp_path, "case")
    assert (case["system"], case["prompt"], case["follow_ups"]) == ("Be brief.", "Why?", ["Sure?"])
    steps = [user("Add."), call("add"), {"role": "tool", "tool_call_id": "k1", "content": "2"}, reply("2")]
    take_file(tmp_path, "b.jsonl", [{"messages": steps, "model": "m"}])
    assert {each["text"]: len(each["messages"]) for each in records(tmp_path, "answer")} == {
        "Yes.": 5,
        "2": 4,
    }


def test_an_id_and_a_completion(tmp_path):
    rows = [{"task_id": "T/0", "completion": "pass"}] * 2
    assert "--category t --create-cases" in said(take_file(tmp_path, "t.jsonl", rows, model="m"))
    take_file(tmp_path, "t.jsonl", rows, model="m", category="c", create_cases=True)
    assert stored(tmp_path) == (UNKNOWN_PROMPT, None, ["pass", "pass"])


def test_one_id_with_two_prompts(tmp_path):
    rows = [{"id": 1, "prompt": "Why?", "answer": "a"}, {"id": "1", "prompt": "How?", "answer": "b"}]
    assert said(take_file(tmp_path, "t.jsonl", rows, model="m")).endswith("--model m --column id=")
    assert take_file(tmp_path, "t.jsonl", rows, model="m", columns={"id": ""}).counts["cases"] == 1
    assert sorted(texts(tmp_path).values()) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "model", "category"),
    [
        ("responses", "r", "responses"),
        ("database", "a", "database"),
        ("sql_m1", "x/m1", "sql"),
        ("m10", "m1", "m10"),
    ],
)
def test_a_category_loses_only_a_models_whole_name(tmp_path, name, model, category):
    take_file(tmp_path, f"{name}.csv", "prompt,answer\nWhy?,a\n", model=model)
    assert records(tmp_path, "case")[0]["category"] == category


def test_a_path_finds_what_was_put_there():
    for seed in range(200):
        dice, data, steps = random.Random(seed), "found", []
        for _ in range(dice.randint(1, 5)):
            step = dice.choice([0, 2, "a", "b c", "v1.5", "0"])
            data = [None] * step + [data] if isinstance(step, int) else {"other": 1, step: data}
            steps.insert(0, str(step))
        assert value_at(data, ".".join(steps)) == "found"
        assert value_at(data, ".".join([*steps, "more"])) is ABSENT
