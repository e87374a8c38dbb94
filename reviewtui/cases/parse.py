"""One case file's tree to a Case."""

import re
import unicodedata
from pathlib import PurePosixPath

from reviewtui.cases.model import DEFAULT_TIMEOUT, Case, Check, Criterion
from reviewtui.fields import Fields, key_name
from reviewtui.yamltree import Node

MAX_NAME = 200
CASE_KEYS = ("id", "category", "prompt", "system", "follow_ups", "reference", "was", "checks")
CHECKS_KEYS = ("mechanical", "files", "by_eye")
CHECK_KEYS = ("run", "name", "timeout", "block", "weight")
CRITERION_KEYS = ("text", "weight", "was")
BLOCKS = ("longest", "first", "last", "all")


def clean_name(text: str) -> str:
    """Ids, categories and model names compare equal however a system composes their accents."""
    return unicodedata.normalize("NFC", text.strip())


def name_fault(name: str) -> str | None:
    if not name:
        return "is empty"
    if len(name) > MAX_NAME:
        return f"is longer than {MAX_NAME} characters"
    if re.search("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", name):
        return "holds a line break or another control character"
    return None


def parse_case(root: Node, fields: Fields, default_id: str, default_category: str) -> Case:
    """The case is only valid if `fields` has not failed."""
    top = fields.mapping(root, "a case", (*CASE_KEYS, *CHECKS_KEYS), lenient=True)
    for misplaced in top.keys() & CHECKS_KEYS:
        fields.complain(
            top[misplaced], f"'{misplaced}' is ignored here. Indent it under 'checks'.", warning=True
        )
    prompt = fields.text(top["prompt"], "'prompt'") if "prompt" in top else ""
    if not prompt.strip() and root.pairs is not None and top.get("prompt", Node(0, "")).text is not None:
        fields.complain(
            top.get("prompt", root), "the case has no prompt. Add 'prompt: |' and the text below it."
        )
    checks = fields.mapping(top.get("checks"), "'checks'", CHECKS_KEYS)
    return Case(
        id=_name(fields, top.get("id"), root, "the id", default_id),
        category=_name(fields, top.get("category"), root, "the category", default_category),
        prompt=prompt,
        system=fields.optional_text(top.get("system"), "'system'") or None,
        follow_ups=fields.texts(top.get("follow_ups"), "a follow-up"),
        reference=fields.optional_text(top.get("reference"), "'reference'") or None,
        was=tuple(map(clean_name, fields.texts(top.get("was"), "'was'"))),
        checks=tuple(_check(fields, node) for node in fields.one_or_many(checks.get("mechanical"))),
        check_files=_files(fields, checks.get("files")),
        by_eye=_criteria(fields, checks.get("by_eye")),
        path=fields.where,
    )


def _name(fields: Fields, node: Node | None, root: Node, what: str, default: str) -> str:
    name = clean_name(fields.text(node, what) if node else "") or clean_name(default)
    if fault := name_fault(name):
        fields.complain(node or root, f"{what} {fault}.")
    return name


def _is_sentence(node: Node, keys: tuple[str, ...]) -> bool:
    """Whether a mapping is really unquoted text with a colon in it."""
    if node.pairs is None:
        return True
    return len(node.pairs) == 1 and key_name(node.pairs[0][0].text or "") not in keys


def _weight(fields: Fields, node: Node | None) -> float:
    weight = fields.number(node, "'weight'", 0, 1_000_000, "%")
    return 1.0 if weight is None else weight


def _check(fields: Fields, node: Node) -> Check:
    # A single word before the colon is a misspelt key; a command has spaces there.
    if _is_sentence(node, CHECK_KEYS) and not (node.pairs and " " not in (node.pairs[0][0].text or "")):
        check = Check("run", fields.sentence(node, "a check"))
    else:
        known_problems = len(fields.problems)
        given = fields.mapping(node, "a check", CHECK_KEYS)
        check = Check(
            "run",
            fields.sentence(given["run"], "'run'") if "run" in given else "",
            name=fields.optional_text(given.get("name"), "'name'") or None,
            timeout=fields.number(given.get("timeout"), "'timeout'", 0.01, 3600, "s") or DEFAULT_TIMEOUT,
            block=fields.choice(given.get("block"), "'block'", BLOCKS) or "longest",
            weight=_weight(fields, given.get("weight")),
        )
        if len(fields.problems) > known_problems:
            return check
    if not check.value.strip() or "\0" in check.value:
        fields.complain(node, "the check has no usable command. Add 'run: COMMAND'.")
    return check


def _criteria(fields: Fields, parent: Node | None) -> tuple[Criterion, ...]:
    criteria: dict[str, Criterion] = {}
    for node in fields.one_or_many(parent):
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


def _files(fields: Fields, node: Node | None) -> dict[str, str]:
    files = {}
    for name, (key, value) in fields.named(node, "'files'").items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or re.search(r"[\\\0:]", name):
            fields.complain(key, f"the file '{name}' would be outside its folder. Use a plain relative name.")
        files[name] = fields.text(value, f"the file '{name}'")
    return files
