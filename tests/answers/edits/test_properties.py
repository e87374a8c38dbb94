"""Seeded changes, written by git and by difflib, come out as they were made."""

import difflib
import os
import random
import re
import subprocess
from contextlib import suppress

import pytest

from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import EditError
from tests.answers.edits.test_forms import FIXES
from tests.answers.edits.trees import CALC, MemoryTree, applied, block, diff

AWKWARD = [
    "",
    "}",
    "    pass",
    "```",
    "-- a",
    "++ b",
    "@@ -1 +1 @@",
    "=======",
    "<<<<<<< SEARCH",
    "é\f",
    "...",
]


def changed(rng, lines, new_line):
    lines = list(lines)
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.randint(0, 2)] = [new_line() for _ in range(rng.randint(0, 3))]
    return lines


def versions(rng):
    """A file before and after, in bytes."""
    if rng.random() < 0.15:
        data = b"\0" + rng.randbytes(2000)
        return data, data[:900] + rng.randbytes(9) + data[900:]
    endings = rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])

    def line():
        return rng.choice([*AWKWARD, *[f"x = {rng.random()}"] * 6]) + rng.choice(endings)

    old = [line() for _ in range(rng.randint(0, 30))]
    return ["".join(each).encode()[: rng.choice([None, None, -1])] for each in (old, changed(rng, old, line))]


@pytest.mark.parametrize("context", ["-U3", "-U0"])
@pytest.mark.parametrize("seed", range(3))
def test_what_git_writes_gives_gits_result(tmp_path, seed, context):
    def git(*arguments):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(["git", *arguments], cwd=tmp_path, env=env).decode(errors="replace")

    def snapshot(files, executable):
        for path in tmp_path.glob("f*"):
            path.unlink()
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
            (tmp_path / name).chmod(0o755 if name in executable else 0o644)
        git("add", "-A")
        return git("write-tree").strip()

    rng, before, after = random.Random(seed), {}, {}
    for number in range(80):
        name = f"f{number}{rng.choice(['.py', ' b.md', 'é.txt', ''])}"
        old, new = versions(rng)
        before |= {name: old} if number % 9 else {}
        after |= {name if number % 5 else f"f-{name}": new} if number % 7 else {}
    executable = set(rng.sample(sorted(after), 8))
    git("init", "-q")
    patch = git("diff", "--binary", "-M", context, snapshot(before, ()), snapshot(after, executable))

    changes = changes_in(f"Here it is.\n\n```diff\n{patch}```\n\nDone.\n", MemoryTree(before))
    moved = {change.moved_from for change in changes}
    result = before | dict.fromkeys(moved) | {change.path: change.after for change in changes}
    assert {path: content for path, content in result.items() if content is not None} == after
    assert {change.path for change in changes if change.executable} == executable


def test_a_sloppy_edit_is_applied_rightly_or_refused_as_ambiguous():
    rng, right = random.Random(0), 0

    def line():
        return rng.choice(["\n", "}\n", "    pass\n", *[f"    x = {rng.random()}\n"] * 4])

    for _ in range(400):
        old = ["start\n", *(line() for _ in range(40))]
        new = changed(rng, old, line)
        if old == new:
            continue
        if rng.random() < 0.5:
            hunks = re.split("@@ .*\n", "".join(difflib.unified_diff(old, new)))[1:]
            rng.shuffle(hunks)
            answer = diff("".join(f"@@ ... @@\n{hunk}" for hunk in hunks).replace("\n \n", "\n\n"))
        else:
            answer = "".join(
                block("".join(old[first[1] : last[2]]), "".join(new[first[3] : last[4]]))
                for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes()
                for first, last in [(group[0], group[-1])]
            )
        try:
            assert applied(answer, {"calc.py": "".join(old)}) == {"calc.py": "".join(new)}, answer
            right += 1
        except EditError as error:
            assert "could be in" in str(error)
    assert right > 350


def test_a_mangled_answer_raises_nothing_but_an_edit_error():
    rng, tree = random.Random(0), MemoryTree({"calc.py": CALC})
    pool = [line for answer in FIXES.values() for line in answer.splitlines()] + AWKWARD
    for answer in list(FIXES.values()) * 60:
        lines = changed(rng, answer.splitlines(), lambda: rng.choice(pool))
        with suppress(EditError):
            assert all(change.before != change.after for change in changes_in("\n".join(lines), tree))
