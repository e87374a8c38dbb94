"""Shows one screen in the middle of a command."""

import signal
import sys
from collections.abc import Callable

from reviewtui.store.workspace import Workspace
from reviewtui.ui.app import ReviewApp
from reviewtui.ui.screens.base import BaseScreen


def show_screen(workspace: Workspace, screen: Callable[[], BaseScreen]) -> None:
    """Returns when the user leaves it. A signal that ends it ends the command too."""
    # The screen listens for the signals that end a program, and the command goes on after it.
    handlers = {each: signal.getsignal(each) for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")}
    app = ReviewApp(workspace, screen)
    app.run()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    if app.return_code:
        sys.exit(app.return_code)
