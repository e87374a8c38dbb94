"""What the app asks of the system around it: signals, the editor, the clipboard and the image viewer."""

import asyncio
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path

from textual.app import App, SuspendNotSupported

from reviewtui.errors import UserError
from reviewtui.sandbox.process import scratch_folder


class Termination:
    """Turns a request to end the process into an orderly exit, which gives the terminal back."""

    def __init__(self) -> None:
        self.is_asked = False

    def listen(self, exit_with: Callable[[int], None]) -> None:
        loop = asyncio.get_running_loop()

        def terminate(number: int, _: object) -> None:
            self.is_asked = True
            # A second SIGTERM ends the process, whatever it is doing. One closed terminal sends two SIGHUPs.
            if number == signal.SIGTERM or loop.is_closed():
                signal.signal(number, signal.SIG_DFL)
            if loop.is_closed():
                signal.raise_signal(number)
            loop.call_soon_threadsafe(exit_with, 128 + number)

        signal.signal(signal.SIGTERM, terminate)
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, terminate)


class Editor:
    """Hands the terminal to the user's editor, and takes it back."""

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


# Each program, with the variable that says that its desktop is there.
_CLIPBOARD_PROGRAMS = (
    (["pbcopy"], "HOME"),
    (["wl-copy"], "WAYLAND_DISPLAY"),
    (["xclip", "-selection", "c"], "DISPLAY"),
)


def copy_natively(text: str) -> None:
    """Fills the desktop's clipboard, for terminals that ignore a request to copy, as macOS's does."""

    def copy(command: list[str]) -> None:
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            quiet = subprocess.DEVNULL
            subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=5)

    present = (
        command for command, sign in _CLIPBOARD_PROGRAMS if os.environ.get(sign) and shutil.which(command[0])
    )
    if command := next(present, None):
        threading.Thread(target=copy, args=[command], daemon=True).start()


_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def open_image(file: str) -> bool:
    """Starts the viewer without waiting for it, and says whether there was one to start."""
    # A system picks the program by the name, and would run a picture that is called x.bat.
    if Path(file).suffix.lower() not in _IMAGE_SUFFIXES:
        return False
    try:
        if sys.platform == "win32":
            os.startfile(file)
        elif sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            command, quiet = ["open" if sys.platform == "darwin" else "xdg-open", file], subprocess.DEVNULL
            viewer = subprocess.Popen(
                command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
            )
            threading.Thread(target=viewer.wait, daemon=True).start()
        else:
            return False
    except OSError:
        return False
    return True
