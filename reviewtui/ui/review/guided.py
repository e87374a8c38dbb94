"""A guided sitting. Its queue is the screens shown so far, and the guide adds one at a time."""

from collections import defaultdict
from contextlib import suppress

from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case
from reviewtui.errors import StoreError
from reviewtui.records import Label
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.guide import Guide, Match, Models, Screen, Standing, standing_of
from reviewtui.ui.review.pairing import Pairing, PreferenceOnly, Unnamed, meeting_in, meetings
from reviewtui.ui.review.queue import Entry, NothingToReview, Outlook, Selection, current_ids
from reviewtui.ui.review.session import Session


def _kind_of(models: Models, preference_only: bool) -> type[Pairing]:
    return PreferenceOnly if preference_only else Pairing if models[1:] else Unnamed


def _matches(workspace: Workspace, category: str, models: list[str], selection: Selection) -> list[Match]:
    """Each model against the current one, and the second against the first if just two were named."""
    current = workspace.settings.current(category)
    matches = [(model, current) for model in sorted(models) if current in models and model != current]
    return list(dict.fromkeys(matches + ([(models[1], models[0])] if selection.old_then_new else [])))


def _standing(workspace: Workspace, evidence: Evidence, models: list[str], selection: Selection) -> Standing:
    category = evidence.case.category
    matches, pass_at = (
        _matches(workspace, category, models, selection),
        workspace.settings.thresholds(category).pass_at,
    )
    return standing_of(evidence, models, matches, workspace.reviewer, pass_at)


def _standings(workspace: Workspace, models: list[str], selection: Selection) -> dict[str, Standing]:
    def standing(case: Case) -> Standing:
        return _standing(workspace, workspace.evidence(case), models, selection)

    settings = workspace.settings
    given = (settings.categories, settings.in_use, selection.old_then_new and models)
    in_use = workspace.survey(f"guide {[workspace.reviewer, *sorted(models)]}", Standing, standing, given)
    return in_use | {case.id: standing(case) for case in workspace.retired}


def _guides(
    workspace: Workspace, models: list[str], selection: Selection, standings: dict[str, Standing]
) -> dict[str, Guide]:
    by_category: dict[str, list[Case]] = defaultdict(list)
    for case in workspace.with_retired():
        by_category[case.category].append(case)
    return {
        name: Guide(
            cases, standings, models, _matches(workspace, name, models, selection), workspace.reviewer
        )
        for name, cases in sorted(by_category.items(), key=lambda item: item[0].casefold())
    }


def _next_screen(guides: list[Guide]) -> Screen | None:
    return next(filter(None, (guide.next_screen() for guide in guides)), None)


class _GuidedOutlook(Outlook):
    guides: dict[str, Guide]


class GuidedSession(Session):
    _saw_everything = False

    def _fill_queue(self, first_case: str) -> None:
        workspace = self.workspace
        workspace.cases_in(self.selection.category)  # Refuses an unknown category.
        standings = _standings(workspace, self.models, self.selection)
        for case_id in [case_id for case_id, each in standings.items() if each.has_uncopied]:
            standings[case_id] = self._standing(self._with_copies(workspace.cases[case_id]))
        self._follow(_guides(workspace, self.models, self.selection, standings))
        self._unread_at_first = self.unread
        if begun := next(filter(None, (guide.begun() for guide in self._chosen)), None):
            self._place(begun, self._open(begun))
        elif self._choose() is None:
            raise NothingToReview(
                "Nothing that is unread can change a pick or a decision.", "Next: 'reviewtui scorecard'."
            )

    def _follow(self, guides: dict[str, Guide]) -> None:
        self._guides, self._chosen = guides, self._selected(guides)

    def _selected(self, guides: dict[str, Guide]) -> list[Guide]:
        wanted = self.selection.category and category_key(self.selection.category)
        return [guide for name, guide in guides.items() if wanted in (None, category_key(name))]

    def _look(self, workspace: Workspace, models: list[str]) -> Outlook:
        outlook = _GuidedOutlook(models, {})
        outlook.guides = _guides(
            workspace, models, self.selection, _standings(workspace, models, self.selection)
        )
        names, ids = dict(zip(self.models, models, strict=True)), current_ids(workspace.cases)

        def entry_at(screen: Screen) -> Entry | None:
            if workspace.cases[screen.case].retired:
                return None
            evidence = workspace.evidence(workspace.cases[screen.case])
            kind = _kind_of(screen.models, screen.preference_only)
            pairing = meeting_in(evidence, screen.repeat, screen.models, kind, workspace.reviewer)
            return self._entry_for(pairing) if pairing else None

        for position, old in enumerate(self.queue):
            shown = tuple(sorted(names[model] for model in old.models))
            if old.case in ids and (
                new := entry_at(Screen(ids[old.case], old.repeats[0], shown, old.preference_only))
            ):
                outlook.kept[position] = new
        if not outlook.kept:
            screen = _next_screen(self._selected(outlook.guides))
            outlook.added += filter(None, [screen and entry_at(screen)])
        return outlook

    def _adopt(self, outlook: Outlook) -> None:
        assert isinstance(outlook, _GuidedOutlook)
        self._follow(outlook.guides)

    @property
    def unread(self) -> int:
        """The most answers that this review can still show."""
        return sum(guide.unread() for guide in self._chosen)

    @property
    def is_complete(self) -> bool:
        return _next_screen(self._chosen) is None

    def progress(self) -> tuple[str, int, int]:
        if unread := self.unread:
            words = f"at most {unread:,} to read"
        elif ties := sum(guide.tie_breaks() for guide in self._chosen):
            words, unread = f"{ties:,} to break a tie", ties
        elif screens := sum(guide.to_decide() for guide in self._chosen):
            words, unread = f"at most {screens:,} to decide", screens
        else:
            words = "nothing left"
        total = max(self._unread_at_first, unread, 1)
        return words, total - unread, total

    def next_unfinished(self) -> int | None:
        """Nothing is known ahead, since the marks on this screen choose the next."""
        return None

    def onward(self) -> int | None:
        """Stays while an answer here is due: models compare fairly only if none skips a case."""
        entry = self.queue[self.position]
        here = Screen(entry.case, entry.repeats[0], entry.models)
        return self.position if self._guides[self.pairing.case.category].due(here) else self._choose()

    def _choose(self) -> int | None:
        """The position of the screen to read next, which is added to the queue if it is new."""
        while screen := _next_screen(self._chosen):
            pairing = self._open(screen)
            # A colleague's marks, or a copy from an equal text, may have settled it meanwhile.
            self._count(pairing.evidence)
            if screen == _next_screen(self._chosen):
                return self._place(screen, pairing)
        return None

    def _open(self, screen: Screen) -> Pairing:
        kind = _kind_of(screen.models, screen.preference_only)
        pairing = self._meeting(screen.case, screen.repeat, screen.models, kind)
        self._copy(pairing)
        return pairing

    def _place(self, screen: Screen, pairing: Pairing) -> int | None:
        for position, each in enumerate(self.queue):
            if screen == (each.case, each.repeats[0], each.models, each.preference_only):
                return position
        if len(self.queue) == self.selection.limit:
            return None
        self.queue.append(self._entry_for(pairing))
        self.finished_count += self.queue[-1].finished
        return len(self.queue) - 1

    def _load(self, entry: Entry) -> Pairing:
        kind = _kind_of(entry.models, entry.preference_only)
        return self._meeting(entry.case, entry.repeats[0], entry.models, kind)

    def _entry_for(self, pairing: Pairing) -> Entry:
        entry = super()._entry_for(pairing)
        entry.models = tuple(sorted(ref.model for ref in pairing.refs))
        entry.preference_only = isinstance(pairing, PreferenceOnly)
        return entry

    def _update_entry(self) -> None:
        super()._update_entry()
        self._count(self.pairing.evidence)

    def _reach_other_screens(self, labels: list[Label]) -> bool:
        """Here one repeat has several screens, and they share their texts' marks."""
        return sum(entry.case == self.pairing.case.id for entry in self.queue) > 1

    def recount(self, case_id: str) -> None:
        super().recount(case_id)
        self._count(self.workspace.evidence(self.workspace.cases[case_id]))

    def finished_repeats(self) -> set[tuple[str, int]] | None:
        """Only settled categories: to know who leads is to know whose answer comes next."""
        settled = [guide for guide in self._guides.values() if guide.next_screen() is None]
        if len(settled) == len(self._guides):
            return None
        return {repeat for guide in settled for repeat in guide.repeats()}

    def saw_results(self, repeats: set[tuple[str, int]] | None) -> None:
        super().saw_results(repeats)
        self._saw_everything |= repeats is None

    @property
    def is_blind(self) -> bool:
        return super().is_blind and not self._saw_everything

    def _standing(self, evidence: Evidence) -> Standing:
        return _standing(self.workspace, evidence, self.models, self.selection)

    def _count(self, evidence: Evidence) -> None:
        self._guides[evidence.case.category].update(evidence.case.id, self._standing(evidence))

    def _with_copies(self, case: Case) -> Evidence:
        evidence = self.workspace.evidence(case)
        for model in self.models:
            for repeats in meetings(evidence, [model]):
                self._copy(Pairing(evidence, [model], repeats, self.workspace.reviewer))
        return evidence

    def _copy(self, pairing: Pairing) -> None:
        # A store that cannot be written can still be read; the first mark says what is wrong.
        with suppress(StoreError):
            self.workspace.record(pairing.evidence, pairing.uncopied())
