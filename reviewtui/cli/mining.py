"""`capture --test`: the commits that their own tests prove."""

import contextlib
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from reviewtui.capture.git import Draft, Repository
from reviewtui.capture.mining import KNOWN, History, Miner
from reviewtui.capture.prompts import DIAGNOSE
from reviewtui.capture.proof import FAIL_BOTH, PASS_BEFORE, Recipe, UnprovenError
from reviewtui.cases import amend
from reviewtui.cases.model import Case, Criterion
from reviewtui.checks.bench import bench_for
from reviewtui.checks.consent import Consent, permit
from reviewtui.checks.missing import why_not_runnable
from reviewtui.cli.output import meters, say
from reviewtui.errors import UserError
from reviewtui.repos.git import snapshot
from reviewtui.text import count, listing
from reviewtui.workspace import Workspace

_LINES_SHOWN = 25
_CHARACTERS_PER_TOKEN = 3.5  # Code is denser than prose.
_REMEDIES = {
    FAIL_BOTH: "When all fail, the environment is at fault. The tests run with no network, and see only the "
    "clone's own .venv or node_modules and the programs on your PATH.",
    PASS_BEFORE: "See that the command runs the commit's tests, and on the code in the current folder.",
}


def path_from(workspace: Path, clone: Path) -> str:
    """A relative path for a clone nearby, which then holds for a colleague too."""
    with contextlib.suppress(ValueError):
        relative = Path(os.path.relpath(clone, workspace))
        if relative.parts.count("..") <= 2:
            return relative.as_posix()
    return str(clone)


def mine(
    workspace: Workspace,
    repository: Repository,
    revision: str,
    recipe: Recipe,
    limit: int | None,
    agreed: Consent,
    create: Callable[[Case], Case],
) -> int:
    """Makes the cases, says what became of the other commits, and returns the exit code."""
    history, command = History(repository, revision), recipe.command_for([])
    allowed = permit(workspace.root, agreed, [command])
    if allowed.shell is None:
        refusal = allowed.refusals[command].replace("reviewtui check", "reviewtui capture")
        say(f"The tests did not run. {refusal}")
        return 1
    bench = bench_for(allowed.shell, repository.git)
    newest = snapshot(repository.git, history.commits[0]).paths
    if reason := why_not_runnable(bench.shell, Case("", "", ""), command, newest):
        say(f"The tests did not run: {reason}\nInstall it in the clone, or activate its environment.")
        return 1
    known = {
        case.repo.fix: case
        for case in workspace.cases.values()
        if case.repo and case.prompt.startswith(DIAGNOSE) == (recipe.ask == "diagnose")
    }
    made, earlier = list[Case](), list[Case]()
    reasons, examples = Counter[str](), dict[str, tuple[str, UnprovenError]]()
    outcomes = Miner(repository, bench, recipe, known).outcomes(history)
    with contextlib.closing(outcomes), meters({"Commits": len(history.commits)}) as advance:
        for commit, outcome in outcomes:
            if isinstance(outcome, Draft):
                workspace.store.append(create(outcome.case).ids, outcome.baselines)
                made.append(outcome.case)
                for remark in outcome.remarks:
                    say(f"{commit[:7]}: {remark}")
            else:
                reasons[outcome.reason] += 1
                if outcome.remark:
                    say(f"{commit[:7]}: {outcome.remark}")
                examples.setdefault(outcome.reason, (commit, outcome))
                if outcome.reason == KNOWN:
                    earlier.append(known[commit])
            advance("Commits", count(len(made), "case"))
            if len(made) + len(earlier) == limit:
                break
    tried = count(len(made) + reasons.total(), "commit")
    say(f"{count(len(made), 'new case')} from {tried}.{' The others:' * bool(reasons)}")
    for reason, number in reasons.most_common():
        said = _of_one(reason) if number == 1 else reason
        say(f"{number:>6,} {said}" + (f", such as {examples[reason][0][:7]}" if reason != KNOWN else ""))
    if recipe.criteria:
        _give_criteria(workspace, earlier, recipe.criteria)
    if made:
        longest = max(len(case.prompt) for case in made) / _CHARACTERS_PER_TOKEN
        if longest >= 1000:
            say(f"The longest prompt has about {round(longest, -3):,.0f} tokens, which must fit the model.")
    if made or earlier:
        say("Next: read the prompts, then 'reviewtui run MODEL'.")
        return 0
    _explain([examples[reason] for reason, _ in reasons.most_common() if examples[reason][1].output])
    return 1


def _give_criteria(workspace: Workspace, cases: list[Case], texts: tuple[str, ...]) -> None:
    """Adds the criteria to earlier cases that have none. A case with its own stays as its owner left it."""
    given = 0
    for case in (each for each in cases if not each.by_eye):
        try:
            for text in texts:
                workspace.amend([amend.added(workspace.root, case, text)])
                case = replace(case, by_eye=(*case.criteria, Criterion(text)))
            given += 1
        except UserError as error:
            say(error.title)
    if given:
        say(f"Added --by-eye to {count(given, 'earlier case')}. Answers there wait for your marks.")
    if own := [each.id for each in cases if each.by_eye and set(texts) - {one.text for one in each.by_eye}]:
        say(f"Left with their own criteria: {listing(own)}. Press + in the review to add one.")


def _of_one(reason: str) -> str:
    """A reason that is worded for several commits, as it is said of one."""
    verb, rest = reason.split(" ", 1)
    for several, one in (("their", "its"), ("cases", "a case"), ("merges", "a merge")):
        rest = rest.replace(several, one)
    return f"{ {'are': 'is', 'have': 'has', 'pass': 'passes'}.get(verb, verb + 's') } {rest}"


def _explain(tried: list[tuple[str, UnprovenError]]) -> None:
    if not tried:
        say("No commit changes both a test and the source. Try a longer range.")
        return
    commit, error = next((each for each in tried if each[1].reason == FAIL_BOTH), tried[0])
    say(f"\nAt {commit[:7]}{f', {error.command!r} said' if error.command else ''}:")
    for line in error.output.rstrip().splitlines()[-_LINES_SHOWN:]:
        say(f"    {line}")
    if remedy := _REMEDIES.get(error.reason):
        say(remedy)
