"""The scorecard value. Its fields are the keys of `scorecard --json`."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations, starmap
from typing import Any, Literal

from msgspec import Struct

from reviewtui.records import Cause, Tests
from reviewtui.scoring.rule import Advice, MeanPrice, Reason
from reviewtui.text import count, one_line

JSON_FORMAT = 1
_LONGEST_TEST = 100
_Basis = Literal["proven", "leading", "cost", "latency", "only_candidate"]
Interval = tuple[float, float]
Leans = dict[
    tuple[str, str], dict[str, float]
]  # For two models that met, by case: the preference for the first.
Measure = Literal["passes", "preference", "cost", "latency"]  # In the order in which they decide.


class Quote(Struct):
    case: str
    quote: str
    note: str | None
    reviewer: str
    repeat: int
    hash: str
    replaced: bool  # The answer has since been replaced, or is stale.
    retired: bool = False  # Its case is retired.
    note_is_why: bool = False  # Otherwise it is the reviewer's note on the whole answer.


class Overruled(Struct):
    """One reviewer's verdict in place of a check's result."""

    case: str
    model: str
    repeat: int
    check: str
    machine: str  # The check's own result: passed, failed, unsure or not_run.
    passed: bool
    reason: str
    reviewer: str
    counts_as: str  # With other reviewers' overrules: passed, failed or disputed.


class MetCount(Struct):
    name: str
    met: int
    of: int


class CheckCounts(Struct, omit_defaults=True):
    passed: int
    failed: int
    not_run: int
    unsure: int = 0


CAUSES: dict[Cause | None, str] = {
    "no_code": "it has no code",
    "no_edit": "it edits no file",
    "edit_failed": "the edit did not apply",
    "crashed": "it crashed",
    "timeout": "it ran out of time",
}


def first_of(tests: Sequence[str], total: int) -> str:
    """The first test's name without its file and class, and how many more there are."""
    name = (
        re.sub(r"^[^\[ ]*::|^[\w.]*\.(?=test\w*$)", "", one_line(tests[0]))[:_LONGEST_TEST] if tests else ""
    )
    return name and name + f" and {total - 1:,} more" * (total > 1)


class Fault(Struct):
    """Why an answer failed a check."""

    check: str
    cause: Cause | None = None
    tests: Tests | None = None

    @property
    def words(self) -> str:
        """Nothing where the check's own name says it all."""
        counts = self.tests and self.tests.of and f"{self.tests.passed:,} of {count(self.tests.of, 'test')}"
        return CAUSES.get(self.cause) or counts or ""

    @property
    def sentence(self) -> str:
        if not self.tests or self.cause in CAUSES:
            return self.words or f"fails '{one_line(self.check)}'"
        first = first_of(self.tests.failed, self.tests.of - self.tests.passed)
        return f"passes {self.words} in '{one_line(self.check)}', and fails {first or 'the rest'}"


class CaseTests(Struct):
    case: str
    tests: list[str]


class Waiting(Struct, omit_defaults=True):
    """Why answers are pending. One answer can wait for several things."""

    unreviewed: int
    unpaired: int  # Those of the unreviewed that no other model has an answer to meet.
    unchecked: int
    disputed: int
    unsure: int = 0
    to_redo: int = 0  # Pending or not, they count for no decision until a check is redone.


class MissingAnswer(Struct):
    case: str
    repeat: int
    cause: str


class Slice(Struct):
    name: str
    cases: int
    pass_rate: float
    interval: Interval | None


class PassK(Struct):
    k: int
    rate: float
    cases: int


class Paths(Struct):
    """An agent's calls. An error in a pending answer may be neither recovered nor unrecovered yet."""

    answers: int = 0
    tool_calls: int = 0
    loops: int = 0
    errors: int = 0
    recovered: int = 0
    unrecovered: int = 0


class VariantGap(Struct):
    kind: str
    cases: int
    original_rate: float
    variant_rate: float
    drop: float  # In points.
    warning: str | None
    lost: list[str]
    gained: list[str]


class JudgedModel(Struct):
    name: str
    labelled: int
    passed: int
    pass_rate: float | None
    spl: float | None
    by_steps: list[Slice]
    pass_k: list[PassK]
    pairs: int
    pairs_won: int
    suspected: int


class JudgeCard(Struct):
    name: str
    models: list[JudgedModel]


class ModelCard(Struct):
    name: str
    answers: int
    scored: int
    passed: int
    pending: int
    disputed: int
    scored_cases: int
    pass_rate: float | None
    interval: Interval | None
    score: float | None
    band: str | None
    checks: CheckCounts
    by_check: list[MetCount]
    by_criterion: list[MetCount]
    waiting: Waiting
    disqualified: bool
    confabulations: list[Quote]  # One answer can have several. `confabulated` counts the answers.
    hedged: int
    truncated: int
    earlier_wording: int
    repeats_disagree: list[str]
    failed_requests: list[MissingAnswer]
    mean_cost: float | None
    mean_latency_ms: float | None
    mean_first_token_ms: float | None
    mean_input_tokens: float | None
    mean_output_tokens: float | None
    settings: list[dict[str, Any]]
    ran: tuple[str, str] | None  # The first and the last time that it was asked.
    by_level: list[Slice]
    variants: list[VariantGap]
    pass_k: list[PassK]
    spl: float | None
    by_steps: list[Slice]
    mean_tool_calls: float | None
    recovery_rate: float | None
    paths: Paths | None
    candidate: bool = False
    out_of_reach: bool = False  # It is disqualified, or behind even if every unread answer passes.
    tags: dict[str, int] = {}  # How many answers have each in a note, the commonest first.
    overrules: list[Overruled] = []
    stale: int = 0  # They count as missing, and are not among `answers`. `earlier_wording` is a part of them.
    # Pending answers whose outcome no further mark can change.
    already_failed: int = 0
    already_passed: int = 0
    unseen_suspects: int = 0  # Answers with a suspect that nobody has looked at.
    causes: dict[str, int] = {}  # Answers by why they failed, where that is not the tests or the value.
    served_by: list[str] = []  # The models that replied, as their endpoints named them.
    by_fault: list[MetCount] = []  # As `by_check`, without `causes`, and with each failure under one check.
    confabulated: int = 0  # Answers, also those that are replaced or whose case is retired.

    @property
    def stopped_early(self) -> bool:
        """Whether it cannot catch up and is not fully read, so that its rate is no fair measure."""
        return self.out_of_reach and self.waiting.unreviewed > 0

    @property
    def is_part_read(self) -> bool:
        """Whether a guided review has read its likely failures, and has yet to tell if it catches up."""
        return self.scored > 0 and self.pass_rate is None and not self.out_of_reach

    @property
    def contends(self) -> bool:
        """Whether a pick is measured against it: as a candidate, or as far as it was read."""
        return self.candidate or (self.stopped_early and not self.disqualified and self.scored_cases > 0)


class Difference(Struct):
    """A's lead over B on one measure, from -1 to 1."""

    cases: int
    mean: float
    interval: Interval
    leader: str | None
    proven: str | None
    wins_needed: int  # By the leader, or by whichever is closer.
    z: float = 0  # `Margin.z`, on these cases alone.


class Means(Struct):
    """A's and B's mean cost or latency, on the cases scored for both where both report it."""

    cases: int
    a: float
    b: float


class PassRates(Means):
    """A's and B's pass rate on the cases scored for both."""

    whole: bool  # Each case was passed or failed outright, so the rates are counts of cases.


class Ahead(Struct):
    """Which of two models is ahead, with the measure that decides or proves it and that measure's cases."""

    model: str
    on: Measure
    cases: int
    proven: bool = False


class Pair(Struct):
    a: str
    b: str
    a_wins: int
    b_wins: int
    ties: int
    proven: str | None
    passes: Difference | None
    preference: Difference | None
    not_blind: int  # Cases counted above, but left out of the proof.
    cost: Means | None = None
    latency: Means | None = None
    ahead: Ahead | None = None
    pass_rates: PassRates | None = None
    clear: dict[Measure, str] = {}  # Whose lead is clear, however the answers that are not known go.

    @property
    def leads(self) -> dict[Measure, Difference]:
        """The measures that can prove a winner, where they have cases."""
        both: dict[Measure, Difference | None] = {"passes": self.passes, "preference": self.preference}
        return {measure: lead for measure, lead in both.items() if lead}

    def other(self, model: str) -> str:
        return self.b if model == self.a else self.a

    def is_ahead(self, model: str) -> bool:
        return self.ahead is not None and self.ahead.model == model

    def price(self, model: str) -> MeanPrice:
        means = (self.cost, self.latency)
        return MeanPrice(*(None if each is None else each.a if model == self.a else each.b for each in means))


class Pairs:
    """Every two models. A pair is worked out when it is asked for, since only the JSON needs them all."""

    def __init__(self, models: list[str], compare: Callable[[str, str], Pair], leans: Leans) -> None:
        self._models, self._compare, self.leans = models, cache(compare), leans

    def __iter__(self) -> Iterator[Pair]:
        return starmap(self._compare, combinations(self._models, 2))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pairs) and list(self) == list(other)

    def between(self, one: str, other: str) -> Pair:
        return self._compare(*sorted((one, other)))

    def of(self, model: str) -> dict[str, Pair]:
        """This model's pairs, by the other model's name."""
        return {other: self.between(model, other) for other in self._models if other != model}


class Pick(Struct):
    model: str
    basis: _Basis
    compared_on: int
    cheaper: str | None = None
    ahead_on: Literal["passes", "preference"] | None = None
    against: str | None = None  # The closest other model, whose comparison gives `basis` and `compared_on`.


class Favourite(Struct):
    """The preferred model, with the comparisons that it won and lost. It is no pick."""

    model: str
    won: int
    lost: int


class Remark(Struct):
    reviewer: str
    text: str


class AnswerRow(Struct):
    model: str
    repeat: int
    outcome: str
    score: float | None
    hedged: bool
    truncated: bool
    earlier_wording: bool
    checks_failed: int
    notes: list[Remark]
    checks_overruled: int = 0
    checks_unsure: int = 0
    faults: list[Fault] = []


class Preferred(Struct):
    a: str
    b: str
    winner: str | None


class CaseRow(Struct):
    id: str
    answers: list[AnswerRow]
    preferences: list[Preferred]


class CaseChange(Struct):
    case: str
    why: str


class Figures(Struct):
    """One model's part in a decision."""

    # Its pass rate if every answer that is not known fails, and if every one passes.
    least: float
    most: float
    preferred: int  # The cases in which it was preferred blind.
    mean_cost: float | None
    mean_latency_ms: float | None
    already_failed: int  # Pending answers that no mark can save.

    @property
    def price(self) -> MeanPrice:
        return MeanPrice(self.mean_cost, self.mean_latency_ms)


Lack = Literal["stale", "missing", "unchecked", "unread", "unsure", "disputed", "not_looked_at"]


class Wait(Struct):
    """What most keeps a decision open."""

    lack: Lack
    models: list[str]
    answers: int
    of: int
    command: str
    needs_endpoint: bool = False  # A model that it names was only ever imported.


class Decision(Struct):
    """Whether to leave the current model for a new one, in one category. `compare --json` prints these."""

    name: str
    current: str | None
    new: str
    decision: Advice
    reason: Reason
    # The basis of the pick between the two, if there is one.
    basis: _Basis | None = None
    pending: int = 0
    worse: list[CaseChange] = []
    better: list[CaseChange] = []
    varies: list[CaseChange] = []
    missing: list[CaseChange] = []  # Answers and check results that either model lacks.
    pick: Pick | None = None
    pair: Pair | None = None
    disqualified: list[str] = []
    stopped_early: list[str] = []
    # By model, on the `pair.passes.cases` that are scored for both.
    pass_rates: dict[str, float] = {}
    overrules: list[Overruled] = []  # On either model's answers.
    confabulations: dict[str, list[Quote]] = {}  # By model.
    cases: int = 0  # Those that either model was asked.
    whole: bool = True  # Each case is passed or failed outright, so the rates are counts of cases.
    figures: dict[str, Figures] = {}
    sure: Literal["proven", "clear", "could be luck"] | None = None  # Of the lead that `reason` names.
    more_cases: int | None = None  # About how many would tell, after `promising`.
    waits_for: Wait | None = None
    mix_up: str | None = None  # Why the answers are not those of two models, one for each name.
    # What `compare --gate` reads.
    behind: bool = False
    graded: int = 0  # NEW's answers that are scored or have a check's result.
    repeats: int = 0  # The fewest answers that either has, on a case that both answered.


class Scorecard(Struct):
    name: str
    cases: int
    pass_at: float
    ready_at: float | None
    needs_person_below: float | None
    reviewers: list[str]
    models: list[ModelCard]
    pairs: Pairs
    pick: Pick | None
    rows: list[CaseRow]
    settings_differ: list[str]  # The settings that were not the same for every answer.
    variants: int
    judges: list[JudgeCard]  # Model-labelled.
    decision: Decision | None = None  # On the strongest alternative to the current model.
    preferred: Favourite | None = None  # Only where nothing is scored.
    # Cases that do not tell the models apart, counting those that the card leaves out.
    all_passed: list[str] = []
    all_failed: list[str] = []
    decisions: dict[str, Advice] = {}  # On each model besides the current one.
    reviewed: int = 0  # Cases.
    mix_ups: list[str] = []
    same_prompt: int = 0  # Cases that count as one with another, besides the variants.
    possibly_unfair: list[CaseTests] = []  # Every model fails them.
    waived: list[CaseTests] = []
    without_suite: list[str] = []  # Cases on a repository with no check that nothing else breaks.

    def model(self, name: str) -> ModelCard:
        return next(model for model in self.models if model.name == name)

    @property
    def disqualified(self) -> list[str]:
        return [model.name for model in self.models if model.disqualified]

    @property
    def overrules(self) -> list[Overruled]:
        return [each for model in self.models for each in model.overrules]
