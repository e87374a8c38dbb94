import shlex
import shutil
import tempfile
from pathlib import Path

import click

from reviewtui.cli.options import Invocation
from reviewtui.cli.output import can_ask, say
from reviewtui.cli.review import open_review
from reviewtui.errors import UserError
from reviewtui.ui.review.selection import Selection

_PACKAGE = Path(__file__).parent.parent
PAIR = ("sample-brisk", "sample-careful")
_FIRST_CASE = "csv-missing-id"


def copy_sample(root: Path) -> None:
    # A wheel holds the sample in the package; a checkout has it beside the package.
    source = _PACKAGE / "sample" if (_PACKAGE / "sample").is_dir() else _PACKAGE.parent
    own = shutil.ignore_patterns(".local", "reviews")
    root.mkdir(parents=True, exist_ok=True)
    # Half a sample would be taken for another workspace.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=root) as stage:
        for name in ("store", "cases"):
            shutil.copytree(source / name, Path(stage, name), ignore=own, copy_function=shutil.copyfile)
        for name in ("store", "cases"):
            if (root / name).is_dir():
                (root / name).rmdir()
            Path(stage, name).rename(root / name)


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.pass_obj
def demo(invocation: Invocation, folder: Path | None) -> None:
    """Copy the sample workspace to DIR (default: a temporary folder), and open it.

    Its answers are samples, written for the demo. It needs no key and no network.
    """
    root = folder or Path(tempfile.mkdtemp(prefix="reviewtui-demo-"))
    if not any((root / name).exists() and any((root / name).iterdir()) for name in ("cases", "store")):
        copy_sample(root)
    workspace = Invocation(root, invocation.reviewer).workspace()
    if not set(PAIR) <= set(workspace.models):
        raise UserError(f"{root} holds another workspace; nothing was changed.", "Name a new folder.")
    if can_ask():
        open_review(workspace, PAIR, Selection(), _FIRST_CASE)
    say(f"The demo is in {root}. Go on with: reviewtui -C {shlex.quote(str(root))}")
