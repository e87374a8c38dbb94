"""Finds out whether a check passed only because the answer ended the program before the tests had run.

The check itself runs on the answer as written. If it passes, and the answer could have ended it, a second
run watches a marked copy. That run can show an early end and nothing else, so the marks change no result.
"""

import re
import shlex
from collections.abc import Mapping
from importlib.resources import files as package_files
from pathlib import PurePosixPath

from reviewtui.checks.runners import ReportingCommand
from reviewtui.checks.trial import Trial

ENDED_EARLY = "The answer ended the program before the tests had run to their end."
# What an exit with success is changed to in a language that has no guard.
_TELLING_CODE = 113

_GUARDS = ("guard.py", "guard.cjs", "guard.sh")
# A project's tests may well start its own programs, which are meant to exit. So only these are watched.
_TEST_PROGRAMS = "test|spec|mocha|ava|tap|manage"
_SLOWDOWN = 3  # Watching slows Python down.
_EXIT = re.compile(r"(?i)exit\b|\bquit\b|\.main\(")
_MAY_END = re.compile(
    r"exit|quit\b|halt|\.main\(|exec|eval|getattr|__import__"
    r"|import_module|argparse|click|typer|fire",
    re.IGNORECASE,
)
_SUCCESS = re.compile(
    r"\b(_{0,2}[Ee]xit!?|halt|quit|exitProcess)"
    r"(?: ?\( ?(?:0|EXIT_SUCCESS|true)? ?\)| 0\b|(?=;|$| (?:if|unless) ))",
    re.MULTILINE,
)
_UNWATCHED_EXIT = re.compile(
    r"\b(?:_{0,2}[Ee]xit!?|quick_exit|halt|[Ee]xitProcess|(?:thrd|pthread)_exit|exec[lv]p?e?)"
    r" ?\((?! ?(?:-?[1-9]\d?|EXIT_FAILURE|false) ?\))"
)
_MAIN = re.compile(r"\b[Mm]ain ?\(")
_SHELL_EXIT = re.compile(r"""'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|(?<!\S)#.*|(?<![\w$./-])(exit)(?![\w=./-])""")
_FUTURE = re.compile(r"^from __future__ import (?:\([^)]*\)|.*)\n", re.MULTILINE)
# Tests that source the answer, other than to capture its output, or that are joined to it in one script.
_JOINED = re.compile(
    r"""(?:^|[\s;&|({'"])(?:\.|source) +[^\s;)]*\.\w*sh["']?+(?! *\))"""
    r"""|\bcat +[\w./-]+ +[\w./-]+\.\w|\beval\b""",
    re.MULTILINE,
)
_WATCHED = """export REVIEWTUI_GUARDS="$PWD/.guards" REVIEWTUI_ENDED="$TMPDIR/.ended"
export REVIEWTUI_JOINED={joined} REVIEWTUI_RUNNER='{runner}'
export NODE_OPTIONS="--require \\"$REVIEWTUI_GUARDS/guard.cjs\\""
sh -c {command} >/dev/null 2>&1
[ $? = {code} ] && {is_changed} || [ -e "$REVIEWTUI_ENDED" ]"""


def _end_of_shebang(code: str) -> int:
    return code.find("\n") + 1 if code.startswith("#!") else 0


def _marked_python(code: str) -> str:
    start = max((found.end() for found in _FUTURE.finditer(code)), default=_end_of_shebang(code))
    guard = "__import__('runpy').run_path(__import__('os').environ['REVIEWTUI_GUARDS'] + '/guard.py')"
    call = f"{guard}['watch'](__import__('sys')._getframe(), {code.count(chr(10), start) + 1})"
    return f"{code[:start]}{call}\n{code[start:]}\n"


def _between_lines(code: str, first: str, last: str) -> str:
    start = _end_of_shebang(code)
    return f"{code[:start]}{first}\n{code[start:]}\n{last} end of the answer\n"


def _marked(name: str, code: str) -> str | None:
    """The code with its language's guard, if there is one."""
    suffix = PurePosixPath(name).suffix
    if suffix == ".py":
        return _marked_python(code)
    if suffix in (".js", ".mjs", ".cjs", ".ts"):
        return _between_lines(code, f";Object(process).answerIsHere({code.count(chr(10)) + 1});", "//")
    if suffix in (".sh", ".bash", ".zsh", ".ksh"):
        code = _SHELL_EXIT.sub(lambda found: "_answer_exit" if found[1] else found[0], code)
        return _between_lines(code, '. "$REVIEWTUI_GUARDS/guard.sh"', "_answer_is_loading= #")
    return None


def _is_called_by_tests(name: str, code: str, given: Mapping[str, str]) -> bool:
    tests = [text for each, text in given.items() if PurePosixPath(each).suffix == PurePosixPath(name).suffix]
    return bool(tests) and (not _MAIN.search(code) or any(map(_MAIN.search, tests)))


def could_end(code: str, *, indirectly: bool) -> bool:
    """Whether the code names a way to exit. `indirectly` counts the likes of eval and argparse too."""
    return bool((_MAY_END if indirectly else _EXIT).search(code))


def may_end_unwatched(given: Mapping[str, str], written: Mapping[str, str]) -> str | None:
    """A file of the answer that can end the tests with success, in a way that `ended_early` cannot see."""
    for name, code in written.items():
        is_exposed = _marked(name, "") is None and _is_called_by_tests(name, code, given)
        if is_exposed and _UNWATCHED_EXIT.search(_SUCCESS.sub("", code)):
            return name
    return None


def ended_early(
    trial: Trial,
    plan: ReportingCommand,
    given: Mapping[str, str],
    written: Mapping[str, str],
    timeout: float,
    *,
    in_repository: bool,
) -> bool | None:
    """Whether the answer's files, `written`, end a program of the check's own, `given`. None if unknown."""
    marked = {name: copy for name, code in written.items() if (copy := _marked(name, code))}
    changed = {
        name: _SUCCESS.sub(rf"\1({_TELLING_CODE})", code)
        for name, code in written.items()
        if name not in marked and _SUCCESS.search(code) and _is_called_by_tests(name, code, given)
    }
    if not marked and not changed:
        return False
    folder = package_files("reviewtui.sandbox.guards")
    guards = {f".guards/{name}": (folder / name).read_text("utf-8") for name in _GUARDS}
    script = _WATCHED.format(
        joined="1" * any(map(_JOINED.search, (plan.command, *given.values()))),
        runner=_TEST_PROGRAMS if in_repository else ".",
        # The setup may run the answer's code too, and that is meant to end.
        command=shlex.quote(trial.script('rm -f "$REVIEWTUI_ENDED"; ' * bool(trial.setup) + plan.command)),
        code=_TELLING_CODE,
        is_changed=str(bool(changed)).lower(),
    )
    return trial.succeeds(script, {**plan.files, **marked, **changed, **guards}, _SLOWDOWN * timeout)
