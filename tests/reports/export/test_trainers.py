"""Training data fitted to TRL and to OpenAI."""

import json

from tests.importers.samples import PATH, reply, take_file, tau_trial, user
from tests.support import add_answers, add_case, run
from tests.ui.review.sessions import finish, sit

GIF = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"


def exported(root, form, *arguments):
    done = run(root, "export", "-", "--format", form, *arguments)
    return list(map(json.loads, done.stdout.splitlines())), done.stderr


def prefer_m1(root, better, worse):
    take_file(root, "a.json", [tau_trial(0, traj=better)], model="m1")
    take_file(root, "b.json", [tau_trial(0, traj=worse)], model="m2")
    finish(sit(root, case="0"), "m1")


def test_a_plain_pair(tmp_path):
    add_case(tmp_path, "a")
    add_answers(tmp_path, {"a": {"m1": "one", "m2": "two"}})
    finish(sit(tmp_path), "m2")
    [row], _ = exported(tmp_path, "preferences", "--for", "trl")
    assert (row["prompt"], row["chosen"], row["rejected"]) == ([user("Why?")], [reply("two")], [reply("one")])
    assert exported(tmp_path, "preferences", "--for", "openai")[0] == [
        {
            "input": {"messages": [user("Why?")]},
            "preferred_output": [reply("two")],
            "non_preferred_output": [reply("one")],
        }
    ]


def test_tool_calls(tmp_path):
    prefer_m1(tmp_path, PATH, [PATH[0], reply("6")])
    [plain], _ = exported(tmp_path, "chats")
    assert exported(tmp_path, "chats", "--for", "openai")[0] == [plain]
    [row], _ = exported(tmp_path, "chats", "--for", "trl")
    [call], [as_text] = (each["messages"][1]["tool_calls"] for each in (row, plain))
    assert call["function"]["arguments"] == json.loads(as_text["function"]["arguments"])
    assert row["messages"][2]["name"] == "add"
    rows, said = exported(tmp_path, "preferences", "--for", "openai")
    assert not rows and "Left out 1 row with conversations that differ before their last reply." in said


def test_a_shared_start_is_input_and_broken_arguments_are_counted(tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "add", "arguments": "{"}}
    start = [PATH[0], reply("", tool_calls=[call]), {"role": "tool", "tool_call_id": "1", "content": "No"}]
    prefer_m1(tmp_path, [*start, reply("5")], [*start, reply("6")])
    [row], _ = exported(tmp_path, "preferences", "--for", "openai")
    assert (row["input"]["messages"], row["preferred_output"]) == (start, [reply("5")])
    rows, said = exported(tmp_path, "preferences", "--for", "trl")
    assert not rows and "1 row with a tool call whose arguments are not a JSON object" in said


def test_a_case_with_images_is_left_out_and_named(tmp_path):
    add_case(tmp_path, "a", images=["dot.gif"])
    next(tmp_path.glob("cases/**/a.*")).with_name("dot.gif").write_bytes(GIF)
    add_answers(tmp_path, {"a": {"m1": "one", "m2": "two"}})
    finish(sit(tmp_path), "m2")
    for form in ("chats", "preferences"):
        rows, said = exported(tmp_path, form, "--for", "trl")
        assert not rows and "Left out, since a row holds no image: a." in said


def test_only_training_data_has_a_trainer(tmp_path):
    add_case(tmp_path, "a")
    assert "--format chats" in run(tmp_path, "export", "out", "--for", "trl", expect=2).stderr
    assert not (tmp_path / "out").exists()
