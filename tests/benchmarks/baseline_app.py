"""The baselines: an empty Textual app, or two of its Markdown widgets on the files that are named."""

import sys
from pathlib import Path

from textual.app import App
from textual.widgets import Static


class Empty(App):
    def compose(self):
        yield Static("ready")


def markdown_app(texts):
    from textual.containers import Horizontal, VerticalScroll
    from textual.widgets import Markdown

    class TwoAnswers(App):
        CSS = "Horizontal { height: 1fr; }"
        shown = 0

        def compose(self):
            yield Horizontal(VerticalScroll(Markdown()), VerticalScroll(Markdown()))
            yield Static("ready", id="state")

        async def key_n(self):
            self.shown += 1
            for widget, text in zip(self.query(Markdown), texts, strict=True):
                await widget.update(f"Case {self.shown}\n\n{text}")
            self.query_one("#state").update(f"shown-{self.shown}")

    return TwoAnswers()


if __name__ == "__main__":
    (markdown_app([Path(name).read_text() for name in sys.argv[1:]]) if sys.argv[1:] else Empty()).run()
