"""No sequence that a terminal sends closes an entry or becomes a mark, however it is cut up."""

import os
import random
import signal
import sys
import termios
import time
from pathlib import Path

import pytest

from reviewtui.records import Confabulation, Hedge, Mark, Note, Preference
from reviewtui.ui.driver import Decoder
from reviewtui.ui.keyboard import Piece, Splitter
from tests.support import PROGRAM, write
from tests.terminal import Terminal
from tests.ui.driving import build, reviewing, stored

SEQUENCES = [
    f"\x1b{rest}"
    for rest in (
        *(
            "OP",
            "O2P",
            "OM",
            "[15~",
            "[5;3~",
            "[33~",
            "[24;2~",
            "[[A",
            "[23$",
            "[11^",
            "[E",
            "[51~",
            "[3;4;1z",
        ),
        *("[13;2u", "[13;3u", "[51;3u", "[51;1:3u", "[51:35;7u", "[57441;2u", "[9999999u", "[?31u"),
        *("[27;2;13~", "[27;3;51~", "[I", "[O", "[<35;13;4M", "[<35;-1;4M", "[MC34", "[35;13;4M"),
        *("[?64;1;2;4;6;9;15;16;17;18;21;22;28;32;42c", "[>41;343;0c", "[13;41R", "[?2026;2$y", "[8;24;80t"),
        *(
            "]11;rgb:1313/2424/3434\x07",
            "]52;c;MzQx\x1b\\",
            "P>|tmux 3.4\x1b\\",
            "P1$r4m\x1b\\",
            "_Gi=31;OK\x1b\\",
        ),
    )
]
WITH_ALT = [f"\x1b{key}" for key in ("\r", "3", "1", "w", "d", "q", "é", "\t", " ", "\x1b[A")]


# The program, which never gives up on the rest of a sequence, however busy the machine is.
PATIENT = (
    sys.executable,
    "-c",
    "import reviewtui.ui.keyboard as k; k._WAITS = (k._WAITS[0], 600, 600); import reviewtui.__main__",
)


def scores(root):
    return [label for kind in (Mark, Preference, Hedge) for label in stored(root, kind)]


def notes(root):
    return [note.text for note in stored(root, Note)]


def send_apart(terminal, parts, seconds):
    for part in parts:
        terminal.send(part)
        time.sleep(seconds)
        terminal.read(0)


def cut(text, chance):
    places = sorted(chance.sample(range(1, len(text)), chance.randint(0, min(3, len(text) - 1))))
    return [text[start:end] for start, end in zip([0, *places], [*places, None], strict=True)]


def test_a_sequence_is_one_piece_wherever_and_however_long_it_is_cut():
    chance = random.Random(16)
    for _ in range(3000):
        sequence, splitter, now, pieces = chance.choice(SEQUENCES), Splitter(), 0, []
        for part in ["a", *cut(sequence, chance), "3"]:
            pieces += splitter.feed(part, now)
            now += chance.choice((0, 0.05, 0.15, 0.45))
            pieces += splitter.silence(now)
        if Piece("not_esc") in pieces:
            assert pieces[1:3] == [("text", "\x1b"), ("not_esc", "")]
            del pieces[1:3]
        assert pieces == [("text", "a"), ("sequence", sequence), ("text", "3")]


def test_a_paste_is_whole_wherever_it_is_cut_and_ends_though_its_end_is_lost():
    chance, text = random.Random(16), "one\r\x1b[31m3\x1b"
    for _ in range(200):
        splitter = Splitter()
        parts = cut(f"\x1b[200~{text}\x1b[201~4", chance)
        assert [piece for part in parts for piece in splitter.feed(part, 0)] == [
            ("paste", text),
            ("text", "4"),
        ]
    assert splitter.feed("\x1b[200~cut short", 0) + splitter.silence(9) == [("paste", "cut short")]


@pytest.mark.parametrize("is_typing", [True, False])
def test_no_sequence_closes_a_note_or_scores(tmp_path, is_typing):
    build(tmp_path)
    chance = random.Random(16)
    with Terminal(tmp_path, program=PATIENT) as terminal:
        terminal.wait_for("blind")
        terminal.send("ckept" * is_typing)
        send_apart(terminal, WITH_ALT + SEQUENCES, 0.002)
        for sequence in SEQUENCES:
            send_apart(terminal, cut(sequence, chance), 0.005)
        for sequence in SEQUENCES[::8]:
            # Long enough for Esc to count as a key, and be taken back. The result is the same if it is not.
            send_apart(terminal, [sequence[0]], 0.16)
            terminal.send(sequence[1:])
        terminal.send("ckept" * (not is_typing) + "\rq")
        assert terminal.exit_code() == 0
    assert (notes(tmp_path), scores(tmp_path)) == (["kept"], [])


@pytest.mark.parametrize(
    ("parts", "note"),
    [
        (["one two x\x1b\x7f\x1bb\x1bdthree\x1b[H語e\u0301\x7f\x1b[F👍🏽"], "語one three 👍🏽"),
        (["one two", "\x1b", "[1;5D", "\x1b\x1b[D", "\x1b[97;2;65u"], "Aone two"),
        (["\x1b[200~one\r\n3 4", "\r1\x1b[2", "01~"], "one 3 4 1"),
        (["one\r3 and 4\r1 more\r"], "one 3 and 4 1 more"),
    ],
)
def test_what_is_typed_or_pasted_is_the_note(tmp_path, parts, note):
    build(tmp_path)
    with Terminal(tmp_path, program=PATIENT) as terminal:
        terminal.wait_for("blind")
        terminal.send("c")
        terminal.wait_for("Note on A")
        send_apart(terminal, parts, 0.02)
        terminal.wait_for(note.removesuffix("👍🏽"))
        terminal.send("\rq")
        assert terminal.exit_code() == 0
    assert ([text.strip() for text in notes(tmp_path)], scores(tmp_path)) == ([note], [])


def test_a_note_that_esc_closed_comes_back(tmp_path):
    build(tmp_path)
    with Terminal(tmp_path) as terminal:
        terminal.wait_for("blind")
        terminal.send("cby accident\x1b")
        terminal.wait_for("Cancelled")
        terminal.send("c\x1b[A\rq")
        assert terminal.exit_code() == 0
    assert (notes(tmp_path), scores(tmp_path)) == (["by accident"], [])


async def test_a_sequence_whose_rest_comes_late_still_edits_the_note(tmp_path):
    build(tmp_path)
    splitter, decoder = Splitter(), Decoder()
    pieces = [*splitter.feed("cone two\x1b", 0), *splitter.silence(0.25), *splitter.feed("[1;5Dand \r", 0.25)]
    assert Piece("not_esc") in pieces
    async with reviewing(tmp_path) as screen:
        await screen.post(*decoder.messages(pieces))
    assert (notes(tmp_path), scores(tmp_path)) == (["one and two"], [])


async def test_a_key_soon_after_a_real_esc_counts_and_alt_keeps_the_palette_open(tmp_path):
    build(tmp_path)
    splitter, decoder = Splitter(), Decoder()
    async with reviewing(tmp_path) as screen:
        for now, typed in ((0, "\x10xx\x1b\x7f\x1b\r\x1b4hedge\rcno"), (1, "\x1b"), (1.09, "3")):
            await screen.post(*decoder.messages(splitter.feed(typed, now)))
    assert [mark.met for mark in stored(tmp_path, Mark)] == [True, True]
    assert (len(stored(tmp_path, Hedge)), notes(tmp_path)) == (1, [])


@pytest.mark.parametrize(("keys", "shown"), [("3c", "Note on"), ("3E", "editing")])
def test_sigterm_gives_the_terminal_back(tmp_path, keys, shown):
    build(tmp_path)
    editor = write(tmp_path / "editor", "echo editing; exec sleep 600")
    with Terminal(tmp_path, env={"EDITOR": f"sh '{editor}'"}) as terminal:
        terminal.wait_for("blind")
        terminal.send(keys)
        terminal.wait_for(shown)
        terminal.process.terminate()
        assert terminal.exit_code() == 128 + signal.SIGTERM
        assert termios.tcgetattr(terminal._master)[3] & termios.ECHO
    for mode in (b"1049", b"1003", b"2004"):
        assert terminal.received.rfind(b"[?%sl" % mode) > terminal.received.rfind(b"[?%sh" % mode)
    assert len(stored(tmp_path, Mark)) == 2


@pytest.mark.parametrize("ending", ["ctrl+c", "sigterm", "closed"])
@pytest.mark.parametrize(("key", "kept"), [("c", ["half a thou"]), ("+", [])])
def test_an_abrupt_end_saves_an_open_note_and_no_half_criterion(tmp_path, ending, key, kept):
    build(tmp_path)
    with Terminal(tmp_path) as terminal:
        terminal.wait_for("blind")
        terminal.send(f"{key}half a thou")
        terminal.wait_for("half a thou")
        if ending == "closed":
            with Path(os.devnull).open() as nothing:
                os.dup2(nothing.fileno(), terminal._master)
            assert terminal.process.wait(20) == 128 + signal.SIGHUP
        elif ending == "sigterm":
            terminal.process.terminate()
            assert terminal.exit_code() == 128 + signal.SIGTERM
        else:
            terminal.send("\x03")
            assert terminal.exit_code() == 0
    assert notes(tmp_path) == kept
    assert "half" not in (tmp_path / "cases" / "c1.yaml").read_text()


def test_a_note_that_cannot_be_saved_at_the_end_is_printed(tmp_path):
    build(tmp_path)
    with Terminal(tmp_path) as terminal:
        terminal.wait_for("blind")
        terminal.send("chalf [a] thought")
        terminal.wait_for("half [a] thought")
        tmp_path.rename(tmp_path.with_name(f"{tmp_path.name}-moved"))
        terminal.process.terminate()
        assert terminal.exit_code() == 128 + signal.SIGTERM
    assert b"You had typed: half [a] thought" in terminal.received


def test_a_closed_terminal_ends_the_process_though_sighup_is_ignored(tmp_path):
    build(tmp_path)
    with Terminal(tmp_path, program=["sh", "-c", 'trap "" HUP; exec "$@"', "sh", *PROGRAM]) as terminal:
        terminal.wait_for("blind")
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), terminal._master)
        assert terminal.process.wait(20) == 128 + signal.SIGHUP


async def test_dragging_the_scrollbar_scrolls_and_copies_nothing(tmp_path):
    text = "\n\n".join(f"line {number:03}" for number in range(400))
    build(tmp_path, texts={"m1": text, "m2": text + "."})
    async with reviewing(tmp_path) as screen:
        x, top = screen.find("█")
        other = screen.half(1)
        await screen.drag((x, top), (x - 5, 29))
        assert "line 399" in screen.half(0)
        bottom = max(y for y, row in enumerate(screen.rows) if "█" in row)
        await screen.drag((x, bottom), (x, (top + bottom) // 2))
        assert 150 < int(screen.half(0).split("line ")[1][:3]) < 250
        await screen.click((x, top))
        assert "line 000" in screen.half(0)
        assert (screen.half(1), screen.app.clipboard) == (other, "")


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("alt+backspace", "one two"),
        ("home alt+d", "two three"),
        ("alt+b ctrl+left X end Y", "one Xtwo threeY"),
        ("ctrl+a alt+f ctrl+k ctrl+e Z", "one Z"),
        ("\u200c 語", "one two three\u200c語"),
        ("alt+left ctrl+u", "three"),
        ("alt+enter f5 tab alt+3 down", "one two three"),
        ("👩 \u200d 👧 backspace", "one two three"),
    ],
)
async def test_keys_edit_by_word_and_by_letter(tmp_path, keys, text):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("c", *"one two three", *keys.split(), "enter")
    assert (notes(tmp_path), scores(tmp_path)) == ([text], [])


def test_a_burst_through_every_kind_of_dialog_lands_where_it_was_meant(tmp_path):
    build(tmp_path, texts={"m1": "One. Two.", "m2": "One. Two!"})
    long = "a note of [/INST] more letters than anyone types in one go, 1234"
    with Terminal(tmp_path) as terminal:
        terminal.wait_for("blind")
        terminal.send(f"fjcno 12\r\x10warned\r+kind 3\rh\x1b[A\x1b[Ao\r?j?c{long}\rq")
        assert terminal.exit_code() == 0
    assert [(each.quote[:3], each.note) for each in stored(tmp_path, Confabulation)] == [("Two", "no 12")]
    assert (notes(tmp_path), [type(each) for each in scores(tmp_path)]) == ([long], [Hedge])
    assert "- kind 3" in (tmp_path / "cases" / "c1.yaml").read_text()
