"""The pairings of a review in their order, and how that order carries over when the store changes."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case
from reviewtui.errors import StoreError, UserError
from reviewtui.records import Label
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.pairing import DoubtsOnly, Pairing, PreferenceOnly, State, meeting_in
from reviewtui.ui.review.selection import (
    NothingToReview,
    QueueItem,
    Selection,
    all_items,
    item_for,
    nothing_to_review,
    shuffled_place,
)

Repeats = set[tuple[str, int]]  # Case ids, each with the number of a repeat.


@dataclass
class QueueUpdate:
    """A queue as the store now has it."""

    models: list[str]  # Under today's names.
    earlier_size: int
    kept: dict[int, QueueItem] = field(default_factory=dict)  # By earlier position, in that order.
    added: list[QueueItem] = field(default_factory=list)
    left_out: list[QueueItem] = field(default_factory=list)
    beyond_limit: Counter[State] = field(default_factory=Counter)


def current_ids(cases: Mapping[str, Case]) -> dict[str, str]:
    """Today's id for every id that a case has had."""
    return {each: case.id for case in cases.values() for each in case.ids}


class Queue(ABC):
    """What both kinds of queue share: the items, and reading one as a pairing."""

    news = ""  # What opening the queue settled, in words.

    def __init__(self, workspace: Workspace, models: Sequence[str], selection: Selection) -> None:
        self.workspace, self.models, self.selection = workspace, list(models), selection
        self.items: list[QueueItem] = []
        self._states = Counter[State]()
        self._roster = workspace.store.roster

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[QueueItem]:
        return iter(self.items)

    def __getitem__(self, position: int) -> QueueItem:
        return self.items[position]

    def pairing_at(self, position: int) -> Pairing:
        return self.load(self.items[position], self.models)

    def load(self, item: QueueItem, models: Sequence[str]) -> Pairing:
        return self._meeting(item.case, item.repeats[0], item.models or models, self._kind_of(item))

    def _meeting(self, case_id: str, repeat: int, models: Sequence[str], kind: type[Pairing]) -> Pairing:
        self.workspace.store.location.require()
        if case_id not in self.workspace.cases:
            raise UserError(f"The case '{case_id}' has left the workspace.")
        evidence = self.workspace.evidence(self.workspace.cases[case_id])
        # Another process or a pull may have changed the answers since the queue was made.
        if (pairing := meeting_in(evidence, repeat, models, kind, self.workspace.reviewer)) is None:
            raise UserError(f"The answers to '{case_id}' have left the store.")
        return pairing

    def _store_copies(self, pairing: Pairing) -> None:
        """Gives its answers the marks that the reviewer gave to equal texts."""
        # A store that cannot be written can still be read; the first mark says what is wrong.
        with suppress(StoreError):
            self.workspace.record(pairing.evidence, pairing.uncopied())

    def _item_for(self, pairing: Pairing) -> QueueItem:
        item = item_for(pairing)
        if self.selection.guided or self.selection.unsure:
            item.models = tuple(sorted(ref.model for ref in pairing.refs))
            item.preference_only = isinstance(pairing, PreferenceOnly)
        return item

    def _count_states(self) -> None:
        self._states = Counter(item.state for item in self.items)

    @property
    def finished_count(self) -> int:
        return self._states["finished"]

    def is_complete(self) -> bool:
        return self.is_read() and not self.disputed_count

    def summary(self) -> str:
        """How far the review has come, to be said on leaving."""
        return f"{self._how_far()} {self._on_disputes()}".strip()

    def _on_disputes(self) -> str:
        if not (number := self.disputed_count):
            return ""
        return (
            f"{number:,} {'is' if number == 1 else 'are'} disputed, until one reviewer changes a mark or a "
            "third adds one. 'reviewtui review --disputed' shows everyone's marks."
        )

    def _with_disputes(self, words: str) -> str:
        return f"{words}, {number:,} disputed" if (number := self.disputed_count) else words

    def update(self, position: int, pairing: Pairing) -> None:
        """Takes note of the pairing that is on screen, as it now stands."""
        item = self._item_for(pairing)
        self._states[self.items[position].state] -= 1
        self._states[item.state] += 1
        self.items[position] = item

    def recount(self, case_id: str) -> None:
        """Reads a case's pairings again, after marks were stored that reach beyond the one on screen."""
        self._read_again(self.items, case_id)
        self._count_states()

    def _read_again(self, items: list[QueueItem], case_id: str) -> None:
        items[:] = [self._item_for(self.load(x, self.models)) if x.case == case_id else x for x in items]

    def prepare_update(self, workspace: Workspace) -> QueueUpdate:
        """The slow half of a refresh. It changes nothing, so another thread may call it."""
        models = [workspace.store.roster.name_of(self._roster.keys_of(model)[0]) for model in self.models]
        if len(set(models)) < len(models):
            raise NothingToReview("Two of the models under review are now one.")
        return self._update_from(workspace, models)

    def adopt(self, update: QueueUpdate) -> None:
        self.models, self._roster = update.models, self.workspace.store.roster
        self.items = [*update.kept.values(), *update.added]
        self._count_states()

    def first_position(self) -> int:
        return 0

    def next_unfinished(self, position: int) -> int | None:
        """The next one after this, going round, if that is known ahead."""
        return None

    @abstractmethod
    def onward(self, position: int, pairing: Pairing) -> int | None:
        """Where the reviewer goes on to, or None at the end."""

    @abstractmethod
    def is_read(self) -> bool:
        """Whether this reviewer has nothing left to fill in, though a dispute may stand."""

    @property
    @abstractmethod
    def disputed_count(self) -> int:
        """How many are not finished only because reviewers are split."""

    @abstractmethod
    def _how_far(self) -> str: ...

    @abstractmethod
    def progress(self, position: int) -> tuple[str, int, int]:
        """Where the reviewer is, in words, and how much is done of how much."""

    @abstractmethod
    def finished_repeats(self) -> Repeats | None:
        """What a scorecard may show without spoiling the review; None once that is everything."""

    @abstractmethod
    def reach_other_items(self, labels: list[Label], pairing: Pairing) -> bool:
        """Whether these labels, given in this pairing, can change another."""

    @abstractmethod
    def _kind_of(self, item: QueueItem) -> type[Pairing]: ...

    @abstractmethod
    def _update_from(self, workspace: Workspace, models: list[str]) -> QueueUpdate: ...


class FixedQueue(Queue):
    """All the pairings that a selection takes, known from the start."""

    def __init__(
        self, workspace: Workspace, models: Sequence[str], selection: Selection, first_case: str = ""
    ) -> None:
        super().__init__(workspace, models, selection)
        self._kind = DoubtsOnly if selection.unsure else PreferenceOnly if selection.prefer else Pairing
        self._left_out: list[QueueItem] = []
        self._beyond_limit = Counter[State]()
        # A queue chosen by results is full of finished cases; there, moving on is what counts.
        self._visited: set[int] = set()
        settled = self._fill(first_case)
        if selection.limit:
            self._shorten(selection.limit)
        self._count_states()
        if settled:
            left = self._states["open"] + self._beyond_limit["open"]
            rest = f"{left:,} left to read." if left else "Nothing is left to read."
            self.news = f"Copied your marks to {settled:,} with texts that you have scored. {rest}"
            self.news = f"{self.news} {self._on_disputes()}".strip()

    def _fill(self, first_case: str) -> int:
        """Returns how many pairings were finished by copies from equal texts."""
        items, settled = self._all_items(self.workspace, self.models), 0
        in_category = {case.id for case in self.workspace.cases_in(self.selection.category)}
        for item in sorted(items, key=lambda item: item.case != first_case):
            if item.has_uncopied:
                self._store_copies(pairing := self.load(item, self.models))
                was_finished, item = item.finished, self._item_for(pairing)
                settled += item.finished and not was_finished and item.case in in_category
            is_taken = item.case in in_category and self.selection.takes(item)
            (self.items if is_taken else self._left_out).append(item)
        if not self.items:
            raise nothing_to_review(self.models, self.selection, bool(items))
        return settled

    def _shorten(self, limit: int) -> None:
        ordered = sorted(self.items, key=lambda item: (item.finished, item.state == "finished"))
        size = min(limit, sum(item.state == ordered[0].state for item in ordered))
        self.items = ordered[:size]
        self._left_out += ordered[size:]
        self._beyond_limit = Counter(item.state for item in ordered[size:])

    def _all_items(self, workspace: Workspace, models: Sequence[str]) -> list[QueueItem]:
        if not self.selection.unsure:
            items = all_items(workspace, models, self._kind)
            return sorted(items, key=lambda item: -item.doubt) if self.selection.doubts else items
        # An unsure answer is shown alone, whichever model gave it.
        items = []
        for model in models:
            for item in all_items(workspace, [model], self._kind):
                item.models = (model,)
                items.append(item)
        # A case's answers come together, in an order that tells nothing of their authors.
        return sorted(
            items, key=lambda x: (x.order, shuffled_place(workspace.reviewer, x.models[0], x.order))
        )

    def _kind_of(self, item: QueueItem) -> type[Pairing]:
        return self._kind

    def _is_open(self, position: int) -> bool:
        item, selection = self.items[position], self.selection
        if selection.unsure:
            return item.unsure
        return position not in self._visited if selection.by_results else not item.finished

    def first_position(self) -> int:
        return next(filter(self._is_open, range(len(self.items))), 0)

    def next_unfinished(self, position: int) -> int | None:
        size = len(self.items)
        return next(filter(self._is_open, ((position + step) % size for step in range(1, size))), None)

    def onward(self, position: int, pairing: Pairing) -> int | None:
        return self.next_unfinished(position)

    def is_read(self) -> bool:
        return not (self._states["open"] or self._beyond_limit["open"])

    @property
    def disputed_count(self) -> int:
        return self._states["disputed"] + self._beyond_limit["disputed"]

    def _how_far(self) -> str:
        return f"{self.finished_count:,} of {len(self.items):,} finished and saved."

    def progress(self, position: int) -> tuple[str, int, int]:
        total = len(self.items)
        return self._with_disputes(f"{position + 1:,}/{total:,}"), self.finished_count, total

    def finished_repeats(self) -> Repeats | None:
        items = [*self.items, *self._left_out]
        if all(item.finished for item in items):
            return None
        places = [((item.case, repeat), item.finished) for item in items for repeat in item.repeats]
        return {place for place, _ in places} - {place for place, is_finished in places if not is_finished}

    def reach_other_items(self, labels: list[Label], pairing: Pairing) -> bool:
        return self.selection.unsure or any(label.ref.repeat not in pairing.repeats for label in labels)

    def update(self, position: int, pairing: Pairing) -> None:
        super().update(position, pairing)
        self._visited.add(position)

    def recount(self, case_id: str) -> None:
        super().recount(case_id)
        self._read_again(self._left_out, case_id)

    def _update_from(self, workspace: Workspace, models: list[str]) -> QueueUpdate:
        """What was queued stays, though scoring it may have changed what the selection would take."""
        selection, items = self.selection, self._all_items(workspace, models)
        update = QueueUpdate(models, len(self.items), self._successors(items, workspace.cases))
        kept = {id(item) for item in update.kept.values()}
        wanted = selection.category and category_key(selection.category)
        for item in items:
            if id(item) not in kept:
                in_category = not wanted or wanted == category_key(workspace.cases[item.case].category)
                is_taken = in_category and selection.takes(item)
                (update.added if is_taken and not selection.limit else update.left_out).append(item)
                update.beyond_limit[item.state] += bool(is_taken and selection.limit)
        return update

    def _successors(self, items: Sequence[QueueItem], cases: Mapping[str, Case]) -> dict[int, QueueItem]:
        """By position, the new item that each has become. Two that became one keep the first place."""
        ids = current_ids(cases)
        places = {(x.case, repeat, x.models): at for at, x in enumerate(items) for repeat in x.repeats}
        positions: dict[int, int] = {}
        for position, old in enumerate(self.items):
            if (index := places.get((ids.get(old.case, ""), old.repeats[0], old.models))) is not None:
                positions.setdefault(index, position)
        return {position: items[index] for index, position in positions.items()}

    def adopt(self, update: QueueUpdate) -> None:
        super().adopt(update)
        self._left_out, self._beyond_limit = update.left_out, update.beyond_limit
        self._visited = {new for new, old in enumerate(update.kept) if old in self._visited}
