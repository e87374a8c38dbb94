"""How some lines of a file use names and texts. It reads the shape of code, in any language."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from reviewtui.answers.edits.roles import is_code
from reviewtui.checks.outline import NAME
from reviewtui.checks.sections import Section, source_of

WORD = re.compile(r"[^\W\d]\w*")
_ATTRIBUTE = re.compile(r"(?:(?<!\.)\.|::|->)#?([^\W\d]\w*)")
_KEY = re.compile(
    r"(?:^|[{,])\s*(?:pub |readonly )?(\w+)\??: *\S|\.(\w+) *=(?![=>])|[{,] *(\w+)(?= *(?:,[^()]*)?\})"
)
_KEYWORD = re.compile(r"(?:^|[(,])\s*(\w+)=(?!=)")
_OWN_FIELD = re.compile(r"\b(?:self|this|cls|exports|prototype)\.#?(\w+)(?:: [^=]+)? *=(?!=)")
# Outside a function: a constant, a field or an enum's member.
_DECLARED = re.compile(
    r"\s*(?:[a-z]+(?:\(\w+\))? )*(\w+)(?:\??: *\S| *=(?!=)|[,({;]?$|\(.*\),$| +[\w*\[].*`| +[\w*.\[\]]+$)"
)
_BOUND = re.compile(
    r"\s*(?:(?:const|let|var|mut|for) +)*([(\[]?[\w, ]+?)[)\]]?(?:: [^=]+)? *(?::?=(?!=)| in | of )"
    r"|.* as (\w+):"
)
_IMPORT = re.compile(
    r"""^[ \t]*from +(?P<a>[\w.]+) +import +(?P<names_a>\([^)]*\)|.*)"""
    r"""|^(?:import|export) +(?P<names_b>[^'";]{0,2000}?) from +['"](?P<b>[^'"]+)"""
    r"""|^[ \t]*(?:const|let|var) +(?P<names_c>[^=;]{0,2000})= *require\(['"](?P<c>[^'"]+)"""
    r"""|^[ \t]*(?:pub )?use +(?P<d>[\w:]+)::(?P<names_d>\{[^}]*\}|\w+)"""
    r"""|^import +(?=(?P<e>[\w.]+))(?:[\w.]+ as )?(?P<names_e>\w+)[\w.]*$""",
    re.MULTILINE,
)
_REGEX = re.compile(r"[(,] */((?:\\.|[^/\\\n])+)/[a-z]*[ ),]")
# An assertion, a comparison, a table of cases, or a text that is kept in a variable.
_EXPECTS = re.compile(
    r"""(?i)assert|expect|match|raises|contain|should|[=!]=|^\s*@|\.each\b|= *[\[{(]\s*$| :?= \w?["\[{]"""
)
_GOES_ON = re.compile(r"""(?:[(\[,+"=]|[(\[,:=] *\{)\s*$""")
_LONGEST_STATEMENT = 200
_LONGEST_LINE = 2000


class Usage:
    """Chosen lines of a file, or all of them. A file that is no code, such as a template, is all text."""

    def __init__(self, path: str, text: str, numbers: Iterable[int] | None = None) -> None:
        self.path, self.text, self.is_code = path, text, is_code(path)
        self.source = source_of(path, text if self.is_code else "\n" * text.count("\n"))
        self.lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
        self.numbers = set(range(len(self.lines)) if numbers is None else numbers)
        self.bare = {at: self.source.bare[at][:_LONGEST_LINE] for at in sorted(self.numbers)}

    def found(self, pattern: re.Pattern[str]) -> set[str]:
        return {each[each.lastindex or 0] for line in self.bare.values() for each in pattern.finditer(line)}

    @cached_property
    def words(self) -> set[str]:
        return self.found(WORD)

    @cached_property
    def attributes(self) -> set[str]:
        return self.found(_ATTRIBUTE)

    @cached_property
    def keys(self) -> set[str]:
        """The keys of an object, and the attributes that are given a value."""
        return self.found(_KEY)

    @cached_property
    def keywords(self) -> set[str]:
        return self.found(_KEYWORD)

    @cached_property
    def bodies(self) -> list[int]:
        """The lines of code that are no definition's header."""
        headers = {at for each in self.sections for at in range(each.lines.start, each.body)}
        return [at for at, line in self.bare.items() if at not in headers and WORD.search(line)]

    @cached_property
    def functions(self) -> list[Section]:
        """The functions and tests in which these lines stand."""
        around = (self.source.around[at] for at, line in self.bare.items() if line.strip())
        return list(dict.fromkeys(each for each in around if each and not each.is_class))

    @cached_property
    def called(self) -> set[str]:
        return {name for at in self.bodies for name in re.findall(r"\b(\w+)\(", self.bare[at])}

    @cached_property
    def foreign(self) -> set[str]:
        """The plain names that the file does not make itself."""
        bound = (found[1] or found[2] for line in self.source.bare if (found := _BOUND.match(line[:200])))
        headers = (each.name if each.is_class else each.header for each in self.source.sections)
        return (
            self.found(NAME) - set(WORD.findall(" ".join((*bound, *headers))))
            | self.imports.keys() & self.words
        )

    @cached_property
    def imports(self) -> dict[str, str]:
        """For each name that the whole file imports, from where."""
        found: dict[str, str] = {}
        for each in _IMPORT.finditer(self.text if self.is_code else ""):
            form = next(form for form in "abcde" if each[form])
            found |= dict.fromkeys(WORD.findall(each[f"names_{form}"].partition("#")[0]), each[form])
        return found

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        """The constants, fields and attributes that are made here, each after its class."""
        found, depth = list[tuple[str, str]](), 0
        for at, line in enumerate(self.source.bare):
            around = self.source.around[at]
            is_outside = not depth and (around.is_class if around else line[:1] not in " \t")
            depth = max(0, depth + line.count("(") + line.count("[") - line.count(")") - line.count("]"))
            if at in self.numbers and not (around and around.is_class and at < around.body):
                owner = (around.name if around.is_class else around.owner) if around else ""
                declared = (
                    _DECLARED.match(line[:200]) if is_outside and not _IMPORT.match(self.lines[at]) else None
                )
                names = (*_OWN_FIELD.findall(line), *(declared.groups() if declared else ()))
                found += [(owner, name) for name in names]
        return list(dict.fromkeys(found))

    @property
    def sections(self) -> Iterator[Section]:
        """The definitions whose header is among the lines."""
        return (each for each in self.source.sections if self.numbers & {*range(each.lines.start, each.body)})

    @cached_property
    def strings(self) -> list[tuple[int, str]]:
        """Each line of each string, after its number and without its escapes. Docstrings are left out."""
        found = [] if self.is_code else [(at, self.lines[at].strip()) for at in self.bare]
        for start, string in self.source.strings:
            if not self._starts_docstring(start):
                lines = enumerate(string.split("\n"), start)
                found += [(at, line) for at, line in lines if at in self.numbers]
        found += [(at, each) for at in self.bare if self.is_code for each in _REGEX.findall(self.lines[at])]
        titles = {each.lines.start for each in self.source.sections if each.name not in each.header}
        found = [each for each in found if each[0] not in titles]
        parts = ((at, part) for at, text in found for part in re.split(r"\\[nrt]", text[:_LONGEST_LINE]))
        return [(at, text) for at, part in parts if (text := re.sub(r"\\+(\W)", r"\1", part).strip())]

    def _starts_docstring(self, at: int) -> bool:
        before = "".join(self.source.bare[max(0, at - 3) : at]).rstrip()
        return self.lines[at].lstrip().startswith(('"""', "'''")) and not before.endswith(tuple("(,[=+"))

    def is_expected(self, at: int) -> bool:
        """Whether a test's line may hold what is expected: its statement says so."""
        bare = self.source.bare
        for start in range(at, max(-1, at - _LONGEST_STATEMENT), -1):
            if _EXPECTS.search(bare[start][:_LONGEST_LINE]):
                return True
            is_continued = start in self.source.quoted or bare[start].lstrip()[:1] in (")", "]", "}", ".", "")
            if not (is_continued or _GOES_ON.search(bare[start - 1][-200:]) or not bare[start - 1].strip()):
                break
        return not self.is_code
