"""What a piece of code defines and what it uses, read by its shape so that broken code is read too."""

import re
import textwrap
from functools import cached_property
from typing import Literal, NamedTuple

PartKind = Literal["import", "definition", "variable", "statement"]
NAME = re.compile(r"(?<![\w.$])[A-Za-z_]\w*")

_STRING = r"""\"(?:\\.|[^\"\\\n]){0,2000}+\"|'(?:\\.|[^'\\\n]){0,2000}+'"""
_HASH_NOISE = re.compile(
    rf"\"\"\"(?s:.*?)(?:\"\"\"|\Z)|\'\'\'(?s:.*?)(?:\'\'\'|\Z)|{_STRING}|(?<![$\w{{])#(?!!).*"
)
_SLASH_NOISE = re.compile(rf"/\*(?s:.*?)(?:\*/|\Z)|`[^`]*`?|{_STRING}|//.*")
_HASH_LANGUAGE = re.compile(r"py|\w*sh|rb|pl|r|jl|ps1|ex|ya?ml")
_IMPORT = re.compile(
    r"#!|<\?php|# ?include\b|(?:import|using|use|package|require|library|extern crate)\b|from \S+ import\b"
    r"|(?:const|let|var) [^=]+= ?require\("
)
_MODIFIERS = r"(?:(?:export|default|public|private|protected|static|final|abstract|async|local|pub\S*) +)*+"
_DEFINITION = re.compile(
    rf"{_MODIFIERS}(?:(?:def|class|function\*?|fn|fun|func(?: \([^)]*\))?|sub|(?:typedef )?struct"
    r"|enum|interface|trait|type|record|module|# ?define) +\*?(\w+)"
    r"|(?:(?:const|let|var) +|(?:module\.)?exports\.)?(\w+)(?:: [^=]+)? *(?:=|<-) *(?:async +)?"
    r"(?:function\b|lambda\b|\([^()]*\)(?:: [^=]+)? *=>|\w+ *=>)"
    r"|(?!(?:if|for|while|switch|catch|return|else|with|assert|print|await|new|until|case)\b)"
    r"(?:[\w:<>,\[\]]++[ *&]++){0,8}?([\w-]+) ?\([^;{}]*\)[\w ,\n]*\{)"
)
_VARIABLE = re.compile(rf"{_MODIFIERS}(?:[\w<>:]+ +){{0,3}}?(\w+)(?:: [^=\n]+|\[\w*\])? *=(?!=)")
_CONTINUES = re.compile(r"[\s)\]{}]|(?:else|elif|except|finally|catch|end|fi|done|esac|then|do)(?!\w)")
_DECORATES = re.compile(r"@|#\[|template\b")
_BINDS = re.compile(
    r"\b(?:def|function|fn|func|lambda|for|as|let|const|var|local|import|class)\b.*|.*?(?:=>|=(?!=))"
)
_ELLIPSIS = re.compile(r"^[ \t]*+(?:#|//|/\*)?[ \t]*+(?:\.\.\.|…)", re.MULTILINE)


def defined_name(code: str) -> str | None:
    """The function, class or type whose definition the code starts with."""
    found = _DEFINITION.match(code[:1000])
    return found[found.lastindex or 0] if found else None


def open_brackets(bare: str) -> int:
    """How many more brackets it opens than it closes."""
    return sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))


class CodePart(NamedTuple):
    """One top-level statement."""

    text: str
    bare: str  # Without comments, and with its strings emptied.
    kind: PartKind
    names: frozenset[str]

    @property
    def uses(self) -> set[str]:
        return set(NAME.findall(self.bare))


class Outline:
    """Code in any language. `bare` is the code without comments and with its strings emptied."""

    def __init__(self, code: str, extension: str) -> None:
        self.code = textwrap.dedent(code) if code[:1] in " \t" else code
        self._noise = _HASH_NOISE if _HASH_LANGUAGE.fullmatch(extension) else _SLASH_NOISE
        # In a shell, a string may call a function with $(…), so it is kept.
        self._reads_strings = extension.endswith("sh")
        self.bare = self._noise.sub(self._blanked, self.code)

    def _blanked(self, found: re.Match[str]) -> str:
        is_string = found[0][0] in "\"'`"
        if is_string and self._reads_strings:
            return found[0].replace("\n", "\n ")
        # An f-string or a template holds code.
        inside = " ".join(re.findall(r"\{([^{}\n]*)\}", found[0])) if is_string else ""
        return f'"{inside}"' * is_string + "\n " * found[0].count("\n")

    @cached_property
    def strings(self) -> list[tuple[int, str]]:
        """Each string's text, after the number of its first line."""
        found, line, position = [], 0, 0
        for each in self._noise.finditer(self.code):
            line, position = line + self.code.count("\n", position, each.start()), each.start()
            if quotes := 3 if each[0].startswith(('"""', "'''")) else int(each[0][0] in "\"'`"):
                found.append((line, each[0][quotes:-quotes]))
        return found

    @cached_property
    def essence(self) -> str:
        """The code without its comments, docstrings and spacing, to tell whether two pieces are the same."""

        def kept(found: re.Match[str]) -> str:
            return "" if found[0].startswith(("#", "/", '"""', "'''")) else found[0]

        lines = self._noise.sub(kept, self.code).split("\n")
        return "\n".join("".join(line.split()) for line in lines if line.strip())

    @cached_property
    def parts(self) -> list[CodePart]:
        groups: list[list[tuple[str, str]]] = []
        depth, last = 0, ""
        for line, bare in zip(self.code.split("\n"), self.bare.split("\n"), strict=True):
            is_attached = depth > 0 or _DECORATES.match(last) or last.endswith("\\")
            if not groups or (last and bare.strip() and not is_attached and not _CONTINUES.match(bare)):
                groups.append([])
            groups[-1].append((line, bare))
            depth = max(0, depth + open_brackets(bare))
            last = bare.rstrip() or last
        return [_part(*("\n".join(half) for half in zip(*group, strict=True))) for group in groups]

    def names(self, *kinds: PartKind) -> set[str]:
        return {name for part in self.parts if part.kind in kinds for name in part.names}

    @cached_property
    def members(self) -> set[str]:
        """The functions and classes that it defines at any depth."""
        found = (defined_name(line.strip()) for line in self.bare.split("\n"))
        return set(filter(None, found)) | self.names("definition")

    @cached_property
    def bound(self) -> set[str]:
        """Every name that it may give a value to."""
        binding = (_BINDS.match(line[:500].strip()) for line in self.bare.split("\n"))
        headers = (
            part.bare.partition("{")[0].partition(":\n")[0]
            for part in self.parts
            if part.kind == "definition"
        )
        return set(NAME.findall(" ".join([*(found[0] for found in binding if found), *headers])))

    @property
    def is_sketch(self) -> bool:
        """Whether it leaves its work out, as a signature or an outline does."""
        lines = self.essence.split("\n")
        is_hollow = lines[-1] in ("pass", "...", "raiseNotImplementedError") or lines[-1].endswith((":", "{"))
        return (is_hollow and len(lines) <= 3) or bool(_ELLIPSIS.search(self.code))


def _part(text: str, bare: str) -> CodePart:
    lines = [line for line in bare.split("\n") if line.strip() and not _DECORATES.match(line)]
    head = "\n".join(lines[:12])[:1000].lstrip()
    text = text.rstrip("\n") + "\n"
    if _IMPORT.match(head):
        return CodePart(text, bare, "import", frozenset(re.findall(r"\w+", re.sub(r"^from \S+", "", head))))
    if name := defined_name(head):
        return CodePart(text, bare, "definition", frozenset([name]))
    if found := _VARIABLE.match(head):
        return CodePart(text, bare, "variable", frozenset([found[1]]))
    return CodePart(text, bare, "statement", frozenset())
