import base64
import os

import pytest

from reviewtui.store.workspace import Workspace
from tests.support import add_case, needs_sandbox, run, write
from tests.terminal import Terminal

STORE, SKIP, CLEAR, STOP = "\x04", "\x0e", "\x15", "\x03"
LONG = "Opening\n\n\n\tq u 日本語 [/INST]\n" + "word " * 3000 + "\n\n" + "line\n\n" * 500 + "The end"


def pasted(text):
    return f"\x1b[200~{text.replace(chr(10), chr(13))}\x1b[201~"


def send_slowly(terminal, keys):
    for start in range(0, len(keys), 500):
        terminal.send(keys[start : start + 500])
        terminal.read(0)


def answers(root):
    return {each.case.id: each.answers["web", 1] for each in Workspace(root).all_evidence() if each.answers}


@pytest.fixture
def root(tmp_path):
    add_case(
        tmp_path, "a", prompt="First?", checks={"mechanical": {"contains": "The end"}}, system="Be brief."
    )
    add_case(tmp_path, "b", prompt="Second?")
    add_case(tmp_path, "c", prompt="Third?", follow_ups=["And then?"])
    return tmp_path


def test_a_long_paste_arrives_whole_and_the_rest_can_wait(root):
    with Terminal(root, "run", "web", "--paste") as terminal:
        terminal.wait_until(lambda: base64.b64encode(b"Be brief.\n\nFirst?") in terminal.received)
        send_slowly(terminal, pasted(LONG) + STORE + SKIP)
        terminal.wait_for("Third?")
        terminal.send(STOP)
        assert terminal.exit_code() == 1
    assert {case: answer.text for case, answer in answers(root).items()} == {"a": LONG}
    evidence = next(Workspace(root).all_evidence())
    assert evidence.result(evidence.answers["web", 1].ref, evidence.case.checks[0]).status == "passed"

    with Terminal(root, "run", "web", "--paste") as terminal:
        terminal.wait_for("Second?")
        # As a terminal sends a paste that it does not mark.
        terminal.send("q\r\r\tu s" + STORE + pasted("<think>Hm.</think>One") + STORE)
        terminal.wait_for("same chat")
        terminal.send(pasted("Two") + STORE)
        assert terminal.exit_code() == 0
    stored = answers(root)
    assert stored["b"].text == "q\n\n\tu s"
    assert [each["content"] for each in stored["c"].messages] == ["Third?", "One", "And then?", "Two"]
    assert stored["c"].reasoning == "Hm."


def test_a_stale_clipboard_and_an_unstored_reply_are_queried(root):
    with Terminal(root, "run", "web", "--paste", "--case", "b") as terminal:
        terminal.wait_for("Second?")
        terminal.send(pasted("Second?") + STORE)
        terminal.wait_for("the prompt itself")
        terminal.send(CLEAR + pasted("Yes") + STOP)
        terminal.wait_for("not stored")
        terminal.send(STORE)
        assert terminal.exit_code() == 0
    assert answers(root)["b"].text == "Yes"


def test_the_desktops_clipboard_gets_the_prompt_too(root):
    write(root / "bin" / "pbcopy", f"#!/bin/sh\ncat > {root}/copied\n")
    (root / "bin" / "pbcopy").chmod(0o755)
    env = {"PATH": f"{root}/bin:{os.environ['PATH']}"}
    with Terminal(root, "run", "web", "--paste", "--case", "b", env=env) as terminal:
        terminal.wait_until(lambda: (root / "copied").exists() and (root / "copied").read_text())
    assert (root / "copied").read_text() == "Second?"


def test_it_needs_a_terminal_and_one_name(root):
    assert "needs a terminal" in run(root, "run", "web", "--paste", expect=2).stderr
    assert "one name" in run(root, "run", "a", "b", "--paste", expect=2).stderr
    assert "3 answers to paste" in run(root, "run", "web", "--paste", "--dry-run").stdout


@needs_sandbox
def test_a_pasted_answer_is_looked_through_for_suspects(tmp_path):
    add_case(tmp_path, "a", prompt="First?")
    with Terminal(tmp_path, "run", "web", "--paste") as terminal:
        terminal.wait_until(lambda: base64.b64encode(b"First?") in terminal.received)
        terminal.send(pasted("```python\nimport os\nos.walk_up()\n```") + STORE)
        terminal.wait_until(lambda: b"Found 1 suspect" in terminal.received)
