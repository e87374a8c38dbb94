"""The cases: each one's prompt and images, and its answers side by side."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from reviewtui.cases.images import image_bytes
from reviewtui.cases.model import Case, Image
from reviewtui.evidence import Evidence
from reviewtui.exporters.page.answers import answer_panel, chip, panel, unnamed_panel
from reviewtui.exporters.page.prose import prose, verbatim
from reviewtui.exporters.page.tags import Html, folded, tag
from reviewtui.records import Confabulation, Ref
from reviewtui.reports.parts import Target
from reviewtui.scoring.card import CaseRow
from reviewtui.text import MB, digest
from reviewtui.transcript.masking import mask_for, without_names

MAX_IMAGE = 5 * MB
MAX_IMAGES = 15 * MB  # In all, so that the page can still be mailed.


def anchor(*names: object) -> str:
    """An id that is the same in every export, whatever signs the names hold."""
    return f"at-{digest(names)}"


def _answer_anchor(case: str, ref: Ref) -> str:
    return anchor(case, ref.model, ref.repeat, ref.hash)


class Cases:
    def __init__(self, evidence: Mapping[str, Evidence], unnamed: Collection[str]) -> None:
        self._evidence, self.unnamed = evidence, unnamed
        self._room = MAX_IMAGES
        self.images_left_out: list[str] = []

    def locate(self, target: Target) -> str | None:
        if (evidence := self._evidence.get(target.case)) is None or evidence.case.retired:
            return None
        if target.case in self.unnamed:
            return "#" + anchor(target.case)
        ref, current = Ref(target.model, target.repeat, target.hash), evidence.answers
        if ref not in _replaced(evidence):
            if (target.model, target.repeat) not in current:
                return "#" + anchor(target.case)
            ref = current[target.model, target.repeat].ref
        return "#" + _answer_anchor(target.case, ref)

    def section(self, row: CaseRow, models: list[str], back: Html) -> Html:
        evidence = self._evidence[row.id]
        answers = _without_names(evidence) if row.id in self.unnamed else _answers(evidence, row, models)
        return tag(
            "section.case",
            tag("header", tag("h3", tag("a", row.id, href="#" + anchor(row.id))), back),
            tag("div.prompt", self._prompt(evidence.case)),
            _preferences(row),
            list(answers) or tag("p.dim", "No answers yet."),
            id=anchor(row.id),
        )

    def _prompt(self, case: Case) -> Iterator[Html]:
        if case.system:
            yield folded("System prompt", prose(case.system))
        yield from map(self._image, case.images)
        yield prose(case.prompt)
        for follow_up in case.follow_ups:
            yield from (tag("h5", "then"), prose(follow_up))
        if case.reference:
            yield folded("Reference answer", prose(case.reference))

    def _image(self, image: Image) -> Html:
        if image.size > min(MAX_IMAGE, self._room):
            self.images_left_out.append(image.path)
            return tag("p.warn", f"The image {image.path} ({image.size / MB:.1f} MB) did not fit this page.")
        self._room -= image.size
        data = f"data:{image.media_type};base64,{b64encode(image_bytes(image)).decode()}"
        return tag("img", src=data, alt=image.path)


def _replaced(evidence: Evidence) -> list[Ref]:
    """The answers that are gone, but whose confabulations stand."""
    quoted = {mark.ref for mark in evidence.labels(Confabulation)}
    return sorted(ref for ref in quoted if ref in evidence.history and not evidence.is_current(ref))


def _preferences(row: CaseRow) -> Html | None:
    said = [
        f"{each.winner} over {each.b if each.winner == each.a else each.a}"
        if each.winner
        else f"{each.a} ties {each.b}"
        for each in row.preferences
    ]
    return tag("p.preferred", tag("span.dim", "Preferred: "), "; ".join(said)) if said else None


def _without_names(evidence: Evidence) -> Iterator[Html]:
    yield tag("p.dim", "An answer here still waits for marks, so none has its name.")
    answers = without_names(evidence.answers.values(), mask_for(evidence.case, evidence.models))
    yield tag("div.answers", (unnamed_panel(evidence, answer) for answer in answers))


def _answers(evidence: Evidence, row: CaseRow, models: list[str]) -> Iterator[Html]:
    repeats: dict[int, list[Html]] = defaultdict(list)
    for each in row.answers:
        if each.outcome == "stale":
            why = "an earlier wording of the prompt" if each.earlier_wording else "other settings"
            repeats[each.repeat].append(
                panel(each.model, chip("stale", "warn"), None, tag("p.dim", f"It answered with {why}."))
            )
            continue
        answer = evidence.answers[each.model, each.repeat]
        repeats[each.repeat].append(answer_panel(evidence, answer, each, _answer_anchor(row.id, answer.ref)))
    for (model, repeat), failure in sorted(evidence.failures.items()):
        if model in models:
            repeats[repeat].append(panel(model, chip("no answer", "warn"), None, verbatim(failure.cause)))
    for ref in _replaced(evidence):
        if ref.model in models:
            old = answer_panel(evidence, evidence.history[ref], None, _answer_anchor(row.id, ref))
            repeats[ref.repeat].append(old)
    for repeat, panels in sorted(repeats.items()):
        if list(repeats) != [1]:
            yield tag("h5", f"repeat {repeat}")
        yield tag("div.answers.four" if len(panels) == 4 else "div.answers", panels)
