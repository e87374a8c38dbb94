"""Turns one case file's YAML tree into a Case, and lists what is wrong with it."""

import re
import unicodedata
from pathlib import PurePosixPath
from typing import Any

from reviewtui.cases.model import (
    BUILT_IN,
    DEFAULT_MAX_STEPS,
    DEFAULT_TIMEOUT,
    Case,
    Check,
    Criterion,
    Image,
    Repo,
    Tool,
)
from reviewtui.cases.yaml_tree import Fields, Node, key_name
from reviewtui.errors import UserError

# Checks and criteria.

_COMMON_OPTIONS = ("name", "weight", "timeout")
# Each kind of check that a case may have, with its own options.
_KINDS = {
    "run": ("block", "expect"),
    **{name: kind.options for name, kind in BUILT_IN.items() if kind.in_cases},
}
_OPTIONS = tuple(
    dict.fromkeys(option for options in (_COMMON_OPTIONS, *_KINDS.values()) for option in options)
)
CRITERION_KEYS = ("text", "weight", "was")
_VALUES = ("choice", "number", "expression")
_BLOCKS = ("longest", "first", "last", "all")
_TOLERANCE = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?(?![\d,.]).{0,40}")


def _is_sentence(node: Node, keys: tuple[str, ...]) -> bool:
    """Whether a mapping is really unquoted text with a colon in it."""
    if node.pairs is None:
        return True
    return len(node.pairs) == 1 and key_name(node.pairs[0][0].text or "") not in keys


def _weight(fields: Fields, node: Node | None) -> float:
    weight = fields.number(node, "'weight'", 0, 1_000_000, "%")
    return 1.0 if weight is None else weight


def _timeout_of(fields: Fields, node: Node | None) -> float:
    return fields.number(node, "'timeout'", 0.01, 3600, "s") or DEFAULT_TIMEOUT


def _parse_check(fields: Fields, node: Node) -> Check:
    known_problems, keys = len(fields.problems), (*_KINDS, *_OPTIONS)
    # A single word before the colon is a misspelt key; a command has spaces there.
    is_bare = _is_sentence(node, keys) and not (node.pairs and " " not in (node.pairs[0][0].text or ""))
    given = {"run": node} if is_bare else fields.mapping(node, "a check", keys)
    kind, *others = [kind for kind in _KINDS if kind in given] or ["run"]
    # YAML takes an unquoted `[0, 1]` or `{1, 2}` for a collection.
    read = fields.sentence if kind == "run" else fields.bracketed if kind in _VALUES else fields.text
    options: dict[str, Any] = {
        name: fields.stripped(given, name) or None for name in ("field", "tolerance", "expect")
    }
    timeout = _timeout_of(fields, given.get("timeout"))
    check = Check(
        kind,
        read(given[kind], "a check" if is_bare else f"'{kind}'") if kind in given else "",
        name=fields.optional_text(given.get("name"), "'name'") or None,
        timeout=timeout,
        asks_default_timeout=kind != "run" and "timeout" in given and timeout == DEFAULT_TIMEOUT,
        block=fields.choice(given.get("block"), "'block'", _BLOCKS) or "",
        weight=_weight(fields, given.get("weight")),
        **options,
    )
    if others:
        fields.complain(
            node, f"one check cannot be both '{kind}' and '{others[0]}'. Start a new item with '- '."
        )
    elif len(fields.problems) == known_problems and (fault := _fault(check, set(given) - {kind})):
        fields.complain(node, fault)
    return check


def _fault(check: Check, options: set[str]) -> str | None:
    if check.kind == "run" and (not check.value.strip() or "\0" in check.value):
        return (
            f"the check has no usable command. Add 'run: COMMAND', or one of {', '.join(list(_KINDS)[1:])}."
        )
    if not check.value.strip():
        return f"'{check.kind}' has no value."
    if foreign := sorted(options - {*_COMMON_OPTIONS, *_KINDS[check.kind]}):
        return f"'{foreign[0]}' has no meaning in a '{check.kind}' check. Remove it."
    if check.tolerance and not _TOLERANCE.fullmatch(check.tolerance.lstrip("±+-/ ")):
        return (
            f"'tolerance' must be a share such as '1%' or an amount such as '0.05', not '{check.tolerance}'."
        )
    if check.kind in BUILT_IN and (longest := BUILT_IN[check.kind].longest) and len(check.value) > longest:
        return f"'{check.kind}' is longer than {longest} characters."
    try:
        re.compile(check.value if check.kind == "matches" else "")
    except (re.error, RecursionError, OverflowError) as error:
        return f"'matches' is not a regular expression: {error}."
    return None


def parse_criteria(fields: Fields, parent: Node | None) -> tuple[Criterion, ...]:
    criteria: dict[str, Criterion] = {}
    for node in fields.one_or_many(parent):
        fields.warn_if_cut_by_comment(node)
        if _is_sentence(node, CRITERION_KEYS):
            criterion = Criterion(fields.sentence(node, "a criterion").strip())
        else:
            given = fields.mapping(node, "a criterion", CRITERION_KEYS)
            criterion = Criterion(
                fields.sentence(given["text"], "'text'").strip() if "text" in given else "",
                _weight(fields, given.get("weight")),
                tuple(text.strip() for text in fields.texts(given.get("was"), "'was'")),
            )
        if not criterion.text:
            fields.complain(node, "the criterion has no text. Add 'text: …'.")
        elif criterion.text in criteria:
            fields.complain(node, f"the criterion '{criterion.text}' is listed twice. Keep one.")
        criteria[criterion.text] = criterion
    return tuple(criteria.values())


# The case as a whole.

MAX_NAME = 200
MAX_IMAGES = 20
CASE_KEYS = (
    *("id", "category", "prompt", "system", "follow_ups", "reference", "was", "checks"),
    *("level", "variant_of", "variant", "reference_steps", "tools", "files", "max_steps", "repo", "images"),
    *("retired", "prompt_was", "written_by", "kept"),
)
_CHECKS_KEYS = ("mechanical", "files", "by_eye", "waive")
# Losing one of these changes what is asked or what passes, so a slip in its name is an error.
_DECISIVE_KEYS = (
    *("system", "follow_ups", "images", "tools", "repo", "category", "variant_of", "retired"),
    *("checks", "mechanical", "by_eye"),
)
_UNDER_CHECKS = {
    **dict.fromkeys(("mechanical", "by_eye", "waive"), "Indent it under 'checks'."),
    "criteria": "Call it 'by_eye', and indent it under 'checks'.",
}
_VARIANTS = ("numbers", "wording")


def clean_name(text: str) -> str:
    """A name in the one form that compares equal however a system composes its accents."""
    return unicodedata.normalize("NFC", text.strip())


def name_fault(name: str) -> str | None:
    if not name:
        return "is empty"
    if len(name) > MAX_NAME:
        return f"is longer than {MAX_NAME} characters"
    if re.search("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", name):
        return "holds a line break or another control character"
    return None


def valid_name(typed: str, what: str) -> str:
    if fault := name_fault(name := clean_name(typed)):
        raise UserError(f"{what} {fault}.")
    return name


def parse_case(root: Node, fields: Fields, default_id: str, default_category: str) -> Case:
    """The case that a file's tree describes. It is valid only if `fields` has not failed."""
    top = fields.mapping(root, "a case", CASE_KEYS, decisive=_DECISIVE_KEYS, elsewhere=_UNDER_CHECKS)
    prompt = fields.text(top["prompt"], "'prompt'") if "prompt" in top else ""
    if not prompt.strip() and root.pairs is not None and top.get("prompt", Node(0, "")).text is not None:
        fields.complain(
            top.get("prompt", root), "the case has no prompt. Add 'prompt: |' and the text below it."
        )
    checks = fields.mapping(top.get("checks"), "'checks'", _CHECKS_KEYS)
    if "files" in top and "tools" not in top:
        message = "'files' here is for tools. For checks, indent it under 'checks'."
        fields.complain(top["files"], message, warning="mechanical" not in checks)
    follow_ups = fields.one_or_many(top.get("follow_ups"))
    for sentence in (*map(top.get, ("prompt", "system", "reference")), *follow_ups):
        fields.warn_if_cut_by_comment(sentence)
    variant_of, variant = _variant(fields, top)
    return Case(
        id=_name(fields, top.get("id"), root, "the id", default_id),
        category=_name(fields, top.get("category"), root, "the category", default_category),
        prompt=prompt,
        system=fields.optional_text(top.get("system"), "'system'"),
        follow_ups=fields.texts(top.get("follow_ups"), "a follow-up"),
        reference=fields.optional_text(top.get("reference"), "'reference'") or None,
        was=tuple(map(clean_name, fields.texts(top.get("was"), "'was'"))),
        checks=tuple(_parse_check(fields, node) for node in fields.one_or_many(checks.get("mechanical"))),
        check_files=_files(fields, checks.get("files")),
        by_eye=parse_criteria(fields, checks.get("by_eye")),
        path=fields.where,
        level=clean_name(fields.stripped(top, "level")) or None,
        variant_of=variant_of,
        variant=variant,
        reference_steps=fields.whole_number(top.get("reference_steps"), "'reference_steps'", 0, 10_000),
        tools=_tools(fields, top.get("tools")),
        files=_files(fields, top.get("files")),
        max_steps=fields.whole_number(top.get("max_steps"), "'max_steps'", 1, 1000) or DEFAULT_MAX_STEPS,
        repo=_repo(fields, top.get("repo")),
        images=_images(fields, top.get("images")),
        retired=fields.switch(top.get("retired"), "'retired'", default=False),
        prompt_was=_hashes(fields, top.get("prompt_was")),
        waive=tuple(name.strip() for name in fields.texts(checks.get("waive"), "a waived test")),
        written_by=fields.stripped(top, "written_by") or None,
        kept=fields.switch(top.get("kept"), "'kept'", default=False),
    )


def _hashes(fields: Fields, parent: Node | None) -> tuple[str, ...]:
    hashes = tuple(text.strip().lower() for text in fields.texts(parent, "'prompt_was'"))
    if parent and not all(re.fullmatch("[0-9a-f]{16}", each) for each in hashes):
        fields.complain(
            parent,
            "'prompt_was' takes a wording's hash, not its text. "
            "Take it out, and 'reviewtui status' gives the line.",
        )
    return hashes


def _name(fields: Fields, node: Node | None, root: Node, what: str, default: str) -> str:
    name = clean_name(fields.text(node, what) if node else "") or clean_name(default)
    if fault := name_fault(name):
        fields.complain(node or root, f"{what} {fault}.")
    return name


def _variant(fields: Fields, top: dict[str, Node]) -> tuple[str | None, str | None]:
    original = clean_name(fields.stripped(top, "variant_of")) or None
    kind = fields.choice(top.get("variant"), "'variant'", _VARIANTS)
    if original and ("variant" not in top or top["variant"].is_null):
        fields.complain(top["variant_of"], "say what differs with 'variant: numbers' or 'variant: wording'.")
    if kind and not original:
        fields.complain(top["variant"], "name the original case with 'variant_of'.")
    return original, kind


def _tools(fields: Fields, parent: Node | None) -> tuple[Tool, ...]:
    tools: dict[str, Tool] = {}
    for node in fields.one_or_many(parent):
        given = fields.mapping(node, "a tool", Tool.__struct_fields__)
        tool = Tool(
            name=fields.stripped(given, "name"),
            description=fields.optional_text(given.get("description"), "'description'") or "",
            parameters=fields.json_object(given.get("parameters"), "'parameters'"),
            run=fields.sentence(given["run"], "'run'") if "run" in given else "",
            timeout=_timeout_of(fields, given.get("timeout")),
            returns=fields.json_object(given.get("returns"), "'returns'"),
        )
        if fault := name_fault(tool.name) or (tool.name in tools and "is given twice"):
            fields.complain(node, f"the tool's 'name' {fault}.")
        if "\0" in tool.run:
            fields.complain(node, "the tool's command holds a NUL character.")
        tools[tool.name] = tool
    return tuple(tools.values())


def _repo(fields: Fields, node: Node | None) -> Repo | None:
    if node is None or node.is_null:
        return None
    given = fields.mapping(node, "'repo'", Repo.__struct_fields__, decisive=("dir", "setup", "show"))
    path, base, fix = (fields.stripped(given, key) for key in ("path", "base", "fix"))
    tests, show = (_paths_inside(fields, given.get(key), key) for key in ("tests", "show"))
    folder = str(PurePosixPath(fields.stripped(given, "dir")))
    setup = fields.sentence(given["setup"], "'setup'").strip() if "setup" in given else ""
    if node.pairs is not None and not (path and base):
        fields.complain(node, "'repo' needs the clone's 'path', and the commit to start from as 'base'.")
    if re.search("[\0\n]", path + base + fix + folder) or "\0" in setup:
        fields.complain(node, "'repo' holds a line break or a NUL character.")
    if tests and not fix:
        fields.complain(
            given["tests"], "'tests' are taken from 'fix'. Name that commit, or use 'checks.files'."
        )
    if _leads_out(folder):
        fields.complain(given["dir"], f"give 'dir' as a folder inside the repository, not '{folder}'.")
    folder = "" if folder == "." else folder
    return Repo(path, base, fix or None, tests, folder, setup, show if "show" in given else None)


def _leads_out(path: str) -> bool:
    return path.startswith("/") or ".." in path.split("/")


def _paths_inside(fields: Fields, node: Node | None, key: str) -> tuple[str, ...]:
    paths = tuple(str(PurePosixPath(name)) for name in fields.texts(node, f"a path in '{key}'"))
    for name in paths:
        if node and (name == "." or _leads_out(name)):
            fields.complain(node, f"give '{name}' in '{key}' as a path inside the repository.")
    return paths


def _images(fields: Fields, parent: Node | None) -> tuple[Image, ...]:
    nodes = fields.one_or_many(parent)
    if len(nodes) > MAX_IMAGES:
        fields.complain(nodes[MAX_IMAGES], f"a case can have at most {MAX_IMAGES} images.")
    images = tuple(Image(fields.text(node, "an image's path").strip(), node.line) for node in nodes)
    for node, image in zip(nodes, images, strict=True):
        if re.match(r"(?i)https?://|data:", image.path):
            fields.complain(node, "an image is a file, not an address. Save it beside the case.")
        elif re.search("[\x00-\x1f\ud800-\udfff]", image.path):
            fields.complain(node, "an image's path holds a control character. Give one path in each item.")
    return images


def _files(fields: Fields, node: Node | None) -> dict[str, str]:
    files = {}
    for name, (key, value) in fields.named(node, "'files'").items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or re.search(r"[\\\0:]", name):
            fields.complain(key, f"the file '{name}' would be outside its folder. Use a plain relative name.")
        files[name] = fields.text(value, f"the file '{name}'")
    return files
