"""What a model is sent for a case on a repository: the task, the files under `show`, and how to reply."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from zlib import crc32

from reviewtui.answers.edits.roles import is_source, why_withheld
from reviewtui.answers.fences import fence, lexer_alias
from reviewtui.cases.model import Case, Repo
from reviewtui.checks.sections import as_text, new_lines, source_of
from reviewtui.errors import UserError
from reviewtui.sandbox.clones import project_of
from reviewtui.sandbox.project import Project
from reviewtui.secrets import blanked, secret_values
from reviewtui.text import MB, one_line

WHOLE_FILE = 100_000
ALL_FILES = 300_000
MAX_FILE = 5 * MB
MAX_FILES = 100
_EXCERPT = 60_000
_PIECE_LINES = 80
_OUTLINE_LINES = 20  # A longer stretch outside any function is likely a table of data.
_IMPORT = re.compile(r"\s*(?:import|from|use|using|package|# ?include)\b|.*\brequire\(")
HOW_TO_REPLY = """\
Reply with your edits as SEARCH/REPLACE blocks, each under its file's path. The SEARCH lines must match one \
place in the file exactly. To make a new file, leave them empty. A unified diff works too. \
Do not edit the tests.

```
path/to/file
<<<<<<< SEARCH
the lines as they are
=======
the lines as they should be
>>>>>>> REPLACE
```
"""


def first_message(workspace: Path, case: Case, *, explores: bool = False) -> str:
    """The prompt as it is sent. Raises UserError if its files cannot be had."""
    if explores or case.repo is None or case.repo.show is None:
        return case.prompt
    return _with_files(workspace, case.repo, case.prompt)


def why_not_sent(workspace: Path, case: Case) -> str | None:
    try:
        first_message(workspace, case)
    except UserError as error:
        return f"{error.title} {error.remedy}".strip()
    return None


@cache
def _with_files(workspace: Path, repo: Repo, task: str) -> str:
    files = shown_files(project_of(workspace, repo), task)
    return "\n".join([f"{task.rstrip()}\n", *(file.markdown for file in files), HOW_TO_REPLY])


class ShownFile:
    def __init__(self, path: str, text: str, is_whole: bool) -> None:
        self.path, self.text = path, text
        language = lexer_alias(PurePosixPath(path).suffix[1:]) or ""
        self.markdown = f"`{one_line(path)}`{'' if is_whole else ', in part'}:\n\n{fence(text, language)}"


def shown_files(project: Project, task: str, whole: int = WHOLE_FILE) -> list[ShownFile]:
    """The files as they are at the base, with no secret. The largest are cut until all fit."""
    texts = _texts(project)
    room, limits = ALL_FILES, {}
    for left, path in enumerate(sorted(texts, key=lambda path: len(texts[path])), -len(texts)):
        share, size = min(whole, room // -left), len(texts[path])
        limits[path] = size if size <= share else min(share, _EXCERPT)
        room -= limits[path]
    files = []
    for path, text in texts.items():
        shown = blanked(text, secret_values(text, known=project.secrets))
        if not (is_whole := len(text) == limits[path]):
            shown = _excerpt(path, shown, *_needed(project, path, task), limits[path])
        files.append(ShownFile(path, shown, is_whole))
    return files


def _texts(project: Project) -> dict[str, str]:
    base, texts = project.base, dict[str, str]()
    for name in project.repo.show or ():
        if not (paths := [name] if name in base.paths else list(base.under([name]))):
            raise UserError(f"'{name}' under 'show' is not in the commit {base.commit:.7}.")
        if len(texts) + len(paths) > MAX_FILES:
            raise UserError(f"'show' names more than {MAX_FILES} files.")
        for path in paths:
            blob = f"{base.commit}:{path}"
            content = project.git.run("cat-file", "blob", blob, limit=MAX_FILE) if path in base.paths else b""
            if not (why := why_withheld(path) or why_not_text(content)):
                texts[path] = as_text(content)
            elif path == name:  # Of a folder, such a file is just left out.
                raise UserError(f"'{name}' under 'show' cannot be sent: {why}")
    return texts


def why_not_text(content: bytes) -> str:
    if b"\0" in content:
        return "it is binary."
    if len(content) > MAX_FILE:
        return f"it is over {MAX_FILE // MB} MB."
    return "it is not UTF-8." * (content.decode(errors="ignore").encode() != content)


def _needed(project: Project, path: str, task: str) -> tuple[set[str], set[int]]:
    """The words of the task and of its tests' new lines, and the lines of the file that the fix touches."""
    texts, touched = [task], set[int]()
    for test in project.changes_at(project.latest.under(project.tests)):
        lines = as_text(test.after).split("\n")
        texts += [lines[at] for at in new_lines(as_text(test.before), as_text(test.after))]
    options = ("-p", "-U0", "--text", "--no-ext-diff", "--no-textconv")
    diff = project.git.run("diff-tree", *options, project.base.commit, project.latest.commit, "--", path)
    for start, size in re.findall(rb"(?m)^@@ -(\d+)(?:,(\d+))?", diff):
        touched.update(range(int(start) - 4, int(start) + int(size or 1) + 3))
    return set(re.findall(r"\w+", "\n".join(texts))), touched


def _excerpt(path: str, text: str, words: Collection[str], touched: set[int], limit: int) -> str:
    """The parts that are most needed. Others fill the room, so that the cuts do not point at the fix."""
    lines, kept, room = text.split("\n"), set[int](), limit
    for rank, _, piece in sorted(_pieces(path, text, words, touched), key=lambda each: each[:2]):
        # What the fix touches may take the room twice over.
        if (size := sum(len(lines[at]) + 1 for at in piece)) <= room + (limit if rank == 0 else 0):
            kept.update(piece)
            room -= size
    shown = (at for at in range(len(lines)) if at in kept or at == 0 or at - 1 in kept)
    return "\n".join(
        lines[at] if at in kept else re.sub(r"\S.*|$", "...", lines[at], count=1) for at in shown
    )


def _pieces(
    path: str, text: str, words: Collection[str], touched: set[int]
) -> Iterator[tuple[int, int, range]]:
    """Each stretch of the file, after how little it is needed and a number that shuffles its equals."""
    lines, is_code = text.split("\n"), is_source(path)
    around = source_of(path, text).around if is_code else [None] * len(lines)
    bodies = [
        each if each and not each.is_class and at >= each.body else None for at, each in enumerate(around)
    ]
    edited = {bodies[at] for at in touched if 0 <= at < len(lines)} - {None}
    called = {
        word for each in filter(None, edited) for at in each.lines for word in re.findall(r"\w+", lines[at])
    }
    start = 0
    for end in range(1, len(lines) + 1):
        if end < len(lines) and bodies[end] is bodies[start] and end - start < _PIECE_LINES:
            continue
        piece, body = range(start, end), bodies[start]
        is_named = body and (body.name in words or (body.owner in words and "__" in body.name))
        is_outline = is_code and not body
        is_telling = len(piece) < _OUTLINE_LINES or any(
            each and each.name in words for each in around[start:end]
        )
        reasons = (
            not touched.isdisjoint(piece) or (is_outline and any(map(_IMPORT.match, lines[start:end]))),
            body in edited,
            is_outline and is_telling,
            is_named,
            body and body.name in called,
            is_outline,
            True,
        )
        yield next(rank for rank, holds in enumerate(reasons) if holds), crc32(str(start).encode()), piece
        start = end
