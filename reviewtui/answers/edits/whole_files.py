"""Tells a whole file under its name from a quotation, an example of use, and an excerpt."""

import re
from collections.abc import Collection

from reviewtui.answers.blocks import Block, blocks_of
from reviewtui.answers.edits.model import BOM, Edit, Tree, decode
from reviewtui.answers.edits.paths import has_prose_extension, lone_name, paths_meant
from reviewtui.answers.fences import MARKDOWN

# Signs that a block is only a part of its file, which it would destroy if it were written whole.

_COMMENT_SIGN = r"(?:#|//|/\*|\{/\*|<!--|--|;|%)"
_DOTS = r"(?:\.\.\.|…)"
_ONLY_DOTS = re.compile(rf"{_COMMENT_SIGN}? *+[\[(]?{_DOTS}[\])]? *+(?:\*/\}}?|-->)?$")
_THINGS = (
    r"(?:code|file|class|methods?|functions?|imports?|contents?|implementation|logic|tests?|module|lines)"
)
_SAYS_SO = re.compile(
    rf"(?:^[\[(]|^{_DOTS}|{_COMMENT_SIGN}).{{0,80}}?(?:"
    rf"\b(?:rest|remainder) of (?:the |your |this )?(?:\w+ )?(?:{_THINGS}|script|component|document|styles)\b"
    r"|\b(?:remains?|stays?|is|are|left|kept|else) (?:exactly )?(?:unchanged|the same|as (?:is|before))\W*$"
    r"|\b(?:rest|remainder|others)\W+(?:unchanged|omitted|(?:the )?same|as (?:is|before))\b"
    rf"|\b{_THINGS} (?:\w+ )?(?:unchanged|omitted)\b|\bfor brevity\b|\bsame as before\b"
    rf"|{_DOTS} ?[\[(]?(?:existing|other|previous|rest|remaining|keep|same|unchanged|more)\b)"
    rf"|{_COMMENT_SIGN} *+[\[(]?(?:(?:keep |your )?(?:all |the )?"
    r"(?:existing|previous|other|remaining|original) "
    rf"(?:\w+ )?{_THINGS}(?: here| goes here)?|unchanged|no changes?(?: below| above| here)?)\W*$"
    rf"|^{_COMMENT_SIGN} *+{_DOTS}",
    re.IGNORECASE,
)
_NAMES_OLD_CODE = re.compile(r"existing|unchanged|rest of (?:the )?(?:code|file)", re.IGNORECASE)
_DEFINITION = re.compile(
    r"^[ \t]{0,4}(?:(?:export|default|pub|async|public|private|static) )*+"
    r"(?:def|class|function|func|fn|struct|enum|interface|trait|module) (?:\([^)\n]*+\) )?(\w+)"
    r"|^(?:(?:export|const|let|var) )*+(\w+) ?=",
    re.MULTILINE,
)
_IMPORT = re.compile(r"^(?:import|from|package|use|using|#include|require)\b.*", re.MULTILINE)
_SAYS_WHOLE = re.compile(
    r"\b(?:full|complete|entire|whole|rewritten)\b(?!.{0,40}\b(?:function|method|class|section|block)\b)",
    re.IGNORECASE,
)
_SAYS_PART = re.compile(
    r"\b(?:add|append|insert|function|method|section|snippet|excerpt|part|lines?|top|end|bottom)\b",
    re.IGNORECASE,
)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _is_gap(line: str) -> bool:
    return bool(_ONLY_DOTS.match(line) or _SAYS_SO.search(line[:200]))


def _gap_in(code: str, before: str) -> str | None:
    """The line that stands for code that was left out."""
    old, new = set(_lines(before)), _lines(code)
    loses_lines = bool(old - set(new))
    for number, line in enumerate(new):
        if line in old or not _is_gap(line):
            continue
        # Python's empty body, YAML's end and a comment in a new file leave nothing out.
        is_stub = line == "..." and new[number - 1].endswith((":", '"""'))
        if loses_lines and not (is_stub and new[number - 1] not in old):
            return line
        if not before and _NAMES_OLD_CODE.search(line):
            return line
    return None


def _is_quotation(code: str, before: str, is_titled: bool) -> bool:
    """Whether the block only repeats some of the file. Most of it under its name is a shortened file."""
    old, new = _lines(before), _lines(code)
    quoted = [line for line in new if not _is_gap(line)]
    remaining = iter(old)
    if not quoted or not all(line in remaining for line in quoted):
        return False
    if len(quoted) < len(new):
        return True
    if len(new) == len(old):
        return False
    is_one_stretch = "\n".join(new) in "\n".join(old)
    return is_one_stretch and not (is_titled and new[0] == old[0] and 2 * len(new) > len(old))


def _defined(code: str) -> set[str]:
    return {first or second for first, second in _DEFINITION.findall(code)}


def _why_excerpt(code: str, before: str, lead_in: str, is_titled: bool) -> str | None:
    """Why the block seems to be only a part of the file, if it does."""
    old, new = _lines(before), _lines(code)
    if not old:
        return None
    if code.lstrip("\r\n")[:1].isspace() and not before.lstrip("\r\n")[:1].isspace():
        return "it starts indented"
    written = set(new)
    kept = sum(line in written for line in old)
    words = set(re.findall(r"\w+", code))
    defined = _defined(before)
    lost = sorted(defined - words)
    sizes = f"it has {len(new)} lines, and keeps {kept} of the file's {len(old)}"
    starts_alike = bool(set(old[:3]) & set(new[:3]))
    if _SAYS_WHOLE.search(lead_in) and not _SAYS_PART.search(lead_in):
        return None
    if 2 * len(new) < len(old) and (len(old) >= 10 or lost or not new):
        return sizes
    if not is_titled and _SAYS_PART.search(lead_in) and (2 * kept < len(old) or lost):
        return sizes
    if lost and not starts_alike and (len(new) < len(old) or not kept):
        return f"it starts elsewhere and lacks {', '.join(lost[:5])}"
    if lost and 2 * len(lost) >= len(defined) and len(new) < len(old) and _defined(code) <= defined:
        return f"it lacks {', '.join(lost[:5])}"
    imported = {line.rstrip("; \r").rpartition(" ")[2] for line in _IMPORT.findall(before)}
    if not _IMPORT.search(code) and (needed := sorted(imported & words)):
        return f"it uses {needed[0]}, and lacks the file's imports"
    return None


# Which blocks are files, and which files they are.

# Stands for a line that belongs to another form of edit.
TAKEN = "\0"
_TAGGED = re.compile(
    r"""^<(source|file)(?: (?:path|name)=["']([^"'\n]++)["'])?>\w*+\r?$|^</(?:source|file)>\r?$""",
    re.MULTILINE,
)
_SHELLS = ("bash", "sh", "shell", "zsh", "fish", "powershell", "ps1", "cmd", "bat", "batch")
_OUTPUTS = ("console", "output", "log", "pycon", "pytb", "traceback", "terminal", "diff", "patch")
_SCRIPT = re.compile(r"\.(?:sh|bash|zsh|fish|ps1|bat|cmd|env|conf|txt)$|(?:^|/)(?:\.[^/]++|[^./]++)$")
_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|rb|c|h|cpp|cs|php|kt|swift)$")
_SESSION = re.compile(r"\s*+(?:\$ |>>> |Traceback \(|(?:python3?|node|pytest|npm|pip3?|cd|cargo|git) [\w.-])")
_SHOWS = re.compile(
    r"\b(?:usage|for example|example(?! ?[\w.]*\.\w)|e\.g|outputs?|prints?|run(?:ning)?|currently"
    r"|current|original|existing|before|old|buggy|(?:use|call|test|import) (?:it|this|them)"
    r"|you can (?:use|call))\b",
    re.IGNORECASE,
)
_GIVES = re.compile(
    r"\b(?:creat\w+|new|add\w*|save|put|write|updated?|fixed|corrected|revised|modified|replace|change|should"
    r"|complete|full|whole|entire|after|here(?:'s| is))\b",
    re.IGNORECASE,
)
_CREATES = re.compile(r"\b(?:creat\w+|new|add\w*|save|put|write|file|module|here(?:'s| is))\b", re.IGNORECASE)
_QUOTES = re.compile(r"\b(?:contains|shows|says|reads|reports|has|from|according to)\b", re.IGNORECASE)
_NOT_A_FILE = re.compile(r"(?:Node|Vue|Next|Nuxt|React|Three|Express|Chart|D3)\.js|\w+\.(?:com|org|io|net)")
_NAME_IN_COMMENT = re.compile(r"\s*+(?:#|//|--|/\*|<!--|;)[\s=-]*+(?:\w+ ?\w*: *)?(\S+)[\s=*/>-]*+$")
_MOST_PATHS_TRIED = 200


def _heading(block: Block, known: Collection[str]) -> str | None:
    """The path, where it stands as a title and not in a sentence."""
    on_fence = re.split(r"[ :=]", block.fence.info)[-1]
    is_language = "." not in on_fence and "/" not in on_fence
    return (None if is_language else lone_name(on_fence, known)) or lone_name(block.line_above, known)


def name_of(block: Block, known: Collection[str]) -> str | None:
    name = _heading(block, known) or block.file_name
    return None if name and name not in known and _NOT_A_FILE.fullmatch(name) else name


def _with_plain_fences(text: str, known: Collection[str]) -> str:
    """Turns tags into fences, and labels a markdown file as one, so that the fences within it pair up."""
    lines = text.split("\n")
    if "</source>" in text or "</file>" in text:
        inside = {
            n for block in blocks_of(text) for n in range(block.line, block.line + block.code.count("\n") + 1)
        }
        for number, line in enumerate(lines):
            if number not in inside and (tag := _TAGGED.match(line)):
                beside = lines[number + 1 if tag[1] else number - 1]
                lines[number] = (tag[2] or "") if beside.startswith("```") else "`" * 12 + (tag[2] or "")
    for block in blocks_of("\n".join(lines)):
        if block.language in ("", "text") and (name := _heading(block, known)) and name.endswith(".md"):
            lines[block.line] = re.sub(r"([`~]+).*", r"\1markdown", lines[block.line], count=1)
    return "\n".join(lines)


def whole_files(text: str, tree: Tree, known: Collection[str]) -> list[tuple[int, Edit]]:
    """Each whole file, with the line that it starts on."""
    found, taken = [], 0
    for block in blocks_of(_with_plain_fences(text, known)):
        name = name_of(block, known)
        if name is None or TAKEN in block.code or block.fence.start < taken or _is_usage(block, name):
            continue
        taken = block.fence.end
        if edit := _edit(block, name, tree, known):
            found.append((block.line, edit))
    return found


def _is_usage(block: Block, name: str) -> bool:
    if block.language in _OUTPUTS:
        return not name.endswith(f".{block.language}")
    if block.language in _SHELLS:
        return not _SCRIPT.search(name) or (
            not block.code.startswith("#!") and bool(_SESSION.match(block.code))
        )
    if block.language in MARKDOWN:
        return not has_prose_extension(name)
    is_data = block.language in ("json", "yaml", "yml", "toml", "csv")
    return bool(_CODE.search(name) and (is_data or _SESSION.match(block.code)))


def _meant(name: str, code: str, tree: Tree, known: Collection[str]) -> list[str]:
    """The files that the name could mean. One in another folder must also share lines with the block."""
    if name in known:
        return [name]
    lines = {line for line in _lines(code) if len(line) > 8}
    return [
        path
        for path in paths_meant(name, known)[:_MOST_PATHS_TRIED]
        if tree.is_file(path) and 4 * len(lines & set(_lines(decode(tree.read(path))))) >= max(len(lines), 1)
    ]


def _edit(block: Block, name: str, tree: Tree, known: Collection[str]) -> Edit | None:
    heading, above = _heading(block, known), block.line_above
    sentence = above.replace(name, "") if heading is None else ""
    only_shows = _SHOWS.search(above.replace(name, "")) and not _GIVES.search(sentence)
    if (only_shows and (sentence or heading != lone_name(above, known))) or _only_quotes(sentence, name):
        return None
    meant = _meant(name.removeprefix("./"), block.code, tree, known)
    path = meant[0] if len(meant) == 1 else name
    before = decode(tree.read(path)).removeprefix(BOM) if tree.is_file(path) else None
    code = _without_name(block.code, name, before)
    is_titled = heading is not None or name not in above.replace("\\", "/")
    asks_for_file = is_titled or (_CREATES.search(sentence) and _has_type(name, known))
    if before is None and not meant and not asks_for_file:
        return None
    if before is not None and _is_quotation(code, before, is_titled):
        return None

    edit = Edit(path, "write", content=code if code.strip() else "")
    if len(meant) > 1:
        edit.refusal = f"this could be any of {', '.join(meant[:5])}."
    elif not block.fence.closed:
        edit.refusal = "its block is never closed, so the file may be cut off."
    elif gap := _gap_in(code, before or ""):
        edit.refusal = f"the block is not the whole file. It leaves a part out:\n\n  {gap}"
    elif other := _second_file(code, before or "", path, known):
        edit.refusal = f"its block also holds {other}. Each file needs a block of its own."
    elif before and (why := _why_excerpt(code, before, above, is_titled)):
        edit.refusal = f"the block looks like an excerpt, not the whole file: {why}."
    edit.is_sketch = bool(edit.refusal)
    return edit


def _only_quotes(sentence: str, name: str) -> bool:
    """Whether the sentence only reports what a file that is not code holds, as of a log."""
    is_given = _GIVES.search(sentence) or re.search(r"\b(?:now|will|must)\b", sentence)
    return bool(_QUOTES.search(sentence)) and not is_given and not _CODE.search(name)


def _has_type(name: str, known: Collection[str]) -> bool:
    """Whether it ends like a file, unlike 'os.path'."""
    ending = "." + name.rpartition(".")[2]
    is_common = ending in (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".html", ".css", ".sh", ".sql")
    if "/" in name or "." not in name or is_common or has_prose_extension(name) or _CODE.search(name):
        return True
    return any(path.endswith(ending) for path in known)


def _without_name(code: str, name: str, before: str | None) -> str:
    """Drops a first line that only says which file this is, unless the file has that line."""
    first, _, rest = code.partition("\n")
    comment = _NAME_IN_COMMENT.match(first[:300])
    is_label = comment is not None and comment[1].removeprefix("./") == name and not has_prose_extension(name)
    return rest if is_label and first.strip() not in (before or "")[:500] else code


def _second_file(code: str, before: str, path: str, known: Collection[str]) -> str | None:
    """Another file of the repository that a new, unindented comment in the block names."""
    for line in code.split("\n")[1:] if _CODE.search(path) else ():
        comment = None if line[:1].isspace() else _NAME_IN_COMMENT.match(line[:300])
        name = comment[1] if comment else ""
        if "." in name and name != path and name in known and line not in before:
            return name
    return None
