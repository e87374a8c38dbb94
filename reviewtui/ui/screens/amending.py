"""The keys that change a case's file from the review: what each asks, and what it then says."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from reviewtui.cases import amend
from reviewtui.cases.load import MAX_CASE_BYTES
from reviewtui.cases.model import Case
from reviewtui.checks.jobs import Checker, jobs_for, permit_for
from reviewtui.checks.must_pass import waiver_warning
from reviewtui.errors import Problem, UserError
from reviewtui.records import Baseline
from reviewtui.reports.render.lines import Steps, in_thread
from reviewtui.sandbox.consent import Consent
from reviewtui.scoring.faults import failed_by_all, faults_of
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, one_line, read_text
from reviewtui.ui.jobs import Job
from reviewtui.ui.review.amending import (
    CaseEdit,
    addition,
    consequences,
    is_of_category,
    rewordings,
    sharing,
    write_changes,
)
from reviewtui.ui.review.selection import NothingToReview
from reviewtui.ui.screens.dialogs import Choice, Option, TextDialog, choice_of, option

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp
    from reviewtui.ui.screens.review import Review


def check_case(workspace: Workspace, case: Case, ended: Callable[[str], None]) -> Steps[None]:
    """Runs a case's missing checks between keys, but no command that would need the user's consent."""
    evidence = workspace.evidence(case)
    if not (jobs := jobs_for(evidence, evidence.answers.values())):
        return
    checker = Checker(workspace, (yield from in_thread(partial(permit_for, workspace, Consent(), jobs))))
    results = []
    try:
        for done, job in enumerate(jobs):
            yield done, len(jobs)
            results.append((yield from in_thread(partial(checker.verdicts, job))))
    finally:
        checker.stop()
    left = 0
    for job, verdicts in zip(jobs, results, strict=True):
        checker.store(job, verdicts)
        left += len(job.refs) * sum(verdict.status == "not_run" for verdict in verdicts)
    ended(f"'reviewtui check' has {count(left, 'check')} left to run." if left else "Its checks have run.")


def edit_case(app: "ReviewApp", case: Case, load: Callable[[], None]) -> None:
    """Opens the case's file in the editor. `load` then takes the edit in."""
    try:
        app.editor.open(app.workspace.root / case.path)
    finally:
        # An editor that failed may have saved first.
        _ask_about_answers(app, case, load)


def _ask_about_answers(app: "ReviewApp", case: Case, load: Callable[[], None]) -> None:
    """Before the edit is taken in, since answers to an earlier prompt leave the review."""
    fresh = app.workspace.read_afresh()
    after = next((each for each in fresh.cases.values() if each.path == case.path), None)
    answers = app.workspace.evidence(case).answers.values()
    answered = {each.prompt_hash for each in answers if each.prompt_hash}
    if not (after and answered) or after.retired or after.prompt_hash == case.prompt_hash:
        load()
        return

    def keep(wordings: set[str]) -> None:
        try:
            if wordings != set(after.prompt_was):
                app.workspace.amend([amend.keeping_answers(app.workspace.root, after, sorted(wordings))])
        finally:
            load()

    asked = "The prompt has changed. Is it still the same question?"
    yes = option("y", "yes, keep its answers", partial(keep, {*after.prompt_was, *answered}))
    no = option("n", "no, its answers are stale", partial(keep, set()))
    app.push_screen(Choice(asked, [yes, no], leave=("no", no.choose)))


class CaseEditor:
    """One use of a key. It holds the case that was on screen when the key was pressed."""

    def __init__(self, review: "Review") -> None:
        self.review, self.app, self.session = review, review.app, review.session
        self.workspace, self.case = self.session.workspace, self.session.pairing.case
        self._leave: tuple[str, Callable[[], None]] = ("go on with the case as it was", lambda: None)

    def add(self, typed: str = "") -> None:
        self.app.push_screen(TextDialog("New criterion", lambda text: self._ask_reach(text.strip()), typed))

    def _ask_reach(self, text: str) -> None:
        if not text:
            return
        here = option("h", "this case", partial(self._add, text, False))
        whole = f"the whole category, {one_line(self.case.category)}"
        self._ask(text, "Add it where?", here, option("a", whole, partial(self._add, text, True)))

    def _add(self, text: str, whole_category: bool) -> None:
        try:
            with self.workspace.store.cases_locked():
                change = addition(self.workspace, self.case, text, whole_category=whole_category)
                where = f" to {self.case.category}" if whole_category else ""
                self._apply([change], f"Added a criterion{where}", text)
        except UserError:
            self.add(text)
            raise

    def reword(self) -> None:
        if not self.case.criteria:
            self.app.tell(f"This case has no criterion. {self.app.keymap.label('add_criterion')} adds one.")
        elif self.session.cursor.on_preference or self.session.cursor.row < 0:
            texts = [each.text for each in self.case.criteria]
            self.app.push_screen(choice_of("Reword which criterion?", texts, self._ask_wording))
        else:
            self._ask_wording(self.case.criteria[self.session.cursor.row].text)

    def _ask_wording(self, old: str, typed: str = "") -> None:
        self.app.push_screen(
            TextDialog("Reword", lambda new: self._ask_where(old, new.strip()), typed or old)
        )

    def _ask_where(self, old: str, new: str) -> None:
        if new in ("", old.strip()):
            self.app.tell("The criterion is unchanged.")
            return
        # What cannot be written is refused now, while the text can still be changed.
        if not (is_shared := is_of_category(self.workspace, self.case, old)):
            rewordings(self.workspace, [self.case], old, new, marks_hold=True)
        cases = sharing(self.workspace, self.case, old)
        if len(cases) < 2 or is_shared:
            self._ask_marks(old, new, cases)
            return
        asked = f"{count(len(cases), 'case')} in {self.case.category} have this criterion. Reword it where?"
        here = option("h", "only here", partial(self._ask_marks, old, new, [self.case]))
        everywhere = option("a", f"all {len(cases):,}", partial(self._ask_marks, old, new, cases))
        self._ask(new, asked, here, everywhere)

    def _ask_marks(self, old: str, new: str, cases: Sequence[Case]) -> None:
        answer = partial(self._reword, old, new, cases)
        keep = option("y", "yes, keep them", partial(answer, marks_hold=True))
        again = option(
            "n", f"no, score it again in {count(len(cases), 'case')}", partial(answer, marks_hold=False)
        )
        self._ask(new, "Do the marks given to the old wording still hold?", keep, again)

    def _ask(self, new: str, question: str, *options: Option) -> None:
        def cancel() -> None:
            self.app.discarded_text = new

        self.app.push_screen(Choice(question, options, [(f"→ {new}", "em")], leave=("cancel", cancel)))

    def _reword(self, old: str, new: str, cases: Sequence[Case], *, marks_hold: bool) -> None:
        try:
            changes = rewordings(self.workspace, cases, old, new, marks_hold=marks_hold)
            self._apply(changes, f"Reworded in {count(len(cases), 'case')}", new)
        except UserError:
            self._ask_wording(old, typed=new)
            raise

    def _apply(self, changes: Sequence[CaseEdit], done: str, criterion: str = "") -> None:
        """With a criterion, the cursor goes there, and the reviewer is told what became pending."""

        def rewrite(forward: bool) -> None:
            effect = write_changes(self.workspace, changes, forward)
            said = f"{done}." if forward else f"Undone: {done[0].lower()}{done[1:]}."
            self.app.tell(f"{said} {effect}" if criterion and (forward or effect[0].isdigit()) else said)

        self.session.amend(rewrite, self.session.cursor.row)
        if criterion in (texts := [each.text for each in self.session.pairing.case.criteria]):
            self.session.cursor.go_to_row(texts.index(criterion))
        self.review.resume()

    def waive(self) -> None:
        """Waives the test that every model fails, or asks which of the failing ones."""
        evidence, ref = self.session.pairing.evidence, self.session.pairing.refs[self.session.cursor.side]
        unfair = failed_by_all(evidence)
        failing = [name for fault in faults_of(evidence, ref) if fault.tests for name in fault.tests.failed]
        if len(unfair) == 1:
            self._waive(unfair[0])
        elif tests := list(dict.fromkeys(unfair + failing)):
            self.app.push_screen(choice_of("Waive which test for every model?", tests, self._waive))
        else:
            self.app.tell("This answer fails no test that could be waived.")

    def _waive(self, test: str) -> None:
        change = CaseEdit(self.case, amend.waiving(self.workspace.root, self.case, [test]))
        self._apply([change], f"Waived {one_line(test)} for every model")
        stored = self.workspace.records_of(self.case, ["baselines"])
        lists = [each for each in stored if isinstance(each, Baseline)]
        if warning := waiver_warning(self.session.pairing.case, lists):
            self.app.tell(f"Waived. Now {warning}")

    def edit(self) -> None:
        edit_case(self.app, self.case, self._load)

    def _load(self) -> None:
        path = self.case.path
        if errors := self.workspace.reload():
            # A clash of ids is reported on either file, and names the other.
            fault = next((each for each in errors if path in str(each)), errors[0])
            self._offer_editor([(str(fault), "bad"), *self._line_of(fault)])
            return
        after = next((each for each in self.workspace.cases.values() if each.path == path), None)
        warnings = [each.message for each in self.workspace.problems if each.where.startswith(path)]
        said = [self._news(after), *warnings[:1]]
        try:
            self.session.refresh()
            self.review.resume()
        except NothingToReview:
            self._leave = ("quit", self.app.leave)
            self._offer_editor([(" ".join([*said, "Nothing else is left to review."]), "accent")])
            return
        self.app.tell(" ".join(said))
        if after and not after.retired and after.checks:
            steps = check_case(self.workspace, after, partial(self._checked, after))
            self.review.begin(Job("Checking", steps))

    def _offer_editor(self, lines: Sequence[tuple[str, str]]) -> None:
        again = option("e", "edit again", self.edit)
        self.app.push_screen(Choice(self.case.path, [again], lines, leave=self._leave))

    def _checked(self, after: Case, outcome: str) -> None:
        if self.workspace.cases.get(after.id) != after:
            return
        self.session.queue.recount(after.id)
        self.review.resume()
        self.app.tell(f"{self._news(after, with_checks=False)} {outcome}")

    def _line_of(self, fault: Problem) -> list[tuple[str, str]]:
        path, _, number = fault.where.rpartition(":")
        with suppress(UserError, ValueError, IndexError):
            lines = read_text(self.workspace.root / path, MAX_CASE_BYTES, path).split("\n")
            return [(f"{number} │ {lines[int(number) - 1]}", "")]
        return []

    def _news(self, after: Case | None, *, with_checks: bool = True) -> str:
        before = self.case
        if after and after.retired:
            return f"Retired {after.id}. Its records are kept."
        if after == before:
            return f"Loaded {before.path}: the case is the same."
        if after is None:
            return f"'{before.id}' has left the review. Its answers and marks are kept."
        if before.id not in after.ids:
            return f"The id is now '{after.id}'. Its answers and marks count again with 'was: {before.id}'."
        moved = f" It is now in {after.category}." if after.category != before.category else ""
        effect = consequences(self.workspace, [(before, after)], with_checks=with_checks)
        return f"Loaded {after.path}.{moved} {effect}"
