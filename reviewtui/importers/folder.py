"""answers/<model>/<case id>.md"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from reviewtui.cases.model import UNKNOWN_PROMPT, Case
from reviewtui.cases.parse import clean_name, name_fault
from reviewtui.errors import InputError, Problem, UserError, did_you_mean
from reviewtui.filenames import rejoined
from reviewtui.importers.batch import Batch, Found, make_answer
from reviewtui.importers.layout_advice import advise
from reviewtui.records import MAX_ANSWER_BYTES
from reviewtui.text import read_text

SUFFIXES = (".md", ".txt")
_PAPERWORK = ("readme", "license", "licence", "notice", "changelog", "copying")
# Finding the nearest id reads every id, so a wrong folder would otherwise cost cases times files.
_MAX_SUGGESTIONS = 20


class AnswerFile(NamedTuple):
    path: Path
    model: str
    case_id: str
    repeat: int
    category: str | None = None


def is_paperwork(stem: str) -> bool:
    return stem.lower() in _PAPERWORK


def known_ids(batch: Batch) -> dict[str, str]:
    cases = (*batch.existing.values(), *(case for _, case in batch.cases.values()))
    return {earlier: case.id for case in cases for earlier in case.ids}


def holds_answers(files: Iterable[Path], batch: Batch) -> bool:
    """Whether these are answers, and not notes that lie beside another tool's results."""
    ids = known_ids(batch)
    names = (case_and_repeat(rejoined(path).stem, ids)[0] for path in files)
    return any(name in ids or (batch.options.create_cases and not is_paperwork(name)) for name in names)


def mention_strays(files: list[Path], batch: Batch) -> None:
    """Warns of a file that is named for a case, with no answer beside it: it may be meant as one."""
    ids = known_ids(batch)
    answered = {(path.parent, path.stem) for path in files if path.suffix.lower() in SUFFIXES}
    for path in files:
        if path.stem in ids and (path.parent, path.stem) not in answered and not path.name.endswith("~"):
            batch.warn(str(path), "this is passed over. If it is an answer, rename it to end in .md.")


def read_answer_files(root: Path, files: Iterable[Path], batch: Batch, *, quietly: bool = False) -> None:
    ids, cases, options = known_ids(batch), batch.existing, batch.options
    named, folders = [], set()
    for path in files:
        case_id, repeat = case_and_repeat(rejoined(path).stem, ids)
        if case_id not in ids and is_paperwork(case_id):
            continue
        folder = "/".join(rejoined(path.relative_to(root)).parent.parts) or root.resolve().name
        folders.add(folder)
        named.append(AnswerFile(path, options.model or clean_name(unquote(folder)), case_id, repeat))
    if not any(each.case_id in ids for each in named) and (
        advice := advise(root, [each.path for each in named], ids, options)
    ):
        batch.problems.append(advice)
        if not advice.warning:
            return
    if options.model and len(folders) > 1:
        raise UserError(
            f"--model names one model, but {root} holds several: {', '.join(sorted(folders))}.",
            "Import one model's folder, or leave out --model.",
        )
    add_files(named, batch)
    categories = {case.category for case in cases.values()}
    if nested := sorted(name for name in folders if "/" in name and name.rpartition("/")[2] in categories):
        batch.warn(
            str(root), f"'{nested[0]}' is taken for a model's name. Put a model's answers in one folder."
        )
    if not named and not quietly:
        layout = "Expected answers/<model>/<case id>.md."
        batch.problems.append(Problem(str(root), f"there is nothing to import here. {layout}"))


def add_files(files: Iterable[AnswerFile], batch: Batch) -> None:
    ids = known_ids(batch)
    slots: dict[tuple[str, str, int], list[AnswerFile]] = defaultdict(list)
    for each in files:
        slots[each.model, ids.get(each.case_id, each.case_id), each.repeat].append(each)
    for (model, case_id, repeat), (file, *others) in slots.items():
        where = str(file.path)
        with batch.reporting():
            if others:
                raise InputError(where, f"{others[0].path} answers the same case. Keep one of them.")
            if fault := name_fault(model) or name_fault(case_id):
                raise InputError(where, f"the model's or the case's name {fault}. Rename it.")
            if case_id not in ids and not batch.options.create_cases:
                hint = did_you_mean(case_id, batch.existing) if len(batch.problems) < _MAX_SUGGESTIONS else ""
                raise InputError(
                    where, f"no case has the id '{case_id}'.{hint} Rename the file, or add --create-cases."
                )
            answer = make_answer(where, model, repeat, read_text(file.path, MAX_ANSWER_BYTES))
            if case_id not in ids:
                category = file.category or batch.options.category or "general"
                batch.cases.setdefault(case_id, (where, Case(case_id, category, UNKNOWN_PROMPT)))
            batch.records.append(Found(where, case_id, answer, text_only=True, is_file=True))


def name_and_repeat(stem: str) -> tuple[str, int]:
    numbered = re.fullmatch(r"(.+)~([1-9]\d{0,8})", stem)
    return (numbered[1], int(numbered[2])) if numbered else (stem, 1)


def case_and_repeat(stem: str, ids: Mapping[str, str]) -> tuple[str, int]:
    """The case and repeat in a file's name: as an export means it, unless only the typed name fits."""
    name, repeat = name_and_repeat(stem)
    readings = [(clean_name(unquote(name)), repeat), (clean_name(stem), 1), (clean_name(name), repeat)]
    return next((each for each in readings if each[0] in ids), readings[0])
