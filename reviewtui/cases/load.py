"""Every case under cases/, with all of their problems."""

import time
from collections import defaultdict
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.cases.images import ImageFinder
from reviewtui.cases.model import Case
from reviewtui.cases.parse import clean_name, parse_case
from reviewtui.cases.yaml_tree import Fields, parse
from reviewtui.errors import InputError, Problem, did_you_mean
from reviewtui.files.cache import Index, settled_stamp
from reviewtui.files.names import files_under
from reviewtui.text import MB, read_text

MAX_CASE_BYTES = 5 * MB
_SUFFIXES = (".yaml", ".yml")


class CaseFile(Struct, frozen=True, array_like=True, gc=False):
    case: Case | None
    problems: tuple[Problem, ...] = ()


class Catalogue(Struct):
    cases: dict[str, Case]
    problems: list[Problem]
    stamps: dict[str, int]  # By id; changes when the case's file or one of its images does.


def category_key(name: str) -> str:
    return clean_name(name).casefold()


def read_case(source: str, where: str, default_id: str, default_category: str) -> CaseFile:
    root = parse(source, where)
    if root is None:
        return CaseFile(None, (Problem(where, "the file is empty, so it is no case yet.", warning=True),))
    fields = Fields(where)
    case = parse_case(root, fields, default_id, default_category)
    return CaseFile(None if fields.failed else case, tuple(fields.problems))


def load_cases(root: Path) -> Catalogue:
    def read(relative: str) -> CaseFile:
        path = Path(relative)
        folder = path.parts[1] if len(path.parts) > 2 else "general"
        try:
            return read_case(read_text(root / path, MAX_CASE_BYTES, relative), relative, path.stem, folder)
        except InputError as error:
            return CaseFile(None, (error.problem,))

    catalogue = Catalogue({}, [], {})
    index, images = Index(root, "cases", CaseFile), ImageFinder(root)
    skip, now = len(str(root / "cases")) - len("cases"), time.time_ns()
    files = files_under(root / "cases", catalogue.problems, root, _SUFFIXES)
    for entry in files if (root / "cases").is_dir() else ():
        if not entry.name.lower().endswith(_SUFFIXES):
            if entry.name.lower().endswith((".yaml.txt", ".yml.txt")):
                catalogue.problems.append(
                    Problem(entry.path[skip:], "this is not read. Take '.txt' off its name.", warning=True)
                )
            continue
        try:
            current = settled_stamp(entry.stat(), now)
        except OSError:
            current = now
        found = index.get(entry.path[skip:], current, read)
        catalogue.problems += found.problems
        if (case := found.case) is None:
            continue
        if case.images:
            case, faults = images.attach(case)
            catalogue.problems += faults
            if faults:
                continue
            current = hash((current, *(int(image.hash, 16) for image in case.images)))
        if other := catalogue.cases.get(case.id):
            message = f"the id '{case.id}' is also used by {other.path}. Give one of them another id."
            catalogue.problems.append(Problem(case.path, message))
        else:
            catalogue.cases[case.id], catalogue.stamps[case.id] = case, current
    index.save()
    images.save()
    _unify_categories(catalogue.cases)
    catalogue.problems += _contested_ids(catalogue.cases)
    catalogue.problems += _link_variants(catalogue.cases)
    return catalogue


def _unify_categories(cases: dict[str, Case]) -> None:
    spellings = defaultdict(list)
    for name in {case.category for case in cases.values()}:
        spellings[category_key(name)].append(name)
    chosen = {name: max(names) for names in spellings.values() for name in names}
    for case in cases.values():
        if chosen[case.category] != case.category:
            cases[case.id] = replace(case, category=chosen[case.category])


def _link_variants(cases: dict[str, Case]) -> list[Problem]:
    """Points each variant at its first original, under today's id."""
    variants, problems = [case for case in cases.values() if case.variant_of], []
    by_id = {each: case for case in cases.values() for each in case.ids} if variants else {}
    for case in variants:
        original, seen = case, set()
        while original.variant_of in by_id and original.id not in seen:
            seen.add(original.id)
            original = by_id[original.variant_of or ""]
        if original.id in seen:
            problems.append(
                Problem(case.path, "'variant_of' leads in a circle. Name a case that is no variant.")
            )
        elif missing := original.variant_of:
            hint = did_you_mean(missing, by_id) if len(problems) < 20 else ""
            problems.append(
                Problem(case.path, f"'variant_of' names '{missing}', which is no case.{hint}", warning=True)
            )
        elif original.category != case.category:
            message = f"its original is in the category '{original.category}', so the two are not compared."
            problems.append(Problem(case.path, message, warning=True))
        cases[case.id] = replace(case, variant_of=original.variant_of or original.id)
    return problems


def _contested_ids(cases: dict[str, Case]) -> list[Problem]:
    owners, problems = dict(cases), []
    for case in cases.values():
        for earlier in case.was:
            if (owner := owners.setdefault(earlier, case)) is not case:
                message = f"'was: {earlier}' names an id that {owner.path} also claims. Remove one."
                problems.append(Problem(case.path, message))
    return problems
