"""Finds the long options in an answer's shell commands that the installed programs do not have."""

import difflib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from reviewtui.answers.shell_words import shell_steps
from reviewtui.checks.suspects.model import Snippet, Subject, working_sandbox
from reviewtui.checks.suspects.programs import HelpPage, Program, Subcommand, installed
from reviewtui.files.cache import Index
from reviewtui.records import Suspect
from reviewtui.sandbox.shell import Shell

# Reading the commands, with the line of each long option.

MAX_SNIPPET = 100_000
_LONG_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]+")

_SHELLS = {"", "sh", "bash", "zsh", "ksh", "shell", "console", "terminal", "shellsession", "shell-session"}
_PROMPT = re.compile(r"\s*(?:\([\w.-]+\) )?(?:\[?[\w.-]+@[\w.-]+[^$#\n]{0,80}[$#]|[$%❯]) ")
_PYTHON = re.compile(r"python(3(\.\d+)?)?")
# By wrapper, its options whose value is the next word.
_WRAPPERS = {
    "sudo": {"-u", "-g", "-h", "-p", "-C", "-D", "-R", "-T", "-U", "--user", "--group"},
    "xargs": {"-I", "-n", "-P", "-d", "-L", "-a", "-s", "-E", "--max-args", "--max-procs", "--delimiter"},
    "env": {"-u", "-C", "--unset", "--chdir"},
    "nice": {"-n"},
    "nohup": set(),
    "time": {"-f", "-o"},
}


class _Word(NamedTuple):
    text: str
    line: int | None = None  # Only a long option has one.

    @property
    def option(self) -> str:
        return self.text[2:].partition("=")[0]


class _Invocation(NamedTuple):
    name: str
    words: list[_Word]
    is_module: bool = False  # It follows `python -m`.


def _invocations_in(snippet: Snippet) -> Iterator[_Invocation]:
    """The commands that are given a long option."""
    if snippet.language not in _SHELLS or len(snippet.code) > MAX_SNIPPET:
        return
    if "\0" in snippet.code or not _LONG_OPTION.search(snippet.code):
        return
    # The parser keeps no positions, so each option carries its line through it.
    marked = (
        _LONG_OPTION.sub(lambda found, at=at: f"{found[0]}\0{at}\0", line)  # type: ignore[misc]
        for at, line in enumerate(_typed_lines(snippet.code), snippet.line)
    )
    for step in shell_steps("\n".join(marked)):
        if step.words and not step.all_words[0].startswith("-"):
            for call in _unwrapped([_word(each) for each in step.words]):
                has_option = any(word.line is not None for word in call.words)
                if has_option and re.fullmatch(r"\w[\w.+-]{0,60}", call.name):
                    yield call


def _typed_lines(code: str) -> Iterator[str]:
    """Each line without its prompt. Where there are prompts, other lines are output, and left empty."""
    lines = code.replace("\r\n", "\n").split("\n")
    if not any(map(_PROMPT.match, lines)):
        yield from lines
        return
    continues = False
    for line in lines:
        prompt = _PROMPT.match(line)
        typed: str = line[prompt.end() :] if prompt else line.removeprefix("> ") if continues else ""
        continues = typed.endswith(("\\", "|", "&&"))
        yield typed


def _word(marked: str) -> _Word:
    option = re.fullmatch(r"--[\w-]+\0(\d+)\0(=.*)?", marked, re.DOTALL)
    return _Word(re.sub(r"\0\d+\0", "", marked), int(option[1]) if option else None)


def _unwrapped(words: list[_Word]) -> Iterator[_Invocation]:
    """The command, and any that it runs as a wrapper."""
    start = 0
    while start < len(words) and (name := words[start].text) in _WRAPPERS:
        end = start + 1
        while end < len(words) and re.match(r"-|\w+=", words[end].text):
            end += 2 if words[end].text in _WRAPPERS[name] else 1
        yield _Invocation(name, words[start + 1 : end])
        start = end
    if start < len(words):
        name, rest = words[start].text, words[start + 1 :]
        if _PYTHON.fullmatch(name) and len(rest) > 1 and rest[0].text == "-m":
            yield _Invocation(rest[1].text, rest[2:], is_module=True)
        else:
            yield _Invocation(name, rest)


# Signs that the answer means another program than the installed one.

_LINES_AROUND = 3
_MAC = r"mac ?os|os ?x|\bmac\b|darwin|bsd\b"
_PLATFORMS = re.compile(
    r"busybox|alpine|solaris|\baix\b|powershell|on windows|"
    + ("gnu|linux" if sys.platform == "darwin" else _MAC),
    re.IGNORECASE,
)
_OTHER_VERSION = re.compile(
    r"\b(newer|recent|latest|later|older|future) (\w+ )?(versions?|releases?)|\bnightly\b|\bupcoming\b"
    r"|\b(since|added in|introduced in|as of|requires|needs) (\w+ )?(version |v)?\d+\.\d"
    r"|\d\.\d+(\+| or (newer|later))",
    re.IGNORECASE,
)
# In prose, `rm --cached` is short for `git rm --cached`.
_ALSO_SUBCOMMANDS = {
    *("install", "rm", "mv", "cp", "ls", "ps", "top", "diff", "grep", "reset", "login", "tree", "patch"),
    *("sync", "link", "fmt", "env", "watch", "mount", "stat", "find", "split", "prune", "apply"),
}
_HAVE_SUBCOMMANDS = re.compile(
    r"\b(git|docker|podman|pip3?|npm|yarn|pnpm|cargo|kubectl|helm|apt|brew|aws|uv|poetry|conda)\b", re.I
)


def _all_said(subject: Subject) -> str:
    return f"{subject.case.all_prompts}\n{subject.text}"


def _means_another(subject: Subject, snippet: Snippet, name: str) -> bool:
    """Whether the name stands for something of the answer's or the prompt's own."""
    said, word = _all_said(subject), re.escape(name)
    if name in _ALSO_SUBCOMMANDS:
        if snippet.inline and _HAVE_SUBCOMMANDS.search(said):
            return True
        if name == "diff" and re.search(r"diff --(git|cc|combined) ", snippet.code):
            return True
    files = (*subject.case.files, *subject.case.check_files)
    definition = (
        rf"(?<![\w-]){word} ?\(\) *[{{(\n]|\b(function|alias) {word}(?![\w-])|\bprog ?= ?[\"']{word}[\"']"
        rf"|(chmod \S+ |> ?|ln -s\w* \S+ )(\S*/)?{word}(?![\w./-])"
        rf"|(called|named|save \w+ as) [`\"']?{word}(?![\w-])"
        rf"|\b(write|implement|build|create) (a|an|your own|my own) (\w+ )?"
        rf"[`\"']?{word}[`\"']? (clone|command|tool)"
    )
    return any(file.rpartition("/")[2] == name for file in files) or bool(re.search(definition, said, re.I))


def _means_another_flavour(subject: Subject, line: int, name: str, version: str, *, portable: bool) -> bool:
    """Whether it speaks of another platform's program, or of another version than the one here."""
    lines = subject.text.split("\n")
    near = "\n".join(lines[max(0, line - _LINES_AROUND) : line + _LINES_AROUND + 1])
    if _OTHER_VERSION.search(near) or (not portable and _PLATFORMS.search(f"{subject.case.prompt}\n{near}")):
        return True
    named = rf"\b{re.escape(name)}`? (?:version |v|>= ?|≥ ?)?(\d+(?:\.\d+)+)"
    return any(_numbers(each) > _numbers(version) for each in re.findall(named, _all_said(subject), re.I))


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", version)]


# Deciding which of a command's long options are its own, and certainly missing.

_FEWEST_LISTED = 3
_MAX_DEPTH = 3
_ALWAYS_THERE = {"help", "version", "usage"}
_PLACEHOLDER = re.compile(
    r"((some|my|your|other|long)-?)?(options?|flags?|opts?|args?|foo|bar|xyz)\d?|\w+_value"
)
# Their later words go to another program, though their usage does not show it.
_PASSING_ON = {"run", "exec", "bisect", "submodule", "rev-parse", "for-each-repo", "hook", "merge-index"}
_STARTS_ANOTHER = {"-exec", "-execdir", "-ok", "-okdir", "--args", "--", "--end-of-options"}
# One parser reads all their options, and `--help-all` prints its whole table.
_FULLY_LISTED_BY_GIT = {
    *("add", "am", "apply", "branch", "checkout", "clean", "clone", "commit", "config", "describe", "fetch"),
    *("for-each-ref", "fsck", "gc", "grep", "init", "ls-files", "ls-remote", "ls-tree"),
    *("merge", "merge-base"),
    *("mv", "prune", "pull", "push", "rebase", "repack", "reset", "restore", "rm", "status", "switch", "tag"),
}
# Scripts beside git, so that its own executable does not spell their options.
_GIT_SCRIPTS = {"svn", "p4", "gui", "send-email", "filter-branch", "mergetool", "difftool", "instaweb"}
# These take the options for revisions and diffs as well, which only the man pages list.
_GIT_HISTORY = {"log", "show", "diff", "shortlog", "blame", "stash", "reflog", "cherry-pick", "revert"}


class _OptionLookup:
    """Judges the options of one program, each once."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._reason, self._is_unseen = cache(self._why_missing), cache(self._is_in_no_file)

    def missing(self, words: list[_Word]) -> Iterator[Suspect]:
        # Most options are real, and files show that without running anything.
        if not any(word.line is not None and self._may_be_missing(words, word.option) for word in words):
            return
        subcommand: Subcommand = ()
        previous, has_operand = "", False
        for word in words:
            if word.text in _STARTS_ANOTHER:
                return
            if self._takes_value(subcommand, previous, word):
                previous = ""
                continue
            previous = word.text
            if word.line is not None:
                if reason := self._reason(subcommand, word.option):
                    yield Suspect(f"--{word.option}", reason, word.line)
            elif word.text.startswith("-"):
                continue
            elif not has_operand and self._has_command(subcommand, word.text):
                subcommand += (word.text,)
            elif self._keeps_its_words(subcommand):
                has_operand = True
            else:
                return

    def _may_be_missing(self, words: list[_Word], name: str) -> bool:
        if self.program.name == "git":
            first = words[0].text
            return not (re.fullmatch(r"\w[\w-]*", first) and self.program.manual(first).has(name))
        return self._is_unseen(name)

    def _is_in_no_file(self, name: str) -> bool:
        code = self.program.code
        return not self.program.manual().has(name) and code.is_readable() and not code.spells(name)

    def _pages(self, subcommand: Subcommand) -> Iterator[HelpPage]:
        yield self.program.help(subcommand)
        yield self.program.manual(*subcommand)
        if self.program.name == "git" and subcommand and subcommand[0] in _GIT_HISTORY:
            yield from (self.program.manual(name) for name in ("log", "diff", "rev-list"))

    def _takes_value(self, subcommand: Subcommand, option: str, word: _Word) -> bool:
        """Whether the word is the value of the option before it."""
        if not re.fullmatch(r"--[\w-]+|-[A-Za-z]+", option):
            return False
        if self.program.name == "git" and not subcommand:
            return option in ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
        if option in ("-c", "-m") and not self._keeps_its_words(subcommand) and not subcommand:
            return False  # An interpreter's own options end here.
        for spelling in (option, option if option.startswith("--") else f"-{option[-1]}"):
            for page in self._pages(subcommand):
                if spelling in page.entries:
                    return page.entries[spelling]
        return word.line is not None and not option.startswith("--")

    def _has_command(self, parent: Subcommand, word: str) -> bool:
        if len(parent) >= _MAX_DEPTH or not re.fullmatch(r"[a-z][a-z0-9-]{0,40}", word):
            return False
        if self.program.name == "git":
            in_manual = f"git-{word}(1)" in self.program.manual().text
            return not parent and (in_manual or f"\n   {word}  " in self.program.help().text)
        return self.program.help(parent).lists_command(word)

    def _keeps_its_words(self, subcommand: Subcommand) -> bool:
        """Whether options after an operand are this program's own, and not passed on to another."""
        if _PASSING_ON.intersection(subcommand):
            return False
        if self.program.name == "git":
            return bool(subcommand)
        page = self.program.help(subcommand)
        return (page if page.text else self.program.manual(*subcommand)).keeps_its_words

    def _why_missing(self, subcommand: Subcommand, name: str) -> str:
        """Why the option is a suspect, or nothing if it may be real."""
        program, forms = self.program, {name, name.removeprefix("no-")}
        if name in _ALWAYS_THERE or _PLACEHOLDER.fullmatch(name) or name.endswith("-"):
            return ""
        pages = list(self._pages(subcommand))
        is_git = program.name == "git"
        inherited = [] if is_git else [program.help(subcommand[:depth]) for depth in range(len(subcommand))]
        if any(page.has(form) for page in (*pages, *inherited) for form in (*forms, f"no-{name}")):
            return ""
        help_page, manual = pages[:2]
        listed = help_page.listed if len(help_page.listed) >= _FEWEST_LISTED else manual.listed
        if len(listed) < _FEWEST_LISTED and not (is_git and manual.text):
            return ""
        consulted = [source for source, page in (("help", help_page), ("man page", manual)) if page.mentioned]
        if not (is_git and help_page.listed and _FULLY_LISTED_BY_GIT.intersection(subcommand)):
            if is_git and (not manual.text or (_GIT_SCRIPTS | _PASSING_ON).intersection(subcommand)):
                return ""
            if any(map(program.code.spells, forms)) or not program.code.accounts_for(listed):
                return ""
            consulted.append("code")
        real = [option for page in pages for option in page.listed]
        return _sentence(program, subcommand, name, consulted, real)


def _sentence(
    program: Program, subcommand: Subcommand, name: str, consulted: list[str], real: list[str]
) -> str:
    *others, last = consulted
    sources = f"{', '.join(others)} or {last}" if others else last
    version = program.version()
    owner = f"{program.name} {version}" if version else f"The installed {program.name}"
    scope = f" for '{' '.join(subcommand)}'" if subcommand else ""
    nearest = difflib.get_close_matches(name, real, n=1, cutoff=0.7)
    hint = f"; the nearest is --{nearest[0]}" if nearest else ""
    return f"{owner} has no --{name}{scope} in its {sources}{hint}"


# They have the same options on every platform.
_PORTABLE = {"git", "curl", "wget", "pip", "pip3", "cargo", "docker", "kubectl", "jq", "node"}


class CommandFinder:
    """Looks up the long options of programs that are installed here."""

    def __init__(self, root: Path, sandbox: Shell | None) -> None:
        self._root = root
        self._shell = working_sandbox(sandbox)
        self._programs: dict[tuple[str, bool], _OptionLookup | None] = {}

    def find(self, subjects: Sequence[Subject]) -> Iterable[list[Suspect]]:
        found = [list(dict.fromkeys(self._suspects(subject))) for subject in subjects]
        if self._programs:
            self._replies.save()
        return found

    @cached_property
    def _replies(self) -> Index[str]:
        return Index(self._root, "help", str, worth_keeping=1)

    def _suspects(self, subject: Subject) -> Iterator[Suspect]:
        for snippet in subject.snippets:
            for call in _invocations_in(snippet):
                options = self._options(call)
                missing = list(options.missing(call.words)) if options else []
                if not options or not missing or _means_another(subject, snippet, call.name):
                    continue
                version, portable = options.program.version(), call.name in _PORTABLE
                for each in missing:
                    if not _means_another_flavour(subject, each.line, call.name, version, portable=portable):
                        yield each

    def _options(self, call: _Invocation) -> _OptionLookup | None:
        key = (call.name, call.is_module)
        if key not in self._programs:
            program = installed(*key, self._shell, self._replies)
            self._programs[key] = _OptionLookup(program) if program else None
        return self._programs[key]
