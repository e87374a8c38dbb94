"""`init`: starts a workspace."""

from pathlib import Path

import click

from reviewtui.cli.options import Invocation
from reviewtui.cli.output import show
from reviewtui.files.atomic import write_whole
from reviewtui.files.bounds import require_inside
from reviewtui.files.names import files_under

FIRST_CASE = """\
# One case a file. The id is the file's name, and the category is its folder.
# Each category gets its own scorecard. 'reviewtui help cases' lists every field.
prompt: |
  This loop breaks on file names with spaces. Why? Show the fixed loop.

  ```bash
  for f in $(ls *.log); do gzip $f; done
  ```

# Optional: a known good answer. 'reviewtui lint' runs the checks on it.
reference: |
  The shell splits the output of `ls`, and the unquoted `$f`, at spaces.

  ```bash
  for f in *.log; do gzip -- "$f"; done
  ```

checks:
  # Run in a sandbox. answer.sh holds the answer's longest shell block.
  mechanical:
    - name: handles a space
      run: touch 'a b.log' && bash answer.sh && test -f 'a b.log.gz'
  # What you score by eye, with one key for both answers.
  by_eye:
    - "names word splitting, not just 'add quotes'"
    - "changes nothing that was not asked for"
"""


@click.command("init")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.pass_obj
def init(invocation: Invocation, folder: Path | None) -> None:
    """Start a workspace with one commented case."""
    root = folder or invocation.folder or Path()
    if (root / "cases").is_dir() and any(files_under(root / "cases")):
        show(f"{root.resolve()} is a workspace already; nothing was changed. Next: reviewtui status")
        return
    path = root / "cases" / "untangle" / "bash-quoting.yaml"
    require_inside(root, path)
    write_whole(path, FIRST_CASE)
    there = f", in {root}" if folder else ""
    show(
        f"Wrote {path}. Edit it, and add your own cases beside it. Then{there}:\n"
        "  1. Save each model's answer as answers/<model>/bash-quoting.md\n"
        "  2. reviewtui import answers\n"
        "  3. reviewtui"
    )
