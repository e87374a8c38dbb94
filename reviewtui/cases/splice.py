"""Small changes to YAML source that leave every other character as it was typed.

Each function takes the source and a node parsed from it, and returns the new source.
"""

import re

import yaml

from reviewtui.cases.yaml_tree import Node

_PLAIN = re.compile(
    r"(?!null\Z|true\Z|false\Z|yes\Z|no\Z|on\Z|off\Z)[^\W\d_](?!.*(?:: |:\Z| #)).*(?<! )", re.I
)
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+(?:#.*\s+)*)*")


def scalar(text: str, *, flow: bool = False) -> str:
    """The text on one line, in quotes only where it needs them."""
    if text.isprintable() and _PLAIN.fullmatch(text) and not (flow and re.search(r"[][{},:?]", text)):
        return text
    return yaml.dump(text, default_style='"', allow_unicode=True, width=float("inf")).strip()


def newline_of(source: str) -> str:
    return "\r\n" if "\r\n" in source else "\n"


def _start(source: str, node: Node) -> int:
    """Where the node begins, after its anchor and tag."""
    properties = _PROPERTIES.match(source, *node.span)
    return properties.end() if properties else node.span[0]


def _end(source: str, node: Node) -> int:
    """Where it ends. A text under '|' would take the blank lines after it too."""
    return node.span[0] + len(source[node.span[0] : node.span[1]].rstrip())


def column(source: str, node: Node) -> int:
    start = _start(source, node)
    if node.items and not node.flow and source[start] != "-":
        # The parser starts a list that is not indented under its key after the dash.
        start = source.rfind("-", 0, start + 1)
    return start - source.rfind("\n", 0, start) - 1


def _typed(source: str, node: Node) -> str:
    return source[_start(source, node) : _end(source, node)]


def replaced(source: str, node: Node, text: str) -> str:
    start = _start(source, node)
    space = " " if source[start - 1 : start] == ":" else ""
    return _in_place_of(source, start, max(start, _end(source, node)), space + text)


def _in_place_of(source: str, start: int, end: int, text: str) -> str:
    """Puts the text there. Comments within that stretch move to lines of their own above it."""
    comments, position = [], start
    scalars = (each for each in yaml.scan(source) if isinstance(each, yaml.ScalarToken))
    for token in scalars if "#" in source[start:end] else ():
        assert token.start_mark and token.end_mark
        first, last = token.start_mark.index, token.end_mark.index
        if token.style in ("|", ">") and "\n" in source[first:last]:
            first = source.index("\n", first)  # Its header may have a comment.
        if position < last and position < end:
            comments += _COMMENT.findall(source, position, min(first, end))
            position = last
    comments += _COMMENT.findall(source, position, end)
    line_start = source.rfind("\n", 0, start) + 1
    before, newline = source[line_start:start], newline_of(source)
    indent = before[: len(before) - len(before.lstrip(" "))]
    above = "".join(f"{indent}{comment}{newline}" for comment in comments)
    return source[:line_start] + above + before + text + source[end:]


def replaced_value(source: str, key: Node, node: Node, text: str) -> str:
    """Puts text beside a key, in place of a value that may stand on the lines below it."""
    if node.line == key.line:
        return replaced(source, node, text)
    return _in_place_of(source, key.span[1], _end(source, node), f": {text}")


def with_lines_after(source: str, node: Node, lines: list[str], indent: int) -> str:
    """Adds lines below the node's last, which keeps its comment."""
    newline = newline_of(source)
    end = _end(source, node)
    rest = re.compile(r"[^\r\n]*").match(source, end)
    end = rest.end() if rest else end
    if _ends_with_kept_lines(source, node):
        end = len(source[: node.span[1]].removesuffix(newline))
    return source[:end] + "".join(newline + " " * indent + line for line in lines) + source[end:]


def _ends_with_kept_lines(source: str, node: Node) -> bool:
    while last := (node.items or [value for _, value in node.pairs or ()])[-1:]:
        node = last[0]
    return bool(re.match(r"[|>]\d?\+", _typed(source, node)))


def _in_brackets(source: str, node: Node, text: str) -> str:
    """Adds an item, or a 'key: value', at the end of a collection in brackets."""
    parts = [(each, each) for each in node.items or ()] or node.pairs
    if not parts:
        return source[: node.span[1] - 1] + text + source[node.span[1] - 1 :]
    first, last = parts[-1]
    end = _end(source, last)
    line_start = source.rfind("\n", 0, first.span[0]) + 1
    after = re.compile(r"( *,)?[ \t]*(?:#[^\r\n]*)?(?=[\r\n])").match(source, end)
    if source[line_start : first.span[0]].strip() or not after:
        return f"{source[:end]}, {text}{source[end:]}"
    # One item a line.
    longer = with_lines_after(source, last, [text + "," * bool(after[1])], first.span[0] - line_start)
    return longer if after[1] else f"{longer[:end]},{longer[end:]}"


def with_texts(source: str, key: Node, node: Node, texts: list[str], *, flow: bool) -> str:
    """Adds texts to a key's value: a list, a single item or nothing. `flow` is true within brackets."""
    if node.items is not None and node.flow:
        return _in_brackets(source, node, ", ".join(scalar(text, flow=True) for text in texts))
    lines, indent = [f"- {scalar(text)}" for text in texts], column(source, key) + 2
    if node.items:
        return with_lines_after(source, node, lines, column(source, node))
    if flow:
        items = [_typed(source, node)] * (not node.is_null) + [scalar(text, flow=True) for text in texts]
        return replaced(source, node, f"[{', '.join(items)}]")
    if node.is_null:
        longer = with_lines_after(source, node, lines, indent)
        return longer[: node.span[0]].rstrip(" ") + longer[node.span[1] :] if node.text else longer
    return _as_list(with_lines_after(source, node, lines, indent), key, node, indent)


def _as_list(source: str, key: Node, node: Node, indent: int) -> str:
    """Makes a key's single value the first item of a list below it."""
    newline, start = newline_of(source), _start(source, node)
    shift = indent + 2 - column(source, node) if node.line > key.line else 2
    value = re.sub(r"\n( *)(?=\S)", lambda at: "\n" + " " * (len(at[1]) + shift), _typed(source, node))
    return f"{source[:start].rstrip()}{newline}{' ' * indent}- {value}{source[_end(source, node) :]}"


def with_first_key(source: str, key: str) -> str:
    """Starts the mapping of a file that has nothing, or only comments."""
    newline = newline_of(source)
    return f"{source}{newline * bool(source.rpartition(newline)[2])}{key}:{newline}"


def with_key(source: str, mapping: Node, key: str) -> str:
    """Adds a key with no value at the end of a mapping."""
    if mapping.flow:
        return _in_brackets(source, mapping, f"{key}: null")
    return with_lines_after(source, mapping, [f"{key}:"], column(source, mapping))


def with_key_first(source: str, mapping: Node, key: str) -> str:
    """Adds a key with no value at the start of a mapping that is not in brackets."""
    start = _start(source, mapping)
    return f"{source[:start]}{key}:{newline_of(source)}{' ' * column(source, mapping)}{source[start:]}"
