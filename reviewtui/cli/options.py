"""The options that many commands share: which workspace, who is reviewing, and names."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

if TYPE_CHECKING:
    from reviewtui.store.workspace import Workspace


class Invocation(NamedTuple):
    """What the options before the command say: -C and --reviewer."""

    folder: Path | None
    reviewer: str | None

    def root(self) -> Path | None:
        from reviewtui.store.workspace import find_root

        if self.folder is None:
            return find_root(Path.cwd())
        return self.folder if (self.folder / "cases").is_dir() else None

    def workspace(self, *, may_be_new: bool = False, may_be_invalid: bool = False) -> "Workspace":
        from reviewtui.cli.output import say
        from reviewtui.errors import UserError
        from reviewtui.store.workspace import Workspace

        root = self.root()
        if root is None and not may_be_new:
            where = (
                f"{self.folder} has no cases/ folder" if self.folder else "no cases/ folder is here or above"
            )
            raise UserError(
                f"There is no workspace: {where}.",
                "Run 'reviewtui demo' to try the sample, 'reviewtui init' to start your own,\n"
                "'reviewtui capture --git RANGE --repo FOLDER --test CMD' to start from your commits,\n"
                "or 'reviewtui import FILE' with another tool's results.",
            )
        workspace = Workspace(root or self.folder or Path.cwd(), self.reviewer)
        if not may_be_invalid:
            workspace.require_valid()
            for warning in workspace.problems[:5]:
                say(str(warning))
            if len(workspace.problems) > 5:
                say("'reviewtui lint' lists the other warnings.")
        return workspace


class NameType(click.ParamType):  # type: ignore[type-arg]
    """The name of a model, a case or a category on the command line."""

    name = "name"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        from reviewtui.cases.parse import clean_name, name_fault  # It would slow --help.

        cleaned = clean_name(value)
        if fault := name_fault(cleaned):
            self.fail(f"the name {fault}.", param, ctx)
        return cleaned
