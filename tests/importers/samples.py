"""Small made-up files in each tool's form, and the real import of them."""

import json

from reviewtui.importers.batch import ImportOptions
from reviewtui.importers.discover import read_paths
from reviewtui.importers.intake import Intake
from reviewtui.reports.export.records import export_records
from reviewtui.store.workspace import WITH_RECEIPTS, Workspace
from reviewtui.text import to_json
from tests.support import write


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def take(root, path, **options):
    workspace = Workspace(root)
    report = Intake(
        workspace, read_paths([path], workspace.cases, ImportOptions(**options)), dry_run=False
    ).run()
    Workspace(root).require_valid()
    return report


def take_file(root, name, content, **options):
    """`content` is text, or data to be saved as JSON or JSON Lines."""
    if not isinstance(content, str | bytes):
        content = lines(content) if name.endswith(".jsonl") else json.dumps(content, indent=1)
    return take(root, write(root / "in" / name, content), **options)


def said(report):
    return "\n".join(map(str, report.problems))


def records(root, kind=None):
    workspace = Workspace(root)
    rows = export_records(workspace.all_evidence(areas=WITH_RECEIPTS), workspace.settings)
    return [json.loads(to_json(row)) for row in rows if kind in (None, row["type"])]


def texts(root):
    return {(row["case"], row["model"], row["repeat"]): row["text"] for row in records(root, "answer")}


def files_in(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def user(content):
    return {"role": "user", "content": content}


def reply(content, **more):
    return {"role": "assistant", "content": content, **more}


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return reply(None, tool_calls=[{"id": "k1", "type": "function", "function": function}])


def result(content):
    return {"role": "tool", "tool_call_id": "k1", "content": content}


PATH = [user("Add 2 and 3."), call("add", a=2), result("Error: no b"), call("add", a=2, b=3), result(5)]
PATH += [reply("5")]

TABLE = [
    {"id": 1, "category": "shell", "prompt": "Why, then?", "model": "m1", "answer": 'Quote "$f".\nDone.'},
    {"id": 1, "category": "shell", "prompt": "Why, then?", "model": "m2", "answer": "Café; no idea"},
    {"id": 2, "category": "sql", "prompt": "Count rows", "model": "m1", "answer": "Use count"},
]
TABLE = [row | {"cost": 0.25, "latency_ms": 1234.5, "output_tokens": 1200} for row in TABLE]

RECORDS = [
    {"type": "category", "name": "shell", "pass_at": 50},
    {"type": "case", "id": "c1", "category": "shell", "prompt": "Why?", "checks": {"by_eye": ["right"]}},
    {"type": "answer", "case": "c1", "model": "m1", "text": "Café", "cost": 0.25, "output_tokens": 1200},
    {"type": "answer", "case": "c1", "model": "m2", "repeat": 1, "messages": PATH},
    {"type": "failure", "case": "c1", "model": "m3", "cause": "busy"},
    {"type": "mark", "case": "c1", "model": "m1", "criterion": "right", "met": True, "reviewer": "r1"},
    {"type": "confabulation", "case": "c1", "model": "m2", "quote": "5", "reviewer": "r1"},
    {"type": "preference", "case": "c1", "first": "m1", "second": "m2", "winner": "first", "judge": "j1"},
]

QUESTIONS = [
    {"question_id": 1, "category": "shell", "turns": ["Why?", "Sure?"], "reference": ["Spaces", ""]},
    {"question_id": 2, "category": "sql", "turns": ["Count rows"]},
]


def fastchat_answer(question_id, *choices, model="m1"):
    listed = [{"index": index, "turns": turns} for index, turns in enumerate(choices)]
    return {"question_id": question_id, "model_id": model, "choices": listed}


FASTCHAT = [fastchat_answer(1, ["Splitting", "Yes"]), fastchat_answer(2, ["Use count"], ["Café"])]


def promptfoo_result(output="Splitting", provider="m1", prompt="Why?", test=None, **more):
    rubric = {"type": "llm-rubric", "value": "names the cause"}
    return {
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": prompt, "label": "{{q}}"},
        "response": {"output": output, "tokenUsage": {"prompt": 4, "completion": 9}, "finishReason": "stop"},
        "testCase": {"description": "c1", "metadata": {"category": "shell"}, "assert": [rubric]}
        | (test or {}),
        "gradingResult": {"pass": True, "componentResults": [{"pass": True, "assertion": rubric}]},
        "success": True,
        "cost": 0.25,
        "latencyMs": 1200,
    } | more


def promptfoo_file(*results, **config):
    return {"evalId": "e1", "results": {"version": 3, "results": list(results)}, "config": config}


PROMPTFOO = promptfoo_file(promptfoo_result(), promptfoo_result("Café", "m2", promptIdx=1))


def inspect_sample(sample_id=1, text="Splitting", **more):
    return {
        "id": sample_id,
        "epoch": 1,
        "input": "Why?",
        "target": "Spaces",
        "messages": [user("Why?") | {"source": "input"}, reply(text, source="generate")],
        "output": {"choices": [{"stop_reason": "stop"}], "time": 1.5},
        "model_usage": {"acme/m1": {"input_tokens": 4, "input_tokens_cache_read": 6, "output_tokens": 9}},
        "scores": {"match": {"value": "C"}},
    } | more


def inspect_log(*samples, **more):
    run = {"task": "suite/shell", "model": "acme/m1"}
    return {"version": 2, "status": "success", "eval": run, "samples": list(samples)} | more


INSPECT = inspect_log(inspect_sample(), inspect_sample(text="Café", epoch=2))


def tau_trial(task_id=0, trial=0, **more):
    task = {"instruction": "You want a sum.", "actions": [{"name": "add", "kwargs": {"a": 2, "b": 3}}]}
    path = [{"role": "system", "content": "# Retail rules"}, *PATH, user("###STOP###")]
    return {"task_id": task_id, "trial": trial, "reward": 1.0, "info": {"task": task}, "traj": path} | more


SCIENCE = {
    "id": 5,
    "query": "Add 2 and 3.",
    "model": "m1",
    "messages": PATH,
    "metadata": {"subject": "sums", "tool_expected": ["add"], "golden_answer": [{"sum": 5}]},
    "query_data": {"usage_tool_protocol": [{"function": {"name": "add", "parameters": {"type": "object"}}}]},
    "evaluation_score": 1,
}
