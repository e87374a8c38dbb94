"""A card's outcomes, preferences and notes, case by case."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator

from reviewtui.reports.parts import UNKNOWN, Cell, Heading, Part, Sentence, Table, Target, Tone, by_model
from reviewtui.reports.wording import joined, preference_words
from reviewtui.scoring.card import AnswerRow, CaseRow, Scorecard
from reviewtui.text import listing

OUTCOMES: dict[str, tuple[str, Tone]] = {
    "pass": ("✓ pass", "good"),
    "fail": ("✗ fail", "bad"),
    "fatal": ("✖ confabulated", "bad"),
    "pending": ("· pending", "dim"),
    "stale": ("~ stale", "warn"),
}
_MOST_PREFERENCES = 3
_MOST_IN_WORDS = 3  # Models. A narrow terminal gives the outcomes of more as signs.


def notes_section(card: Scorecard) -> Iterator[Part]:
    notes = dict.fromkeys(
        (row.id, answer.model, note.reviewer, note.text)
        for row in card.rows
        for answer in row.answers
        for note in answer.notes
    )
    if notes:
        yield Heading("Notes")
        yield Table(["case", "model", "reviewer", "note"], [list(map(Cell, note)) for note in notes])


def cases_section(card: Scorecard) -> Iterator[Part]:
    parts: list[Part] = [*unanimous(card), *case_tables(card, telling_rows(card))]
    if parts:
        yield Heading("Cases")
        yield from parts


def unanimous(card: Scorecard) -> Iterator[Sentence]:
    if failed := card.all_failed:
        advice = "Look at such a case before you retire it: it may be unfair, or work that none can do yet."
        how = f"'reviewtui review --case {shlex.quote(failed[0])}' opens it."
        yield Sentence(f"Every model that answered failed {listing(failed)}. {advice}", "warn", how)
    if card.all_passed:
        said = f"Every model that answered passed {listing(card.all_passed)}."
        how = "'retired: true' in its file takes it out."
        yield Sentence(f"{said} Such a case tells no models apart.", "dim", how)


def telling_rows(card: Scorecard) -> list[CaseRow]:
    """The cases that have more to say than that all is pending, or that every model passed."""
    passed = set(card.all_passed)

    def is_telling(row: CaseRow) -> bool:
        plain, _ = OUTCOMES["pass" if row.id in passed else "pending"]
        return bool(row.preferences) or any(_outcome(answer) != plain for answer in row.answers)

    return [row for row in card.rows if row.answers and is_telling(row)]


def case_tables(card: Scorecard, rows: list[CaseRow]) -> Iterator[Table]:
    names = [model.name for model in card.models]
    cells = [(Cell(row.id), outcomes_of(row, has_signs=len(names) > _MOST_IN_WORDS)) for row in rows]
    key = "Signs: " + ", ".join(words for words, _ in OUTCOMES.values()) + "."
    tables = list(by_model("case", names, cells, key))
    preferred = {row.id: _preferred(row, len(names)) for row in rows if row.preferences}
    if preferred and len(names) <= _MOST_IN_WORDS:
        (table,) = tables
        wider = [[*row, preferred.get(row[0].text, UNKNOWN)] for row in table.rows]
        tables = [table._replace(header=[*table.header, "preferred"], rows=wider)]
    elif preferred:
        tables.append(Table(["case", "preferred"], [[Cell(case), cell] for case, cell in preferred.items()]))
    yield from tables


def outcomes_of(row: CaseRow, *, has_signs: bool = True) -> dict[str, Cell]:
    """By model, how its answers to the case came out."""
    grouped = defaultdict(list)
    for answer in row.answers:
        grouped[answer.model].append(answer)
    return {model: _outcomes(row.id, answers, has_signs) for model, answers in grouped.items()}


def _outcomes(case: str, answers: list[AnswerRow], has_signs: bool) -> Cell:
    tones = {OUTCOMES[answer.outcome][1] for answer in answers}
    alike, signs = Counter(map(_outcome, answers)), Counter(_outcome(answer)[0] for answer in answers)
    return Cell(
        ", ".join(outcome + f" ×{times}" * (times > 1) for outcome, times in alike.items()),
        tones.pop() if len(tones) == 1 else "warn",
        next((Target(case, each.model, each.repeat) for each in answers if each.outcome != "stale"), None),
        brief="".join(sign + str(times) * (times > 1) for sign, times in signs.items()) * has_signs,
    )


def _outcome(answer: AnswerRow) -> str:
    flags = {
        **{each.words or "check failed": True for each in answer.faults},
        "unsure": answer.checks_unsure,
        "overruled": answer.checks_overruled,
        "hedged": answer.hedged,
        "cut off": answer.truncated,
        "earlier wording": answer.earlier_wording,
    }
    raised = "; ".join(name for name, is_raised in flags.items() if is_raised)
    return OUTCOMES[answer.outcome][0] + (f" ({raised})" if raised else "")


def _preferred(row: CaseRow, models: int) -> Cell:
    if len(row.preferences) <= _MOST_PREFERENCES:
        said = (
            preference_words(each) if models != 2 else each.winner or "neither" for each in row.preferences
        )
        return Cell("; ".join(said))
    wins = Counter(each.winner for each in row.preferences if each.winner)
    played = Counter(name for each in row.preferences for name in (each.a, each.b))
    most = max(wins.values(), default=0)
    best = [f"{name} won {most} of {played[name]}" for name, own in wins.items() if own == most]
    return Cell(joined(best, 2) or "all tied")
