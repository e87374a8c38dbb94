"""Learns an installed program's options from its help, its man page and its code."""

import contextlib
import gzip
import os
import re
import shlex
import shutil
import sys
import sysconfig
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from reviewtui.files.cache import Index, stamp, stamp_of
from reviewtui.sandbox.process import scratch_folder
from reviewtui.sandbox.shell import Shell

# A program's own code, read as bytes. An option that no help lists must still be spelled there.

MAX_BYTES = 150_000_000

_NATIVE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_COMMON_LIBRARY = re.compile(r"lib(c|m|dl|rt|z|pthread|gcc_s|stdc\+\+|selinux|crypto|ssl|gnutls|pcre.*)\.so")
_SHARE_TO_FIND = 0.9


def _real_programs(executable: Path) -> list[Path]:
    """The program or, for a version manager's stand-in, every version that it may start."""
    real, name = executable.resolve(), executable.name
    if executable.parent.name == "shims":
        root = executable.parent.parent
        return sorted([*root.glob(f"versions/*/bin/{name}"), *root.glob(f"installs/*/*/bin/{name}")])
    with contextlib.suppress(OSError):
        if executable.with_name("rustup").samefile(real):
            home = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
            return sorted(home.glob(f"toolchains/*/bin/{name}")) or [real]
    return [real]


class _ProgramCode:
    """The files of a native or a Python program. Other scripts may pass options on, so they are not read."""

    def __init__(self, programs: Sequence[Path], sources: Sequence[Path] = ()) -> None:
        self._programs, self._sources = programs, sources

    def is_readable(self) -> bool:
        return any(self._parts)

    def spells(self, word: str) -> bool:
        """Whether the name of an option is anywhere in the code."""
        native, python = self._parts
        if any(name.startswith(word) for name in python):
            return True
        spellings = {word.encode(), word.replace("-", "_").encode()} if native else ()
        return any(_holds(data, spelling, packed) for data, packed in native for spelling in spellings)

    def accounts_for(self, options: Sequence[str]) -> bool:
        """Whether options that are known to be real are found here. If not, an absence means nothing."""
        sample = options[:: max(1, len(options) // 20)]
        found = sum(self.spells(word.removeprefix("no-")) or self.spells(word) for word in sample)
        return found >= _SHARE_TO_FIND * len(sample)

    @cached_property
    def _parts(self) -> tuple[list[tuple[bytes, bool]], set[str]]:
        """Native files, each with whether its strings run together, and the options in Python sources."""
        native, sources = [], list(self._sources)
        try:
            for program in dict.fromkeys(path.resolve() for path in self._programs):
                if program.stat().st_size > MAX_BYTES:
                    return [], set()
                data = program.read_bytes()
                if data.startswith(_NATIVE):
                    native.append((data, b"/rustc/" in data or b"Go buildinf" in data))
                    native += [(path.read_bytes(), False) for path in _libraries(program, data)]
                elif b"python" in data[:200]:
                    sources += [program, *_packages(program, data)]
            files = (file for path in sources for file in (path.rglob("*.py") if path.is_dir() else [path]))
            words = {word for file in files for word in re.findall(rb"--([\w-]+)[\"'=/]", file.read_bytes())}
        except OSError:
            return [], set()
        return native, {word.decode() for word in words}


def _holds(data: bytes, word: bytes, packed: bool) -> bool:
    if packed:
        return word in data
    # A linker stores a C string inside any longer one that ends with it, so only its end can be told.
    escaped = re.escape(word)
    return bool(re.search(escaped + rb"(?:[\0=]|(?<=--" + escaped + rb")(?![\w-]))", data))


def _libraries(program: Path, data: bytes) -> Iterator[Path]:
    """The shared libraries that may parse options for it."""
    prefix, system = program.parent.parent, sysconfig.get_config_var("MULTIARCH") or ""
    folders = [prefix / "lib", prefix / "lib64", Path("/usr/lib", system), Path("/usr/lib64")]
    folders += [folder / "systemd" for folder in folders]
    named = re.findall(rb"\0(lib[\w.+-]{1,60}\.so[.\d]*)(?=\0)", data[:500_000])
    for name in {each.decode() for each in named}:
        if not _COMMON_LIBRARY.match(name):
            paths = [folder / name for folder in folders if (folder / name).is_file()]
            yield from (path for path in paths[:1] if path.stat().st_size <= MAX_BYTES)


def _packages(script: Path, data: bytes) -> Iterator[Path]:
    """The installed packages that a Python script imports."""
    for name in {each.decode() for each in re.findall(rb"^\s*(?:from|import) (\w+)", data, re.MULTILINE)}:
        for pattern in (name, f"{name}.py"):
            yield from script.parent.parent.glob(f"lib/python3*/*-packages/{pattern}")


# What a help text or a man page says of a program's options.

_MENTION = re.compile(r"--(?:\[no-?\]-?)?([A-Za-z0-9][\w-]*)")
_ENTRY = re.compile(r"^[ \t]*(-[\w?#\[-].*?)(?:  |\t|: |$)", re.MULTILINE)
_SPELLING = re.compile(r"(?<![\w<-])--?(?:\[no-\])?[\w?#][\w-]*")
_USAGE = re.compile(r"^\s?(?:usage|synopsis)\b:?\s*((?:.+\n?){1,12})", re.IGNORECASE | re.MULTILINE)
_OTHERS_WORDS = re.compile(
    r"\b(\w*commands?|cmd|prog|program|script|args?|arguments?|executable|utility|action|verb)\b", re.I
)
_ROFF_MACRO = re.compile(r"^\.(?:[BIR]{1,2}|IP|S[HS]|It|OP) +", re.MULTILINE)
_ROFF_ESCAPE = re.compile(r"\\(?:f\(..|f\[\w*\]|f.|s[-+]?\d|\*\(..|[&%^|/,:c])|\"")


class HelpPage:
    """A help text, or a man page without its markup."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.mentioned = frozenset(_MENTION.findall(text))

    @cached_property
    def entries(self) -> dict[str, bool]:
        """Each option that has an entry of its own, and whether it needs a value."""
        entries: dict[str, bool] = {}
        for entry in _ENTRY.findall(self.text):
            rest = re.sub(r"\[[^\]]*\]", "", _SPELLING.sub("", entry))
            if len(re.findall(r"\b[a-z]{2,}\b(?![>-])", rest)) > 3:
                continue  # A sentence that starts with an option.
            for spelling in _SPELLING.findall(entry):
                name = spelling.replace("[no-]", "")
                entries.setdefault(name, bool(re.search(r"[\w<{=]", rest)))
        return entries

    @cached_property
    def listed(self) -> list[str]:
        """The long options that have an entry, without their dashes."""
        return [name[2:] for name in self.entries if name.startswith("--")]

    @cached_property
    def usage(self) -> str:
        found = _USAGE.search(self.text)
        lines = found[1].splitlines() if found else []
        # What follows the usage at the margin is a description.
        return "\n".join(line for at, line in enumerate(lines) if not at or re.search(r"^\s+[^\s-]|\[", line))

    @cached_property
    def keeps_its_words(self) -> bool:
        """Whether options after an operand are certainly this program's own."""
        return bool(self.usage) and not _OTHERS_WORDS.search(self.usage.replace("_", " "))

    def has(self, word: str) -> bool:
        """Whether it mentions the option, one that it abbreviates, or its family, like `--with-<name>`."""
        return word in self.mentioned or any(
            name.startswith(word) or (name.endswith("-") and word.startswith(name)) for name in self.mentioned
        )

    def lists_command(self, word: str) -> bool:
        heading = re.search(r"^.*commands\b.*:\s*$|^[A-Z ]*COMMANDS$", self.text, re.I | re.MULTILINE)
        entry = rf"^ +{re.escape(word)}(?:, [\w-]+)*[*:]?(?:  |\t)"
        return bool(heading and re.search(entry, self.text[heading.end() :], re.MULTILINE))


def _man_page(executable: Path, name: str) -> HelpPage:
    """The page that was installed with the program. It is empty if there is none."""
    for prefix in dict.fromkeys((executable.parent.parent, executable.resolve().parent.parent)):
        for section in "18":
            for ending in (".gz", ""):
                path = prefix / "share" / "man" / f"man{section}" / f"{name}.{section}{ending}"
                try:
                    data = gzip.decompress(path.read_bytes()) if ending else path.read_bytes()
                except (OSError, EOFError, zlib.error):
                    continue
                return HelpPage(_plain(data.decode("utf-8", "replace")))
    return HelpPage("")


def _plain(roff: str) -> str:
    roff = re.sub(r"\\-|\\\(hy|\\\(mi", "-", roff)
    roff = _ROFF_ESCAPE.sub("", _ROFF_MACRO.sub("", roff))
    roff = re.sub(r"\bFl ", "-", roff.replace("\\ ", " "))
    return re.sub(r"^\.(?:sp|nf|br)\n", "", roff, flags=re.MULTILINE)


# Finding a program, and asking it for its help.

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


@dataclass
class Program:
    """An installed program. Each of its pages is read only when needed, and once."""

    name: str
    command: Sequence[str]
    code: _ProgramCode
    stamp: int  # It changes with the program.
    shell: Shell | None
    kept: Index[str]

    def __post_init__(self) -> None:
        self.manual, self._reply = cache(self._manual), cache(self._ask)

    def _manual(self, *subcommand: str) -> HelpPage:
        return _man_page(Path(self.command[0]), "-".join((self.name, *subcommand)))

    def help(self, subcommand: Subcommand = ()) -> HelpPage:
        """The fullest help. The caller has found the subcommand in the program's own pages."""
        if self.name == "git" and subcommand:
            return self._reply(*subcommand, "--help-all")
        return self._reply(*subcommand, "--help", *(["all"] if self.name == "curl" else []))

    def version(self) -> str:
        if len(self.command) > 1:
            return f"{sys.version_info.major}.{sys.version_info.minor}"
        found = re.search(r"(?<![\w.])v?(\d+(?:\.\d+)+)", self._reply("--version").text[:200])
        return found[1] if found else ""

    def _ask(self, *arguments: str) -> HelpPage:
        if self.shell:
            with contextlib.suppress(OSError):
                return HelpPage(self.kept.get(shlex.join([*self.command, *arguments]), self.stamp, self._run))
        return HelpPage("")

    def _run(self, command: str) -> str:
        assert self.shell
        with scratch_folder(_EMPTY_REPOSITORY if self.name == "git" else {}) as folder:
            # Through a file, since a command's output is kept only in part.
            ran = self.shell.run(f"COLUMNS=200 PAGER=cat {command} >reply 2>&1", folder, TIME_LIMIT)
            if ran.exit_code is None or (folder / "reply").is_symlink():
                raise TimeoutError  # Not kept, since it says nothing about the next try.
            with (folder / "reply").open(encoding="utf-8", errors="replace") as reply:
                text = reply.read(MAX_HELP)
        return re.sub(r"\x1b\[[\d;]*m|.\x08", "", text) if len(text) < MAX_HELP else ""


def installed(name: str, is_module: bool, shell: Shell | None, kept: Index[str]) -> Program | None:
    """The program of that name, if it is here and its options can be known."""
    try:
        if is_module and name in _STANDARD_MODULES:
            source = Path(sysconfig.get_path("stdlib"), *name.split("."))
            code = _ProgramCode([], [source if source.is_dir() else source.with_suffix(".py")])
            return Program(name, [sys.executable, "-m", name], code, stamp_of(sys.version), shell, kept)
        found = None if re.sub(r"-?[\d.]+$", "", name) in _NEVER_JUDGED else shutil.which(name)
        if not found or not Path(found).is_absolute():
            return None
        programs = _real_programs(Path(found))
        if is_module and not any(map(_is_python_script, programs)):
            return None
        version = stamp_of([stamp(path.stat()) for path in programs])
    except OSError:
        return None
    return Program(name, [found], _ProgramCode(programs), version, shell, kept)


def _is_python_script(path: Path) -> bool:
    with path.open("rb") as file:
        return re.match(rb"#!.*python", file.read(200)) is not None
