"""The page's cases, each folded over its prompt and its answers side by side."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from reviewtui.answers.masking import without_names
from reviewtui.answers.reasoning import split_reasoning
from reviewtui.answers.turns import Step, reasoning_text, shown_value, turns_of
from reviewtui.cases.images import image_bytes
from reviewtui.cases.model import Case, Image
from reviewtui.records import Answer, Confabulation, Mark, Note, Ref
from reviewtui.reports.case_table import OUTCOMES, outcomes_of
from reviewtui.reports.export.html import Content, Html, collapsible, prose, tag, verbatim
from reviewtui.reports.parts import Target
from reviewtui.reports.render.conversation import findings_of
from reviewtui.reports.wording import STILL_BLIND, duration, money, preference_words, without_advice
from reviewtui.scoring.card import AnswerRow, CaseRow
from reviewtui.scoring.contest import GUIDED
from reviewtui.scoring.outcomes import replaced_but_quoted
from reviewtui.store.evidence import Evidence
from reviewtui.text import MB, count, digest, one_line

# One answer: its outcome, what people and checks said of it, and its turns.

_STATUS = {"passed": ("✓", "good"), "failed": ("✗", "bad"), "not_run": ("·", "warn"), "unsure": ("?", "warn")}


def _chip(words: str, tone: str = "dim") -> Html:
    return tag(f"span.chip.{tone}", words)


def _panel(model: str, chips: Content, findings: Content, body: Content, anchor: str | None = None) -> Html:
    head = tag("header", tag("h4", model), chips)
    return tag("article.answer", head, tag("div.findings", findings), tag("div.body", body), id=anchor)


def _answer_panel(evidence: Evidence, answer: Answer, row: AnswerRow | None, anchor: str) -> Html:
    """One answer with all that was said of it. With no `row`, it has since been replaced."""
    marks = evidence.same_text(Confabulation, answer.ref)
    findings = [_confabulations(marks), _checks(evidence, answer), _opinions(evidence, answer)]
    findings.append(_suspects(evidence, answer))
    body = _turns(evidence, answer, [mark.quote for mark in marks])
    return _panel(answer.ref.model, _chips(answer, row), findings, body, anchor)


def _chips(answer: Answer, row: AnswerRow | None) -> Iterator[Html]:
    if row is None:
        yield _chip("since replaced or stale", "warn")
    else:
        yield _chip(*OUTCOMES[row.outcome])
        flags = {"hedged": row.hedged, "cut off": row.truncated, "overruled": row.checks_overruled > 0}
        yield from (_chip(name, "warn") for name, is_raised in flags.items() if is_raised)
    facts = [money(answer.cost)] if answer.cost is not None else []
    facts += [duration(answer.latency_ms)] if answer.latency_ms is not None else []
    yield tag("span.facts", " · ".join(facts))


def _confabulations(marks: list[Confabulation]) -> Iterator[Html]:
    # A mark and its copies on equal texts are one.
    for quote, by, why in sorted({(mark.quote, mark.by, mark.why) for mark in marks}):
        caption = f"Confabulation, marked by {by}" + (f": {why}" if why else "")
        yield tag("figure.excerpt.bad", tag("figcaption", caption), verbatim(quote))


def _checks(evidence: Evidence, answer: Answer) -> Iterator[Html]:
    for check in evidence.case.checks:
        result, ruling = evidence.result(answer.ref, check), evidence.ruling(answer.ref, check)
        sign, tone = _STATUS[ruling.status]
        line = [tag(f"b.{tone}", f"{sign} check {ruling.words} "), tag("code", check.label)]
        if result and ((found := findings_of(result)) or result.why):
            why = tag("p.dim", result.why) if result.why else None
            found = without_advice(found)[0] if result.status == "not_run" else found
            output = verbatim(found) if found else None
            yield collapsible(line, why, output, is_open=ruling.machine != "passed")
        else:
            yield tag("p", line)
        yield from (tag("p.warn", reason) for reason in ruling.reasons)


def _suspects(evidence: Evidence, answer: Answer) -> Iterator[Html]:
    if names := evidence.suspected(answer.ref):
        title = tag("span.dim", f"{count(len(names), 'suspect')} (for a person to judge, not counted)")
        yield collapsible(
            title, [tag("p", tag("code", text), tag("span.dim", f" {why}")) for text, why in names]
        )


def _opinions(evidence: Evidence, answer: Answer) -> Iterator[Html]:
    yield from _marks(evidence, evidence.labels(Mark, answer.ref), only_current=True)
    for note in evidence.labels(Note, answer.ref):
        yield tag("p.note", tag("span.dim", f"{note.by}: "), note.text)
    judged = list(_marks(evidence, evidence.labels(Mark, answer.ref, judge=True), only_current=False))
    for mark in evidence.labels(Confabulation, answer.ref, judge=True):
        judged += [
            tag("p.warn", f"{mark.by} suspects a confabulation: {mark.why}".rstrip()),
            verbatim(mark.quote),
        ]
    if judged:
        yield collapsible("Judges' marks (model-labelled, not counted)", judged)


def _marks(evidence: Evidence, marks: list[Mark], *, only_current: bool) -> Iterator[Html]:
    order = {criterion.text: place for place, criterion in enumerate(evidence.case.criteria)}
    for mark in sorted(marks, key=lambda mark: (order.get(mark.criterion, len(order)), mark.by)):
        if mark.criterion in order or not only_current:
            sign = tag("b.good", "✓ met ") if mark.met else tag("b.bad", "✗ missed ")
            reason = f": {mark.reason}" if mark.reason not in ("", GUIDED) else ""
            yield tag("p", sign, mark.criterion, tag("span.dim", f" · {mark.by}{reason}"))


def _turns(evidence: Evidence, answer: Answer, quotes: list[str]) -> Iterator[Html]:
    thoughts = dict.fromkeys(filter(None, map(reasoning_text, answer.messages)))
    for thought in [*(each for each in thoughts if each not in (answer.reasoning or "")), answer.reasoning]:
        if thought:
            yield collapsible("Reasoning", prose(thought, quotes), is_open=_holds(thought, quotes))
    for turn in turns_of(answer, evidence.case.prompt):
        if turn.step:
            yield from _reply(turn.text, quotes) if turn.text.strip() else ()
            yield _step(turn.step, quotes)
        elif turn.kind == "user":
            yield tag("div.asked", tag("h5", turn.title), prose(turn.text))
        else:
            yield from [tag("h5", turn.title)] if turn.title else ()
            yield from _reply(turn.text, quotes) if turn.text.strip() else [tag("p.dim", "(empty)")]


def _reply(text: str, quotes: list[str]) -> Iterator[Html]:
    reply, reasoning = split_reasoning(text)
    start = text.rfind(reply) if reasoning else 0
    # A quote that runs from the reasoning into the answer is marked only if they stay together.
    if start > 0 and all(each in reply or each in text[:start] or each not in text for each in quotes):
        yield collapsible("Reasoning", prose(text[:start], quotes), is_open=_holds(text[:start], quotes))
        text = text[start:]
    yield prose(text, quotes)


def _step(step: Step, quotes: list[str]) -> Html:
    call, result = shown_value(step.arguments), shown_value(step.result)
    summary = [
        tag("span.dim", f"step {step.number} "),
        tag("code", step.name),
        _chip("error", "bad") if step.failed else None,
        _chip(f"repeats step {step.repeats}", "warn") if step.repeats else None,
    ]
    answered = verbatim(*result, quotes) if step.answered_in else tag("p.dim", "(none)")
    parts = [tag("h5", "call"), verbatim(*call, quotes), tag("h5", "result"), answered]
    if step.is_brief:
        return tag("p", summary, f" {step.arguments}")
    return collapsible(summary, parts, is_open=_holds(call[0] + result[0], quotes))


def _holds(text: str, quotes: list[str]) -> bool:
    return any(quote.strip() in text for quote in quotes)


# The cases: each one's prompt and images, and its answers side by side.

_OPENING = 120  # Characters of the prompt, beside a folded case's name.
_MAX_IMAGE = 5 * MB
MAX_IMAGES = 15 * MB  # In all, so that the page can still be mailed.


def html_id(*names: object) -> str:
    """An id that is the same in every export, whatever signs the names hold."""
    return f"at-{digest(names)}"


def _answer_id(case: str, ref: Ref) -> str:
    return html_id(case, ref.model, ref.repeat, ref.hash)


class CaseSections:
    """Draws the cases' sections, with their images for as long as those fit the page."""

    def __init__(
        self, evidence: Mapping[str, Evidence], unnamed: Collection[str], images_left_out: list[str]
    ) -> None:
        self._evidence, self._unnamed = evidence, unnamed
        self._room = MAX_IMAGES
        self._images_left_out = images_left_out

    def locate(self, target: Target) -> str | None:
        if (evidence := self._evidence.get(target.case)) is None or evidence.case.retired:
            return None
        if target.case in self._unnamed:
            return "#" + html_id(target.case)
        ref, current = Ref(target.model, target.repeat, target.hash), evidence.answers
        if ref not in replaced_but_quoted(evidence):
            if (target.model, target.repeat) not in current:
                return "#" + html_id(target.case)
            ref = current[target.model, target.repeat].ref
        return "#" + _answer_id(target.case, ref)

    def section(self, row: CaseRow, models: Collection[str]) -> Html:
        evidence = self._evidence[row.id]
        answers = _without_names(evidence) if row.id in self._unnamed else _answers(evidence, row, models)
        opening = tag("span.dim", one_line(evidence.case.prompt[:_OPENING]))
        results = (
            tag(f"span.chip.{cell.tone}", f"{cell.brief} {model}", title=cell.text)
            for model, cell in outcomes_of(row).items()
        )
        return tag(
            "details.case",
            tag("summary", tag("span.what", tag("b", row.id), " ", opening), tag("span.results", results)),
            tag("div.prompt", self._prompt(evidence.case)),
            _preferences(row),
            list(answers) or tag("p.dim", "No answers yet."),
            id=html_id(row.id),
        )

    def _prompt(self, case: Case) -> Iterator[Html]:
        if case.system:
            yield collapsible("System prompt", prose(case.system))
        yield from map(self._image, case.images)
        yield prose(case.prompt)
        for follow_up in case.follow_ups:
            yield from (tag("h5", "then"), prose(follow_up))
        if case.reference:
            yield collapsible("Reference answer", prose(case.reference))

    def _image(self, image: Image) -> Html:
        if image.size > min(_MAX_IMAGE, self._room):
            self._images_left_out.append(image.path)
            return tag("p.warn", f"The image {image.path} ({image.size / MB:.1f} MB) did not fit this page.")
        self._room -= image.size
        data = f"data:{image.media_type};base64,{b64encode(image_bytes(image)).decode()}"
        return tag("img", src=data, alt=image.path)


def _preferences(row: CaseRow) -> Html | None:
    said = "; ".join(map(preference_words, row.preferences))
    return tag("p.preferred", tag("span.dim", "Preferred: "), said) if said else None


def _without_names(evidence: Evidence) -> Iterator[Html]:
    yield tag("p.dim", STILL_BLIND)
    answers = without_names(evidence.case, evidence.models, evidence.answers.values())
    panels = (
        _panel("An answer", None, _suspects(evidence, each), _turns(evidence, each, [])) for each in answers
    )
    yield tag("div.answers", panels)


def _answers(evidence: Evidence, row: CaseRow, models: Collection[str]) -> Iterator[Html]:
    repeats: dict[int, list[Html]] = defaultdict(list)
    for each in row.answers:
        if each.outcome == "stale":
            why = "an earlier wording of the prompt" if each.earlier_wording else "other settings"
            repeats[each.repeat].append(
                _panel(each.model, _chip("stale", "warn"), None, tag("p.dim", f"It answered with {why}."))
            )
            continue
        answer = evidence.answers[each.model, each.repeat]
        repeats[each.repeat].append(_answer_panel(evidence, answer, each, _answer_id(row.id, answer.ref)))
    for (model, repeat), failure in sorted(evidence.failures.items()):
        if model in models:
            repeats[repeat].append(
                _panel(model, _chip("no answer", "warn"), None, verbatim(without_advice(failure.cause)[0]))
            )
    for ref in replaced_but_quoted(evidence):
        if ref.model in models:
            old = _answer_panel(evidence, evidence.history[ref], None, _answer_id(row.id, ref))
            repeats[ref.repeat].append(old)
    for repeat, panels in sorted(repeats.items()):
        if list(repeats) != [1]:
            yield tag("h5", f"repeat {repeat}")
        yield tag("div.answers.four" if len(panels) == 4 else "div.answers", panels)
