"""A case as `reviewtui cases` shows it. Each page is read when it is first wanted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from reviewtui.answers.edits.model import FileChange
from reviewtui.answers.edits.roles import is_test, runnable
from reviewtui.cases.model import Case
from reviewtui.checks.sections import as_text, source_of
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

_PREAMBLE = 10  # Lines.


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
        return Viewport(chain(prompt_lines(self.case), [blank()], files, images), len(self.case.prompt))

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
        about = chain(
            _listed(
                "Checks",
                [
                    check.value if check.kind == "run" else f"{check.kind}: {check.value}"
                    for check in case.checks
                ],
            ),
            _listed("Judged by eye", [each.text for each in case.criteria]),
            _listed("Tools", [tool.name for tool in case.tools]),
        )
        lines = chain(_listed("Waived", case.waive), view.lines(), [blank()] * bool(changes), about)
        page = Viewport(lines, view.length)
        # A new file starts with its licence and its imports.
        if changes and changes[0].before is None and not case.waive:
            source = source_of(changes[0].path, as_text(changes[0].after))
            first = min((each.lines.start for each in source.sections), default=0)
            page.top = (first if first > _PREAMBLE and page.line(first) else 0, 0)
        return page

    @cached_property
    def change(self) -> Viewport:
        if (
            self.case.repo
            and self.case.repo.fix
            and (changes := Patches(self._workspace, self.case).real().changes)
        ):
            view = PatchView(sorted(changes, key=lambda each: is_test(each.path)), {})
            return Viewport(view.lines(), view.length)
        text = self.case.reference or "This case has no reference."
        return Viewport(markdown_lines(text.rstrip()), len(text))
