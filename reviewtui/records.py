"""Everything the store holds, and what its finish reasons mean.

The records' names and defaults are the store's format.
"""

import re
from collections.abc import Hashable
from typing import Any, ClassVar, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.text import MB, digest

# What a reply's finish reason says: that it is whole, that it was cut off, or that it is no answer.

OUT_OF_TIME = "timeout"  # A command was ended at its time limit.
OUT_OF_STEPS = "max_steps"
BAD_CALL = "malformed_call"  # The endpoint could not read the model's tool call, which is then its answer.
COMPOSED = "composed"  # `compose` made the path. It is the model's name too, which a user's model may share.

_WHOLE = {
    *("stop", "stopped", "end", "end_turn", "stop_sequence", "eos", "eos_token", "done", "success"),
    *("complete", "completed", "finished", "tool_call", "tool_calls", "tool_use", "function_call"),
    *("none", "null", "nan", "unknown"),  # How tools write that they were told no reason.
    *(BAD_CALL, COMPOSED),
}
_FILTERED = {
    *("content_filter", "content_filtered", "refusal", "guardrail_intervened", "sensitive"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii", "image_safety"),
}
_TROUBLE = {"error", "abort", "aborted", "cancelled", "insufficient_system_resource", "network_error"}


def _kind(reason: str | None) -> str:
    """The reason's first words in one spelling, as of 'content_filter: RECITATION' or 'FinishReason.STOP'."""
    said = re.sub(r"^\w*reason[._]", "", (reason or "").strip(" ").lower())
    words = re.match(r"[a-z][\w -]*", said)
    # vLLM's `stop_reason` is the token, or the text such as 'Observation:', at which it was told to stop.
    return re.sub("[ -]", "_", words[0].strip()) if words and not said.endswith((":", "\n")) else "none"


def is_at_cap(reason: str | None) -> bool:
    return _kind(reason) in ("length", "max_tokens", "max_output_tokens")


def is_whole(reason: str | None) -> bool:
    """Whether the model ended the reply itself. A reason that is not known to be good counts as cut off."""
    return _kind(reason) in _WHOLE


def unless_whole(reason: object) -> str | None:
    """The reason, if it says that the reply is not whole."""
    return reason if isinstance(reason, str) and not is_whole(reason) else None


def ends_mid_text(reason: str | None) -> bool:
    return not is_whole(reason) and reason not in (OUT_OF_TIME, OUT_OF_STEPS)


def is_trouble(reason: str | None) -> bool:
    """Whether the server gave up, so that another attempt may do."""
    return _kind(reason) in _TROUBLE


def why_failed(reason: str | None) -> str:
    """Why a reply that ended so is not the model's doing, and so no answer at all."""
    if _kind(reason) in _FILTERED:
        return f"The endpoint's content filter withheld the answer ({reason})"
    return f"The endpoint gave up before the answer was whole ({reason})" if is_trouble(reason) else ""


# The records.

Area = Literal["answers", "checks", "reviews", "judgements", "receipts", "models", "suspects", "baselines"]
CheckStatus = Literal["passed", "failed", "not_run", "unsure"]
Cause = Literal["tests", "no_code", "no_edit", "edit_failed", "crashed", "timeout", "value"]
# Raise it whenever the same answer could get another result. Older results are then redone.
GRADER = 2
Winner = Literal["first", "second", "tie", "both_bad"]
Message = dict[str, Any]
# The criterion of a tool that gives one verdict for the whole answer.
OVERALL = "passes overall"
MAX_ANSWER_BYTES = 20 * MB
MAX_REPEAT = 1000
# A reveal with one of these reasons ends blindness, but was not asked for, so the panes show no names.
ALONE = "reviewed alone"
IN_RESULTS = "seen in the results"


class Ref(Struct, frozen=True, array_like=True, order=True, gc=False):
    """One answer within a case."""

    model: str
    repeat: int
    hash: str


class Suspect(Struct, frozen=True, gc=False):
    """A name in an answer that was looked up and not found, or what an agent said or did that is in doubt."""

    text: str  # As it stands on that line of the answer.
    why: str
    line: int  # From 0, counted through all of the answer's replies, and then an agent's calls.


class Tests(Struct, frozen=True, gc=False):
    """How the tests that must pass went."""

    passed: int
    of: int
    failed: tuple[str, ...]  # Only the first, where there are very many.


class Reading(Struct, frozen=True, omit_defaults=True, gc=False):
    """One way to read an answer, and what the check made of it."""

    what: str
    passed: bool
    output: str = ""


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    AREA: ClassVar[Area]
    n: int = 0  # Orders a case's records; clocks differ between clones.
    at: str = ""

    @property
    def area(self) -> Area:
        return self.AREA

    @property
    def format(self) -> int:
        """The first format of the store that can hold it."""
        return 1


class Answer(Record, frozen=True, kw_only=True, tag="answer"):
    AREA = "answers"
    ref: Ref
    text: str
    reasoning: str | None = None
    messages: tuple[Message, ...] = ()  # The conversation in OpenAI's chat form, if it has several turns.
    prompt_hash: str | None = None
    replaces: tuple[str, ...] = ()  # The texts its writer saw, which tells a replacement from a race.
    finish_reason: str | None = None
    cost: float | None = None
    latency_ms: float | None = None
    first_token_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    settings: dict[str, Any] | None = None
    served_by: str | None = None
    ran_at: str | None = None
    setup: str | None = None  # The hash of the model, system prompt, command and params that were asked.
    time_limit: float | None = None  # In seconds, if it ran out.
    agent: str | None = None  # The program that made its steps, with tools of its own.
    trial: str | None = None  # Another tool's id for the attempt, by which a second import knows it.

    @property
    def truncated(self) -> bool:
        return not is_whole(self.finish_reason)

    @property
    def explored(self) -> bool:
        """Whether it got a repository case's task without the files."""
        return bool(self.agent or (self.settings or {}).get("explores"))

    @property
    def is_composed(self) -> bool:
        return self.ref.model == self.finish_reason == COMPOSED


class Failure(Record, frozen=True, kw_only=True, tag="failure"):
    """A request that gave no answer: missing data, with its cause."""

    AREA = "answers"
    ref: Ref
    cause: str
    trial: str | None = None


class CheckResult(Record, frozen=True, kw_only=True, tag="check"):
    AREA = "checks"
    ref: Ref
    check: str  # The hash of the check's whole definition.
    status: CheckStatus
    command: str = ""
    exit_code: int | None = None
    output: str = ""
    blocks: tuple[int, ...] = ()  # The line on which each checked block opens, from 0.
    why: str = ""  # What was checked.
    cause: Cause | None = None
    tests: Tests | None = None
    messages: dict[str, str] = {}  # What the runner said of the first failed tests.
    rests_on_tests: bool = False  # Nothing else was found or left untried, so waiving them makes a pass.
    waived: tuple[str, ...] = ()  # Failed tests that `Evidence` has taken out. Never stored.
    readings: tuple[Reading, ...] = ()  # Where they disagree.
    edit: str = ""  # The hash of what the answer changed in the repository.
    grader: int = 1
    basis: str = ""  # The case's `basis_of` this check, if the result rests on it.

    @property
    def format(self) -> int:
        return 3 if self.status == "unsure" else 1


class Baseline(Record, frozen=True, kw_only=True, tag="baseline"):
    """How a check's tests go with the reference. Older releases never open its area: it needs no format."""

    AREA = "baselines"
    check: str
    grader: int
    basis: str
    tests: tuple[str, ...]  # Those that must pass.
    own: tuple[str, ...] = ()  # Those of them that fail without the real change.
    red: tuple[str, ...] = ()  # They fail or vary with the reference.
    skipped: tuple[str, ...] = ()


class Lookup(Record, frozen=True, kw_only=True, tag="lookup"):
    """An answer's suspects. Releases that do not know them never open their area, so it needs no format."""

    AREA = "suspects"
    ref: Ref
    suspects: tuple[Suspect, ...] = ()


class ImportedCommand(Record, frozen=True, kw_only=True, tag="imported_command"):
    """A command that came in an imported file, and so waits for the user's agreement."""

    AREA = "checks"
    command: str


class Label(Record, frozen=True, kw_only=True):
    """An opinion on an answer. The latest record in a slot holds."""

    AREA = "reviews"
    ref: Ref
    by: str
    judge: bool = False  # `by` is a model or a tool, not a person.
    beside: Ref | None = None  # The other answer on screen.
    reason: str = ""
    receipt: str = ""
    copied_from: Ref | None = None  # The answer with an equal text that the reviewer gave this label.

    @property
    def area(self) -> Area:
        return "judgements" if self.judge else "reviews"

    @property
    def subject(self) -> Hashable:
        return self.ref

    @property
    def slot(self) -> Hashable:
        return (type(self), self.by, self.judge, self.subject)

    @property
    def stands(self) -> bool:
        raise NotImplementedError

    def cleared(self) -> Self:
        raise NotImplementedError


class Mark(Label, frozen=True, kw_only=True, tag="mark"):
    criterion: str
    met: bool | None

    @property
    def subject(self) -> Hashable:
        return (self.ref, self.criterion)

    @property
    def stands(self) -> bool:
        return self.met is not None

    def cleared(self) -> Self:
        return replace(self, met=None)


class Preference(Label, frozen=True, kw_only=True, tag="preference"):
    """Which of two answers is better. `ref` was shown first."""

    second: Ref
    winner: Winner | None
    blind: bool = True
    shuffled: bool = True  # False in a queue that was chosen by results.

    @property
    def subject(self) -> Hashable:
        return (self.ref, self.second) if self.judge else frozenset((self.ref, self.second))

    @property
    def stands(self) -> bool:
        return self.winner is not None

    def cleared(self) -> Self:
        return replace(self, winner=None)

    def lean(self, toward: str) -> int:
        """+1 if that model won, -1 if it lost, else 0."""
        won = {"first": self.ref, "second": self.second}.get(self.winner or "")
        return 0 if won is None else 1 if won.model == toward else -1


class Flag(Label, frozen=True, kw_only=True):
    withdrawn: bool = False

    @property
    def stands(self) -> bool:
        return not self.withdrawn

    def cleared(self) -> Self:
        return replace(self, withdrawn=True)


class Confabulation(Flag, frozen=True, kw_only=True, tag="confabulation"):
    quote: str
    note: str = ""
    withdrawn_by: str = ""

    @property
    def subject(self) -> Hashable:
        return (self.ref, self.quote)

    @property
    def why(self) -> str:
        """Why the quote is false. A judge says that in `reason`."""
        return self.note or self.reason


class Hedge(Flag, frozen=True, kw_only=True, tag="hedge"):
    pass


class Reveal(Flag, frozen=True, kw_only=True, tag="reveal"):
    """The reviewer has seen who wrote this answer."""


class Note(Label, frozen=True, kw_only=True, tag="note"):
    text: str

    @property
    def stands(self) -> bool:
        return bool(self.text)

    def cleared(self) -> Self:
        return replace(self, text="")


class Overrule(Label, frozen=True, kw_only=True, tag="overrule"):
    """A person's verdict in place of a check's result. It has a reason, unless the machine was unsure."""

    check: str  # The hash of the check's whole definition.
    passed: bool | None

    @property
    def format(self) -> int:
        return 2

    @property
    def subject(self) -> Hashable:
        return (self.ref, self.check)

    @property
    def stands(self) -> bool:
        return self.passed is not None

    def cleared(self) -> Self:
        return replace(self, passed=None, reason="")


class Receipt(Record, frozen=True, kw_only=True, tag="receipt"):
    """What a judge was asked, and all that it said."""

    AREA = "receipts"
    id: str
    judge: str
    ref: Ref
    second: Ref | None = None
    prompt: str
    reply: str
    parsed: bool
    cost: float | None = None
    judge_model: str = ""  # What the judge's endpoint was asked for, which may be a contestant.
    # The costs of requests that have no receipt of their own: failed ones, and replies that this replaced.
    wasted: tuple[float | None, ...] = ()
    failed: bool = False  # No reply came, so it is stored only for what was wasted.

    @property
    def costs(self) -> tuple[float | None, ...]:
        return self.wasted if self.failed else (*self.wasted, self.cost)

    @property
    def refs(self) -> tuple[Ref, ...]:
        return (self.ref, self.second) if self.second else (self.ref,)


class Naming(Record, frozen=True, kw_only=True, tag="naming"):
    """The name under which a stored model is shown, or that it is forgotten."""

    AREA = "models"
    key: str
    name: str
    forgotten: bool = False


class Setup(Record, frozen=True, kw_only=True, tag="setup"):
    """How a model is asked. Releases that do not know it never open its file, so it needs no format."""

    AREA = "models"
    key: str = ""
    model: str
    settings: dict[str, Any]  # As an answer keeps them.
    timeout: float
    entry: str = ""  # The hash of its entry in reviewtui.yaml at that run.
    typed: tuple[str, ...] = ()  # The model and flags that were typed, unless its name alone asks it so.
    repeats: dict[str, int] = {}  # Those wanted, where its last run of a whole category wanted several.
    # Of its first recorded run, which answers with no setup of their own are taken to share.
    first_model: str | None = None
    first_hash: str | None = None


AnyRecord = (
    Answer
    | Failure
    | CheckResult
    | Baseline
    | Lookup
    | ImportedCommand
    | Mark
    | Preference
    | Confabulation
    | Hedge
    | Reveal
    | Note
    | Overrule
    | Receipt
    | Naming
    | Setup
)


def answer_hash(text: str, messages: tuple[Message, ...] = ()) -> str:
    """A fingerprint of every turn, so that a mark never moves to a conversation with the same ending."""
    if not messages:
        return digest(text)
    calls = ([call.get("function") for call in turn.get("tool_calls") or ()] for turn in messages)
    turns = [
        [turn.get("role"), turn.get("content"), made] for turn, made in zip(messages, calls, strict=True)
    ]
    return digest([text, turns])


def hash_for_wording(text_hash: str, prompt_hash: str | None) -> str:
    """A separate hash for a text that its model also gave to another prompt, so that no mark is shared."""
    return digest([text_hash, prompt_hash])
