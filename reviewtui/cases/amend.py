"""Changes a case's file from the review, keeping its comments, order and layout."""

import codecs
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from reviewtui.cases import splice
from reviewtui.cases.load import MAX_CASE_BYTES, read_case
from reviewtui.cases.model import Case, Criterion
from reviewtui.cases.parse import CRITERION_KEYS
from reviewtui.cases.yaml_tree import Fields, Node, key_name, parse
from reviewtui.errors import InputError, UserError
from reviewtui.files.atomic import replacing
from reviewtui.files.bounds import require_inside
from reviewtui.text import read_text

_BY_HAND = "Make the change in the file itself."


class Amendment(NamedTuple):
    root: Path
    path: str
    before: bytes
    after: bytes

    def reversed(self) -> "Amendment":
        return self._replace(before=self.after, after=self.before)


def added(root: Path, case: Case, text: str) -> Amendment:
    """The change that adds a criterion. A case that had only the default one keeps that too."""
    with suppress(InputError):
        source = read_text(root / case.path, MAX_CASE_BYTES)
        # Another review may have just added one of its own.
        now = read_case(source, case.path, case.id, case.category).case
        if now and set(case.criteria) < set(now.criteria):
            case = replace(case, by_eye=now.by_eye)
    _require_new(case, text)
    texts = [each.text for each in case.criteria if each not in case.by_eye] + [text]
    return _amendment(
        root, case, lambda source: _add(source, texts), by_eye=(*case.criteria, Criterion(text))
    )


def reworded(root: Path, case: Case, old: str, new: str, *, marks_hold: bool) -> Amendment:
    """The change that rewords a criterion. Only if its marks hold does it keep its earlier wordings."""
    _require_new(case, new)
    index = [each.text for each in case.criteria].index(old)
    before = case.criteria[index]
    was = tuple(each for each in (*before.was, old) if each != new) if marks_hold else ()
    criteria = (*case.criteria[:index], replace(before, text=new, was=was), *case.criteria[index + 1 :])

    def change(source: str) -> str:
        source = source if case.by_eye else _add(source, [old])
        source = _with_text(source, index, new, as_mapping=bool(was))
        return source if was == before.was else _with_was(source, index, before.was, was)

    return _amendment(root, case, change, by_eye=criteria)


def keeping_answers(root: Path, case: Case, wordings: Sequence[str]) -> Amendment:
    """The change that keeps the answers to these earlier wordings of the prompt, and to no others."""

    def change(source: str) -> str:
        top = parse(source, "")
        assert top
        if "prompt_was" not in _pairs(top):
            return change(splice.with_key(source, top, "prompt_was"))
        return splice.replaced_value(source, *_pairs(top)["prompt_was"], f"[{', '.join(wordings)}]")

    return _amendment(root, case, change, prompt_was=tuple(wordings))


def waiving(root: Path, case: Case, tests: Sequence[str]) -> Amendment:
    """The change that takes these tests off the list for every model."""
    return _amendment(root, case, lambda source: _add(source, [*tests], "waive"), waive=(*case.waive, *tests))


def write(amendments: Sequence[Amendment]) -> None:
    """Writes every file whole, or leaves all as they were. The caller holds the cases' lock."""
    done: list[Amendment] = []
    try:
        for each in amendments:
            _write(each)
            done.append(each)
    except UserError:
        for each in done:
            _write(each.reversed())
        raise


def _write(change: Amendment) -> None:
    require_inside(change.root, change.root / change.path)
    path = (change.root / change.path).resolve()
    try:
        if path.read_bytes() != change.before:
            raise UserError(f"Not saved: {change.path} has changed on disk.", _BY_HAND)
        if not os.access(path, os.W_OK):
            raise UserError(f"Not saved: {change.path} is read-only.")
        with replacing(path) as partial, partial.open("wb") as file:
            file.write(change.after)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise UserError(f"Not saved: {change.path} cannot be written: {error.strerror}.") from None


def _require_new(case: Case, text: str) -> None:
    if any(each.text == text for each in case.criteria):
        raise UserError(f"The case '{case.id}' has that criterion already.")


def _amendment(root: Path, case: Case, change: Callable[[str], str], **wanted: object) -> Amendment:
    """Makes the change, and proves by reading it back that it changes nothing else."""

    def read(source: str) -> Case | None:
        try:
            found = read_case(source, case.path, case.id, case.category).case
        except InputError:
            return None
        return found and replace(found, images=tuple(replace(each, line=0) for each in found.images))

    read_text(root / case.path, MAX_CASE_BYTES, case.path)  # Raises if it is too large, or not UTF-8.
    before = (root / case.path).read_bytes()
    source = before.decode("utf-8-sig")
    if (on_disk := read(source)) is None or (on_disk.id, on_disk.criteria) != (case.id, case.criteria):
        raise UserError(f"Not saved: {case.path} has changed on disk.", _BY_HAND)
    try:
        changed = change(source)
    except (InputError, LookupError):
        changed = ""
    if read(changed) != replace(on_disk, **wanted):
        raise UserError(f"Not saved: {case.path} is laid out in a way that cannot be kept.", _BY_HAND)
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    return Amendment(root, case.path, before, mark + changed.encode())


def _pairs(node: Node | None) -> dict[str, tuple[Node, Node]]:
    return {key_name(key.text or ""): (key, value) for key, value in (node.pairs if node else None) or ()}


def _add(source: str, texts: list[str], name: str = "by_eye") -> str:
    """Adds to a list under `checks`. Each step makes one missing level, and then reads the source again."""
    top = parse(source, "")
    assert top
    if "checks" not in _pairs(top):
        return _add(splice.with_key(source, top, "checks"), texts, name)
    key, checks = _pairs(top)["checks"]
    if checks.is_null and (top.flow or checks.text):
        return _add(splice.replaced(source, checks, "{}"), texts, name)
    if checks.is_null:
        indent = splice.column(source, key) + 2
        return _add(splice.with_lines_after(source, checks, [f"{name}:"], indent), texts, name)
    if name not in _pairs(checks):
        return _add(splice.with_key(source, checks, name), texts, name)
    return splice.with_texts(source, *_pairs(checks)[name], texts, flow=checks.flow)


def _criterion(source: str, index: int) -> tuple[Node, bool]:
    """A criterion's node, and whether a block mapping could not stand in its place."""
    checks = _pairs(parse(source, ""))["checks"][1]
    listed = _pairs(checks)["by_eye"][1]
    return Fields("").one_or_many(listed)[index], listed.flow or listed.items is None


def _with_text(source: str, index: int, text: str, *, as_mapping: bool) -> str:
    node, inline = _criterion(source, index)
    if _pairs(node).keys() & CRITERION_KEYS:
        return splice.replaced(source, _pairs(node)["text"][1], splice.scalar(text, flow=node.flow))
    value = splice.scalar(text, flow=inline)
    return splice.replaced(
        source, node, value if not as_mapping else f"{{text: {value}}}" if inline else f"text: {value}"
    )


def _with_was(source: str, index: int, before: tuple[str, ...], was: tuple[str, ...]) -> str:
    node, _ = _criterion(source, index)
    if "was" not in _pairs(node):
        source = splice.with_key(source, node, "was")
        node, _ = _criterion(source, index)
    key, value = _pairs(node)["was"]
    if before and was[: len(before)] == before:
        return splice.with_texts(source, key, value, list(was[len(before) :]), flow=node.flow)
    listed = f"[{', '.join(splice.scalar(each, flow=True) for each in was)}]"
    text = splice.scalar(was[0], flow=node.flow) if len(was) == 1 else listed
    return splice.replaced_value(source, key, value, text)
