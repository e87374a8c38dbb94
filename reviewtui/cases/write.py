"""Writes a Case as the data of its file, and as a new YAML file."""

import os
import re
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import yaml

from reviewtui.cases.model import Case, Check, Criterion
from reviewtui.cases.shared import Shared
from reviewtui.files.atomic import replacing
from reviewtui.files.bounds import require_inside
from reviewtui.files.names import portable_name

_fields = cache(msgspec.structs.fields)
# libyaml turns code with a tab, a trailing space or an emoji into one quoted line, and the writer in Python
# is ten times slower. So these pass through it in disguise: as their number between two private-use marks.
_MARK = "\ue000"
_ESCAPED_BY_LIBYAML = re.compile(f"[{_MARK}\U00010000-\U0001fbff\U00020000-\U000323af]")
_DISGUISED = re.compile(f"{_MARK}([0-9]*){_MARK}")


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    pass


def _disguise(character: str) -> str:
    return f"{_MARK}{ord(character)}{_MARK}"


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    # YAML cannot hold a lone surrogate, and would turn other line breaks in a block into newlines.
    text = text.encode("utf-8", "replace").decode()
    style = '"' if any(sign in text for sign in "\x85\u2028\u2029") else "|" if "\n" in text else None
    is_block = style == "|" and text[0] != "\t" and text.replace("\t", "").replace("\n", "").isprintable()
    text = _ESCAPED_BY_LIBYAML.sub(lambda match: _disguise(match[0]), text)
    if is_block:
        # A trailing space stays, with nothing in disguise after it: the block's header depends on it.
        nothing = _MARK * 2
        text = text.replace("\t", _disguise("\t")).replace(" \n", f" {nothing}\n")
        text += nothing * text.endswith(" ")
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(tuple, yaml.SafeDumper.represent_list)


def to_yaml(data: object) -> str:
    written = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)
    return _DISGUISED.sub(lambda match: chr(int(match[1])) if match[1] else "", written)


def _given(struct: msgspec.Struct) -> dict[str, Any]:
    """A struct's fields, without those at their defaults, which msgspec knows only by identity."""
    defaults = {field.name: field.default for field in _fields(type(struct))}
    return {name: value for name, value in msgspec.to_builtins(struct).items() if value != defaults[name]}


def _check_data(check: Check) -> Any:
    data = _given(check)
    if data.pop("asks_default_timeout", False) or "timeout" in data:
        data["timeout"] = check.timeout if check.timeout % 1 else int(check.timeout)
    data = {data.pop("kind"): data.pop("value"), **data}
    return check.value if list(data) == ["run"] else data


def _criterion_data(criterion: Criterion) -> Any:
    data = _given(criterion)
    return criterion.text if len(data) == 1 else data


def case_data(case: Case) -> dict[str, Any]:
    """The fields of the case's file. Its images' paths are relative to the workspace."""
    data = _given(case)
    if case.images:
        data["images"] = [image.path for image in case.images]
    if case.repo:
        data["repo"] = _given(case.repo)
    if case.tools:
        data["tools"] = [_given(tool) for tool in case.tools]
    for internal in ("checks", "check_files", "by_eye", "waive", "path"):
        data.pop(internal, None)
    checks = {
        "mechanical": [_check_data(check) for check in case.checks],
        "files": case.check_files,
        "by_eye": [_criterion_data(criterion) for criterion in case.by_eye],
        "waive": case.waive,
    }
    if given := {name: value for name, value in checks.items() if value}:
        data["checks"] = given
    return data


def shared_data(shared: Shared) -> dict[str, Any]:
    """The keys that it has under its category in reviewtui.yaml."""
    data = {"by_eye": list(map(_criterion_data, shared.by_eye)), "system": shared.system}
    return {name: value for name, value in data.items() if value}


def create_case_file(root: Path, case: Case, heading: str = "", folder: Path | None = None) -> Path:
    """Writes the case under cases/, never over another file. The caller holds the cases' lock."""
    folder = folder or root / "cases" / portable_name(case.category)
    name = portable_name(case.id)
    candidates = (folder / (f"{name}-{number}.yaml" if number > 1 else f"{name}.yaml") for number in count(1))
    path = next(path for path in candidates if not os.path.lexists(path))
    require_inside(root, path)
    data = case_data(case)
    if case.images:
        data["images"] = [Path(os.path.relpath(root / each, folder)).as_posix() for each in data["images"]]
    with replacing(path) as aside:
        aside.write_text(heading + to_yaml(data), encoding="utf-8")
    return path
