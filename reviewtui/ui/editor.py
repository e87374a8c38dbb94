"""Hands the terminal to the user's editor, and takes it back."""

import contextlib
import os
import shlex
import signal
import subprocess
import weakref
from collections.abc import Mapping
from pathlib import Path

from textual.app import App, SuspendNotSupported

from reviewtui.errors import UserError
from reviewtui.processes.scratch import scratch_folder
from reviewtui.ui.signals import Termination


class Editor:
    def __init__(self, app: App[None], termination: Termination) -> None:
        self._app, self._termination = app, termination
        self._folders = contextlib.ExitStack()
        weakref.finalize(self, self._folders.close)

    def show(self, files: Mapping[str, str]) -> None:
        try:
            # Kept until the app ends, since a graphical editor returns at once.
            folder = self._folders.enter_context(scratch_folder({}))
            paths = [folder / name for name in files]
            for path, text in zip(paths, files.values(), strict=True):
                path.write_text(text, encoding="utf-8", errors="replace", newline="")
        except (OSError, ValueError) as error:
            raise UserError("The editor was not started.", str(error)) from None
        self.open(*paths)

    def open(self, *paths: Path) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
        if not editor:
            raise UserError("No editor is set.", "Set $EDITOR, and start again.")
        try:
            command = [*shlex.split(editor), *map(str, paths)]
        except ValueError as error:
            raise UserError("The editor was not started.", str(error)) from None
        fault = "this terminal cannot be handed over"
        with contextlib.suppress(SuspendNotSupported), self._app.suspend():
            # Ctrl+C is now the editor's. A handler, unlike SIG_IGN, is not inherited.
            interrupt = signal.signal(signal.SIGINT, lambda *_: None)
            try:
                code = self._wait_for(subprocess.Popen(command))
                fault = "it was interrupted" if code < 0 else f"it ended with code {code}" if code else ""
            except OSError as error:
                fault = str(error.strerror)
            finally:
                signal.signal(signal.SIGINT, interrupt)
        if fault:
            raise UserError(f"The editor '{editor}' failed: {fault}.")

    def _wait_for(self, editor: subprocess.Popen[bytes]) -> int:
        """The editor's exit code. A request to end is passed on to it."""
        while not self._termination.is_asked:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return editor.wait(0.1)
        editor.terminate()
        return editor.wait()
