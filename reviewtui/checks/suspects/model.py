"""What a language's finder is given, and what it gives back."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from reviewtui.cases.model import Case
from reviewtui.records import Suspect
from reviewtui.sandbox.shell import Shell


class Snippet(NamedTuple):
    """A code block, or inline code in the prose."""

    code: str
    language: str  # The fence's label in lower case. Inline code has none.
    line: int  # Where the code starts in the answer, from 0.
    inline: bool = False


class Subject(NamedTuple):
    """A turn of an answer to look through."""

    case: Case
    text: str
    snippets: Sequence[Snippet]
    line: int = 0  # Of the whole answer, where this turn starts.


class SuspectFinder(Protocol):
    """One language. It lives for a whole command, and looks each name up once."""

    def __init__(self, root: Path, sandbox: Shell | None) -> None:
        """`root` is the workspace. With no sandbox, nothing may be run or imported."""

    def find(self, subjects: Sequence[Subject]) -> Iterable[list[Suspect]]:
        """Each answer's suspects, in order. Answers come in batches, so that look-ups can be shared."""


def working_sandbox(shell: Shell | None) -> Shell | None:
    """The shell if a finder may run things in it, which is never outside a sandbox."""
    return shell if shell and shell.sandboxed and not shell.unavailable else None
