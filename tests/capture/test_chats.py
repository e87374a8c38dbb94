"""Drafts from chat histories."""

import json
import random
import zipfile

import pytest

from reviewtui.capture.chats.files import zstd
from reviewtui.capture.chats.history import MAX_TURNS, ChatHistory
from reviewtui.store.workspace import Workspace
from tests.capture.chat_logs import chatgpt, claude_code, codex_event, codex_item, lines, llm, talk
from tests.support import run, write

KEY = "sk-ant-api03-" + "aB3_dE6-" * 8
TOOL = [{"type": "tool_use", "name": "Read"}]


def found(path):
    """Each prompt's turns, and its answer."""
    return {
        tuple(turn.prompt for turn in each.turns): (each.turn.model, each.turn.reply)
        if each.has_answer
        else None
        for each in ChatHistory(path).prompts
    }


def test_claude_code_keeps_only_what_was_typed(tmp_path):
    rows = claude_code(
        ("user", "Caveat", {"isMeta": True}),
        ("user", "<ide_opened_file>a.py</ide_opened_file>\nFix it<system-reminder>x</system-reminder>"),
        ("assistant", TOOL),
        ("user", [{"type": "tool_result", "content": KEY}]),
        ("assistant", "Fixed."),
        ("user", "<command-name>/review</command-name>"),
        ("assistant", "A review."),
        ("user", "/tmp is full"),
        ("assistant", "Well"),
        ("user", "[Request interrupted by user]"),
        ("user", "Rewound", {"parentUuid": "u1-4"}),
        ("assistant", "API Error", {"isApiErrorMessage": True}),
        ("user", "A task ended", {"origin": {"kind": "task-notification"}}),
        ("user", "Search", {"isSidechain": True}),
    )
    lines(tmp_path / "a.jsonl", rows)
    lines(tmp_path / "fork.jsonl", rows[:5])
    assert found(tmp_path) == {
        ("Fix it",): ("opus", "Fixed."),
        ("Fix it", "/tmp is full"): None,
        ("Fix it", "Rewound"): None,
    }
    assert all("tool use" in each.lacks for each in ChatHistory(tmp_path).prompts)


def test_a_reply_after_a_broken_line_is_not_given_to_the_prompt_before(tmp_path):
    rows = talk("One", "1", "Two", "2", "Three", "3")
    path = lines(tmp_path / "a.jsonl", [*rows[:2], '{"type": "us', *rows[3:], "7"])
    assert found(path) == {("One",): ("opus", "1"), ("One", "Three"): ("opus", "3")}
    history = ChatHistory(path)
    assert [each.where for each in history.problems] == [f"{path}:3", f"{path}:7"]
    assert "unread lines" in history.prompts[0].lacks
    assert found(lines(path, [*rows[:2], {**rows[2], "type": "human"}, rows[3]])) == {("One",): ("opus", "1")}


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1), slice(1), slice(1, 2)])
def test_codex_tells_a_message_once_or_twice_in_either_order(tmp_path, order):
    rows = [{"type": "turn_context", "payload": {"model": "gpt"}}]
    rows += [codex_item("user", "<environment_context>x</environment_context>")]
    for asked, reply in (("One", "1"), ("Two", "2")):
        rows += [codex_event("user_message", message=asked), codex_item("user", asked)][order]
        rows += [codex_event("agent_message", message=reply), codex_item("assistant", reply)][order]
    assert found(lines(tmp_path / "r", rows)) == {("One",): ("gpt", "1"), ("One", "Two"): ("gpt", "2")}
    subagent = {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}
    assert found(lines(tmp_path / "r", [subagent, *rows])) == {}
    rows = [
        {"type": "session_meta", "payload": {"source": "cli"}},
        subagent,
        *rows,
        codex_item("user", "Three"),
    ]
    assert ("One", "Two", "Three") in found(lines(tmp_path / "r", rows))


def test_both_exports_are_read_from_a_zip(tmp_path):
    chat = chatgpt(
        ("user", ["About me"], {"metadata": {"is_visually_hidden_from_conversation": True}}),
        ("user", [{"content_type": "image_asset_pointer"}, "What is it?"]),
        ("assistant", ["search()"], {"recipient": "web"}),
        ("assistant", ["A cat.\ue200cite\ue202turn0\ue201"], {"metadata": {"model_slug": "gpt"}}),
    )
    chat["mapping"]["old"] = {**chat["mapping"]["n1"], "parent": "n3"}
    asked = {
        "sender": "human",
        "text": "Sum up",
        "attachments": [{"file_name": "a", "extracted_content": "x"}],
    }
    reply = {"sender": "assistant", "content": [{"type": "thinking"}, {"type": "text", "text": "It is x."}]}
    with zipfile.ZipFile(path := tmp_path / "export", "w") as archive:
        archive.writestr("conversations-000.json", json.dumps([chat, {"title": "broken"}], indent=1))
        archive.writestr("conversations.json", "\ufeff" + json.dumps([{"chat_messages": [asked, reply]}]))
        archive.writestr("cat.png", b"\x89PNG\xff")
    assert found(path) == {
        ("What is it?",): ("gpt", "A cat."),
        ("Sum up\n\na:\n\n```\nx\n```",): ("claude.ai", "It is x."),
    }
    history = ChatHistory(path)
    assert history.prompts[0].lacks == {"attachments", "tool use"}
    assert [each.where[-6:] for each in history.problems] == ["item 2"]


def test_claude_ai_goes_on_after_a_tool_and_keeps_the_last_retry(tmp_path):
    said = [("human", "Sum"), ("assistant", "First try"), ("assistant", TOOL)]
    said += [("human", [{"type": "tool_result"}]), ("assistant", "7")]
    messages = [{"sender": sender, "content": content, "files": ["a.png"]} for sender, content in said]
    path = write(tmp_path / "c.json", json.dumps([{"chat_messages": messages}]))
    assert found(path) == {("Sum",): ("claude.ai", "7")}
    assert ChatHistory(path).prompts[0].lacks == {"attachments", "tool use"}


def test_a_list_is_read_in_pieces_of_any_size_and_up_to_its_cut(tmp_path, monkeypatch):
    chance = random.Random(1)
    texts = [f"{n} " + "".join(chance.choices('é"\\[]{},\n😀x', k=40)) + "." for n in range(20)]
    for indent in (None, 2):
        whole = json.dumps([llm(text, "r", text) for text in texts], indent=indent, ensure_ascii=False)
        for size in (7, 100, 1000):
            monkeypatch.setattr("reviewtui.files.json_rows._CHUNK", size)
            assert set(found(write(tmp_path / "a", whole))) == {(text,) for text in texts}
            history = ChatHistory(write(tmp_path / "a", whole[:-20]))
            assert len(history.prompts) == 19 and "item 20" in history.problems[0].where


def test_drafts_hold_their_turns_and_answers_and_are_made_once(tmp_path):
    rows = [
        llm("Two", "2", second=1),
        llm("One", "1", system="Be brief", prompt_fragments=[{"content": "f"}]),
    ]
    rows += [llm("Three", "3", second=2, model="large")]
    command = ("capture", "--chats", write(tmp_path / "llm.json", json.dumps(rows)), "--category", "mine")
    for _ in range(2):
        run(tmp_path, *command, "--limit", "2")
        workspace = Workspace(tmp_path)
        three, two = sorted(workspace.cases_in("mine"), key=lambda case: case.id)
    assert (two.system, two.prompt, two.follow_ups) == ("Be brief", "f\nOne", ("Two",))
    [answer] = workspace.store.read(two.ids, ["answers"])
    assert [each["content"] for each in answer.messages] == ["Be brief", "f\nOne", "1", "Two", "2"]
    assert (answer.ref.model, answer.text, answer.prompt_hash) == ("small", "2", two.prompt_hash)
    [mixed] = workspace.evidence(three).answers_of("large")
    assert not mixed.messages and "Another model" in (tmp_path / three.path).read_text()
    edited = write(tmp_path / two.path, (tmp_path / two.path).read_text().replace("- Two", "- Edited"))
    assert "1 new draft and 1 answer" in run(tmp_path, *command).stderr
    assert "Edited" in edited.read_text()
    assert "does not go with" in run(tmp_path, *command, "--git", "HEAD", expect=2).stderr


def test_keys_and_links_are_named_and_never_stored(tmp_path):
    folder, root = tmp_path / "chats", tmp_path / "work"
    lines(folder / "a.jsonl", talk("Safe", "Yes", f"Why does {KEY} fail?", "No", "Later", "Ok"))
    lines(folder / "b.jsonl", talk("Show my settings", f"Here: {KEY}", day=2))
    (folder / "link.jsonl").symlink_to(lines(tmp_path / "outside" / "c.jsonl", talk("Private", "x")))
    (folder / "more").symlink_to(tmp_path / "outside")
    root.mkdir()
    said = run(root, "capture", "--chats", folder).stderr
    assert (
        "blanked in the prompt of turn 2" in said
        and "in the reply of turn 1" in said
        and said.count("a link") == 2
    )
    assert ("Why does [key] fail?", "Later") in [case.follow_ups for case in Workspace(root).cases.values()]
    assert "aB3" not in said + "".join(each.read_text() for each in root.rglob("*") if each.is_file())
    assert "No chat history" in run(root, "capture", "--chats", root, expect=2).stderr


def test_a_long_chat_stops_at_its_limit(tmp_path):
    history = ChatHistory(lines(tmp_path / "a.jsonl", talk(*map(str, range(2 * MAX_TURNS + 6)))))
    assert len(history.prompts) == MAX_TURNS and history.left_out.total() == 3


def test_only_what_was_typed_is_a_prompt_in_newer_logs(tmp_path):
    def completed(kind, text):
        return codex_event("item_completed", item={"type": kind, "content": [{"type": "text", "text": text}]})

    skill = codex_item("user", "<skill>\n<name>deploy</name>\nSteps.\n</skill>")
    typed, reply = codex_item("user", "Use $deploy"), codex_item("assistant", "Done.")
    told = completed("UserMessage", "Use $deploy")
    for number, order in enumerate([(typed, told, skill), (told, typed, skill), (typed, skill, told)]):
        rows = lines(tmp_path / "rows", [*order, completed("AgentMessage", "Done."), reply])
        packed = write(tmp_path / f"{number}/rollout.jsonl.zst", zstd.compress(rows.read_bytes()))
        assert [
            (each.turn.prompt, each.turn.reply, each.number) for each in ChatHistory(packed.parent).prompts
        ] == [("Use $deploy", "Done.", 1)]
    for kind in ("auto-continuation", "observer", "channel", "one of next year"):
        said = [
            ("user", "Mine", {"origin": {"kind": "human"}}),
            ("user", "Go on", {"origin": {"kind": kind}}),
        ]
        history = ChatHistory(lines(tmp_path / "claude.jsonl", claude_code(*said)))
        assert [each.turn.prompt for each in history.prompts] == ["Mine"]


def test_a_manifest_says_what_to_download(tmp_path):
    manifest = write(tmp_path / "manifest-9d86.json", '{\n "data_files": [{"export_url": "x.zip"}]\n}')
    assert "download the zips" in run(tmp_path, "capture", "--chats", manifest, expect=2).stderr
