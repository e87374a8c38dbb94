"""What each key of a review stores, and how that is undone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from reviewtui.cases.model import Check
from reviewtui.errors import StoreError, UserError
from reviewtui.records import (
    ALONE,
    Confabulation,
    Hedge,
    Label,
    Mark,
    Note,
    Overrule,
    Preference,
    Reveal,
    Winner,
)
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.pairing import Pairing, PreferenceOnly, meeting_in
from reviewtui.ui.review.queue import (
    Entry,
    NothingToReview,
    Outlook,
    Selection,
    all_entries,
    entry_for,
    nothing_to_review,
    outlook_of,
    row_after,
)
from reviewtui.ui.review.seen import remember
from reviewtui.ui.review.undo import History, Step, unless_changed

# Where a reviewer is: the queue, the pairing on screen and the cursor, kept true to the store.


class Sitting:
    def __init__(
        self, workspace: Workspace, models: Sequence[str], selection: Selection, first_case: str = ""
    ) -> None:
        self.workspace, self.models, self.selection = workspace, list(models), selection
        self._roster = workspace.store.roster
        self.queue: list[Entry] = []
        self._unqueued: list[Entry] = []
        self._kind = PreferenceOnly if selection.prefer else Pairing
        self.finished_count = self._beyond_limit = 0
        self.settled = 0  # How many pairings were finished on opening, by copies from equal texts.
        self._fill_queue(first_case)
        # A queue chosen by results is full of finished cases; there, moving on is what counts.
        self._visited: set[int] = set()
        self._seen_results: set[tuple[str, int]] = set()
        self._history = History()
        self.finished_count = sum(entry.finished for entry in self.queue)
        self.position = self.row = self.side = 0
        self.go_to(next((index for index in range(len(self.queue)) if self._is_open(index)), 0))

    @property
    def news(self) -> str:
        """What opening settled, if anything."""
        if not self.settled:
            return ""
        left = len(self.queue) - self.finished_count + self._beyond_limit
        rest = f"{left:,} left to read." if left else "Nothing is left to read."
        return f"Copied your marks to {self.settled:,} with texts that you have scored. {rest}"

    def _fill_queue(self, first_case: str) -> None:
        workspace, selection = self.workspace, self.selection
        entries = self._entries(workspace, self.models)
        entries.sort(key=lambda entry: entry.case != first_case)
        in_category = {case.id for case in workspace.cases_in(selection.category)}
        for index, entry in enumerate(entries):
            if entry.has_uncopied:
                pairing = self._load(entry)
                with suppress(StoreError):
                    workspace.record(pairing.evidence, pairing.uncopied())
                entries[index] = self._entry_for(pairing)
                self.settled += entries[index].finished and not entry.finished and entry.case in in_category
        for entry in entries:
            is_taken = entry.case in in_category and selection.takes(entry)
            (self.queue if is_taken else self._unqueued).append(entry)
        if not self.queue:
            raise nothing_to_review(self.models, selection, bool(entries))
        if selection.limit:
            ordered = sorted(self.queue, key=lambda entry: entry.finished)
            size = min(selection.limit, sum(not entry.finished for entry in ordered) or len(ordered))
            self.queue = ordered[:size]
            self._unqueued += ordered[size:]
            self._beyond_limit = sum(not entry.finished for entry in ordered[size:])

    def _entries(self, workspace: Workspace, models: Sequence[str]) -> list[Entry]:
        return all_entries(workspace, models, self._kind)

    def _load(self, entry: Entry) -> Pairing:
        return self._meeting(entry.case, entry.repeats[0], self.models, self._kind)

    def _meeting(self, case_id: str, repeat: int, models: Sequence[str], kind: type[Pairing]) -> Pairing:
        self.workspace.store.anchor.require()
        if case_id not in self.workspace.cases:
            raise UserError(f"The case '{case_id}' has left the workspace.")
        evidence = self.workspace.evidence(self.workspace.cases[case_id])
        # Another process or a pull may have changed the answers since the queue was made.
        if (pairing := meeting_in(evidence, repeat, models, kind, self.workspace.reviewer)) is None:
            raise UserError(f"The answers to '{case_id}' have left the store.")
        return pairing

    def _entry_for(self, pairing: Pairing) -> Entry:
        return entry_for(pairing)

    def _update_entry(self) -> None:
        entry = self._entry_for(self.pairing)
        self.finished_count += entry.finished - self.queue[self.position].finished
        self.queue[self.position] = entry

    def pairing_at(self, position: int) -> Pairing:
        return self._load(self.queue[position])

    def go_to(self, position: int, loaded: Pairing | None = None) -> None:
        self.pairing = loaded or self.pairing_at(position)
        self.position, self.side, self.row = position, 0, self.pairing.first_open_row()
        self.focus_on_doubt()
        self._visited.add(position)
        self._remember_if_alone()
        self._update_entry()

    def _remember_if_alone(self) -> None:
        # With no row to score, this is also the only record that a person looked at the answer.
        if len(self.models) == 1 or not (self.pairing.rows or self.selection.unsure):
            # A store that cannot be written can still be read; the first mark says what is wrong.
            with suppress(StoreError):
                remember(self.workspace, self.pairing.evidence, self.pairing.refs, ALONE)

    def _is_open(self, position: int) -> bool:
        if self.selection.unsure:
            return self.queue[position].unsure
        return (
            position not in self._visited if self.selection.by_results else not self.queue[position].finished
        )

    def next_unfinished(self) -> int | None:
        """The next one after this, going round; this one itself is not a next."""
        size = len(self.queue)
        positions = ((self.position + step) % size for step in range(1, size))
        return next(filter(self._is_open, positions), None)

    def onward(self) -> int | None:
        """Where the reviewer goes on to, or None at the end."""
        return self.next_unfinished()

    @property
    def is_complete(self) -> bool:
        return self.finished_count == len(self.queue) and not self._beyond_limit

    def progress(self) -> tuple[str, int, int]:
        """Where the reviewer is, in words, and how much is done of how much."""
        return f"{self.position + 1:,}/{len(self.queue):,}", self.finished_count, len(self.queue)

    @property
    def first_row(self) -> int:
        """The first row that is asked for."""
        return (
            self.pairing.rows - 1 if isinstance(self.pairing, PreferenceOnly) else -len(self.pairing.doubts)
        )

    def move_row(self, step: int) -> None:
        self.row = max(self.first_row, min(self.pairing.rows - 1, self.row + step))

    def focus_on_doubt(self) -> None:
        """On an unsure check's row, the focus goes to an answer that waits there."""
        if self.row < 0:
            check = self.pairing.doubts[self.row]
            waiting = (
                side for side in self.pairing.sides if self.pairing.ruling(check, side).status == "unsure"
            )
            self.side = next(waiting, self.side)

    @property
    def on_preference(self) -> bool:
        return self.pairing.is_pair and self.row == self.pairing.rows - 1

    @property
    def is_blind(self) -> bool:
        return (
            not self.pairing.is_recognisable
            and (self.pairing.case.id, self.pairing.repeats[0]) not in self._seen_results
        )

    def finished_repeats(self) -> set[tuple[str, int]] | None:
        """What a scorecard may show without spoiling the review; None once that is everything."""
        entries = [*self.queue, *self._unqueued]
        if all(entry.finished for entry in entries):
            return None
        places = [((entry.case, repeat), entry.finished) for entry in entries for repeat in entry.repeats]
        return {place for place, _ in places} - {place for place, is_finished in places if not is_finished}

    def saw_results(self, repeats: set[tuple[str, int]] | None) -> None:
        """Ends blindness to these for this sitting. The screen stores the part that it showed."""
        self._seen_results |= (
            {(entry.case, entry.repeats[0]) for entry in self.queue} if repeats is None else repeats
        )

    def reload(self) -> None:
        """Reads this pairing again, after the store was changed from outside this session."""
        self._stay_on(self.pairing_at(self.position))

    def _stay_on(self, pairing: Pairing) -> None:
        """Takes a newer reading of the pairing on screen."""
        self.row = row_after(self.pairing, self.row, pairing)
        earlier, self.pairing = self.pairing, pairing
        # Only for a new text, or a stash that took the reveal would not pop.
        if earlier.refs != pairing.refs:
            self._remember_if_alone()
        if (
            pairing.is_pair
            and len({ref.hash for ref in pairing.refs} - {ref.hash for ref in earlier.refs}) == 1
        ):
            # Whoever imported one model's answers has just seen which side is that model's.
            self._seen_results.add((pairing.case.id, pairing.repeats[0]))
        self._update_entry()

    def look(self, workspace: Workspace) -> Outlook:
        """The slow half of `refresh`. It changes nothing, so another thread may call it."""
        roster = workspace.store.roster
        models = [roster.name_of(self._roster.keys_of(model)[0]) for model in self.models]
        if len(set(models)) < len(models):
            raise NothingToReview("Two of the models under review are now one.")
        size, outlook = len(self.queue), self._look(workspace, models)
        outlook.earlier_size = size
        return outlook

    def _look(self, workspace: Workspace, models: list[str]) -> Outlook:
        entries = self._entries(workspace, models)
        return outlook_of(models, self.queue, entries, workspace.cases, self.selection)

    def refresh(self, outlook: Outlook | None = None) -> None:
        """Rebuilds the queue after `Workspace.reload`, keeping the reviewer's place and what can be undone.

        Pairings keep their order, and new ones come last. If none is left it raises, with nothing changed.
        """
        outlook = outlook or self.look(self.workspace)
        queue = [*outlook.kept.values(), *outlook.added]
        if not queue:
            raise NothingToReview("The cases or answers under review have left the workspace.")
        positions = {old: new for new, old in enumerate(outlook.kept)}
        position = positions.get(self.position, sum(old < self.position for old in positions) % len(queue))
        earlier, self.models = self.models, outlook.models
        try:
            pairing = self._load(queue[position])
        except UserError:
            self.models = earlier
            raise
        names = {old: new for old, new in zip(earlier, self.models, strict=True) if old != new}
        self._history.carry_over(positions, names)
        self._visited = {positions[old] for old in self._visited if old in positions}
        self._seen_results |= {
            (new.case, new.repeats[0])
            for old, new in (outlook.kept.items() if self._seen_results else ())
            if (self.queue[old].case, self.queue[old].repeats[0]) in self._seen_results
        }
        self._roster, self.queue = self.workspace.store.roster, queue
        self._adopt(outlook)
        self.finished_count = sum(entry.finished for entry in queue)
        if self.position in positions:
            self.position = position
            self._stay_on(pairing)
        else:
            self.go_to(position, pairing)

    def _adopt(self, outlook: Outlook) -> None:
        self._unqueued, self._beyond_limit = outlook.unqueued, outlook.beyond_limit

    def recount(self, case_id: str) -> None:
        """Updates the queue after another screen changed this case's marks."""
        for entries in (self.queue, self._unqueued):
            entries[:] = [
                self._entry_for(self._load(each)) if each.case == case_id else each for each in entries
            ]
        self.finished_count = sum(entry.finished for entry in self.queue)


# What each key of a review stores, and how that is undone.

WINNERS: dict[tuple[bool, bool], Winner] = {
    (True, False): "first",
    (False, True): "second",
    (True, True): "tie",
    (False, False): "both_bad",
}


class Session(Sitting):
    """A review in progress. A method that cannot store raises StoreError, with nothing changed."""

    def __init__(
        self, workspace: Workspace, models: Sequence[str], selection: Selection, first_case: str = ""
    ) -> None:
        super().__init__(workspace, models, selection, first_case)
        self.guard: Callable[[], None] = lambda: None  # Raises while no key may be stored.
        self.kept_later_marks = False  # Whether the last undo or redo left another window's marks alone.

    def score_row(self, a: bool, b: bool) -> None:
        pairing = self.pairing
        if a != b and pairing.is_equal:
            return
        if self.row < 0:
            self._settle({side: (a, b)[side] for side in pairing.sides_in_doubt(pairing.doubts[self.row])})
        elif self.on_preference:
            self._apply([self._preference(WINNERS[a, b])])
        elif pairing.rows:
            self._apply([self._mark(side, (a, b)[side]) for side in pairing.sides])
            self.move_row(1)

    def score_focused(self, met: bool) -> None:
        if self.row < 0:
            in_doubt = self.pairing.sides_in_doubt(self.pairing.doubts[self.row])
            self._settle({self.side if self.side in in_doubt else in_doubt[0]: met})
        elif self.on_preference:
            prefers_a = met == (self.side == 0)
            self.score_row(prefers_a, not prefers_a)
        elif self.pairing.rows:
            self._apply([self._mark(self.side, met)])
            self.move_row(self.pairing.is_filled(self.row))

    def clear_row(self) -> None:
        pairing = self.pairing
        if self.row < 0:
            self._settle(dict.fromkeys(pairing.sides_in_doubt(pairing.doubts[self.row])))
        elif self.on_preference:
            self._apply([self._preference(None)] if pairing.preference else [])
        elif pairing.rows:
            self._apply(
                [self._mark(side, None) for side in pairing.sides if pairing.met(self.row, side) is not None]
            )

    def _settle(self, by_side: Mapping[int, bool | None]) -> None:
        """Gives the reviewer's word on the unsure check of this row."""
        definition = self.pairing.case.check_hash(self.pairing.doubts[self.row])
        given = [
            self._placed(Overrule, side, check=definition, passed=said) for side, said in by_side.items()
        ]
        self._apply(given[:1] if self.pairing.is_equal else given)
        self.move_row(None not in by_side.values() and self.pairing.is_filled(self.row))
        self.focus_on_doubt()

    def confabulate(self, quote: str) -> None:
        earlier = [
            mark.cleared() for mark in self.pairing.own(Confabulation, self.side) if mark.quote != quote
        ]
        self._apply([*earlier, self._placed(Confabulation, self.side, quote=quote)])
        if self.pairing.rows and self.pairing.is_filled(self.row) and not self.pairing.finished:
            self.row = self.pairing.first_open_row()

    def withdraw_confabulation(self) -> None:
        """Withdraws the mark on every answer with this text, since it was copied to all."""
        pairing = self.pairing
        marks = pairing.evidence.same_text(Confabulation, pairing.refs[self.side])
        self._take_step([mark.cleared() for mark in marks if mark.by == pairing.reviewer])

    def toggle_hedge(self) -> None:
        self._apply([self._placed(Hedge, self.side, withdrawn=self.pairing.is_hedged(self.side))])

    def write_note(self, text: str) -> None:
        if text.strip() != self.pairing.note(self.side):
            self._apply([self._placed(Note, self.side, text=text.strip())])

    def overrule(self, check: Check, passed: bool | None, reason: str = "") -> None:
        """Puts the reviewer's verdict in place of the check's on the focused answer. None withdraws it."""
        definition = self.pairing.case.check_hash(check)
        self._apply([self._placed(Overrule, self.side, check=definition, passed=passed, reason=reason)])

    def reveal(self) -> None:
        """Records that the names were shown. It is no step, since what was seen cannot be undone."""
        if not self.pairing.revealed:
            reveals = [self._placed(Reveal, side) for side in self.pairing.sides]
            self._store([copy for reveal in reveals for copy in self.pairing.for_each_repeat(reveal)])

    def amend(self, rewrite: Callable[[bool], None], row: int) -> None:
        """Changes case files, as a step that can be undone. `row` is the criterion that it is about."""
        self.guard()
        rewrite(True)
        self._history.add(Step(self.position, row, [], [], rewrite))
        self._refresh_at(row)

    def _refresh_at(self, row: int) -> None:
        self.refresh()
        self.row = max(self.first_row, min(row, self.pairing.rows - 1))

    def restore(self, marks: Iterable[Mark]) -> None:
        self._apply(marks)

    def undo(self) -> bool:
        return self._replay(forward=False)

    def redo(self) -> bool:
        return self._replay(forward=True)

    def _placed(self, kind: type[Label], side: int, **fields: object) -> Label:
        pairing = self.pairing
        return kind(ref=pairing.refs[side], by=pairing.reviewer, beside=pairing.beside(side), **fields)  # type: ignore[arg-type]

    def _mark(self, side: int, met: bool | None) -> Label:
        return self._placed(Mark, side, criterion=self.pairing.case.criteria[self.row].text, met=met)

    def _preference(self, winner: Winner | None) -> Preference:
        first, second = self.pairing.refs
        by, blind, shuffled = self.pairing.reviewer, self.is_blind, self.selection.is_shuffled
        return Preference(ref=first, second=second, by=by, winner=winner, blind=blind, shuffled=shuffled)

    def _apply(self, labels: Iterable[Label]) -> None:
        self._take_step(self.pairing.in_step(list(labels)))

    def _take_step(self, done: list[Label]) -> None:
        if not done:
            return
        stored = self._stored_labels()
        undone = [stored.held(label) or label.cleared() for label in done]
        self._store(done)
        if ties := self.pairing.ties():
            # A tie that cannot be stored now is made when the review next opens.
            with suppress(StoreError):
                self._store(ties)
                done, undone = [*done, *ties], [*undone, *(tie.cleared() for tie in ties)]
        self._history.add(Step(self.position, self.row, done, undone))

    def _replay(self, *, forward: bool) -> bool:
        if not (step := self._history.next(forward=forward)):
            return False
        self.guard()
        self.kept_later_marks = False
        if step.position != self.position:
            self.go_to(step.position)
        if step.rewrite:
            step.rewrite(forward)
            self._history.move(forward=forward)
            self._refresh_at(step.row)
            return True
        labels, expected = (step.done, step.undone) if forward else (step.undone, step.done)
        unchanged = unless_changed(labels, expected, self._stored_labels())
        self._store(unchanged)
        self.kept_later_marks = len(unchanged) < len(labels)
        self._history.move(forward=forward)
        self.row = max(self.first_row, min(step.row, self.pairing.rows - 1))
        self.focus_on_doubt()
        if forward and self.row == step.row < self.pairing.rows:
            self.move_row(self.pairing.is_filled(step.row))
        return True

    def _stored_labels(self) -> Evidence:
        """This case's labels as they are on disk, where another window may have added to them."""
        return self.workspace.evidence(self.pairing.case, ["reviews"])

    def _store(self, labels: list[Label]) -> None:
        self.guard()
        self.workspace.record(self.pairing.evidence, labels)
        if self._reach_other_screens(labels):
            self.recount(self.pairing.case.id)
        self._update_entry()

    def _reach_other_screens(self, labels: list[Label]) -> bool:
        return any(label.ref.repeat not in self.pairing.repeats for label in labels)
