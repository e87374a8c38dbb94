"""An installed program, and all that can be learned of its options."""

import contextlib
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from reviewtui.cache import Index, stamp, stamp_of
from reviewtui.checks.sandbox import Shell
from reviewtui.processes.scratch import scratch_folder
from reviewtui.suspects.commands.code import Code, real_programs
from reviewtui.suspects.commands.pages import Page, man_page

TIME_LIMIT = 5
MAX_HELP = 1_000_000

Subcommand = tuple[str, ...]

_NEVER_JUDGED = {
    # Plugins, or a project's own files, add options.
    *("pytest", "py.test", "flake8", "pylint", "tox", "nox", "mvn", "gradle", "bazel", "django-admin"),
    *("flask", "jupyter", "ipython", "behave", "scons", "conda", "mamba", "certbot", "chromium", "invoke"),
    # They hand options that they do not know to another program.
    *("gcc", "g++", "cc", "c++", "cpp", "clang", "clang++", "nvcc", "valgrind", "java", "man", "locust"),
    # Unrelated programs share the name.
    *("yq", "rename", "nc", "netcat", "awk", "sh", "which", "time", "convert", "ctags", "parallel", "fd"),
    *("open", "ld", "vi", "editor", "pager", "view"),
    # They are built into the shell, or take any words.
    *("echo", "printf", "test", "true", "false", "kill", "pwd", "yes", "expr", "getopt"),
    # Some versions act whatever they are given.
    *("reboot", "halt", "poweroff", "shutdown", "init", "telinit", "killall5"),
}
_STANDARD_MODULES = {
    *("venv", "http.server", "json.tool", "unittest", "compileall", "zipapp", "ensurepip", "zipfile"),
    *("tarfile", "trace", "calendar"),
}
# Git shows its hidden options only inside a repository.
_EMPTY_REPOSITORY = {".git/HEAD": "ref: refs/heads/main\n", ".git/objects/.keep": "", ".git/refs/.keep": ""}


class _NoReplyError(Exception):
    """The program was stopped, which says nothing about the next try."""


class Program:
    """Each source is consulted only when needed, and once."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        code: Code,
        version: int,
        shell: Shell | None,
        kept: Index[str],
    ) -> None:
        self.name, self.code = name, code
        self._command, self._stamp, self._shell, self._kept = command, version, shell, kept
        self._replies: dict[Subcommand, Page] = {}
        self._manuals: dict[Subcommand, Page] = {}

    def manual(self, subcommand: Subcommand = ()) -> Page:
        if subcommand not in self._manuals:
            name = "-".join((self.name, *subcommand))
            self._manuals[subcommand] = man_page(Path(self._command[0]), name)
        return self._manuals[subcommand]

    def help(self, subcommand: Subcommand = ()) -> Page:
        """The fullest help. The caller has found the subcommand in the program's own pages."""
        if self.name == "git" and subcommand:
            return self._reply(*subcommand, "--help-all")
        return self._reply(*subcommand, "--help", *(["all"] if self.name == "curl" else []))

    def version(self) -> str:
        if len(self._command) > 1:
            return f"{sys.version_info.major}.{sys.version_info.minor}"
        found = re.search(r"(?<![\w.])v?(\d+(?:\.\d+)+)", self._reply("--version").text[:200])
        return found[1] if found else ""

    def _reply(self, *arguments: str) -> Page:
        if arguments not in self._replies:
            text = ""
            if self._shell:
                with contextlib.suppress(_NoReplyError, OSError):
                    text = self._kept.get(shlex.join([*self._command, *arguments]), self._stamp, self._run)
            self._replies[arguments] = Page(text)
        return self._replies[arguments]

    def _run(self, command: str) -> str:
        assert self._shell
        with scratch_folder(_EMPTY_REPOSITORY if self.name == "git" else {}) as folder:
            # Through a file, since a command's output is kept only in part.
            ran = self._shell.run(f"COLUMNS=200 PAGER=cat {command} >reply 2>&1", folder, TIME_LIMIT)
            if ran.exit_code is None or (folder / "reply").is_symlink():
                raise _NoReplyError
            with (folder / "reply").open(encoding="utf-8", errors="replace") as reply:
                text = reply.read(MAX_HELP)
        return re.sub(r"\x1b\[[\d;]*m|.\x08", "", text) if len(text) < MAX_HELP else ""


def installed(name: str, is_module: bool, shell: Shell | None, kept: Index[str]) -> Program | None:
    """The program of that name, if it is here and its options can be known."""
    try:
        if is_module and name in _STANDARD_MODULES:
            source = Path(sysconfig.get_path("stdlib"), *name.split("."))
            code = Code([], [source if source.is_dir() else source.with_suffix(".py")])
            return Program(name, [sys.executable, "-m", name], code, stamp_of(sys.version), shell, kept)
        found = None if re.sub(r"-?[\d.]+$", "", name) in _NEVER_JUDGED else shutil.which(name)
        if not found or not Path(found).is_absolute():
            return None
        programs = real_programs(Path(found))
        if is_module and not any(_is_python_script(path) for path in programs):
            return None
        version = stamp_of([stamp(path.stat()) for path in programs])
    except OSError:
        return None
    return Program(name, [found], Code(programs), version, shell, kept)


def _is_python_script(path: Path) -> bool:
    with path.open("rb") as file:
        return re.match(rb"#!.*python", file.read(200)) is not None
