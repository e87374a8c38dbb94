"""Makes a graded case of one commit, by proving that its tests fail on its parent and pass with it."""

import math
import re
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from reviewtui.answers.edits import roles
from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import EditError, FileChange
from reviewtui.capture.commits import (
    DIAGNOSIS_CRITERIA,
    ChangedFile,
    Commit,
    Draft,
    Repository,
    ask_for_change,
    ask_for_diagnosis,
    reference_of,
)
from reviewtui.cases.model import Case, Check, Criterion, Repo
from reviewtui.checks.must_pass import baseline_of, fair_on, is_usable
from reviewtui.checks.outline import defined_name, open_brackets
from reviewtui.checks.trial import Run, in_tree
from reviewtui.errors import InputError
from reviewtui.sandbox.git import Entries
from reviewtui.sandbox.project import Project
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import secret_values, without_secrets
from reviewtui.text import count, listing

# The new names and texts that the tests rely on. The prompt lists them, since no model could guess them.

_WORD = re.compile(r"[A-Za-z_]\w*")
_LITERAL = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\\n]){2,200}+)\1""")
# An attribute, a field, an option's key, or a constant. A local variable is none of these.
_MEMBER = re.compile(
    r"\b(?:self|this|cls|exports)\.(\w+)(?:: [^=]+)? *=(?!=)|\b(?:options?|opts|config|settings)\??\.(\w+)"
    r"|^(?:export |pub )?(?:(?:const|let|var|static) )?(\w+)(?:: [^=]+)? *=(?!=)"
    r"|^\s+(?:pub |readonly )?(\w+)\??: \S|^\s+([A-Z]\w+)(?:,$| +[\w*\[=])|\bimport .* as (\w+)"
)
_MOST = 60


def _lines(content: bytes | None) -> list[str]:
    return (content or b"").decode("utf-8-sig", "replace").splitlines()


def _signatures(lines: Sequence[str]) -> dict[tuple[str, str], str]:
    """The first line of each definition, without its body, by its class and its name."""
    found, owners = {}, list[tuple[int, str]]()
    for number, line in enumerate(lines):
        name = defined_name("\n".join(lines[number : number + 20]).lstrip()) if line.strip() else None
        if not name:
            continue
        indent, header = len(line) - len(line.lstrip()), line.strip()
        for more in lines[number + 1 : number + 20]:
            header += f" {more.strip()}" if open_brackets(header.removesuffix("{")) > 0 else ""
        owners = [owner for owner in owners if owner[0] < indent]
        found[".".join(owner for _, owner in owners), name] = _without_body(header)
        owners.append((indent, name))
    return found


def _without_body(header: str) -> str:
    depth = 0
    for place, sign in enumerate(header):
        starts_body = (
            sign == "{"
            or header.startswith("=>", place)
            or (sign == ":" and header.startswith(("def", "async def", "class")))
        )
        if depth == 0 and starts_body:
            header = header[:place]
            break
        depth += (sign in "([{") - (sign in ")]}")
    return header.replace("( ", "(").replace(", )", ")").replace(" )", ")").strip()[:300]


def _additions(change: FileChange, used: set[str], quoted: set[str]) -> Iterator[str]:
    """What a file gains, of the words that the tests use and the texts that they quote."""
    old, new = _lines(change.before), _lines(change.after)
    old_text, old_signatures = "\n".join(old), _signatures(old)
    known = set(_WORD.findall(old_text))
    if change.before is None or change.moved_from:
        path = PurePosixPath(change.path)
        yield from ["the file itself, which is new"] if {path.stem, path.parent.name} & used else []
    for (owner, name), header in _signatures(new).items():
        earlier = old_signatures.get((owner, name))
        gained = set(_WORD.findall(header)) - set(_WORD.findall(earlier or ""))
        is_called = name in used or (name in ("__init__", "constructor") and owner in used)
        if is_called and gained & used:
            known |= gained
            yield f"`{header}`{f' in `{owner}`' if owner else ''}"
    unchanged = set(old)
    added = "\n".join(
        line
        for line in new
        if line not in unchanged and not line.lstrip().startswith(("#", "//", "*", ">>>"))
    )
    for line in added.split("\n"):
        for found in _MEMBER.finditer(line[:500]):
            yield from (f"`{name}`" for name in found.groups() if name in used and name not in known)
    own = {found[2] for found in _LITERAL.finditer(added)}
    for text in sorted(quoted):
        is_part = len(text) >= 8 and any(text in literal for literal in own)
        if (text in own or is_part) and text not in old_text and re.search(r"[A-Za-z]{2}", text):
            yield f'the text "{text}"'
            continue
        # A test's longer text may be its input, so the source's own wording is given in its place.
        for literal in sorted(own):
            pieces = re.split(r"\$?\{[^}]*\}|%\w", literal)
            if any(len(piece) >= 12 and piece in text and piece not in old_text for piece in pieces):
                yield f'the text "{"…".join(pieces)}"'


def relied_on(changes: Sequence[FileChange], tests: Sequence[FileChange]) -> list[str]:
    """A line for each file that gains something which the tests use."""
    used = {word for test in tests for line in _lines(test.after) for word in _WORD.findall(line)}
    new_lines = (line for test in tests for line in set(_lines(test.after)) - set(_lines(test.before)))
    quoted = {found[2] for line in new_lines for found in _LITERAL.finditer(line[:2000])}
    lines = []
    for change in changes:
        if additions := list(dict.fromkeys(_additions(change, used, quoted)))[:_MOST]:
            lines += [f"- In `{change.path}`:", *(f"  - {each}" for each in additions)]
    return lines


# Running the tests.

WHOLE_FILE = 100_000
FAIL_BOTH = "fail their tests before and after"
PASS_BEFORE = "pass their tests even without the change"
SKIP_AFTER = "skip their tests after the change"
NO_SUITE = "it has no check that nothing else breaks"
_UNWRITABLE = "make a change that an answer cannot write"
_NEED_LEFT_OUT = "need a binary, generated or secret file"
_LEAST_TIMEOUT = 120
# An answer may be slower than the real change, and a machine busier.
_SLACK = 5


class Recipe(NamedTuple):
    """The options of `capture --git`."""

    command: str
    repo_path: str
    category: str = "general"
    ask: str = "change"
    paths: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    timeout: float = 600

    def allows(self, path: str) -> bool:
        """Whether --path and --exclude let the prompt show a file."""
        return (not self.paths or roles.matches(path, self.paths)) and not roles.matches(path, self.excluded)

    def shows(self, file: ChangedFile) -> bool:
        """Documents and version numbers are shown only if --path asks for them."""
        path = file.change.new
        return self.allows(path) and bool(
            self.paths or not (roles.is_document(path) or roles.is_version_bump(file.diff))
        )

    def command_for(self, tests: list[str]) -> str:
        """The test command for these files, or with none for the whole suite."""
        if re.search(r"\bgo test\b", self.command):
            # Go tests a package, not a file.
            tests = list(dict.fromkeys(f"./{PurePosixPath(test).parent}" for test in tests)) or ["./..."]
        named = shlex.join(f"./{test}" if test.startswith("-") else test for test in tests)
        return re.sub(r"""(["']?)\{tests\}\1""", lambda _: named, self.command).strip()


class UnprovenError(Exception):
    """A commit makes no case. `reason` finishes the sentence "N commits …"."""

    def __init__(self, reason: str, command: str = "", output: str = "", remark: str = "") -> None:
        super().__init__(reason)
        self.reason, self.command, self.output, self.remark = reason, command, without_secrets(output), remark


def _works(run: Run) -> bool:
    return run.ran.exit_code == 0 if run.report is None else is_usable(run)


class Proof:
    def __init__(self, repository: Repository, shell: Shell, recipe: Recipe, commit: Commit) -> None:
        """Raises UnprovenError if the commit cannot be a case, whatever its tests do."""
        if not commit.parents:
            raise UnprovenError("have no parent in this clone")
        self._shell, self._recipe, self._commit, self._slowest = shell, recipe, commit, 0.0
        base = commit.parents[0]
        changes = repository.changes(base, commit.hash)
        of_tests = [change for change in changes if roles.is_test(change.new)]
        tests = sorted({path for change in of_tests for path in change.paths if roles.is_test(path)})
        if not tests:
            raise UnprovenError("change no test")
        self._remarks: list[str] = []
        source = [change for change in changes if not roles.is_test(change.new)]
        self._project = project = Project(
            repository.git, Repo(recipe.repo_path, base, commit.hash, tuple(tests))
        )
        try:
            self._files = repository.files(
                base, commit.hash, source, self._remarks, project.secrets, WHOLE_FILE
            )
        except InputError:
            raise UnprovenError("are too large for a case") from None
        self._shown = list(filter(recipe.shows, self._files))
        self._left_out = " ".join(self._remarks)
        if not self._files and source:
            raise UnprovenError(_NEED_LEFT_OUT, remark=self._left_out)
        if not self._shown:
            chosen = recipe.paths or recipe.excluded
            raise UnprovenError("change no source file" + " that --path and --exclude show" * bool(chosen))
        self._remarks += [file.remark for file in self._shown if file.remark]
        self._is_whole = len(self._files) == len(source)
        left = [change.new for change in changes if change.status != "D" and change.new in tests]
        self._command = recipe.command_for(roles.runnable(left))
        self._by_test, self._fair = True, cache(self._fairness_of)

    def _run(self, entries: Entries, command: str) -> Run:
        started, check = time.monotonic(), Check("run", command, timeout=self._recipe.timeout)
        run = in_tree(self._shell, self._project, entries).run(check, by_test=self._by_test)
        self._slowest = max(self._slowest, time.monotonic() - started if _works(run) else 0)
        return run

    def _test(self, entries: Entries, command: str = "") -> Run:
        return self._run(self._project.with_tests(entries), command or self._command)

    def _changes(self, files: list[ChangedFile]) -> list[FileChange]:
        """The change as a check would apply it, so that the reference is known to pass."""
        try:
            changes = changes_in(reference_of(files), self._project.base)
        except EditError as error:
            raise UnprovenError(_UNWRITABLE, "", str(error)) from None
        real = {
            change.path: change.after for change in self._project.changes_at(each.path for each in changes)
        }
        for change in changes:
            wanted = real.get(change.path, change.after) or b""
            if (change.after or b"").splitlines() != wanted.splitlines():
                raise UnprovenError(_UNWRITABLE, "", f"Its diff does not give its {change.path}.")
        return changes

    def _newly_passing(self, after: Run, before: Run) -> set[str]:
        """The tests that the change makes pass. With an unknown runner, the command is the one test."""
        if not _works(after):
            return set()
        if after.report is None:
            return {self._command} if before.ran.exit_code != 0 else set()
        return set(filter(self._fair(self._command), after.tests("passed") - before.tests("passed")))

    def _fairness_of(self, command: str) -> Callable[[str], bool]:
        return fair_on(self._project, partial(self._run, self._project.base.entries, command))

    def _first_runs(self) -> tuple[Entries, Run, Run]:
        """The changed tree, its run and the one before. Raises UnprovenError unless it mends a test."""
        project, command = self._project, self._command
        assert project.fix
        before = self._test(project.base.entries)
        if before.ran.exit_code == 0 and not before.tests("skipped"):
            raise UnprovenError(PASS_BEFORE, command, before.ran.output)
        fixed = project.edited(self._changes(self._files))
        after = self._test(fixed)
        if after.plan.runners and after.report is None and after.ran.exit_code is not None:
            # The options that ask for a report may be all that is wrong.
            self._by_test = False
            return self._first_runs()
        if self._newly_passing(after, before):
            return fixed, after, before
        if not self._is_whole and self._newly_passing(self._test(project.fix.entries), before):
            raise UnprovenError(_NEED_LEFT_OUT, remark=self._left_out)
        is_skipped = after.tests("skipped") and (before.ran.exit_code != 0 or not after.tests("passed"))
        reasons = {None: "pass a limit in their tests", 0: SKIP_AFTER if is_skipped else PASS_BEFORE}
        raise UnprovenError(reasons.get(after.ran.exit_code, FAIL_BOTH), command, after.ran.output)

    def draft(self) -> Draft:
        """Runs the tests. Raises UnprovenError unless they fail before and pass after, twice."""
        project, command = self._project, self._command
        fixed, after, before = self._first_runs()
        # The second time, with only what the prompt shows: that also tells whether the prompt is fair.
        left_out = [file.change.new for file in self._files if file not in self._shown]
        shown = project.edited(self._changes(self._shown)) if left_out else fixed
        again, passing = self._test(shown), self._newly_passing(after, before)
        if left_out and not passing <= self._newly_passing(again, before):
            self._remarks.append(f"its tests need the change to {listing(left_out)}, which is not shown.")
            shown, again = fixed, self._test(fixed)
        befores = [before, self._test(project.base.entries)]
        if not passing & self._newly_passing(again, befores[1]):
            raise UnprovenError("have tests that give another result the second time", command)
        checks = {self._check("the commit's tests", command, after): ([after, again], befores)}
        waived = sorted(after.tests("passed") - again.tests("passed")) if shown is not fixed else []
        everything = self._recipe.command_for([])
        if everything != command and (suite := self._suite(everything, fixed)):
            # Examples in the documents are tests too, and an answer cannot mend a file that it never saw.
            unaided = self._test(shown, everything) if shown is not fixed else suite
            needed = f"the other tests need a change in {listing(left_out)}, which the prompt does not show."
            if _works(unaided):
                checks[self._check("nothing else breaks", everything, suite)] = ([suite], [])
                waived += sorted(suite.tests("passed") - unaided.tests("passed") - set(waived))
                self._remarks += [f"{count(len(waived), 'test')} waived: {needed}"] * bool(waived)
            else:
                self._remarks.append(f"{NO_SUITE}: {needed}")
        case = replace(self._case(before.ran.output, tuple(checks)), waive=tuple(waived))
        baselines = [
            baseline_of(case, check, runs, earlier, self._fair(check.value))
            for check, (runs, earlier) in checks.items()
            if runs[0].report is not None
        ]
        listed = "\n".join(name for each in baselines for name in (*each.tests, *each.red, *each.skipped))
        self._refuse_secrets("\n".join([listed, *waived]), "the name of a test")
        if red := list(dict.fromkeys(name for each in baselines for name in each.red)):
            self._remarks.append(f"no answer has to pass {listing(red, 3)}, which fails with the commit too.")
        return Draft(case, self._remarks, baselines)

    def _refuse_secrets(self, text: str, where: str) -> None:
        if secret_values(text, known=self._project.secrets_anywhere):
            remark = f"it is left out: {where} holds a secret, and blanking that would alter the test."
            raise UnprovenError("have a secret in their tests", remark=remark)

    def _suite(self, command: str, fixed: Entries) -> Run | None:
        """The whole suite's run with the change, if it can serve as a check. Otherwise a remark says why."""
        if _works(run := self._test(fixed, command)):
            return run
        fails = "fails with the commit too, and gives no results by test"
        why = fails if run.ran.exit_code else "did not finish"
        self._remarks.append(f"{NO_SUITE}: '{command}' {why}.")
        return None

    def _check(self, name: str, command: str, passed: Run) -> Check:
        timeout = min(3600, max(_LEAST_TIMEOUT, 60 * math.ceil(_SLACK * self._slowest / 60)))
        # An unknown runner that skips every test also exits 0.
        said = passed.report is None and re.search(r"\b[1-9]\d* (passed|passing)\b", passed.ran.output)
        # The timeout is a float, as it is when read back, so that the check's hash and its baselines match.
        return Check("run", command, name, float(timeout), expect=said[1] if said else None)

    def _case(self, failure: str, checks: tuple[Check, ...]) -> Case:
        recipe, commit, project = self._recipe, self._commit, self._project
        names = relied_on(self._changes(self._shown), project.changes_at(project.tests))
        self._refuse_secrets("\n".join(names), "a text that the tests rely on")
        if recipe.ask == "diagnose":
            # The id is not made from the message, since it is on screen and may name the cause.
            case_id, criteria = f"diagnose-{commit.hash[:7]}", (*DIAGNOSIS_CRITERIA, *recipe.criteria)
            output = without_secrets(failure, project.secrets_anywhere)
            self._remarks += ["a secret is blanked in its tests' output."] * (output != failure)
            prompt = ask_for_diagnosis(output, self._shown, names)
        else:
            commit = commit.without_secrets(project, self._remarks)
            case_id, criteria = commit.case_id, recipe.criteria
            prompt = ask_for_change(commit.message, self._shown, names)
            if len(commit.message.split()) < 4:
                self._remarks.append("its message says little, so write the task into the prompt.")
        return Case(
            case_id,
            recipe.category,
            prompt,
            reference=reference_of(self._files),
            checks=checks,
            by_eye=tuple(map(Criterion, dict.fromkeys(criteria))),
            repo=Repo(recipe.repo_path, commit.parents[0], commit.hash, project.tests),
        )
