"""Runs checks on every core, and stores each result as it comes."""

import os
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

from msgspec.structs import asdict, replace

from reviewtui.answers.blocks import start_of_answer
from reviewtui.cases.model import Case, Check
from reviewtui.checks.command import CommandChecks
from reviewtui.checks.must_pass import REFERENCE_FAILS
from reviewtui.checks.verdict import Verdict
from reviewtui.checks.workers import run_built_in, stop_children
from reviewtui.errors import UserError
from reviewtui.records import GRADER, Answer, Baseline, CheckResult, Ref, ends_mid_text
from reviewtui.sandbox.consent import Consent, Permit, permit
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace


class Job(NamedTuple):
    """Checks on one text, which several answers may share. Only a repository's commands come together."""

    evidence: Evidence
    checks: tuple[Check, ...]
    text: str
    is_cut_off: bool = False
    refs: tuple[Ref, ...] = ()

    @property
    def size(self) -> int:
        return len(self.checks) * len(self.refs)


def grouped(evidence: Evidence, checks: Iterable[Check]) -> list[tuple[Check, ...]]:
    """The checks of each job: a repository's commands together, and every other check alone."""
    checks = list(dict.fromkeys(checks))
    together = tuple(check for check in checks if check.kind == "run" and evidence.case.repo)
    return [(check,) for check in checks if check not in together] + [together] * bool(together)


def jobs_for(evidence: Evidence, answers: Iterable[Answer], *, again: bool = False) -> list[Job]:
    """The checks of these answers that have no current result, or all of them."""
    shared: dict[tuple[tuple[Check, ...], str, bool], list[Ref]] = {}
    for answer in answers:
        due = (check for check in evidence.case.checks if again or evidence.needs_result(answer.ref, check))
        for checks in grouped(evidence, due):
            key = (checks, answer.text, ends_mid_text(answer.finish_reason))
            shared.setdefault(key, []).append(answer.ref)
    return [Job(evidence, *key, tuple(refs)) for key, refs in shared.items()]


def outdated_jobs(workspace: Workspace, apart_from: Collection[Evidence]) -> list[Job]:
    """The jobs that redo outdated results, in all cases but those given."""

    def outdated(case: Case) -> list[Job]:
        evidence = workspace.evidence(case, ("answers", "checks"))
        return jobs_for(evidence, filter(evidence.has_outdated_result, evidence.answers.values()))

    done = {each.case.id for each in apart_from}
    due = workspace.survey("outdated", bool, lambda case: bool(case.checks and outdated(case)))
    return [
        job
        for name, is_due in due.items()
        if is_due and name not in done
        for job in outdated(workspace.cases[name])
    ]


def permit_for(
    workspace: Workspace, consent: Consent, jobs: Sequence[Job], to_run: Collection[Evidence] = ()
) -> Permit:
    """The permit for these jobs, and for every command of the cases that are about to be run."""
    commands = {check.value for job in jobs for check in job.checks if check.kind == "run"}
    commands |= {command for each in to_run for command in each.case.commands}
    # A repository's checks are weighed against each other, so one that is due may run the rest.
    on_repository = (
        job.evidence.case for job in jobs if job.evidence.case.repo and job.checks[0].kind == "run"
    )
    commands |= {command for case in on_repository for command in case.check_commands}
    cases = {*to_run, *(job.evidence for job in jobs)}
    return permit(
        workspace.root, consent, commands, {command for each in cases for command in each.imported_commands}
    )


def why_not_run(verdict: Verdict) -> str:
    cause = verdict.output.partition("\n")[0]
    return f"{cause} 'reviewtui lint' shows how." if cause == REFERENCE_FAILS else cause


class Checker:
    """Runs and stores jobs. With `again` it reuses nothing stored, not even the tests that must pass."""

    def __init__(self, workspace: Workspace, allowed: Permit, *, again: bool = False) -> None:
        self._workspace, self._allowed, self._again = workspace, allowed, again
        self._lock = threading.Lock()
        self._commands: dict[str, CommandChecks] = {}

    def verdicts(self, job: Job) -> list[Verdict]:
        """One for each of its checks. Any thread may call this."""
        case, refusals = job.evidence.case, self._allowed.refusals
        if job.checks[0].kind != "run":
            text = job.text[start_of_answer(job.text) :]
            return [run_built_in(job.checks[0], text, case, is_cut_off=job.is_cut_off)]
        needed = case.check_commands if case.repo else [check.value for check in job.checks]
        if refusal := next(filter(None, map(refusals.get, needed)), None):
            return [Verdict("not_run", refusal)] * len(job.checks)
        try:
            return self._commands_of(job.evidence).verdicts(job.checks, job.text, is_cut_off=job.is_cut_off)
        except Exception as error:
            # Whatever one answer sets off, the others are still checked.
            broke = f"The check broke down: {type(error).__name__}: {error}"
            reason = error.title if isinstance(error, UserError) else broke
            return [Verdict("not_run", reason)] * len(job.checks)

    def _commands_of(self, evidence: Evidence) -> CommandChecks:
        case, shell = evidence.case, self._allowed.shell
        assert shell
        with self._lock:
            if case.id not in self._commands:
                stored = () if self._again else self._workspace.records_of(case, ["baselines"])
                baselines = [each for each in stored if isinstance(each, Baseline)]
                self._commands[case.id] = CommandChecks(shell, evidence, baselines, again=self._again)
            return self._commands[case.id]

    def learnt(self, case_id: str) -> list[Baseline]:
        """Removes and returns the baselines that were worked out since the last call."""
        found = self._commands[case_id].reference.learnt if case_id in self._commands else []
        return [found.pop(0) for _ in range(len(found))]

    def stop(self) -> None:
        if self._allowed.shell:
            self._allowed.shell.stop()
        stop_children()

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, list[Verdict]]]:
        turns = Counter[Evidence]()

        def turn(job: Job) -> int:
            """A case's answers wait while its reference runs, so other cases come between them."""
            turns[job.evidence] += 1
            return min(turns[job.evidence], 2)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            futures = {pool.submit(self.verdicts, job): job for job in sorted(jobs, key=turn)}
            try:
                for future in as_completed(futures):
                    yield futures[future], future.result()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self.stop()
                raise

    def store(self, job: Job, verdicts: Sequence[Verdict]) -> None:
        evidence, results = job.evidence, []
        for check, verdict in zip(job.checks, verdicts, strict=True):
            about = {"check": evidence.case.check_hash(check), "command": check.value, "grader": GRADER}
            for ref in job.refs:
                result = CheckResult(ref=ref, **asdict(verdict), **about)  # type: ignore[arg-type]
                known = evidence.stored_result(ref, check)
                if evidence.would_count(result) and result != (known and replace(known, n=0, at="")):
                    results.append(result)
        self._workspace.record(evidence, [*self.learnt(evidence.case.id), *results])
