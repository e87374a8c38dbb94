"""`capture --chats`: drafts from what the user really asked."""

from collections import Counter
from pathlib import Path

from reviewtui.capture.chats.drafts import Drafts, remarks_on
from reviewtui.capture.chats.history import READERS, History, Prompt
from reviewtui.cli.output import say, say_problems, show
from reviewtui.cli.review import has_terminal
from reviewtui.errors import InputError, UserError
from reviewtui.review.queue import Selection
from reviewtui.text import count, listing
from reviewtui.workspace import Workspace

DEFAULT_LIMIT = 20


def capture_chats(
    workspace: Workspace, path: Path, category: str, criteria: tuple[str, ...], limit: int | None
) -> int:
    """Drafts the chosen prompts, stores their replies, and returns the exit code."""
    # A draft that does not load would be made a second time.
    workspace.require_valid()
    if has_terminal():
        say(f"Reading {path}…")
    history = History(path)
    _report(history, path)
    drafts = Drafts(workspace, category, criteria)
    new = [each for each in history.prompts if not drafts.known(each)]
    if known := len(history.prompts) - len(new):
        say(f"Captured before: {count(known, 'prompt')}.")
    if has_terminal():
        chosen = [*_ticked(workspace, new, limit or 0), *filter(drafts.known, history.prompts)]
    else:
        chosen = history.prompts[: limit or DEFAULT_LIMIT]
    made, answers = 0, Counter[str]()
    has_faults = any(not problem.warning for problem in history.problems)
    for prompt in chosen:
        try:
            if not drafts.known(prompt) and (file := drafts.create(prompt)):
                show(str(file))
                made += 1
                if remarks := remarks_on(prompt):
                    say(f"{file.stem}: {' '.join(remarks)}")
            answers.update(drafts.store_answers(prompt))
        except InputError as error:
            say(str(error.problem))
            has_faults = True
    by = f", by {listing(sorted(answers))}" if answers else ""
    say(f"{count(made, 'new draft')} and {count(answers.total(), 'answer')}{by}.")
    if not has_terminal() and len(new) > made and len(chosen) < len(history.prompts):
        say(f"Not taken: {count(len(new) - made, 'older prompt')}. Raise --limit, or choose in a terminal.")
    if made:
        say("Read each draft before you run or share it: not every secret can be found.")
    return int(has_faults)


def _report(history: History, path: Path) -> None:
    say_problems(list(dict.fromkeys(history.problems)))
    manifests = [name for name in history.other_files if Path(name).match("manifest-*.json")]
    if manifests and not history.sources:
        raise UserError(
            f"{manifests[0]} holds no chats: Claude.ai's manifest only links to them.",
            "Open it, download the zips that it links to, and give their folder to --chats.",
        )
    if not history.sources:
        raise UserError(
            f"No chat history was found in {path}.",
            f"Give a file, a folder or a zip from one of: {', '.join(each.NAME for each in READERS)}. "
            "'reviewtui help capture' says where each keeps it.",
        )
    files = ", ".join(f"{count(number, 'file')} of {name}" for name, number in history.sources.items())
    say(f"Found {count(len(history.prompts), 'prompt')} in {files}.")
    if history.other_files:
        say(f"Not chats: {listing([Path(name).name for name in history.other_files], 4)}.")
    if left_out := +history.left_out:
        say(f"Left out: {'; '.join(f'{number:,} {why}' for why, number in left_out.items())}.")


def _ticked(workspace: Workspace, prompts: list[Prompt], ticked: int) -> list[Prompt]:
    from reviewtui.ui.app import ReviewApp
    from reviewtui.ui.screens.chat_prompts import ChatPrompts

    taken: list[Prompt] = []
    if prompts:
        ReviewApp(workspace, Selection(), None, lambda host: ChatPrompts(host, prompts, ticked, taken)).run()
    return taken
