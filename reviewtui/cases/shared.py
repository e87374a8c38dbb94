"""What the cases of a category share, and how it joins what a case's own file says."""

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.cases.model import Case, Criterion


class Shared(Struct, frozen=True):
    by_eye: tuple[Criterion, ...] = ()
    system: str | None = None

    def asks(self, text: str) -> bool:
        return any(each.text == text for each in self.by_eye)

    def given_to(self, case: Case) -> Case:
        """The case as it is asked and scored. One whose `system` is "" has said that it wants none."""
        if not (self.by_eye or self.system):
            return case
        criteria = {each.text: each for each in self.by_eye}
        for own in case.by_eye:
            was = criteria[own.text].was if own.text in criteria else ()
            criteria[own.text] = replace(own, was=(*was, *(each for each in own.was if each not in was)))
        system = self.system if case.system is None else case.system
        return replace(case, system=system, by_eye=tuple(criteria.values()))

    def taken_from(self, case: Case) -> Case:
        """The case without what its file need not repeat."""
        is_same = self.system and (case.system or "").strip() == self.system.strip()
        own = tuple(each for each in case.by_eye if each not in self.by_eye)
        return replace(case, system=None if is_same else case.system, by_eye=own)
