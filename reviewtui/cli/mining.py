"""`capture --test`: makes cases of the commits that their tests prove, and accounts for the rest."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from reviewtui.capture import tasks
from reviewtui.capture.commits import FILL_SUBMODULES, UNSHALLOW, Draft, Repository
from reviewtui.capture.doubts import baselines_of
from reviewtui.capture.mining import KNOWN, Miner, branches_of, first_look, likely_command
from reviewtui.capture.proof import (
    FAIL_BOTH,
    NO_PARENT,
    PASS_BEFORE,
    SETUP_FAILS,
    Recipe,
    UnprovenError,
    works,
)
from reviewtui.capture.rewrite import rewritten_prompt
from reviewtui.cases import amend
from reviewtui.cases.model import Case
from reviewtui.checks.missing import why_not_runnable
from reviewtui.checks.trial import Run
from reviewtui.cli.asking import progress, route, say_stops
from reviewtui.cli.output import meters, say
from reviewtui.errors import UserError
from reviewtui.models.dispatch import Dispatcher, Task
from reviewtui.models.model import HaltError, RequestError
from reviewtui.sandbox.clones import project_of
from reviewtui.sandbox.consent import Consent, permit
from reviewtui.sandbox.fresh_tree import fresh_trees_for
from reviewtui.sandbox.git import snapshot
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import without_secrets
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, listing, one_line

_LINES_SHOWN = 25
_ERRORS_SHOWN = 3
_PATIENCE = 5  # Where no test passes at the newest commit, this many may fail before mining stops.
_ENVIRONMENT = (
    "The tests run with no network, and see only the clone's own .venv or node_modules and the programs on "
    "your PATH. Install there what they lack, or give --setup CMD to start a server or to set a variable."
)
_REMEDIES = {
    FAIL_BOTH: _ENVIRONMENT,
    PASS_BEFORE: "See that the command runs the commit's tests, and on the code in the current folder.",
}


class Mining:
    def __init__(self, workspace: Workspace, repository: Repository, recipe: Recipe) -> None:
        self._workspace, self._repository, self._recipe = workspace, repository, recipe
        self.made, self.earlier = list[Case](), list[Case]()
        self._reasons, self._examples = Counter[str](), dict[str, tuple[str, UnprovenError]]()
        self._errors = Counter[str]()
        self._is_broken = False  # No test passes at the newest commit.

    def run(self, revision: str, limit: int | None, agreed: Consent, create: Callable[[Case], Case]) -> None:
        branches, recipe = branches_of(self._repository, revision), self._recipe
        if not (shell := self._ready_shell(next(iter(branches)), agreed)):
            return
        known = {
            case.repo.fix: case
            for case in self._workspace.cases.values()
            if case.repo
            and case.repo.dir == recipe.dir
            and case.prompt.startswith(tasks.DIAGNOSE) == (recipe.ask == "diagnose")
        }
        outcomes = Miner(self._repository, shell, self._recipe, known).outcomes(branches)
        total = len(branches) + sum(map(len, branches.values()))
        try:
            with contextlib.closing(outcomes), meters({"Commits": total}, is_steady=False) as advance:
                for commit, outcome in outcomes:
                    if isinstance(outcome, Draft):
                        self.made.append(case := create(outcome.case))
                        self._workspace.store.append(case.ids, outcome.baselines)
                    else:
                        self._count(commit, outcome)
                        self.earlier += [known[commit]] if outcome.reason == KNOWN else []
                    for remark in outcome.remarks:
                        say(f"{commit[:7]}: {remark}")
                    advance("Commits", "\n".join([count(len(self.made), "case"), *self._tally()]))
                    if len(self.made) + len(self.earlier) == limit or self._is_hopeless():
                        break
        finally:
            self._summarise()
        if not (self.made or self.earlier or any(error.output for _, error in self._examples.values())):
            say("No commit changes both a test and the source. Try a longer range.")

    def _ready_shell(self, newest: str, agreed: Consent) -> Shell | None:
        """Runs the tests once at the newest commit and says how they went. None if mining cannot start."""
        git, recipe, command = self._repository.git, self._recipe, self._recipe.command_for([])
        allowed = permit(self._workspace.root, agreed, [command, *filter(None, [recipe.setup])])
        if allowed.shell is None:
            refusal = allowed.refusals[command].replace("reviewtui check", "reviewtui capture")
            say(f"The tests did not run. {refusal}")
            return None
        shell, paths = fresh_trees_for(allowed.shell, git, recipe.dir).shell, snapshot(git, newest).paths
        if reason := why_not_runnable(shell, Case("", "", "", repo=recipe.repo(newest)), command, paths):
            say(f"The tests did not run: {reason}\nInstall it in the clone, or activate its environment.")
            self._suggest_command(newest)
            return None
        say(f"Running the tests once at {newest[:7]}…")
        run, self._recipe = first_look(self._repository, allowed.shell, recipe, newest)
        if run.setup_failed:
            _show_output("The setup failed. It said:", run.ran.output)
            return None
        self._say_how_it_went(run)
        if self._is_broken:
            self._suggest_command(newest)
        return allowed.shell

    def _suggest_command(self, commit: str) -> None:
        likely = likely_command(snapshot(self._repository.git, commit), self._recipe.dir)
        if likely and likely != self._recipe.command:
            say(f'This project seems to use --test "{likely}".')

    def _say_how_it_went(self, run: Run) -> None:
        if run.ran.exit_code is None:
            _show_output(
                "They did not finish, so no case will check that nothing else breaks:", run.ran.output, 3
            )
        elif not works(run):
            self._is_broken = True
            _show_output(f"They fail there: {_error_line(run.ran.output)}", run.ran.output, 12)
            say(_ENVIRONMENT)
        elif failed := run.tests("failed"):
            say(f"{count(len(run.tests('passed')), 'test')} passed, and {len(failed):,} failed:")
            errors = Counter(
                _error_line(test.message) for test in (run.report or {}).values() if test.name in failed
            )
            # A missing package fails a whole file as one test, so it would be outnumbered.
            ranked = sorted(errors, key=lambda each: ("module" not in each.lower(), -errors[each]))
            for error in ranked[:_ERRORS_SHOWN]:
                say(f"{errors[error]:>6,} {error}")
        else:
            say(f"{count(len(run.tests('passed')), 'test') if run.report else 'They'} passed.")
        if run.ran.exit_code and (empty := self._repository.git.empty_submodules()):
            say(f"A submodule is empty: {listing(empty)}. {FILL_SUBMODULES}")

    def _count(self, commit: str, error: UnprovenError) -> None:
        self._reasons[error.reason] += 1
        self._examples.setdefault(error.reason, (commit, error))
        if error.reason in (FAIL_BOTH, SETUP_FAILS):
            self._errors[line := _error_line(error.output)] += 1
            if self._errors[line] == 1 and len(self._errors) <= _ERRORS_SHOWN:
                say(f"{commit[:7]} {_in_singular(error.reason)}: {line}")

    def _is_hopeless(self) -> bool:
        return self._is_broken and not (self.made or self.earlier) and self._reasons[FAIL_BOTH] == _PATIENCE

    def _tally(self) -> list[str]:
        return [
            f"{number:>6,} {_in_singular(reason) if number == 1 else reason}"
            + f", such as {self._examples[reason][0][:7]}" * (reason != KNOWN)
            for reason, number in self._reasons.most_common()
        ]

    def _summarise(self) -> None:
        reasons, tried = self._reasons, count(len(self.made) + self._reasons.total(), "commit")
        heading = f"{count(len(self.made), 'new case')} from {tried}.{' The others:' * bool(reasons)}"
        say("\n".join([heading, *self._tally()]))
        for line, number in self._errors.most_common(1):
            if number > 1:
                say(f"{number:,} of those that fail say: {line}")
        if reasons[NO_PARENT] and self._repository.git.is_shallow:
            say(UNSHALLOW)
        if self._is_hopeless():
            say("Stopped, since these fail as the newest does. If older commits work, name their range.")
        elif not (self.made or self.earlier):
            self._explain()

    def _explain(self) -> None:
        """Says why no commit became a case, with the output of one of them."""
        examples = (self._examples[reason] for reason, _ in self._reasons.most_common())
        if not (tried := [each for each in examples if each[1].output]):
            return
        commit, error = next((each for each in tried if each[1].reason == FAIL_BOTH), tried[0])
        if not (self._is_broken and error.reason == FAIL_BOTH):
            _show_output(
                f"\nAt {commit[:7]}{f', {error.command!r} said' if error.command else ''}:", error.output
            )
            if remedy := _REMEDIES.get(error.reason):
                say(remedy)

    def rewrite(self, dispatcher: Dispatcher) -> bool:
        """Has a model write the tasks that are still as they were captured. False if any is left."""
        workspace, (client,) = self._workspace, dispatcher.clients
        name, done, made = client.endpoint.name, list[str](), {case.id for case in self.made}
        cases = [workspace.cases[case.id] for case in (*self.made, *self.earlier)]
        due = [case for case in cases if case.id in made or self._is_untouched(case)]
        if left := [case.id for case in cases if case not in due and not case.written_by]:
            say(f"Not rewritten, since you have edited, kept or asked them: {listing(left, 3)}.")

        async def write(case: Case, advance: Callable[..., None]) -> None:
            try:
                prompt = await rewritten_prompt(workspace, client, case)
                workspace.amend([amend.setting(workspace.root, case, prompt=prompt, written_by=name)])
                done.append(case.id)
            except HaltError:
                raise
            except (RequestError, UserError) as error:
                say(f"{case.id} keeps its commit's message: {error}")
            advance(client)

        say(f"{count(len(due), 'task')} to ask of {route(client.endpoint)}.")
        try:
            with progress({name: len(due)}) as advance:
                dispatcher.run(Task(client, partial(write, case, advance)) for case in due)
        finally:
            say_stops(dispatcher)
            say(f"{name} wrote {len(done):,} of {count(len(due), 'task')}.")
            workspace.reload()
        return len(done) == len(due)

    def _is_untouched(self, case: Case) -> bool:
        assert case.repo and case.repo.fix
        if case.kept or case.retired or case.written_by or case.repo.show is None:
            return False
        project = project_of(self._workspace.root, case.repo)
        message = self._repository.about(case.repo.fix).without_secrets(project, []).message
        needs = tasks.comparison_of(project, case, baselines_of(self._workspace, case)).needs()
        is_asked = self._workspace.evidence(case, ["answers"]).stored
        return not is_asked and case.prompt == tasks.with_hints(tasks.for_change(message), needs)


def add_criteria(workspace: Workspace, cases: list[Case], texts: Sequence[str]) -> None:
    """Adds the criteria to earlier cases that have none. A case with its own stays as its owner left it."""
    given, own = 0, []
    for case in cases:
        if not (lacking := [text for text in texts if all(each.text != text for each in case.by_eye)]):
            continue
        shared = workspace.settings.shared_in(case.category)
        if shared.taken_from(case).by_eye:
            own.append(case.id)
            continue
        try:
            workspace.amend([amend.added(workspace.root, case, *lacking, shared=shared)])
            given += 1
        except UserError as error:
            say(error.title)
    if given:
        say(f"Added --by-eye to {count(given, 'earlier case')}. Answers there wait for your marks.")
    if own:
        say(f"Left with their own criteria: {listing(own)}. Press + in the review to add one.")


def _in_singular(reason: str) -> str:
    """A reason that is worded for several commits, as it is said of one."""
    verb, rest = reason.split(" ", 1)
    for several, one in (("their", "its"), ("cases", "a case"), ("merges", "a merge")):
        rest = rest.replace(several, one)
    return f"{ {'are': 'is', 'have': 'has', 'pass': 'passes'}.get(verb, verb + 's') } {rest}"


def _error_line(output: str) -> str:
    """The line that most likely says what went wrong."""
    lines = [line.removeprefix("E ").strip() for line in without_secrets(output).splitlines() if line.strip()]
    errors = [line for line in lines if re.match(r"[\w.]*(?:Error|Exception|error)\b[^:]*:", line)]
    return one_line((errors or lines or ["no message"])[-1])[:200]


def _show_output(heading: str, output: str, most: int = _LINES_SHOWN) -> None:
    say("\n    ".join([heading, *without_secrets(output).rstrip().splitlines()[-most:]]))
