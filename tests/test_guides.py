"""The tutorial's commands and the architecture page's recipe are really run."""

import os
import re
import shlex
import shutil
import subprocess

from tests.support import PROGRAM, REPOSITORY, add_case, cards, needs_sandbox, run_process, write
from tests.terminal import Terminal

MANUAL = REPOSITORY / "reviewtui" / "manual"
STEP = re.compile(r"^\$ (.*<<'END'\n(?:.*\n)*?END|.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


@needs_sandbox
def test_the_tutorial_prints_what_it_shows(tmp_path):
    page = (MANUAL / "tutorial.md").read_text(encoding="utf-8")
    keys = " ".join(re.findall(r"^\| ((?:`\w+` )+)\|", page, re.MULTILINE))
    script = f'reviewtui() {{ {shlex.join(PROGRAM)} "$@"; }}\n'
    variables = {"PYTHONPATH": str(REPOSITORY), "COLUMNS": "100"}
    for command, shown in STEP.findall(page):
        if command.startswith("export "):
            variables.update([command.removeprefix("export ").split("=")])
        elif command == "reviewtui":
            with Terminal(tmp_path, size=(100, 30), env=variables) as terminal:
                terminal.wait_for("blind")
                terminal.send(re.sub("[` ]", "", keys.replace("enter", "\r")))
                assert terminal.exit_code() == 0
        else:
            done = subprocess.run(
                ["sh", "-c", f"exec 2>&1; {script}{command}"],
                cwd=tmp_path,
                env=os.environ | variables,
                capture_output=True,
                encoding="utf-8",
            )
            start, more, _ = shown.partition("…\n")
            assert (done.returncode, done.stdout[: len(start) if more else None]) == (0, start), command
    assert cards(tmp_path)["python"]["pick"]["model"] == "old"
    assert "csv.strict_headers" in (tmp_path / "results.html").read_text(encoding="utf-8")


def test_a_new_check_takes_one_file_and_one_line(tmp_path):
    page = (MANUAL / "architecture.md").read_text(encoding="utf-8")
    module, line, *_ = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    package = shutil.copytree(REPOSITORY / "reviewtui", tmp_path / "copy" / "reviewtui")
    write(package / "checks" / "builtin" / "word_count.py", module)
    table = package / "cases" / "model.py"
    write(table, table.read_text().replace("BUILT_IN = {\n", "BUILT_IN = {\n" + line))
    root, copy = tmp_path / "work", {"PYTHONPATH": str(package.parent)}
    add_case(root, "c1", by_eye=(), checks={"mechanical": [{"max_words": "2"}]})
    write(root / "answers" / "brief" / "c1.md", "Two words")
    write(root / "answers" / "wordy" / "c1.md", "Three words now")
    run_process(root, "import", "answers", env=copy)
    rows = run_process(root, "export", "-", "--format", "csv", env=copy).stdout.splitlines()[1:]
    assert [row.split(",")[2:5:2] for row in rows] == [['"brief"', '"pass"'], ['"wordy"', '"fail"']]
    add_case(root, "c1", by_eye=(), checks={"mechanical": [{"max_words": "few"}]})
    assert "needs a whole number" in run_process(root, "lint", env=copy, expect=2).stdout
