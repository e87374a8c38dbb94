"""Chooses among an answer's code blocks, and joins them into each solution that it may mean.

The structure of the code decides, never the words around it.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from reviewtui.answers.blocks import Block, blocks_of
from reviewtui.checks.outline import NAME, CodePart, Outline, open_brackets
from reviewtui.text import listing

_SESSION = re.compile(r"\s*(?:>>> |\$ |> |In \[\d+\]|Traceback |(?:Input|Output):)")
_LAUNCH = re.compile(
    r"sudo |chmod |\./|(?:ba|z)?sh \S|source |pip3? |npm i|apt(?:-get)? |brew |python3? \S+\.py"
)
_ENTRY = re.compile(r"\A#!|\bmain\s*\(|__main__|\binput\(|\bstdin\b")


class _Candidate:
    """A block that may be the solution, or a part of it."""

    def __init__(self, block: Block, extension: str) -> None:
        self.block, self.outline = block, Outline(block.code, extension)
        self.is_program = bool(_ENTRY.search(self.outline.bare))
        self.defines = self.outline.names("definition")
        self.size = len(self.outline.essence)

    @property
    def is_session(self) -> bool:
        """Whether it shows a terminal, or how to install or start something."""
        lines = [line for line in self.outline.bare.split("\n") if line.strip()]
        return bool(_SESSION.match(self.block.code)) or all(map(_LAUNCH.match, lines))

    def is_fragment(self, longest: int) -> bool:
        """Whether it is a sketch or was cut off. `longest` is the size of the longest version."""
        if self.outline.is_sketch and self.size < longest:
            return True
        return not self.block.fence.closed and (
            open_brackets(self.outline.bare) > 0 or 2 * self.size < longest
        )

    def repeats(self, other: "_Candidate") -> bool:
        """Whether both hold the same definitions, and differ only in their examples."""

        def definitions(each: _Candidate) -> list[list[str]]:
            return [part.text.split() for part in each.outline.parts if part.kind in ("definition", "import")]

        is_library = bool(self.defines) and not self.is_program and not other.is_program
        return self is other or (is_library and definitions(self) == definitions(other))


def _without(candidates: list[_Candidate], unwanted: Callable[[_Candidate], object]) -> list[_Candidate]:
    """The candidates that are not unwanted, or all of them if that leaves none."""
    return [each for each in candidates if not unwanted(each)] or candidates


# Adding the helpers, constants and imports that other blocks hold.

_IMPORT_WORDS = {"import", "from", "as", "const", "let", "var", "require", "use", "using", "include", "std"}
# Such an import does not show which names it brings.
_OPAQUE_IMPORT = re.compile(r"\s*(?:# ?include|using|package|import \(|.*\*)")
_EXPORT = re.compile(r"module\.exports\b|exports\.\w|export (?:\{|default \w+;?$)")
_COMES_FIRST = re.compile(r"\s*(?:#!|package|<\?php|from __future__)")


class _Borrowed(NamedTuple):
    """A statement that the solution needs from another block."""

    source: _Candidate
    part: CodePart


def _offers(others: list[_Candidate], own: set[str], bound: set[str]) -> dict[str, _Borrowed]:
    """By name, the first part that could supply it. An example's variables supply nothing."""
    offers: dict[str, _Borrowed] = {}
    for each in others:
        for part in each.outline.parts:
            if part.kind == "definition" or not (part.uses | part.names) & own:
                for name in part.names - (bound if part.kind == "variable" else set()):
                    offers.setdefault(name, _Borrowed(each, part))
    return offers


def _parts_to_borrow(chosen: list[_Candidate], others: list[_Candidate]) -> list[_Borrowed]:
    """The parts of other blocks that the chosen ones use, in the answer's order."""
    own = {name for each in chosen for name in each.defines}
    bound = {name for each in chosen for name in each.outline.bound}
    has = {
        name for each in chosen for name in each.outline.members | each.outline.names("import", "variable")
    }
    has |= _IMPORT_WORDS
    # The nearest block before the solution is asked first, then those after it.
    last = chosen[-1].block.line
    nearest = sorted(others, key=lambda each: (each.block.line > last, abs(each.block.line - last)))
    offers = _offers(nearest, own, bound)
    needs = [name for each in chosen for name in NAME.findall(each.outline.bare)]
    borrowed: set[_Borrowed] = set()
    while needs:
        if (name := needs.pop()) not in has and (found := offers.get(name)):
            borrowed.add(found)
            has |= found.part.names
            needs += sorted(found.part.uses) if found.part.kind != "import" else []
    sources = {each.source for each in borrowed}
    for each in others:
        parts = each.outline.parts
        if each in sources or (each.block.line < last and all(part.kind == "import" for part in parts)):
            borrowed |= {
                _Borrowed(each, part)
                for part in parts
                if part.kind == "import" and _OPAQUE_IMPORT.match(part.bare)
            }
        if len(parts) == 1 and _EXPORT.match(parts[0].bare) and parts[0].uses & own:
            borrowed.add(_Borrowed(each, parts[0]))
    return [
        _Borrowed(each, part) for each in others for part in each.outline.parts if (each, part) in borrowed
    ]


def _assembled(chosen: list[_Candidate], owners: Mapping[str, _Candidate], borrowed: list[_Borrowed]) -> str:
    """One file: imports, helpers, then the chosen blocks without what another one's version replaces."""
    own = {name for each in chosen for name in each.defines}
    parts = [
        part
        for each in chosen
        for part in each.outline.parts
        if part.kind == "import" or all(owners.get(name, each) is each for name in part.names)
    ]
    added = [each.part for each in borrowed]

    def builds_on_solution(part: CodePart) -> bool:
        """Whether it is an export, or a class whose base the solution defines."""
        heading = part.bare.lstrip().partition("\n")[0]
        return part.kind == "statement" or (
            heading.startswith("class") and bool(own & set(NAME.findall(heading)))
        )

    imports = {part.text.strip(): part for part in (*parts, *added) if part.kind == "import"}.values()
    before = [part for part in added if not builds_on_solution(part)]
    body = [part for part in (*before, *parts, *filter(builds_on_solution, added)) if part.kind != "import"]
    head = sorted(imports, key=lambda part: not _COMES_FIRST.match(part.bare))
    return "".join(part.text for part in head) + "".join(f"\n{part.text}" for part in body)


def lenient_reading(code: str, extension: str, given: Iterable[str], wanted: set[str]) -> str | None:
    """The code without its examples, and with what it needs of the prompt's code, `given`.

    None if that changes nothing.
    """
    outline = Outline(code, extension)
    if not (own := outline.names("definition")) & wanted:
        return None
    kept, examples = [], set(own)
    for part in outline.parts:
        is_example = part.kind in ("statement", "variable") and part.uses & {*examples, "input"}
        if is_example and not (_EXPORT.match(part.bare) or part.names & wanted or "__name__" in part.bare):
            examples |= part.names
        else:
            kept.append(part)
    lacking = {*wanted, *NAME.findall(outline.bare)} - own - outline.names("import") - _IMPORT_WORDS
    offered = [part for text in given for part in Outline(text, extension).parts]
    added = [part for part in offered if part.kind in ("import", "definition") and part.names & lacking]
    return "".join(part.text for part in (*added, *kept)) if added or len(kept) < len(outline.parts) else None


# Choosing the blocks.

# Blocks are compared in pairs, which is slow. Of more than this, only the first and the last are read.
MAX_BLOCKS = 200


class Solution(NamedTuple):
    code: str
    blocks: list[Block]
    why: str


def _versions(alternatives: list[_Candidate]) -> list[_Candidate]:
    """Of blocks that do the same job, those that are whole and that differ."""
    longest = max(each.size for each in alternatives)
    whole = _without(alternatives, lambda each: each.is_fragment(longest))
    # An example that repeats the solution adds only ways to fail.
    return [each for at, each in enumerate(whole) if not any(map(each.repeats, whole[:at]))]


def _owners(candidates: list[_Candidate], names: set[str]) -> list[dict[str, _Candidate]]:
    """The block for each of these names, as the answer stands after each new version."""
    methods = {each: len(each.outline.members & names - each.defines) for each in candidates}
    versions = {}
    for name in sorted(names & {name for each in candidates for name in each.defines}):
        alternatives = [each for each in candidates if name in each.defines]
        # A class without the methods that are wanted is a step on the way.
        most = max(methods[each] for each in alternatives)
        versions[name] = _versions([each for each in alternatives if methods[each] == most])
    states = [{name: own[0] for name, own in versions.items()}] if versions else []
    for each in candidates if versions else ():
        owners, last = set(states[-1].values()), max(one.block.line for one in states[-1].values())
        newer = {name: each for name, own in versions.items() if each in own[1:]}
        if newer:
            states.append({name: states[-1][name] for name in versions} | newer)
        elif each.block.line > last and not each.defines & names and not each.outline.is_sketch:
            helpers = each.defines & {name for owner in owners for name in owner.defines} - {"main"}
            states += [states[-1] | dict.fromkeys(helpers, each)] if helpers else []
    return states


def _programs(candidates: list[_Candidate]) -> list[_Candidate]:
    """The solutions where no name points to one."""
    defined = {name for each in candidates for name in each.defines}

    def only_calls(each: _Candidate) -> bool:
        calls = defined & set(NAME.findall(each.outline.bare)) - each.outline.members
        return bool(calls) and not each.defines and not each.is_program

    def is_excerpt(each: _Candidate) -> bool:
        """Whether it quotes a part of a program that stands before it, or a small part of any."""
        return any(
            each.outline.essence in other.outline.essence
            and each.size < other.size
            and ((other.is_program and other.block.line < each.block.line) or 3 * each.size < other.size)
            for other in candidates
        )

    return _versions(_without(_without(candidates, only_calls), is_excerpt))


def names_wanted(tests: Iterable[str], extension: str) -> set[str]:
    """The names that a check's command and files use without defining them."""
    tests = list(tests)
    defined = {name for text in tests for name in Outline(text, extension).names("definition", "variable")}
    words = {word for text in tests for pattern in (r"\w+", r"[\w-]+") for word in re.findall(pattern, text)}
    # A test may keep the answer's function in a variable of the same name.
    taken = {name for text in tests for name in re.findall(r"\banswer\.(\w+)", text)}
    return (words - defined - {"main"}) | taken


def _quoted_code(prompt: str, extension: str) -> str:
    """The prompt's code as `Outline.essence` has it, whether or not it is fenced."""
    pieces = (prompt, *(block.code for block in blocks_of(prompt)))
    return "".join(f"\n{Outline(piece, extension).essence}\n" for piece in pieces)


def solutions_of(blocks: Sequence[Block], extension: str, prompt: str, wanted: set[str]) -> list[Solution]:
    """The solutions among blocks of one language. `wanted` holds the names that the check may need."""
    if len(blocks) == 1:
        return [Solution(blocks[0].code, list(blocks), "it is the only block in that language")]
    if len(blocks) > MAX_BLOCKS:
        blocks = [*blocks[: MAX_BLOCKS // 2], *blocks[-MAX_BLOCKS // 2 :]]
    quoted = _quoted_code(prompt, extension)
    everything = _without([_Candidate(block, extension) for block in blocks], lambda each: each.is_session)
    candidates = _without(everything, lambda each: f"\n{each.outline.essence}\n" in quoted)

    def solution(chosen: list[_Candidate], owners: dict[str, _Candidate], why: str) -> Solution:
        borrowed = _parts_to_borrow(chosen, [each for each in everything if each not in chosen])
        why += "; another repeats the prompt's code" * (len(candidates) < len(everything))
        why += "; what it uses from other blocks is added" * bool(borrowed)
        code = _assembled(chosen, owners, borrowed) if borrowed or len(chosen) > 1 else chosen[0].outline.code
        used = {*chosen, *(each.source for each in borrowed)}
        return Solution(code, [each.block for each in everything if each in used], why)

    mentioned = set(re.findall(r"\b(\w++)[(`]", prompt)) - {"main"}
    for names, asker in ((wanted, "the check uses"), (mentioned, "the prompt names")):
        if states := _owners(candidates, names):
            why = f"it defines {listing(sorted(states[0]), 3)}, which {asker}"
            return [
                solution([each for each in candidates if each in owners.values()], owners, why)
                for owners in states
            ]
    programs = _programs(candidates)
    why = "it could be the solution" if programs[1:] else "the others are examples, output or parts of it"
    found = [solution([each], {}, why) for each in programs]
    if programs[1:] and sum(each.is_program for each in programs) < 2:
        code = "".join(each.outline.code for each in programs)
        found.append(Solution(code, [each.block for each in programs], "the blocks could be steps"))
    return found
