"""A case as `reviewtui cases` shows it. Each page is read when it is first wanted."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from reviewtui.answers.edits.model import FileChange
from reviewtui.answers.edits.roles import is_test, runnable
from reviewtui.capture.usage import Usage
from reviewtui.cases.model import Case
from reviewtui.checks.sections import as_text, new_lines
from reviewtui.errors import UserError
from reviewtui.reports.render.conversation import prompt_lines
from reviewtui.reports.render.lines import Line, blank, caption, plain_lines
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.patch import PatchView
from reviewtui.reports.render.viewport import Viewport
from reviewtui.sandbox.clones import project_of
from reviewtui.text import one_line
from reviewtui.ui.review.patches import Patches
from reviewtui.ui.widgets.patch_pages import sent_after

_PREAMBLE = 8  # More lines than this before the first test are imports and a licence.
_WRAPPED = re.compile(r"(?m)^(\S.{54,})\n(?=[a-z])")


def _first_test_line(change: FileChange) -> str:
    after = as_text(change.after)
    new = Usage(change.path, after, new_lines(as_text(change.before), after))
    tests = [each for each in new.functions if "test" in each.name.lower()] or new.functions
    return new.lines[min(new.numbers.intersection(tests[0].lines))].strip() if tests else ""


def _listed(title: str, items: Sequence[str]) -> Iterator[Line]:
    if items:
        yield caption([(title, "dim")])
        yield from (line for item in items for line in plain_lines(one_line(item), edge=[("  ", "")]))
        yield blank()


class CasePages:
    def __init__(self, workspace: Path, case: Case) -> None:
        self._workspace, self.case = workspace, case

    @cached_property
    def task(self) -> Viewport:
        files = _listed("Sent with it", self.case.repo.show or ()) if self.case.repo else ()
        images = _listed("Images", [image.path for image in self.case.images])
        # A commit's message was wrapped for another width.
        is_prose = self.case.repo and "```" not in self.case.prompt
        case = replace(self.case, prompt=_WRAPPED.sub(r"\1 ", self.case.prompt)) if is_prose else self.case
        return Viewport(chain(prompt_lines(case), [blank()], files, images), len(self.case.prompt))

    @cached_property
    def sent(self) -> Viewport:
        return Viewport(prompt_lines(self.case, sent_after(self._workspace, self.case)))

    @cached_property
    def tests(self) -> Viewport:
        """The commit's tests, or the checks' files, with all else that grades an answer."""
        case = self.case
        changes = [
            FileChange(name, None, text.encode(errors="replace")) for name, text in case.check_files.items()
        ]
        with suppress(UserError):  # Its doubts say why.
            project = project_of(self._workspace, case.repo) if case.repo else None
            changes += project.changes_at(project.latest.under(project.tests)) if project else []
        changes.sort(key=lambda each: not runnable([each.path]))
        view = PatchView(changes, {})
        checks = [each.value if each.kind == "run" else f"{each.kind}: {each.value}" for each in case.checks]
        about = chain(
            _listed("Checks", checks),
            _listed("Judged by eye", [each.text for each in case.criteria]),
            _listed("Tools", [tool.name for tool in case.tools]),
        )
        lines = chain(_listed("Waived", case.waive), view.lines(), [blank()] * bool(changes), about)
        page = Viewport(lines, view.length)
        start = _first_test_line(changes[0]) if changes and not case.waive else ""
        found = (at for at, line in page.lines_from(0) if line.source.strip() == start)
        page.top = (at - 1, 0) if start and (at := next(found, 0)) > _PREAMBLE else (0, 0)
        return page

    @cached_property
    def change(self) -> Viewport:
        has_commit = self.case.repo and self.case.repo.fix
        if has_commit and (changes := Patches(self._workspace, self.case).real().changes):
            view = PatchView(sorted(changes, key=lambda each: is_test(each.path)), {})
            return Viewport(view.lines(), view.length)
        text = self.case.reference or "This case has no reference."
        return Viewport(markdown_lines(text.rstrip()), len(text))
