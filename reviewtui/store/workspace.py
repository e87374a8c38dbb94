"""A folder with cases, a store and settings."""

import getpass
import os
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from reviewtui.cases.load import category_key, load_cases
from reviewtui.cases.model import Case
from reviewtui.cases.settings import FILE_NAME, load_settings
from reviewtui.cases.setups import entry_hash, setup_hash, setup_in_force
from reviewtui.errors import InputError, Problem, UserError, did_you_mean
from reviewtui.files import cache
from reviewtui.files.atomic import write_whole
from reviewtui.files.bounds import links_out, require_inside
from reviewtui.files.cache import Index, stamp_of
from reviewtui.files.git import run_git
from reviewtui.files.names import answer_path, portable_name
from reviewtui.records import MAX_ANSWER_BYTES, Answer, Area, Failure, Record, Setup
from reviewtui.store.evidence import Evidence
from reviewtui.store.store import Store
from reviewtui.text import count, read_text

if TYPE_CHECKING:
    from reviewtui.cases.amend import Amendment

T = TypeVar("T")
COUNTED: tuple[Area, ...] = ("answers", "checks", "reviews", "judgements", "suspects")
WITH_RECEIPTS: tuple[Area, ...] = (*COUNTED, "receipts")


def find_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / "cases").is_dir()), None)


class Workspace:
    def __init__(self, root: Path, reviewer: str | None = None) -> None:
        self.root = root.resolve()
        self.opened_ns = time.time_ns()
        self._named_reviewer = (reviewer or "").strip() or os.environ.get("REVIEWTUI_REVIEWER", "").strip()
        require_inside(self.root, self.root / FILE_NAME)
        self.store = Store(self.root / "store")
        self._cases_version = self.store.cases_version()
        self._catalogue = load_cases(self.root)
        self.settings = load_settings(self.root)
        self.cases = {name: self.settings.effective(case) for name, case in self._catalogue.cases.items()}
        self.problems: list[Problem] = [*self._catalogue.problems, *self.settings.problems]
        self.problems += self._copies_in_store()
        self._stamped: tuple[int, dict[str, int]] | None = None

    def reload(self) -> list[Problem]:
        """Reads the cases, settings and model names again.

        Returns the errors in the cases and settings. If there are any, the earlier ones stay in use.
        """
        return self.adopt(self.read_afresh())

    def read_afresh(self) -> "Workspace":
        """The folder as it is now. This changes nothing, so another thread may call it."""
        self.store.location.require()
        fresh = Workspace(self.root, self.reviewer)
        if fresh._errors():
            fresh._catalogue, fresh.cases, fresh.settings = self._catalogue, self.cases, self.settings
        return fresh

    def adopt(self, fresh: "Workspace") -> list[Problem]:
        """Takes over what `read_afresh` found, and returns its errors. Unlike that, it is quick."""
        errors = fresh._errors()
        self._catalogue, self.cases, self.settings = fresh._catalogue, fresh.cases, fresh.settings
        self.problems = self.problems if errors else fresh.problems
        self.store.roster, self._stamped = fresh.store.roster, None
        for cached in ("_models_by_case", "models", "setups"):
            vars(self).pop(cached, None)
        return errors

    @contextmanager
    def adding_cases(self) -> Iterator[None]:
        """A block in which no other reviewtui makes a case file, and `cases` has those that one made."""
        with self.store.cases_locked():
            if self.store.cases_version() != self._cases_version:
                self.cases |= Workspace(self.root).cases
            self.store.renew_cases_version()
            try:
                yield
            finally:
                # Again, for a process that opened the workspace when only some of the files were there.
                self._cases_version = self.store.renew_cases_version()

    def add_case(self, case: Case, heading: str = "", folder: Path | None = None) -> Path | None:
        """Writes the case's file, unless its id is taken."""
        from reviewtui.cases.write import create_case_file

        with self.adding_cases():
            if any(case.id in each.ids for each in self.cases.values()):
                return None
            path = create_case_file(self.root, self.settings.as_written(case), heading, folder)
            self.cases[case.id] = self.settings.effective(
                replace(case, path=path.relative_to(self.root).as_posix())
            )
            return path

    def amend(self, amendments: "Sequence[Amendment]") -> None:
        from reviewtui.cases import amend

        with self.store.cases_locked():
            amend.write(amendments)

    def amend_and_reload(self, amendments: "Sequence[Amendment]", *, forward: bool) -> None:
        """Makes the changes or takes them back, and loads the cases again."""
        undoing = [each.reversed() for each in reversed(amendments)]
        self.amend(amendments if forward else undoing)
        if errors := self.reload():
            # A screen would go on with cases that the files no longer have.
            self.amend(undoing if forward else amendments)
            raise UserError("Not saved: the workspace has an error.", str(errors[0]))

    def _copies_in_store(self) -> list[Problem]:
        copies = self.store.copies(each for case in self.cases.values() for each in case.ids)
        message = (
            "this looks like a sync tool's copy, and its records do not count. "
            "'reviewtui help store' shows how to keep them."
        )
        return [Problem(path.relative_to(self.root).as_posix(), message, warning=True) for path in copies]

    def _errors(self) -> list[Problem]:
        return [problem for problem in self.problems if not problem.warning]

    def require_valid(self) -> None:
        if errors := self._errors():
            raise UserError(
                f"The workspace has {count(len(errors), 'error')}.", "\n".join(map(str, self.problems))
            )

    @cached_property
    def reviewer(self) -> str:
        try:
            return self._named_reviewer or self._git_user() or getpass.getuser()
        except (KeyError, OSError):
            raise UserError("This account has no name to review under.", "Give --reviewer NAME.") from None

    def _git_user(self) -> str:
        try:
            return run_git(self.root, "config", "user.name", timeout=5).decode(errors="replace").strip()
        except (UserError, OSError, subprocess.TimeoutExpired):
            return ""

    @cached_property
    def setups(self) -> dict[str, Setup]:
        """How each model is asked today, where that is known."""
        entries = {name: endpoint.setup for name, endpoint in self.settings.models.items()}
        last = self.store.setups()
        found = ((name, setup_in_force(entries.get(name), last.get(name))) for name in sorted(entries | last))
        return {name: setup for name, setup in found if setup}

    def ask_as(self, model: str, setup: Setup) -> None:
        """Makes this the model's setup for evidence that is read from now on. It stores nothing."""
        entry, known = self.settings.models.get(model), self.setups.get(model)
        if known is None or known.first_hash is None:
            known = replace(setup, first_model=setup.model, first_hash=setup_hash(setup))
        self.setups[model] = replace(
            setup,
            entry=entry_hash(entry.setup if entry else None),
            repeats={name: each for name, each in (known.repeats | setup.repeats).items() if each > 1},
            first_model=known.first_model,
            first_hash=known.first_hash,
        )

    def evidence(self, case: Case, areas: Iterable[Area] = COUNTED) -> Evidence:
        areas = (area for area in areas if area != "suspects" or self.settings.suspects)
        return Evidence(case, self.records_of(case, areas), self.setups)

    def records_of(self, case: Case, areas: Iterable[Area]) -> Iterable[Record]:
        return self.store.read(case.ids, areas)

    def all_evidence(
        self, category: str | None = None, areas: Sequence[Area] = COUNTED
    ) -> Iterator[Evidence]:
        return (self.evidence(case, areas) for case in self.cases_in(category))

    def with_retired(self, category: str | None = None) -> list[Case]:
        """The cases in use, and the retired ones of their categories, whose confabulations stand."""
        in_use = self.cases_in(category)
        categories = {case.category for case in in_use}
        return in_use + [case for case in self.retired if case.category in categories]

    def record(self, evidence: Evidence, records: Iterable[Record]) -> None:
        """Stores the records, and only then lets them count."""
        records = list(records)
        self.store.append(evidence.case.ids, records)
        evidence.add(records)

    @property
    def retired(self) -> list[Case]:
        return [case for case in self.cases.values() if case.retired]

    def refuse_retired(self, case_id: str) -> None:
        if (case := self.cases.get(case_id)) and case.retired:
            raise UserError(f"The case '{case_id}' is retired.", f"Take 'retired' out of {case.path}.")

    def cases_in(self, category: str | None) -> list[Case]:
        """The cases that are not retired."""
        if category is None:
            return [case for case in self.cases.values() if not case.retired]
        key = category_key(category)
        if found := [case for case in self.cases.values() if category_key(case.category) == key]:
            if in_use := [case for case in found if not case.retired]:
                return in_use
            raise UserError(f"Every case in '{category}' is retired.", "Take 'retired' out of one's file.")
        known = sorted({case.category for case in self.cases.values()})
        raise UserError(
            f"There is no category '{category}'.{did_you_mean(category, known)}",
            f"Categories: {', '.join(known) or 'none yet'}.",
        )

    def _stamps(self) -> dict[str, int]:
        """By case id, a number that changes with the case or its records."""
        if self._stamped and self._stamped[0] == self.store.appends:
            return self._stamped[1]
        stored = self.store.stamps(COUNTED)
        namings = sorted(map(repr, self.store.roster.namings.values()))
        shared = stamp_of((namings, self.setups, self.settings.suspects))
        places, stamps = lru_cache(stamp_of), {}
        given = lru_cache(lambda category: stamp_of(self.settings.shared_in(category)))
        for case in self.cases.values():
            # The category and `variant_of` can change with the folder or another case, so the file's stamp
            # is not enough.
            stamp = shared ^ self._catalogue.stamps.get(case.id, 0) ^ places((case.category, case.variant_of))
            stamp ^= given(case.category)
            for case_id in case.ids:
                stamp ^= stored.get(portable_name(case_id), 0)
            stamps[case.id] = stamp
        self._stamped = (self.store.appends, stamps)
        return stamps

    def survey(
        self, name: str, kind: type[T], summarise: Callable[[Case], T], given: object = None
    ) -> dict[str, T]:
        """A summary of each case in use, computed only where it changed. `given` is all else it rests on."""
        index, salt = Index(self.root, name, kind), stamp_of(given)

        def compute(case_id: str) -> T:
            return summarise(self.cases[case_id])

        stamps = self._stamps()
        summaries = {
            each.id: index.get(each.id, stamps[each.id] ^ salt, compute) for each in self.cases_in(None)
        }
        index.save()
        return summaries

    def survey_categories(
        self, name: str, kind: type[T], summarise: Callable[[str], T], given: Mapping[str, object]
    ) -> dict[str, T]:
        """The same for each category in `given`, computed again if any of its cases has changed."""
        if len(self.cases) < cache.WORTH_KEEPING:
            return {category: summarise(category) for category in given}
        index, stamps = Index(self.root, f"{name} {list(given)}", kind, worth_keeping=1), defaultdict(list)
        for case_id, stamp in self._stamps().items():
            stamps[self.cases[case_id].category].append((case_id, stamp))
        summaries = {key: index.get(key, stamp_of((given[key], stamps[key])), summarise) for key in given}
        index.save()
        return summaries

    @cached_property
    def _models_by_case(self) -> dict[str, list[str]]:
        return self.survey("models", list[str], lambda case: self.evidence(case, ["answers"]).models)

    def models_in(self, category: str | None) -> dict[str, int]:
        """How many cases each model had answered on opening, in name order."""
        by_case = self._models_by_case
        names = chain.from_iterable(
            by_case.values()
            if category is None
            else (by_case.get(case.id, ()) for case in self.cases_in(category))
        )
        return dict(sorted(Counter(names).items()))

    @cached_property
    def models(self) -> dict[str, int]:
        return self.models_in(None)

    def deleted_cases(self) -> list[str]:
        return self.store.other_cases(each for case in self.cases.values() for each in case.ids)

    def stored_models(self) -> set[str]:
        """Every model in the store, also those that only failed or only answered deleted cases."""
        every = (*(case.ids for case in self.cases.values()), *([each] for each in self.deleted_cases()))
        records = (record for ids in every for record in self.store.read(ids, ["answers"]))
        return {record.ref.model for record in records if isinstance(record, Answer | Failure)}

    def require_models(self, names: Iterable[str]) -> None:
        for name in names:
            in_retired = (name in self.evidence(case, ["answers"]).models for case in self.retired)
            if name not in self.models and not any(in_retired):
                raise UserError(
                    f"There are no answers by '{name}'.{did_you_mean(name, self.models)}",
                    f"Models: {', '.join(self.models) or 'none yet'}.",
                )


def write_answer_file(
    root: Path, folder: Path, evidence: Evidence, answer: Answer, *, is_copy: bool = False
) -> Problem | None:
    """Writes an answer in the import layout. It replaces a file only if the store has that file's text."""
    ref = answer.ref
    path = folder / answer_path(ref.model, evidence.case.id, ref.repeat)
    if links_out(root, [path]):
        return Problem(str(path), "is not written, since a link on the way leads out of the workspace.")
    try:
        if path.exists() and not evidence.stored_copy(
            (ref.model, ref.repeat), read_text(path, MAX_ANSWER_BYTES)
        ):
            return Problem(str(path), "holds text that the store does not have, so it was left as it is.")
        if is_copy and not (folder.exists() and any(folder.iterdir())):
            # Two clones' copies would conflict in git, where their stores do not.
            write_whole(folder / ".gitignore", "# Copies of what the store holds.\n*\n")
        write_whole(path, answer.text)
    except InputError as error:
        return error.problem
    except OSError as error:
        return Problem(str(path), f"cannot be written: {error.strerror}.")
    return None
