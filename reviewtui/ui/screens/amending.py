"""The keys that change a case's file from the review: what each asks, and what it then says."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from reviewtui.cases import amend
from reviewtui.cases.load import MAX_CASE_BYTES
from reviewtui.cases.model import Case
from reviewtui.checks.jobs import Checker, jobs_for, permit_for
from reviewtui.checks.must_pass import waiver_warning
from reviewtui.errors import Problem, UserError
from reviewtui.records import Baseline
from reviewtui.reports.render.lines import Steps, in_thread
from reviewtui.reports.render.spans import Row
from reviewtui.sandbox.consent import Consent
from reviewtui.scoring.faults import failed_by_all, faults_of
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, one_line, read_text
from reviewtui.ui.review.amending import CaseEdit, addition, consequences, rewording, sharing, write_changes
from reviewtui.ui.review.selection import NothingToReview
from reviewtui.ui.screens.chooser import Chooser
from reviewtui.ui.screens.panes import Panes
from reviewtui.ui.screens.question import CANCEL, Option, QuestionBar
from reviewtui.ui.screens.view import Host
from reviewtui.ui.widgets.bars import title_bar
from reviewtui.ui.widgets.line_input import LineInput
from reviewtui.ui.work import Work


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


class TextChooser(Chooser[str]):
    def __init__(
        self, host: Host, title: str, verb: str, texts: list[str], chosen: Callable[[str], None]
    ) -> None:
        super().__init__(host)
        self._title, self._verb, self.items, self._chosen = title, verb, texts, chosen

    def heading(self, width: int) -> list[Row]:
        return [title_bar([(self._title, "strong")], [], width), []]

    def hints(self) -> list[tuple[str, str] | Row]:
        return [("next_unfinished", self._verb), ("back", "cancel")]

    def item_row(self, item: str, width: int) -> Row:
        return [(one_line(item), "")]

    def choose(self, item: str) -> None:
        self.host.close()
        self._chosen(item)


class CaseEditor:
    """One use of a key. It holds the case that was on screen when the key was pressed."""

    def __init__(self, review: Panes) -> None:
        self.review, self.host, self.session = review, review.host, review.session
        self.workspace, self.case = self.session.workspace, self.session.pairing.case
        self._leave = CANCEL._replace(words="go on with the case as it was")

    def add(self) -> None:
        def submit(text: str) -> None:
            if text := text.strip():
                with self.workspace.store.cases_locked():
                    change = addition(self.workspace, self.case, text)
                    self._apply([change], "Added a criterion", row=len(self.case.criteria))

        self.review.entry = LineInput("new criterion", submit=submit)

    def reword(self) -> None:
        if not self.case.criteria:
            self.host.tell(f"This case has no criterion. {self.host.keymap.label('add_criterion')} adds one.")
        elif self.session.cursor.on_preference or self.session.cursor.row < 0:
            texts = [each.text for each in self.case.criteria]
            self.host.open(
                TextChooser(self.host, "Reword which criterion?", "reword", texts, self._ask_wording)
            )
        else:
            self._ask_wording(self.case.criteria[self.session.cursor.row].text)

    def _ask_wording(self, old: str, typed: str = "") -> None:
        self.review.entry = LineInput("reword", typed or old, lambda new: self._ask_where(old, new.strip()))

    def _ask_where(self, old: str, new: str) -> None:
        if new in ("", old.strip()):
            self.host.tell("The criterion is unchanged.")
            return
        # What cannot be written is refused now, while the text can still be changed.
        rewording(self.workspace, self.case, old, new, marks_hold=True)
        here = partial(self._ask_marks, old, new, [self.case])
        if len(cases := sharing(self.workspace, self.case, old)) < 2:
            here()
            return
        asked = f"{count(len(cases), 'case')} in {self.case.category} have this criterion. Reword it where?"
        everywhere = Option("a", f"all {len(cases):,}", partial(self._ask_marks, old, new, cases))
        self._ask(new, asked, [Option("h", "only here", here), everywhere])

    def _ask_marks(self, old: str, new: str, cases: Sequence[Case]) -> None:
        answer = partial(self._reword, old, new, cases)
        keep = Option("y", "yes, keep them", partial(answer, marks_hold=True))
        drop = Option("n", "no, score it again", partial(answer, marks_hold=False))
        self._ask(new, "Do the marks given to the old wording still hold?", [keep, drop])

    def _ask(self, new: str, question: str, options: Sequence[Option]) -> None:
        self.host.open(QuestionBar(self.host, [(f"→ {new}", "em"), (question, "accent")], options))

    def _reword(self, old: str, new: str, cases: Sequence[Case], *, marks_hold: bool) -> None:
        try:
            changes = [rewording(self.workspace, case, old, new, marks_hold=marks_hold) for case in cases]
            row = [each.text for each in self.case.criteria].index(old)
            self._apply(changes, f"Reworded in {count(len(cases), 'case')}", row)
        except UserError:
            self._ask_wording(old, typed=new)
            raise

    def _apply(self, changes: Sequence[CaseEdit], done: str, row: int, *, tells_effect: bool = True) -> None:
        def rewrite(forward: bool) -> None:
            before = self.workspace.cases
            write_changes(self.workspace, changes, forward)
            ids = {each.case.id for each in changes} & before.keys() & self.workspace.cases.keys()
            effect = consequences(
                self.workspace, [(before[each], self.workspace.cases[each]) for each in ids]
            )
            said = f"{done}." if forward else f"Undone: {done[0].lower()}{done[1:]}."
            self.host.tell(f"{said} {effect}" if tells_effect else said)

        self.session.amend(rewrite, row)
        self.review.resume()

    def waive(self) -> None:
        """Waives the test that every model fails, or asks which of the failing ones."""
        evidence, ref = self.session.pairing.evidence, self.session.pairing.refs[self.session.cursor.side]
        unfair = failed_by_all(evidence)
        failing = [name for fault in faults_of(evidence, ref) if fault.tests for name in fault.tests.failed]
        if len(unfair) == 1:
            self._waive(unfair[0])
        elif tests := list(dict.fromkeys(unfair + failing)):
            self.host.open(
                TextChooser(self.host, "Waive which test for every model?", "waive", tests, self._waive)
            )
        else:
            self.host.tell("This answer fails no test that could be waived.")

    def _waive(self, test: str) -> None:
        change = CaseEdit(self.case, amend.waiving(self.workspace.root, self.case, [test]))
        self._apply(
            [change], f"Waived {one_line(test)} for every model", self.session.cursor.row, tells_effect=False
        )
        lists = [
            each for each in self.workspace.records_of(self.case, ["baselines"]) if isinstance(each, Baseline)
        ]
        if warning := waiver_warning(self.session.pairing.case, lists):
            self.host.tell(f"Waived. Now {warning}")

    def edit(self) -> None:
        try:
            self.host.edit_in_place(self.workspace.root / self.case.path)
        finally:
            # An editor that failed may have saved first.
            self._ask_about_answers()

    def _ask_about_answers(self) -> None:
        """Before the edit is taken in, since answers to an earlier prompt leave the review."""
        fresh = self.workspace.read_afresh()
        after = next((each for each in fresh.cases.values() if each.path == self.case.path), None)
        answers = self.workspace.evidence(self.case).answers.values()
        answered = {each.prompt_hash for each in answers if each.prompt_hash}
        if not (after and answered) or after.retired or after.prompt_hash == self.case.prompt_hash:
            self._load()
            return

        def keep(wordings: set[str]) -> None:
            try:
                if wordings != set(after.prompt_was):
                    self.workspace.amend(
                        [amend.keeping_answers(self.workspace.root, after, sorted(wordings))]
                    )
            finally:
                self._load()

        asked = "The prompt has changed. Is it still the same question?"
        drop = Option("n", "no, its answers are stale", partial(keep, set()))
        options = [Option("y", "yes, keep its answers", partial(keep, {*after.prompt_was, *answered})), drop]
        self.host.open(
            QuestionBar(self.host, [(asked, "accent")], options, drop._replace(key="escape", words="no"))
        )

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
            self._leave = Option("escape", "quit", self.host.leave)
            self._offer_editor([(" ".join([*said, "Nothing else is left to review."]), "accent")])
            return
        self.host.tell(" ".join(said))
        if after and not after.retired and after.checks:
            steps = check_case(self.workspace, after, partial(self._checked, after))
            self.host.begin(Work("Checking", steps, self.review))

    def _offer_editor(self, lines: Sequence[tuple[str, str]]) -> None:
        self.host.open(QuestionBar(self.host, lines, [Option("e", "edit again", self.edit)], self._leave))

    def _checked(self, after: Case, outcome: str) -> None:
        if self.workspace.cases.get(after.id) != after:
            return
        self.session.queue.recount(after.id)
        self.review.resume()
        self.host.tell(f"{self._news(after, with_checks=False)} {outcome}")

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
