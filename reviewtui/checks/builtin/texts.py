"""The checks `contains`, `lacks` and `matches`."""

import re
import unicodedata

from reviewtui.cases.model import Check
from reviewtui.checks.builtin.json_field import read_field
from reviewtui.checks.builtin.model import Assessment, FaultyCheckError, Judge, UnreadableError, quoted


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


def _pattern(check: Check) -> re.Pattern[str]:
    if check.kind != "matches":
        return re.compile(r"\s+".join(map(re.escape, _composed(check.value).split())))
    try:
        return re.compile(_composed(check.value), re.MULTILINE)
    except (re.error, RecursionError, OverflowError) as error:
        raise FaultyCheckError(f"it is not a regular expression: {error}.") from error


def prepare(check: Check, unit: str | None) -> Judge:
    pattern = _pattern(check)

    def judge(answer: str) -> Assessment:
        text, _, where = read_field(answer, check.field)
        if not text.strip():
            raise UnreadableError(f"Nothing to read: {where} is empty.")
        text = _composed(text)
        if not (found := pattern.search(text)):
            missing = "Nothing matches" if check.kind == "matches" else "There is no"
            return Assessment(check.kind == "lacks", f"{missing} {quoted(check.value)} in {where}.")
        line = text.count("\n", 0, found.start()) + 1
        around = quoted(text[max(0, found.start() - 30) : found.end() + 30])
        return Assessment(
            check.kind != "lacks", f"Found {quoted(found[0])} on line {line:,} of {where}: {around}."
        )

    return lambda reply: [("the text", judge(reply.text))]
