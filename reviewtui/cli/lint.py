"""`lint`: finds faults in the cases and the settings, and tries each check on its reference."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import suppress

import click

from reviewtui.capture.tool_chains import Wiring
from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case, Check
from reviewtui.cases.settings import FILE_NAME
from reviewtui.checks.jobs import Checker, Job, grouped, permit_for
from reviewtui.checks.must_pass import REFERENCE_FAILS, waiver_warning
from reviewtui.checks.verdict import Verdict
from reviewtui.checks.workers import validate
from reviewtui.cli.check import ask_about_clones, consent, no_sandbox_option, say_not_run, trust_option
from reviewtui.cli.options import Invocation
from reviewtui.cli.output import show, tracked
from reviewtui.errors import Problem, StoreError, UserError, did_you_mean
from reviewtui.models.briefing import first_message
from reviewtui.models.toolbox import schema_fault
from reviewtui.records import Baseline
from reviewtui.reports.status import lost_sentences
from reviewtui.sandbox.clones import UnnamedRepositoryError, project_of
from reviewtui.sandbox.consent import Consent
from reviewtui.scoring.progress import workspace_progress
from reviewtui.secrets import secret_values
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, listing, one_line

_NO_SUITE = (
    "no check says that nothing else breaks. Add one that runs the same command without the test files."
)


def _warnings(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Each with its place: unknown names in the settings, lost marks, and secrets."""
    settings = workspace.settings
    categories = {category_key(case.category) for case in workspace.cases.values()}
    for name in settings.categories:
        if name not in categories:
            yield settings.place(name), f"no case has the category '{name}'.{did_you_mean(name, categories)}"
    for name in dict.fromkeys(settings.in_use.values()):
        if name not in (models := {*workspace.models, *settings.models}):
            yield FILE_NAME, f"the current model '{name}' has no answers.{did_you_mean(name, models)}"
    with suppress(StoreError):  # The cases can be linted without the store.
        for files, what, line in lost_sentences(workspace_progress(workspace).lost):
            yield files, f"{what}\n    {line}"
    for name, shared in settings.shared.items():
        if secret_values(shared.system or ""):
            yield settings.place(name, "system"), "this system prompt seems to hold a secret."
    for case in workspace.cases.values():
        asked = settings.as_written(case).all_prompts
        for field, text in (("prompt", asked), ("reference", case.reference or "")):
            if secret_values(text):
                yield case.path, f"its {field} seems to hold a secret."


def _repository_fault(workspace: Workspace, case: Case) -> str | None:
    if case.repo is None:
        return None
    try:
        project = project_of(workspace.root, case.repo)
        first_message(workspace.root, case)
        for test in project.tests:
            if not any(side and side.under([test]) for side in (project.fix, project.base)):
                return f"the test '{test}' is in neither commit."
        return None
    except UnnamedRepositoryError:
        return None  # It is no fault of the case. Its checks say why they are not run.
    except UserError as error:
        return error.title


def _show_wiring(workspace: Workspace, cases: Iterable[Case]) -> None:
    """Says which tools can feed which, once for all the cases that share them."""
    typed: dict[str, Case] = {}
    for case in sorted(cases, key=lambda case: len(case.id)):
        if any(tool.returns for tool in case.tools):
            typed.setdefault(repr(case.tools), case)
    for case in typed.values():
        wiring = Wiring(case.tools)
        show("\n    ".join((f"{case.path}:", *(list(wiring.links()) or ["no tool feeds another"]))))
        workspace.problems += [Problem(case.path, fault, warning=True) for fault in wiring.faults()]


def _unusable(cases: Collection[Case]) -> dict[Check, Verdict]:
    """The built-in checks that are faulty (`failed`) or cannot be tried (`not_run`)."""
    checks = dict.fromkeys(check for case in cases for check in case.checks if check.kind != "run")
    return {check: verdict for check in checks if (verdict := validate(check)).status != "passed"}


def _try_references(
    workspace: Workspace,
    cases: list[Case],
    unusable: Container[Check],
    agreed: Consent,
    not_run: Counter[str],
) -> tuple[list[Problem], int]:
    """The checks that fail on their reference, and how many ran. Warnings go to the workspace's problems."""
    jobs = [
        Job(evidence, checks, evidence.case.reference or "")
        for evidence in (workspace.evidence(case, ["checks"]) for case in cases if case.reference)
        for checks in grouped(evidence, (check for check in evidence.case.checks if check not in unusable))
    ]
    checker = Checker(workspace, permit_for(workspace, agreed, jobs), again=True)
    failures, warnings, ran, baselines = [], [], 0, defaultdict[str, list[Baseline]](list)
    for job, verdicts in tracked("Checking references", checker.run(jobs), len(jobs)):
        case = job.evidence.case
        baselines[case.id] += checker.learnt(case.id)
        red = {each.check: each.red for each in baselines[case.id]}
        for check, verdict in zip(job.checks, verdicts, strict=True):
            label, output = one_line(check.label), verdict.output.removeprefix(REFERENCE_FAILS)
            left_out = [
                one_line(name) for name in red.get(case.check_hash(check), ()) if not case.is_waived(name)
            ]
            if verdict.status == "not_run" and output == verdict.output:
                not_run[output.partition("\n")[0]] += 1
                continue
            ran += 1
            if verdict.status in ("failed", "not_run") or (left_out and not case.repo):
                ending = "".join(f"\n    {line}" for line in output.strip().splitlines()[-6:])
                failures.append(Problem(case.path, f"the reference fails its own check '{label}'.{ending}"))
            elif verdict.status == "unsure":
                readings = "; ".join(one_line(each.what) for each in verdict.readings)
                message = f"'{label}' is unsure of the reference: {readings}."
                warnings.append(Problem(case.path, message, warning=True))
            elif left_out:
                message = f"'{label}' leaves out what fails with the reference too: {listing(left_out, 3)}."
                warnings.append(Problem(case.path, message, warning=True))
    doubts = ((case.path, waiver_warning(case, baselines[case.id])) for case in cases)
    warnings += [Problem(path, doubt, warning=True) for path, doubt in doubts if doubt]
    workspace.problems += sorted(warnings, key=str)
    return failures, ran


@click.command("lint")
@no_sandbox_option
@trust_option
@click.pass_obj
def lint(invocation: Invocation, no_sandbox: bool, trust_commands: bool) -> int:
    """Validate the cases and the settings, and run each case's checks on its reference."""
    workspace = invocation.workspace(may_be_invalid=True)
    workspace.problems += [Problem(*each, warning=True) for each in _warnings(workspace)]
    agreed = consent(no_sandbox, trust_commands)
    ask_about_clones(workspace, agreed, workspace.cases_in(None))
    unusable = _unusable(workspace.cases_in(None))
    faults, not_run = [], Counter[str]()
    for case in workspace.cases_in(None):
        if fault := schema_fault(case) or _repository_fault(workspace, case):
            faults.append(Problem(case.path, fault))
        for check in filter(unusable.__contains__, case.checks):
            if unusable[check].status == "failed":
                message = f"the check '{one_line(check.label)}' is faulty: {unusable[check].output}"
                faults.append(Problem(case.path, message))
            else:
                not_run[unusable[check].output.partition("\n")[0]] += 1
    faulty = {fault.where for fault in faults}
    _show_wiring(workspace, (case for case in workspace.cases.values() if case.path not in faulty))
    sound = [case for case in workspace.cases_in(None) if not (case.repo and case.path in faulty)]
    failures, ran = _try_references(workspace, sound, unusable, agreed, not_run)
    workspace.problems += [
        Problem(case.path, _NO_SUITE, warning=True) for case in sound if case.lets_other_tests_break
    ]
    for problem in (*workspace.problems, *faults, *sorted(failures, key=str)):
        show(str(problem))
    say_not_run(not_run)
    warnings = sum(problem.warning for problem in workspace.problems)
    errors = len(workspace.problems) - warnings + len(faults)
    valid = len(workspace.cases) - len(faulty)
    totals = (count(valid, "valid case"), count(errors, "error"), count(warnings, "warning"))
    show(f"{', '.join(totals)}.")
    if ran:
        show(f"References pass {ran - len(failures):,} of {count(ran, 'check')}.")
    return 2 if errors else int(bool(failures))
