"""The list of `capture --chats`."""

import gc
import signal

from reviewtui.capture.chats.history import ChatHistory
from reviewtui.store.workspace import Workspace
from reviewtui.ui.app import ReviewApp
from reviewtui.ui.screens.chat_prompts import ChatPrompts
from tests.capture.chat_logs import lines, talk
from tests.terminal import Terminal
from tests.ui.driving import Driver


async def test_ticks_outlast_a_search_and_one_escape(tmp_path):
    for day, text in enumerate(("Old SQL query", "A \x1b[2J poem", "New regex"), 1):
        lines(tmp_path / f"{day}.jsonl", talk(text, f"Reply {day}", day=day))
    prompts, taken = ChatHistory(tmp_path).prompts, []
    app = ReviewApp(Workspace(tmp_path), lambda: ChatPrompts(prompts, 0, taken))
    async with app.run_test(size=(80, 24)) as pilot:
        screen = Driver(pilot)
        assert "Nothing is ticked" in await screen.press("enter")
        assert "New regex" in screen.rows[3] and "Reply 3" in screen.text and "\x1b" not in screen.text
        assert "2 ticked · 1 of 3" in await screen.press("space", *"sql", "space", "q", "ctrl+a")
        assert "3 of 3" in await screen.press("escape")
        assert "Esc again drops 2 ticks" in await screen.press("escape")
        await pilot.press("enter")
    gc.unfreeze()
    assert [each.turn.prompt for each in taken] == ["New regex", "Old SQL query"]


def test_a_signal_that_ends_the_list_ends_the_command(tmp_path):
    log = lines(tmp_path / "1.jsonl", talk("Old SQL query", "Reply"))
    with Terminal(tmp_path, "capture", "--chats", log) as terminal:
        terminal.wait_for("Old SQL query")
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.exit_code() == 128 + signal.SIGTERM
