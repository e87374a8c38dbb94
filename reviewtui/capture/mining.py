"""Tries to make a graded case of each commit in a history, newest first and on every core."""

import os
import re
from collections import deque
from collections.abc import Container, Generator
from concurrent.futures import Future, ThreadPoolExecutor

from reviewtui.capture.commits import Commit, Draft, Repository
from reviewtui.capture.proof import Proof, Recipe, UnprovenError
from reviewtui.cases.model import Check
from reviewtui.checks.sections import as_text
from reviewtui.checks.trial import Run, in_tree
from reviewtui.sandbox.git import Snapshot
from reviewtui.sandbox.project import Project
from reviewtui.sandbox.shell import Shell

MAX_COMMITS = 20_000
KNOWN = "are cases already"
# Outcomes are given in order. This many later commits may be tried while a slow one is awaited.
_AHEAD = 200
_MERGE_LINE = re.compile(r"\AMerge (?:pull request|branch|remote-tracking branch) .*\s*")

ProofResult = Draft | UnprovenError


def branches_of(repository: Repository, revision: str) -> dict[str, list[str]]:
    """Each commit of the main line, with those that it was the first to bring in. All are newest first."""
    parents = repository.parents(revision, MAX_COMMITS)
    main_line = [next(iter(parents))]
    while (first := next(iter(parents[main_line[-1]]), "")) in parents:
        main_line.append(first)
    branches: dict[str, list[str]] = {commit: [] for commit in main_line}
    # The older a merge, the higher its number.
    owner = {commit: number for number, commit in enumerate(main_line)}
    for commit in parents:
        number = owner.get(commit, 0)
        if commit not in branches:
            branches[main_line[number]].append(commit)
        for parent in parents[commit]:
            owner[parent] = max(owner.get(parent, 0), number)
    return branches


def first_look(repository: Repository, shell: Shell, recipe: Recipe, commit: str) -> tuple[Run, Recipe]:
    """The whole suite's run at a commit, and the recipe with what that shows."""
    project = Project(repository.git, recipe.repo(commit))
    trial = in_tree(shell, project, project.base.entries)
    run = trial.run(check := Check("run", recipe.command_for([]), timeout=recipe.timeout))
    has_no_report = run.plan.runners and run.report is None and run.ran.exit_code is not None
    # The options that ask for a report may be all that is wrong.
    if has_no_report and not run.setup_failed:
        plain = trial.run(check, by_test=False)
        if plain.ran.exit_code == 0:
            return plain, recipe._replace(by_test=False)
    return run, recipe._replace(suite_ends=run.ran.exit_code is not None)


class Miner:
    def __init__(
        self, repository: Repository, shell: Shell, recipe: Recipe, known: Container[str | None]
    ) -> None:
        self._repository, self._shell, self._recipe, self._known = repository, shell, recipe, known

    def outcomes(self, branches: dict[str, list[str]]) -> Generator[tuple[str, ProofResult], None, None]:
        """Each commit's outcome, in order. Closing this ends the tests that still run."""
        futures: dict[str, Future[ProofResult]] = {}
        waiting: deque[str] = deque()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            try:
                # A branch comes before its merge, which is tried only if none of it is a case.
                for commit in (each for merge, branch in branches.items() for each in (*branch, merge)):
                    branch = {each: futures[each] for each in branches.get(commit, ())}
                    futures[commit] = pool.submit(self._outcome, commit, commit in branches, branch)
                    waiting.append(commit)
                    if len(waiting) > _AHEAD:
                        yield (first := waiting.popleft()), futures[first].result()
                yield from ((commit, futures[commit].result()) for commit in waiting)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                self._shell.stop()

    def _outcome(self, name: str, on_main_line: bool, branch: dict[str, Future[ProofResult]]) -> ProofResult:
        try:
            if name in self._known:
                raise UnprovenError(KNOWN)
            commit = self._repository.about(name)
            if len(commit.parents) > 1:
                commit = self._merge(commit, on_main_line, branch)
            return Proof(self._repository, self._shell, self._recipe, commit).draft()
        except UnprovenError as error:
            return error

    def _merge(self, commit: Commit, on_main_line: bool, branch: dict[str, Future[ProofResult]]) -> Commit:
        """A merged branch as one change, with its commits' messages."""
        if not on_main_line:
            raise UnprovenError("are merges within a branch")
        for outcome in (future.result() for future in branch.values()):
            if isinstance(outcome, Draft) or outcome.reason == KNOWN:
                raise UnprovenError("merge a commit that is a case itself")
        listed = self._repository.git.text(
            "rev-list", "--no-merges", "--max-count=20", f"{commit.parents[0]}..{commit.hash}"
        )
        own = [self._repository.about(each).message for each in reversed(listed.split())]
        messages = filter(None, dict.fromkeys([_MERGE_LINE.sub("", commit.message), *own]))
        return commit._replace(message="\n\n".join(messages))


_JAVASCRIPT = {
    "vitest": "vitest run {tests}",
    "jest": "jest {tests}",
    "mocha": "mocha {tests}",
    '"ava"': "ava {tests}",
    "node --test": "node --test {tests}",
}
_BY_FILE = {
    "go.mod": "go test {tests}",
    "Cargo.toml": "cargo test",
    "pom.xml": "mvn -q test",
    "build.gradle": "gradle --offline test",
    ".rspec": "bundle exec rspec {tests}",
}


def likely_command(tree: Snapshot, folder: str) -> str | None:
    """The test command that a repository, or the package in that folder, seems to use."""
    start = f"{folder}/" if folder else ""

    def text(*names: str) -> str:
        return "".join(as_text(tree.read(start + name)) for name in names if tree.is_file(start + name))

    names = {path.rpartition("/")[2] for path in tree.paths if path.startswith(start)}
    # A monorepo may list its test runner only at its top.
    if (package := text("package.json")) and tree.is_file("package.json"):
        package += as_text(tree.read("package.json"))
    found = [command for name, command in _BY_FILE.items() if start + name in tree.paths]
    if any(name.endswith(".py") and "test" in name for name in names):
        settings = text("pyproject.toml", "setup.cfg", "tox.ini", "Makefile")
        is_unittest = "-m unittest" in settings and "pytest" not in settings
        is_django = text("manage.py") and "pytest" not in settings + text("pytest.ini", "conftest.py")
        usual = "python3 -m unittest {tests}" if is_unittest else "pytest -q {tests}"
        found.append("python3 manage.py test {tests}" if is_django else usual)
    found += [command for word, command in _JAVASCRIPT.items() if word in package]
    found += ["npm test"] if '"test"' in package else []
    found += ["make test"] if "\ntest:" in f"\n{text('Makefile')}" else []
    return next(iter(found), None)
