"""Chooses an importer for each path."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from reviewtui.cases.model import Case
from reviewtui.importers.batch import Batch, Options
from reviewtui.importers.folder import SUFFIXES, read_answer_files
from reviewtui.paths import files_under


def read_paths(paths: Iterable[Path], cases: Mapping[str, Case], options: Options) -> Batch:
    batch = Batch()
    for path in paths:
        if (path / "cases").is_dir() and (path / "answers").is_dir():
            path = path / "answers"
        files = [Path(entry) for entry in files_under(path, batch.problems)] if path.is_dir() else [path]
        answers = [file for file in files if file.suffix.lower() in SUFFIXES]
        read_answer_files(path if path.is_dir() else path.parent, answers, cases, options, batch)
    return batch
