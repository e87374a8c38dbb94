"""What may make a case unfair or give it away. Each doubt is for a person to settle."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from reviewtui.answers.blocks import blocks_of
from reviewtui.answers.edits.model import FileChange
from reviewtui.answers.edits.roles import is_source
from reviewtui.answers.fences import extension_for
from reviewtui.capture.needs import Comparison, Need
from reviewtui.capture.tasks import CODE_WORD, DIAGNOSE, comparison_of, message_in, readable
from reviewtui.capture.usage import WORD, Usage
from reviewtui.cases.model import Case
from reviewtui.checks.must_pass import waiver_warning
from reviewtui.errors import UserError
from reviewtui.records import Baseline
from reviewtui.sandbox.clones import project_of
from reviewtui.scoring.faults import failed_by_all
from reviewtui.secrets import secret_values
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, listing, one_line

_TOKEN = re.compile(r"\w+|[^\w\s`]")
_QUOTED_TOKENS = 6
_LONGEST_TASK = 20_000
_SMALL_CHANGE = 5  # Lines, as is the next.
_SMALL_FUNCTION = 8
_FEWEST_WORDS = 4
_LINES_PER_WORD = 4


class Doubt(NamedTuple):
    kind: str  # A word or two, for a list.
    says: str
    patterns: Sequence[str] = ()  # They find its cause in the task or the tests.


def baselines_of(workspace: Workspace, case: Case) -> list[Baseline]:
    """The latest list of tests for each of its checks."""
    stored = {
        each.check: each for each in workspace.records_of(case, ["baselines"]) if isinstance(each, Baseline)
    }
    return [stored[name] for name in map(case.check_hash, case.checks) if name in stored]


def doubts_of(workspace: Workspace, case: Case) -> list[Doubt]:
    baselines, doubts = baselines_of(workspace, case), []
    if not case.prompt_hash:
        doubts.append(Doubt("thin", "The prompt is still to be filled in."))
    try:
        if comparison := _comparison(workspace, case, baselines):
            doubts += of_task(case, comparison)
    except UserError as error:
        doubts.append(Doubt("not read", f"{error.title} {error.remedy}".strip()))
    if tests := failed_by_all(workspace.evidence(case, ("answers", "checks"))):
        names = (re.escape(re.split(r"::| > |\.(?=test)", test)[-1].partition("[")[0]) for test in tests)
        doubts.append(
            Doubt("all fail", f"Every model fails {listing(list(map(one_line, tests)), 3)}.", [*names])
        )
    if warning := waiver_warning(case, baselines):
        doubts.append(Doubt("waiver", warning[0].upper() + warning[1:]))
    return doubts


def _comparison(workspace: Workspace, case: Case, baselines: Sequence[Baseline]) -> Comparison | None:
    if case.repo:
        project = project_of(workspace.root, case.repo)
        return comparison_of(project, case, baselines)
    tests = [FileChange(name, None, text.encode(errors="replace")) for name, text in case.check_files.items()]
    blocks = blocks_of(case.reference or "") if tests else []
    code = [
        FileChange(f"answer.{extension_for(each.language)}", None, each.code.encode(errors="replace"))
        for each in blocks
    ]
    if not code:
        # With no reference, what the tests import from the answer is all that is known of it.
        imports = (Usage(name, text).imports for name, text in case.check_files.items())
        names = [name for each in imports for name, place in each.items() if "answer" in WORD.findall(place)]
        if not names:
            return None
        code = [FileChange("answer.py", None, "".join(f"{name} = 0\n" for name in names).encode())]
    secrets = secret_values(case.reference or "", *case.check_files.values())
    return Comparison(readable(code, secrets), readable(tests, secrets), {})


def of_task(case: Case, comparison: Comparison) -> Iterator[Doubt]:
    needs = comparison.needs()
    if lacking := [need for need in needs if need.hint and not need.is_in(case.all_prompts)]:
        yield _about("lacks", "The tests need {}, which the task does not name.", lacking)
    for why in dict.fromkeys(need.doubt for need in needs if need.doubt):
        yield _about("unstated", f"The tests {why} {{}}.", [need for need in needs if need.doubt == why])
    if not (case.repo and case.repo.fix) or case.prompt.startswith(DIAGNOSE):
        return
    message = message_in(case)
    yield from _of_leaks(message, comparison)
    yield from islice(chain(_of_thinness(message, comparison), _of_unasked(message, comparison, needs)), 1)
    shown = {each.path for each in comparison.shown}
    edited = (each.path for each in comparison.changes if each.before and each.after and is_source(each.path))
    if case.repo.show is not None and (unseen := [path for path in edited if path not in shown]):
        yield Doubt("unseen", f"The real change edits {listing(unseen, 3)}, which a model is not shown.")


def _of_leaks(message: str, comparison: Comparison) -> Iterator[Doubt]:
    if quoted := given_away(message, comparison, comparison.public):
        yield _about("gives away", "The task quotes the real change: {}.", quoted)
    elif _size(comparison) <= _SMALL_CHANGE:
        gone = set(_words(comparison.removed) - _words(comparison.added)) - set(_words(comparison.tests))
        if named := [word for word in dict.fromkeys(CODE_WORD.findall(message)) if word in gone]:
            yield _about("gives away", "The change is small, and the task names what it replaces: {}.", named)


def _of_thinness(message: str, comparison: Comparison) -> Iterator[Doubt]:
    own = re.sub(r"^\w+(?:\(.*?\))?!?: |https?://\S+", "", message)
    words, lines = len(WORD.findall(own)), _size(comparison)
    if words < _FEWEST_WORDS or lines > _LINES_PER_WORD * words:
        yield Doubt(
            "thin", f"The task has only {count(words, 'word')}, for a change of {count(lines, 'line')}."
        )
    changed = (*comparison.added, *comparison.removed, *comparison.tests)
    around = (one.name for each in changed for one in each.functions)
    code = " ".join([*around, *(each.lines[at] for each in changed for at in each.numbers)])
    if not _stems(message.partition("\n")[0]) & _stems(code):
        yield Doubt("thin", "The task's first line shares no word with the change or its tests.")


def _of_unasked(message: str, comparison: Comparison, needs: Sequence[Need]) -> Iterator[Doubt]:
    """Signs that the tests check more than the message asks for."""
    said = _stems(message) | {"test"}
    large = (need for need in needs if need.lines > _SMALL_FUNCTION and not need.doubt)
    if unasked := [need for need in large if not _stems(need.word) <= said]:
        yield _about("unasked", "The tests call {}, and the task does not say what that does.", unasked)
    tests = [(each, one) for each in comparison.tests for one in each.functions]
    edited = {one.name for each in (*comparison.added, *comparison.removed) for one in each.functions}
    used = {word for each, one in tests for at in one.lines for word in WORD.findall(each.source.bare[at])}
    # Where the change edits one function, that is what the task is about.
    if len(edited) > 1 and (others := [name for name in sorted(edited & used) if not _stems(name) <= said]):
        yield _about("unasked", "The tests check a change to {}, which the task does not mention.", others)
    titles = (
        one.name for _, one in tests if one.name.lower().startswith("test") or one.name not in one.header
    )
    strangers = [name for name in titles if _stems(name) - said and not _stems(name) & said - {"test"}]
    if len(strangers) > 1:
        yield _about("unasked", "The task shares no word with the tests {}.", strangers)


def _size(comparison: Comparison) -> int:
    return sum(bool(WORD.search(line)) for each in comparison.added for line in each.bare.values())


def _words(usages: Iterable[Usage]) -> Counter[str]:
    return Counter(word for each in usages for line in each.bare.values() for word in WORD.findall(line))


def _stems(text: str) -> set[str]:
    """The start of each word, also of those within a name."""
    return {word[:4].lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])", text)}


def _about(kind: str, sentence: str, named: Sequence[Need | str]) -> Doubt:
    needs = [Need(each, "") if isinstance(each, str) else each for each in named]
    words = list(dict.fromkeys(f"`{one_line(need.word)[:80]}`" for need in needs))
    return Doubt(kind, sentence.replace("{}", listing(words, 4)), [need.pattern for need in needs])


def given_away(task: str, comparison: Comparison, allowed: Collection[str]) -> list[str]:
    """The task's stretches of code, and its names, that only the real change has."""
    added = [each.lines[at] for each in comparison.added for at in each.bodies]
    others = [*(each.text for each in (*comparison.shown, *comparison.tests)), *comparison.old_texts]
    new, known, task = _spaced(" ".join(added)), _spaced(" ".join(others)), task[:_LONGEST_TASK]

    def is_quoted(start: int, end: int, least: int) -> bool:
        code = _spaced(task[start:end])
        return code.count(" ") > least and code in new and code not in known

    tokens = [each.span() for each in _TOKEN.finditer(task)]
    runs = [(first[0], last[1]) for first, last in zip(tokens, tokens[_QUOTED_TOKENS - 1 :], strict=False)]
    found = [run for run in runs if re.search(r"[][(=<>*|&+]", task[slice(*run)]) and is_quoted(*run, 0)]
    # What stands alone, on a line or in backticks, may be shorter.
    marked = re.finditer(r"[^`\n]+", task)
    found += [each.span() for each in marked if " " in each[0].strip() and is_quoted(*each.span(), 3)]
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        last = spans.pop() if spans and spans[-1][1] >= start else (start, end)
        spans.append((last[0], max(last[1], end)))
    quoted = [one_line(task[start:end]).strip("` ") for start, end in spans]
    own = {word for each in comparison.added for word in each.words} - set(allowed)
    names = (word for word in CODE_WORD.findall(task) if word in own and f" {word} " not in known)
    return quoted + [name for name in dict.fromkeys(names) if name not in " ".join(quoted)]


def _spaced(code: str) -> str:
    return f" {' '.join(_TOKEN.findall(code))} "
