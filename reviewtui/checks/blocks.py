"""Which code of an answer a command gets, and in which files."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from reviewtui.answers.blocks import Block, blocks_of, start_of_answer
from reviewtui.answers.fences import NO_LANGUAGE, end_of_code, labels_for, start_of_code
from reviewtui.checks.outline import Outline
from reviewtui.checks.solutions import Solution, lenient_reading, names_wanted, solutions_of
from reviewtui.text import listing

_NAMED = re.compile(r"(?<![\w.-])answer\.([A-Za-z0-9]+)(?![\w(])")
_IMPORTED = {
    "py": re.compile(r"\b(?:from|import|-m) answer\b"),
    "js": re.compile(r"""['"]\./answer['"]"""),
}
_SHELLS = ("sh", "bash", "zsh", "ksh", "fish")
_PROGRAMS = (*_SHELLS, "py", "js", "mjs", "cjs", "ts", "c", "cc", "cpp", "java", "go", "rs", "rb", "cs", "kt")
# A file of such a name would take the place of the program that tests it.
_RUNNERS = {*sys.stdlib_module_names, "pytest", "conftest", "sitecustomize", "usercustomize"}
_MAX_NAMED_FILES = 100


class Extract(NamedTuple):
    """The code for one file."""

    code: str
    lines: tuple[int, ...] = ()  # Where each block opens, from 0.
    why: str = ""
    lenient: str | None = None  # A less likely reading, which can only put a failure in doubt.


Files = dict[str, Extract]


class NoCodeError(Exception):
    pass


def _unfenced(text: str, extension: str) -> Extract:
    """The code of an answer that has no fenced block."""
    # A completion often starts with the space that its first token holds.
    text = re.sub(r"\A (?=\w)", "", text[start_of_answer(text) :])
    if extension in _SHELLS:
        if not text.lstrip().startswith("#!"):
            raise NoCodeError("No code: the answer has no fenced block and no #! line.")
        text = text.lstrip()
    start = start_of_code(text, len(text)) if extension in _PROGRAMS else None
    if start is not None:
        end = end_of_code(text, start, len(text))
        if (text[:start] + text[end:]).strip():
            return Extract(text[start:end], (), "the answer has no fence, so its prose is left out")
    return Extract(text, (), "the answer has no fence, so it is taken whole")


def _in_language(blocks: Sequence[Block], extension: str, wanted: set[str]) -> list[Block]:
    """The blocks with that label, else with none. An unlabelled one that alone has a wanted name counts."""
    labels = labels_for(extension) or {extension}

    def offered(block: Block) -> set[str]:
        return wanted & Outline(block.code, extension).names("definition")

    def relabelled(block: Block) -> Block:
        """A label may have slipped onto the block's first line."""
        first, _, rest = block.code.partition("\n")
        is_label = not block.language and first.strip().lower() in labels and rest.strip()
        return block._replace(code=rest, language=first.strip().lower()) if is_label else block

    blocks = list(map(relabelled, blocks))
    labelled = [block for block in blocks if block.language in labels]
    plain = [block for block in blocks if block.language in NO_LANGUAGE and block.language not in labels]
    found = {name for block in labelled for name in offered(block)} if plain else set()
    matching = labelled + [block for block in plain if offered(block) - found]
    matching = matching or [block for block in plain if not block.language]
    if not matching:
        others = ", ".join(dict.fromkeys(block.language for block in blocks))
        raise NoCodeError(f"No code for answer.{extension}: the answer's blocks are {others[:200]}.")
    return sorted(matching, key=lambda block: block.line)


def _chosen(
    blocks: Sequence[Block], extension: str, choice: str, prompt: str, wanted: set[str]
) -> list[Extract]:
    if choice:
        longest = max(blocks, key=lambda block: (len(block.code.strip()), block.line))
        used = {"first": blocks[:1], "last": blocks[-1:], "all": blocks, "longest": [longest]}[choice]
        code = "".join(block.code for block in used)
        found = [Solution(code, [*used], f"the check says 'block: {choice}'")]
    else:
        found = solutions_of(blocks, extension, prompt, wanted)
    if not (found := [each for each in found if each.code.strip()]):
        raise NoCodeError(f"No code for answer.{extension}: the block is empty.")
    return [Extract(code, tuple(block.line for block in used), why) for code, used, why in found]


def extracts(
    text: str, extension: str, choice: str = "", prompt: str = "", tests: Iterable[str] = ()
) -> list[Extract]:
    """Each fair reading of the code for one file. A `choice` leaves only one."""
    extension = extension.lower()
    wanted = set() if choice else names_wanted(tests, extension)
    if blocks := blocks_of(text):
        found = _chosen(_in_language(blocks, extension, wanted), extension, choice, prompt, wanted)
    else:
        found = [_unfenced(text, extension)]
    given = [block.code for block in blocks_of(prompt)] or [prompt]
    return [found[0]._replace(lenient=lenient_reading(found[0].code, extension, given, wanted)), *found[1:]]


def _is_used(name: str, using: str, prompt: str) -> bool:
    """Whether the prompt names the file, or the code in `using` names or imports it."""
    path = PurePosixPath(name)

    def says(text: str, word: str) -> bool:
        return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None

    if says(using, name) or says(prompt, name):
        return True
    module = path.parent.name if path.stem in ("__init__", "index", "mod") else path.stem
    shadows = PurePosixPath(path.parts[0]).stem in _RUNNERS or path.stem == "conftest"
    return bool(module) and not shadows and says(using, module)


def _headed_files(text: str, taken: Iterable[str], using: str, prompt: str) -> dict[str, list[Extract]]:
    """The blocks that are headed by the name of a file that the check uses, directly or through another."""
    headed: dict[str, list[Block]] = defaultdict(list)
    for block in blocks_of(text):
        if (name := block.file_name) and ".." not in name.split("/") and block.code.strip():
            extension = PurePosixPath(name).suffix[1:]
            # "Run a.py:" heads a command, not the file.
            if block.language in (*NO_LANGUAGE, *labels_for(extension)) or not labels_for(extension):
                headed[name].append(block)
    paths = [PurePosixPath(name) for name in taken]
    waiting, files = list(headed)[:_MAX_NAMED_FILES], {}
    while name := next((name for name in waiting if _is_used(name, using, prompt)), None):
        waiting.remove(name)
        path = PurePosixPath(name)
        if not any(path.is_relative_to(other) or other.is_relative_to(path) for other in paths):
            extension = path.suffix[1:]
            chosen = _chosen(headed[name], extension, "", prompt, names_wanted([using], extension))
            files[name] = [each._replace(why="it is headed with that name") for each in chosen]
            using += "".join(f"\n{each.code}" for each in chosen)
            paths.append(path)
    return files


def answer_files(
    text: str, command: str, given: Mapping[str, str], choice: str, prompt: str = ""
) -> list[Files]:
    """For each reading: answer.md, each answer.EXT that the command needs, and the files headed by name.

    `given` are the check's own files.
    """
    if not text.strip():
        raise NoCodeError("No code: the answer is empty.")
    tests = [command, *given.values()]
    named = set(_NAMED.findall(command))
    # `answer.out` is something that the command makes, and `answer.total` is Python.
    required = {extension for extension in named if labels_for(extension)}
    implied = {extension for extension, pattern in _IMPORTED.items() if any(map(pattern.search, tests))}
    implied |= {each for test in given.values() for each in _NAMED.findall(test) if labels_for(each)}
    implied |= set() if required else {PurePosixPath(name).suffix[1:] for name in given}
    files, missing = {"answer.md": [Extract(text[start_of_answer(text) :])]}, []
    for extension in sorted((named | implied) - {"", "md"}):
        try:
            files[f"answer.{extension}"] = extracts(text, extension, choice, prompt, tests)
        except NoCodeError as error:
            if extension in required and extension != "txt":
                raise
            if extension == "txt":
                files["answer.txt"] = files["answer.md"]
            missing.append(error)
    is_loaded = any(re.search(r"\banswer\b", test) for test in tests)
    codes = (each.code for versions in files.values() for each in versions if each.lines and is_loaded)
    if headed := _headed_files(text, [*given, *files], "\n".join([*tests, *codes]), prompt):
        files = (files if is_loaded else {"answer.md": files["answer.md"]}) | headed
    elif missing and len(files) == 1:
        raise missing[0]
    return [
        {name: versions[min(number, len(versions) - 1)] for name, versions in files.items()}
        for number in range(max(map(len, files.values())))
    ]


def line_numbers(lines: Sequence[int]) -> str:
    """Such as "lines 3, 9", for lines that are counted from 0."""
    return f"line{'s' * (len(lines) > 1)} {listing([str(line + 1) for line in lines])}"


def explanation(files: Mapping[str, Extract]) -> str:
    """Why each file holds what it does, a line for each."""
    return "\n".join(
        f"{name} is from {line_numbers(each.lines)}: {each.why}." if each.lines else f"{name}: {each.why}."
        for name, each in files.items()
        if each.why
    )
