"""How a check ended, and what it comes to when an answer can be read in several ways."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.records import Cause, CheckStatus, Reading, Tests

CUT_OFF = "no answer, as the reply was cut off"
_KEPT_OF_A_READING = 2000


class Verdict(Struct, frozen=True):
    """The fields of a `CheckResult` that the check gives."""

    status: CheckStatus
    output: str = ""
    exit_code: int | None = None
    blocks: tuple[int, ...] = ()
    why: str = ""
    cause: Cause | None = None
    tests: Tests | None = None
    messages: dict[str, str] = {}
    rests_on_tests: bool = False
    readings: tuple[Reading, ...] = ()
    edit: str = ""
    basis: str = ""

    def as_reading(self, what: str) -> Reading:
        failures = "".join(f"{name}: {message}\n" for name, message in self.messages.items())
        return Reading(what, self.status == "passed", failures or self.output[-_KEPT_OF_A_READING:])


def in_doubt(verdict: Verdict, what: str, doubt: str) -> Verdict:
    """Makes a verdict `unsure`: `what` is the reading that gave it, and `doubt` gives the opposite."""
    readings = (verdict.as_reading(what), Reading(doubt, verdict.status != "passed"))
    return replace(
        verdict, status="unsure", output="", cause=None, readings=readings, rests_on_tests=False, edit=""
    )


def agreed(readings: Sequence[tuple[str, Verdict]]) -> Verdict:
    """The result that every reading gives, or else `unsure`. Each comes with a few words on what it is."""
    first, *others = verdicts = [verdict for _, verdict in readings]
    if unrun := [each for each in verdicts if each.status == "not_run"]:
        return unrun[0]
    if not others or {each.status for each in verdicts} in ({"passed"}, {"failed"}):
        return replace(first, rests_on_tests=first.rests_on_tests and not others)
    shown = (reading for what, each in readings for reading in each.readings or [each.as_reading(what)])
    blocks = tuple(sorted({line for each in verdicts for line in each.blocks}))
    return Verdict("unsure", blocks=blocks, readings=tuple(dict.fromkeys(shown)), basis=first.basis)
