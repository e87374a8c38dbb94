"""promptfoo, Inspect AI, FastChat, tau-bench and SciAgentGym."""

import json

import pytest

from reviewtui.importers.inspect_ai import MAX_MEMBER, zipfile
from tests.importers import samples
from tests.importers.samples import (
    fastchat_answer,
    files_in,
    inspect_log,
    inspect_sample,
    lines,
    promptfoo_file,
    promptfoo_result,
    records,
    reply,
    said,
    take,
    take_file,
    tau_trial,
    texts,
    user,
)
from tests.support import write

FILES = {
    "promptfoo.json": samples.PROMPTFOO,
    "promptfoo.jsonl": samples.PROMPTFOO["results"]["results"],
    "inspect.json": samples.INSPECT,
    "tau.json": [tau_trial()],
    "science.json": samples.SCIENCE,
}


def picked(root, kind, *keys):
    return [tuple(map(row.get, keys)) for row in records(root, kind)]


@pytest.mark.parametrize("name", FILES)
def test_scores_are_the_tools_labels_and_a_second_import_changes_nothing(tmp_path, name):
    model = "m1" if "tau" in name else None
    assert said(take_file(tmp_path, name, FILES[name], model=model)) == ""
    assert set(picked(tmp_path, "answer", "outcome")) == {("pending",)}
    assert set(picked(tmp_path, "mark", "met", "reviewer")) == {(True, None)}
    before = files_in(tmp_path)
    assert set(+take_file(tmp_path, name, FILES[name], model=model).counts) == {"unchanged"}
    assert files_in(tmp_path) == before


def test_promptfoo_outputs_errors_and_facts(tmp_path):
    results = promptfoo_file(
        promptfoo_result({"a": 1}, error="An assertion failed", failureReason=1),
        promptfoo_result(provider="m2", response={"error": "429"}, failureReason=2),
        promptfoo_result(provider="m3", response={"output": "Thinking: hm\n\nSo", "cached": True}, cost=0),
        providers=[{"id": "m1", "config": {"temperature": 0, "apiKey": "secret"}}],
    )
    assert "showThinking" in said(take_file(tmp_path, "r.json", results))
    assert picked(tmp_path, "answer", "text", "cost", "latency_ms", "output_tokens", "settings") == [
        ('{\n  "a": 1\n}', 0.25, 1200, 9, {"temperature": 0}),
        ("Thinking: hm\n\nSo", None, None, None, None),
    ]
    assert picked(tmp_path, "failure", "model", "cause") == [("m2", "429")]


def test_promptfoo_assertions_become_criteria_and_references(tmp_path):
    rubrics = [{"type": "llm-rubric", "value": text} for text in ("names {{ cause }}", "file://rubric.md")]
    test = {"assert": [{"type": "assert-set", "assert": rubrics}, {"type": "equals", "value": "{{cause}}"}]}
    take_file(tmp_path, "r.jsonl", [promptfoo_result(test=test, vars={"cause": "spaces"})])
    assert picked(tmp_path, "case", "reference", "checks") == [("spaces", {"by_eye": ["names spaces"]})]


def test_older_promptfoo_results_have_no_test_case(tmp_path):
    take_file(tmp_path, "old.json", {"version": 2, "results": [promptfoo_result(testCase=None)]})
    assert picked(tmp_path, "case", "category", "checks") == [("old", {"by_eye": ["names the cause"]})]


@pytest.mark.parametrize("order", [1, -1])
def test_promptfoo_runs_with_more_and_fewer_prompts_share_their_cases(tmp_path, order):
    second = promptfoo_result(promptIdx=1) | {"prompt": {"raw": "Briefly: why?", "label": "brief"}}
    for results in [[promptfoo_result(), second], [promptfoo_result(provider="m2")]][::order]:
        assert said(take_file(tmp_path, "r.jsonl", results)) == ""
    assert len(records(tmp_path, "case")) == 2
    assert sorted(key[1:] for key in texts(tmp_path)) == [("m1", 1), ("m1", 1), ("m2", 1)]


def test_one_question_about_two_images_is_two_cases(tmp_path):
    parts = [[{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": url}] for url in "ab"]
    take_file(tmp_path, "r.jsonl", [promptfoo_result(prompt=json.dumps([user(each)])) for each in parts])
    assert len(records(tmp_path, "case")) == 2


def archive(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as file:
        for name, data in members.items():
            file.writestr(name, data if isinstance(data, bytes) else json.dumps(data))
    return path


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
@pytest.mark.parametrize("header", ["header.json", "_journal/start.json"])
def test_inspect_archives(tmp_path, method, header):
    members = {header: inspect_log(), "samples/a.json": b"{", "samples/b.json": inspect_sample()}
    report = take(tmp_path, archive(tmp_path / "log.eval", members, method))
    assert "log.eval, samples/a.json:1: not valid JSON" in said(report)
    assert picked(tmp_path, "case", "id", "category", "reference") == [("1", "shell", "Spaces")]
    assert picked(tmp_path, "answer", "model", "latency_ms", "input_tokens") == [("acme/m1", 1500, 10)]


def test_archives_that_are_refused(tmp_path):
    large = archive(tmp_path / "large.eval", {"header.json": bytes(MAX_MEMBER + 1)}, zipfile.ZIP_ZSTANDARD)
    assert "100 MB for one file" in said(take(tmp_path, large))
    assert "damaged" in said(take_file(tmp_path, "cut.eval", large.read_bytes()[:60]))
    assert "is no Inspect log" in said(take(tmp_path, archive(tmp_path / "t.zip", {"a": b"", "b": b""})))


def test_a_cancelled_inspect_run_and_its_retry(tmp_path):
    asked = user("Think first. Why?")
    failed = inspect_sample(messages=[asked], error={"message": "busy"})
    assert "cancelled" in said(take_file(tmp_path, "a.json", inspect_log(failed, status="cancelled")))
    assert picked(tmp_path, "failure", "cause") == [("busy",)] and not records(tmp_path, "mark")
    retried = inspect_sample("1", messages=[asked, reply("So")])
    assert said(take_file(tmp_path, "b.json", inspect_log(retried))) == ""
    assert texts(tmp_path) == {("1", "acme/m1", 1): "So"} and not records(tmp_path, "failure")


@pytest.mark.parametrize("ending", [{"messages": [user("How?"), reply("So")]}, {"messages": []}])
def test_an_id_with_another_prompt_is_reported_until_it_gets_a_prefix(tmp_path, ending):
    take_file(tmp_path, "a.json", samples.INSPECT)
    other, before = inspect_log(inspect_sample(input="How?", epoch=3, **ending)), records(tmp_path)
    assert "the id '1' has a different prompt in cases/shell/1.yaml" in said(
        take_file(tmp_path, "b.json", other)
    )
    assert records(tmp_path) == before
    assert take_file(tmp_path, "b.json", other, id_prefix="b-").counts["cases"] == 1


def test_inspect_tool_calls_attachments_and_a_submitted_answer(tmp_path):
    arguments = {"type": "image", "size": None, "text": "attachment://t"}
    messages = [
        user([{"type": "text", "text": "attachment://t"}, {"type": "audio", "audio": "data:…"}]),
        reply(
            [{"type": "reasoning", "reasoning": "hm"}], tool_calls=[{"function": "f", "arguments": arguments}]
        ),
        {"role": "tool", "content": [{"type": "image", "image": "attachment://i"}]},
        reply("", tool_calls=[{"id": "k2", "function": "submit", "arguments": {}}]),
        {"role": "tool", "content": "", "error": {"message": "late"}},
    ]
    attachments = {"t": "Long", "i": "data:image/png"}
    sample = inspect_sample(messages=messages, attachments=attachments, output={"completion": "42"})
    take_file(tmp_path, "log.json", inspect_log(sample))
    assert picked(tmp_path, "case", "prompt") == [("Long\n[audio]",)]
    [(text, reasoning, kept)] = picked(tmp_path, "answer", "text", "reasoning", "messages")
    assert (text, reasoning, kept[4]["content"]) == ("42", "hm", "Error: late")
    assert json.loads(kept[1]["tool_calls"][0]["function"]["arguments"]) == arguments | {"text": "Long"}
    assert kept[2]["content"][0]["image_url"] == {"url": "data:image/png"}


def test_on_a_scale_of_its_own_a_1_is_no_pass(tmp_path):
    graded = [inspect_sample(number, scores={"stars": {"value": number}}) for number in (1, 5)]
    first_form = inspect_sample(9, scores=None, score={"value": "I"})
    assert "'stars'" in said(take_file(tmp_path, "log.json", inspect_log(*graded, first_form)))
    assert picked(tmp_path, "mark", "case", "met") == [("9", False)]


def test_a_fastchat_folder(tmp_path):
    verdict = {"question_id": 2, "model_1": "m1", "model_2": "m2", "judge": ["j1", "pair"], "turn": 1}
    verdict |= {"g1_winner": "model_1", "g2_winner": "tie"}
    files = {
        "question": samples.QUESTIONS,
        "model_answer/m1": samples.FASTCHAT,
        "model_answer/acme/m2": [
            fastchat_answer("1", ["a", "$ERROR$"], model="m2"),
            fastchat_answer("2", [""], model="m2"),
        ],
        "reference_answer/m9": [fastchat_answer(2, ["count(*)"], model="m9")],
        "model_judgment/j1_pair": [verdict, *[verdict | {"model_2": "absent"}] * 3],
    }
    for name, rows in files.items():
        write(tmp_path / "in" / f"{name}.jsonl", lines(rows))
    [problem] = take(tmp_path, tmp_path / "in").problems
    assert "'absent' has no answer" in problem.message and "5 more labels" in problem.message
    assert texts(tmp_path) == {
        ("1", "m1", 1): "Yes",
        ("2", "m1", 1): "Use count",
        ("2", "m1", 2): "Café",
        ("2", "m2", 1): "",
    }
    assert picked(tmp_path, "case", "follow_ups", "reference") == [
        (["Sure?"], "**Turn 1**\n\nSpaces"),
        (None, "count(*)"),
    ]
    assert picked(tmp_path, "failure", "case", "model") == [("1", "m2")]
    assert picked(tmp_path, "preference", "first", "winner") == [("m1", "first"), ("m2", "tie")]


def test_a_multiple_choice_table_is_not_fastchat(tmp_path):
    row = {"question_id": 1, "question": "Which?", "choices": ["a", "b"], "model": "m1", "response": "a"}
    take_file(tmp_path, "t.jsonl", [row])
    assert texts(tmp_path) == {("1", "m1", 1): "a"}


def test_tau_bench_failures_step_limits_and_calls_written_as_text(tmp_path):
    action = reply('Thought: add\nAction:\n{"name": "add", "arguments": {"a": 2}}')
    written = tau_trial(trial=1, traj=[samples.PATH[0], action, user("API output: 5")])
    written["info"]["reward_info"] = None
    trials = [tau_trial(trial=2, traj=[], info={"error": "busy"}), tau_trial(), written]
    assert "--model" in said(take_file(tmp_path, "m1.json", trials))
    assert said(take_file(tmp_path, "m1.json", trials, model="m1")) == ""
    assert picked(tmp_path, "case", "category", "reference_steps") == [("retail", 1)]
    assert picked(tmp_path, "failure", "repeat", "cause") == [(3, "busy")]
    (ending, _), (cut_off, messages) = picked(tmp_path, "answer", "finish_reason", "messages")
    assert (ending, cut_off, messages[2]["role"], messages[2]["content"]) == (None, "max_steps", "tool", "5")
    assert messages[1]["tool_calls"][0]["function"] == {"name": "add", "arguments": '{"a": 2}'}
