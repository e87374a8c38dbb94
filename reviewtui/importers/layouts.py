"""Folders whose names the user explains, with --layout and --prompts."""

from pathlib import Path

from reviewtui.cases.load import MAX_CASE_BYTES
from reviewtui.cases.model import Case
from reviewtui.errors import InputError, UserError
from reviewtui.filenames import files_under
from reviewtui.importers import folder
from reviewtui.importers.batch import Batch
from reviewtui.importers.layout_advice import PROMPT_NAMES
from reviewtui.importers.patterns import Pattern, Reading
from reviewtui.text import count, listing, read_text


def read(root: Path, batch: Batch) -> None:
    options = batch.options
    if not root.is_dir():
        raise UserError(f"--layout and --prompts describe a folder, and {root} is a file.")
    prompts = _read_prompts(root, options.prompts, batch) if options.prompts else set()
    files = {name: path for name, path in _files(root, batch).items() if path.resolve() not in prompts}
    if options.layout:
        _read_answers(root, files, Pattern(options.layout), batch)
    else:
        answers = [path for path in files.values() if path.suffix.lower() in folder.SUFFIXES]
        folder.read_answer_files(root, answers, batch)


def _files(root: Path, batch: Batch) -> dict[str, Path]:
    paths = map(Path, files_under(root, batch.problems, batch.root))
    return {path.relative_to(root).as_posix(): path for path in paths}


def _fitting(root: Path, files: dict[str, Path], pattern: Pattern, batch: Batch) -> dict[str, list[Reading]]:
    names = [name for name, path in files.items() if not folder.is_paperwork(path.stem)]
    if not (found := pattern.read_all(names, folder.known_ids(batch))):
        held = listing(names, 3) or "no files"
        raise UserError(f"No file in {root} fits '{pattern.text}'.", f"Its names start below it: {held}.")
    return found


def _only(path: Path, readings: list[Reading]) -> Reading:
    if len(readings) > 1:
        ways = " or ".join(f"'{each['case']}'" for each in readings[:3])
        raise InputError(
            str(path),
            f"its case could be {ways}. Write the model's name into --layout in place of {{model}} and give "
            "it with --model, or rename the files with a sign that no name holds.",
        )
    return readings[0]


def _read_prompts(root: Path, text: str, batch: Batch) -> set[Path]:
    """Adds a case for each prompt, and returns their files, which may lie beside the folder."""
    above = Pattern(text, "--prompts").text.partition("{")[0].rpartition("/")[0]
    pattern = Pattern(Pattern(text).text.removeprefix(f"{above}/"))
    files = _files(root / above, batch) if (root / above).is_dir() else {}
    found = _fitting(root / above, files, pattern, batch)
    for name, readings in found.items():
        path = files[name]
        try:
            reading = _only(path, readings)
            if not (prompt := read_text(path, MAX_CASE_BYTES)).strip():
                raise InputError(str(path), "the prompt is empty.")
            category = batch.category(reading.get("category"), root.resolve().name)
            case_id = batch.case_id(reading["case"])
            follow_ups = known.follow_ups if (known := batch.known(case_id)) else ()
            batch.add_case(str(path), Case(case_id, category, prompt, follow_ups=follow_ups))
        except InputError as error:
            batch.problems.append(error.problem)
            batch.refused.update(batch.case_id(each["case"]) for each in readings)
    return {files[name].resolve() for name in found}


def _read_answers(root: Path, files: dict[str, Path], pattern: Pattern, batch: Batch) -> None:
    if "model" not in pattern.fields and not batch.options.model:
        raise UserError("--layout has no {model}.", "Add it, or give the model's name with --model.")
    found = _fitting(root, files, pattern, batch)
    answers, prompts = [], []
    for name, readings in found.items():
        with batch.reporting():
            reading = _only(files[name], readings)
            if reading.get("model", "").lower() in PROMPT_NAMES:
                prompts.append(name)
            elif batch.case_id(reading["case"]) not in batch.refused:
                answers.append((files[name], reading))
    # Tools that number their samples often start at 0.
    shift = any(int(reading.get("repeat", 1)) == 0 for _, reading in answers)
    named = [_named(path, reading, shift, batch) for path, reading in answers]
    batch.require_one_model(str(root), {each.model for each in named})
    folder.add_files([each._replace(model=batch.options.model or each.model) for each in named], batch)
    if prompts:
        batch.warn(str(root), f"passed over as prompts, which --prompts reads: {listing(prompts, 3)}.")
    endings = {*folder.SUFFIXES, Path(pattern.text).suffix.lower()}
    others = [
        name
        for name, path in files.items()
        if name not in found and path.suffix.lower() in endings and not folder.is_paperwork(path.stem)
    ]
    if others:
        batch.warn(str(root), f"--layout does not fit {count(len(others), 'file')}: {listing(others, 3)}.")


def _named(path: Path, reading: Reading, shift: int, batch: Batch) -> folder.AnswerFile:
    case_id, model, repeat = batch.case_id(reading["case"]), reading.get("model", ""), 1
    if "repeat" in reading:
        repeat = int(reading["repeat"]) + shift
    elif "~" in model:
        model, repeat = folder.name_and_repeat(model)
    elif not batch.known(case_id):
        case_id, repeat = folder.name_and_repeat(case_id)
    return folder.AnswerFile(path, model, case_id, repeat, reading.get("category"))
