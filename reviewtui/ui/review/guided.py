"""The queue of a guided review: the screens shown so far, to which a guide adds one at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case
from reviewtui.records import Label
from reviewtui.scoring.contest import GUIDED
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.guide import CaseStanding, Guide, NewAndOld, Screen, standing_of
from reviewtui.ui.review.pairing import Pairing, PreferenceOnly, Unnamed, meeting_in, meetings
from reviewtui.ui.review.queue import Queue, QueueUpdate, Repeats, current_ids
from reviewtui.ui.review.selection import NothingToReview, QueueItem, Selection


def _matches(workspace: Workspace, category: str, models: list[str], selection: Selection) -> list[NewAndOld]:
    """Each model against the current one, and the second against the first if just two were named."""
    current = workspace.settings.current(category)
    matches = [(model, current) for model in sorted(models) if current in models and model != current]
    return list(dict.fromkeys(matches + ([(models[1], models[0])] if selection.old_then_new else [])))


def _standing(workspace: Workspace, evidence: Evidence, models: list[str], how: Selection) -> CaseStanding:
    matches = _matches(workspace, evidence.case.category, models, how)
    pass_at = workspace.settings.thresholds(evidence.case.category).pass_at
    return standing_of(evidence, models, matches, workspace.reviewer, pass_at)


def _standings(workspace: Workspace, models: list[str], selection: Selection) -> dict[str, CaseStanding]:
    def standing(case: Case) -> CaseStanding:
        return _standing(workspace, workspace.evidence(case), models, selection)

    settings = workspace.settings
    given = (settings.categories, settings.in_use, selection.old_then_new and models)
    in_use = workspace.survey(f"guide {[workspace.reviewer, *sorted(models)]}", CaseStanding, standing, given)
    return in_use | {case.id: standing(case) for case in workspace.retired}


def _guides(
    workspace: Workspace, models: list[str], selection: Selection, standings: dict[str, CaseStanding]
) -> dict[str, Guide]:
    by_category: dict[str, list[Case]] = defaultdict(list)
    for case in workspace.with_retired():
        by_category[case.category].append(case)
    matches = {name: _matches(workspace, name, models, selection) for name in by_category}
    names = sorted(by_category, key=str.casefold)
    return {x: Guide(by_category[x], standings, models, matches[x], workspace.reviewer) for x in names}


def _next_screen(guides: list[Guide]) -> Screen | None:
    return next(filter(None, (guide.next_screen() for guide in guides)), None)


@dataclass
class _GuidedUpdate(QueueUpdate):
    guides: dict[str, Guide] = field(default_factory=dict)


class GuidedQueue(Queue):
    """Nothing is known ahead, since the marks on one screen choose the next."""

    def __init__(self, workspace: Workspace, models: Sequence[str], selection: Selection) -> None:
        super().__init__(workspace, models, selection)
        workspace.cases_in(selection.category)  # Refuses an unknown category.
        standings = _standings(workspace, self.models, selection)
        for case_id in [case_id for case_id, each in standings.items() if each.has_uncopied]:
            evidence = self._with_copies(workspace.cases[case_id])
            standings[case_id] = _standing(workspace, evidence, self.models, selection)
        self._follow(_guides(workspace, self.models, selection, standings))
        self._unread_at_first = self.unread
        if begun := next(filter(None, (guide.begun() for guide in self._chosen)), None):
            self._place(begun, self._open(begun))
        elif self._choose() is None:
            hint = self._on_disputes() or "Next: 'reviewtui scorecard'."
            raise NothingToReview("Nothing that is unread can change a pick or a decision.", hint)

    def _with_copies(self, case: Case) -> Evidence:
        evidence = self.workspace.evidence(case)
        for model in self.models:
            for repeats in meetings(evidence, [model]):
                self._store_copies(Pairing(evidence, [model], repeats, self.workspace.reviewer))
        return evidence

    def _follow(self, guides: dict[str, Guide]) -> None:
        self._guides, self._chosen = guides, self._selected(guides)

    def _selected(self, guides: dict[str, Guide]) -> list[Guide]:
        wanted = self.selection.category and category_key(self.selection.category)
        return [guide for name, guide in guides.items() if wanted in (None, category_key(name))]

    def _tell_guide(self, evidence: Evidence) -> None:
        standing = _standing(self.workspace, evidence, self.models, self.selection)
        self._guides[evidence.case.category].update(evidence.case.id, standing)

    @property
    def unread(self) -> int:
        """The most answers that this review can still show."""
        return sum(guide.unread() for guide in self._chosen)

    def is_read(self) -> bool:
        return _next_screen(self._chosen) is None

    @property
    def disputed_count(self) -> int:
        """It counts answers, as `unread` does, and those of earlier sittings too."""
        return sum(guide.disputed for guide in self._chosen)

    def _left(self) -> tuple[str, int]:
        if unread := self.unread:
            return f"at most {unread:,} to read", unread
        if ties := sum(guide.tie_breaks() for guide in self._chosen):
            return f"{ties:,} to break a tie", ties
        if screens := sum(guide.to_decide() for guide in self._chosen):
            return f"at most {screens:,} to decide", screens
        return "nothing to read" if self.disputed_count else "nothing left", 0

    def _how_far(self) -> str:
        return f"Guided review: {self._left()[0]}."

    def progress(self, position: int) -> tuple[str, int, int]:
        words, left = self._left()
        left += self.disputed_count
        total = max(self._unread_at_first, left, 1)
        return self._with_disputes(words), total - left, total

    def onward(self, position: int, pairing: Pairing) -> int | None:
        """Stays while a row here can change an outcome."""
        item = self.items[position]
        here = Screen(item.case, item.repeats[0], item.models)
        return position if self._guides[pairing.case.category].is_due(here) else self._choose()

    def _choose(self) -> int | None:
        """The position of the screen to read next, which is added to the queue if it is new."""
        while screen := _next_screen(self._chosen):
            pairing = self._open(screen)
            # A colleague's marks, or a copy from an equal text, may have settled it meanwhile.
            self._tell_guide(pairing.evidence)
            if screen == _next_screen(self._chosen):
                return self._place(screen, pairing)
        return None

    def _meeting(self, case_id: str, repeat: int, models: Sequence[str], kind: type[Pairing]) -> Pairing:
        pairing = super()._meeting(case_id, repeat, models, kind)
        pairing.reason = GUIDED
        return pairing

    def _open(self, screen: Screen) -> Pairing:
        pairing = self._meeting(screen.case, screen.repeat, screen.models, self._kind_of(screen))
        self._store_copies(pairing)
        return pairing

    def _place(self, screen: Screen, pairing: Pairing) -> int | None:
        for position, each in enumerate(self.items):
            if screen == (each.case, each.repeats[0], each.models, each.preference_only):
                return position
        if len(self.items) == self.selection.limit:
            return None
        self.items.append(self._item_for(pairing))
        self._states[self.items[-1].state] += 1
        return len(self.items) - 1

    def _kind_of(self, item: QueueItem | Screen) -> type[Pairing]:
        return PreferenceOnly if item.preference_only else Pairing if item.models[1:] else Unnamed

    def finished_repeats(self) -> Repeats | None:
        """Only settled categories: to know who leads is to know whose answer comes next."""
        settled = [guide for guide in self._guides.values() if guide.next_screen() is None]
        if len(settled) == len(self._guides):
            return None
        return {repeat for guide in settled for repeat in guide.repeats()}

    def reach_other_items(self, labels: list[Label], pairing: Pairing) -> bool:
        """Here one repeat has several screens, and they share their texts' marks."""
        return sum(item.case == pairing.case.id for item in self.items) > 1

    def update(self, position: int, pairing: Pairing) -> None:
        super().update(position, pairing)
        self._tell_guide(pairing.evidence)

    def recount(self, case_id: str) -> None:
        super().recount(case_id)
        self._tell_guide(self.workspace.evidence(self.workspace.cases[case_id]))

    def _update_from(self, workspace: Workspace, models: list[str]) -> QueueUpdate:
        guides = _guides(workspace, models, self.selection, _standings(workspace, models, self.selection))
        update = _GuidedUpdate(models, len(self.items), guides=guides)
        names, ids = dict(zip(self.models, models, strict=True)), current_ids(workspace.cases)

        def item_at(screen: Screen) -> QueueItem | None:
            if workspace.cases[screen.case].retired:
                return None
            evidence, kind = workspace.evidence(workspace.cases[screen.case]), self._kind_of(screen)
            pairing = meeting_in(evidence, screen.repeat, screen.models, kind, workspace.reviewer)
            return self._item_for(pairing) if pairing else None

        for position, old in enumerate(self.items):
            shown = tuple(sorted(names[model] for model in old.models))
            now = Screen(ids.get(old.case, ""), old.repeats[0], shown, old.preference_only)
            if now.case and (new := item_at(now)):
                update.kept[position] = new
        if not update.kept:
            screen = _next_screen(self._selected(update.guides))
            update.added += filter(None, [screen and item_at(screen)])
        return update

    def adopt(self, update: QueueUpdate) -> None:
        assert isinstance(update, _GuidedUpdate)
        super().adopt(update)
        self._follow(update.guides)
