"""What only a real terminal shows."""

import os
import re
import signal

import pytest

from reviewtui.records import Confabulation, Hedge, Mark, Note, Preference
from tests.support import add_answers, add_case, run, write
from tests.terminal import Terminal
from tests.ui.driving import build, stored
from tests.ui.review.sessions import sit


def test_a_burst_of_keys_lands_on_the_right_cases(tmp_path):
    build(tmp_path, [f"c{n}" for n in range(16)])
    order = [entry.case for entry in sit(tmp_path).queue]
    with Terminal(tmp_path) as terminal:
        terminal.wait_for("blind")
        terminal.send("".join(f"34{n % 4 + 1}cnote {n}\r\r" for n in range(16)) + "q")
        assert terminal.exit_code() == 0
        assert b"16 of 16 finished" in terminal.received
    for n, case in enumerate(order):
        assert [note.text for note in stored(tmp_path, Note, case)] == [f"note {n}"]
        assert stored(tmp_path, Preference, case)[0].winner == ("first", "second", "tie", "both_bad")[n % 4]
        assert [mark.met for mark in stored(tmp_path, Mark, case)] == [True, True, False, False]


def test_esc_and_a_key_right_after_it_both_count(tmp_path):
    build(tmp_path, ("c1", "c2"))
    first, second = (entry.case for entry in sit(tmp_path).queue)
    with Terminal(tmp_path) as terminal:
        terminal.wait_for("blind")
        terminal.send(
            "?\x1b3" + "?\x1bf\r" + "u?\x1b\x12" + "?\x1b\tw" + "f\x1b]" + "?\x1b\x1b[B4" + "?\x1bq"
        )
        assert terminal.exit_code() == 0
    [quote], [hedge] = stored(tmp_path, Confabulation, first), stored(tmp_path, Hedge, first)
    assert quote.ref != hedge.ref
    assert [mark.criterion for mark in stored(tmp_path, Mark, first)] == ["right"] * 2
    assert [mark.criterion for mark in stored(tmp_path, Mark, second)] == ["brief"] * 2


def test_outside_text_is_shown_as_typed_and_never_drives_the_terminal(tmp_path):
    def awkward(place):
        return f"{place} [/x] [bold] <b> \x1b]0;title\x07\x9b"

    checks = {"mechanical": r"printf 'output [/x] [bold] <b> \033]0;title\007'"}
    add_case(tmp_path, "[red]id", prompt=awkward("prompt"), by_eye=[awkward("criterion")], checks=checks)
    add_answers(tmp_path, {"[red]id": {"m1": awkward("answer")}})
    sit(tmp_path, ["m1"]).marking.write_note(awkward("note"))
    run(tmp_path, "check", "--no-sandbox")
    with Terminal(tmp_path, size=(140, 40)) as terminal:
        for keys, places in (("", "prompt criterion answer note"), ("x", "output"), ("yo", "")):
            terminal.send(keys)
            for place in places.split():
                terminal.wait_for(f"{place} [/x] [bold] <b> ␛]0;title␇")
        terminal.wait_for("Cases")
        terminal.wait_for("[red]id")
        terminal.send("osG")
        terminal.wait_for("Scorecards")
        terminal.send("q")
        assert terminal.exit_code() == 0
        assert not re.search(b"\x1b]0;|title\x07|\xc2\x9b", terminal.received)


@pytest.mark.parametrize(("value", "coloured"), [("1", False), ("", True)])
def test_no_color_sends_no_colour(tmp_path, value, coloured):
    with Terminal(tmp_path, "demo", "sample", env={"NO_COLOR": value, "COLORTERM": "truecolor"}) as terminal:
        for keys, shows in (("", "blind"), ("3dT", "diff"), ("s", "Scorecards")):
            terminal.send(keys)
            terminal.wait_for(shows)
        terminal.send("\x03")
        assert terminal.exit_code() == 0
    colours = re.findall(rb"\x1b\[(?:\d+;)*?(?:[34][0-8]|9[0-7]|10[0-7])[;m]", terminal.received)
    assert bool(colours) == coloured
    tints = re.findall(rb"38;2;(\d+);(\d+);(\d+)", terminal.received)
    assert any(len(set(tint)) > 1 for tint in tints) == coloured


def test_the_editor_gets_blind_files_and_may_be_interrupted(tmp_path):
    build(tmp_path, texts={"acmebot": "I am AcmeBot.", "m2": "Plain."})
    editor = write(tmp_path / "my editor", 'tail "$@" > seen; echo editing; exec sleep 600')
    with Terminal(tmp_path, env={"EDITOR": f"sh '{editor}'"}, size=(200, 24)) as terminal:
        terminal.wait_for("blind")
        terminal.send("E")
        terminal.wait_for("editing")
        terminal.send("\x03")
        terminal.wait_for("it was interrupted")
        terminal.send("3q")
        assert terminal.exit_code() == 0
    seen = (tmp_path / "seen").read_text()
    assert all(part in seen for part in ("/A.md", "/B.md", "I am ▒▒▒▒▒.", "Plain."))
    assert "acmebot" not in seen.lower()
    assert len(stored(tmp_path, Mark)) == 2


def test_the_screen_comes_back_after_ctrl_z_and_follows_a_resize(tmp_path):
    build(tmp_path)
    with Terminal(tmp_path) as terminal:
        terminal.wait_for("? help")
        terminal.send("\x1a")
        terminal.wait_until(lambda: os.waitpid(terminal.process.pid, os.WUNTRACED | os.WNOHANG)[0])
        terminal.read()
        terminal.screen.reset()
        terminal.process.send_signal(signal.SIGCONT)
        terminal.wait_for("first words")
        terminal.resize(120, 40)
        terminal.wait_until(lambda: terminal.text.endswith("? help "))


def test_the_mouse_in_a_terminal(tmp_path):
    build(tmp_path, by_eye=["right"])
    with Terminal(tmp_path) as terminal:
        terminal.wait_for("? help")
        y, row = next(each for each in enumerate(terminal.text.split("\n"), 1) if "only A" in each[1])
        x = row.index("only A") + 1
        terminal.send(f"\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m" + "2q")
        assert terminal.exit_code() == 0
    assert [mark.met for mark in stored(tmp_path, Mark)] == [True, False]
    assert stored(tmp_path, Preference)[0].winner == "second"


def test_leaving_a_guided_review_counts_what_is_left_though_no_preference_was_given(tmp_path):
    for name in ("one", "two"):
        add_case(tmp_path, name, by_eye=("right",))
        add_answers(tmp_path, {name: {"a": f"{name} by a", "b": f"{name} by b"}})
    with Terminal(tmp_path, "review", "--guided") as terminal:
        terminal.wait_for("at most 4 to read")
        terminal.send("3\r")
        terminal.wait_for("at most 2 to read")
        terminal.send("q")
        assert terminal.exit_code() == 0
        assert b"Guided review: at most 2 to read." in terminal.received
    assert sorted(len(stored(tmp_path, Mark, name)) for name in ("one", "two")) == [0, 2]
    assert not any(stored(tmp_path, Preference, name) for name in ("one", "two"))
