import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import click
from msgspec.structs import replace

from reviewtui.capture.doubts import doubts_of
from reviewtui.cases.model import Case
from reviewtui.cases.model_settings import AGENTS, Endpoint
from reviewtui.cases.setups import setup_hash
from reviewtui.checks.jobs import jobs_for, outdated_jobs, permit_for
from reviewtui.cli.asking import Asking, asking_options, progress, route, say_stops
from reviewtui.cli.check import (
    ask_about_clones,
    consent,
    find_suspects,
    no_sandbox_option,
    run_checks,
    say_not_run,
    trust_option,
)
from reviewtui.cli.next_step import say_next_step
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import can_ask, say, say_problems, show
from reviewtui.errors import UserError, did_you_mean
from reviewtui.models.briefing import first_message, why_not_sent
from reviewtui.models.paste import Pasting
from reviewtui.models.prices import likely_tokens, overflow, usual_length
from reviewtui.models.run import Replay, Request, missing_answers, sampled
from reviewtui.models.toolbox import why_not_playable
from reviewtui.records import MAX_REPEAT
from reviewtui.sandbox.consent import Consent
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, listing, to_json

_MAX_CAUSES = 20
_USUAL_STEPS = 5
_OF_LLAMA = "exceeds the available context size"
_TOO_LONG = re.compile(r"HTTP 4\d\d.*(?:context (?:size|length|window)|prompt is too long)", re.IGNORECASE)


@click.command("run")
@click.argument("models", metavar="MODEL...", nargs=-1, required=True, type=NameType())
@asking_options
@click.option("--agent", type=click.Choice(AGENTS), help="A coding agent to ask, with your login.")
@click.option("--model", metavar="NAME", help="The model that the agent uses (default: its own choice).")
@click.option(
    "--case",
    "case_ids",
    metavar="ID",
    multiple=True,
    type=NameType(),
    help="Only this case. Can be repeated.",
)
@click.option(
    "--repeats",
    metavar="N",
    type=click.IntRange(1, MAX_REPEAT),
    default=1,
    help="Answers to have for each case (default 1).",
)
@click.option("--as", "alias", type=NameType(), help="Store one model's answers under another name.")
@click.option("--sample", metavar="N", type=click.IntRange(1), help="Only N cases from each category.")
@click.option("--seed", metavar="S", default="0", help="The same seed draws the same sample (default 0).")
@click.option("--paste", is_flag=True, help="For a web page: copy each prompt, and paste the reply.")
@no_sandbox_option
@trust_option
@click.pass_obj
def run_models(
    invocation: Invocation,
    /,
    models: tuple[str, ...],
    case_ids: tuple[str, ...],
    repeats: int,
    alias: str | None,
    sample: int | None,
    seed: str,
    paste: bool,
    no_sandbox: bool,
    trust_commands: bool,
    **options: Any,
) -> int:
    """Ask models for the answers that are missing, store them, and run their checks.

    MODEL is an entry in reviewtui.yaml, a model's name at --base-url, or any name for an --agent or a
    --command. Stop at any time: the same command goes on from there.
    """
    asking, workspace = Asking(**options), invocation.workspace()
    agreed = consent(no_sandbox, trust_commands)
    if alias and len(models) > 1:
        raise click.UsageError("--as takes one model.")
    if paste and (len(models) > 1 or asking.base_url or asking.command or asking.agent):
        raise click.UsageError("--paste takes one name, and no endpoint.")
    cases = _chosen_cases(workspace, asking.category, case_ids)
    cases = sampled(cases, sample, seed) if sample else cases
    wanted = dict.fromkeys(_whole_categories(workspace, cases), repeats)

    def ask_as(model: str, endpoint: Endpoint) -> None:
        flags = (*["--paste"] * paste, *asking.flags_for(endpoint))
        setup = replace(endpoint.setup, typed=(model, *flags) if flags or alias else (), repeats=wanted)
        workspace.ask_as(alias or model, setup)

    # A dry run reads a repository only for the files that it would send.
    read = [case for case in cases if not asking.dry_run or (case.repo and case.repo.show)]
    ask_about_clones(workspace, agreed, read)
    if paste:
        known = workspace.settings.models.get(models[0]) or Endpoint(models[0], models[0])
        system = asking.system_for(known)
        _restore(workspace, [name := alias or models[0]], asking.dry_run)
        ask_as(models[0], replace(known, system=system))
        return _paste_answers(workspace, name, cases, repeats, system, agreed, asking.dry_run)
    if (asking.command or asking.agent or asking.model) and len(models) > 1:
        flag = "--command" if asking.command else "--agent" if asking.agent else "--model"
        raise click.UsageError(f"{flag} takes one model: the name to store its answers under.")
    given = {alias or name: asking.endpoint(workspace, name) for name in models}
    endpoints = [replace(endpoint, name=name) for name, endpoint in given.items()]
    if asking.key_env and len({endpoint.origin for endpoint in endpoints}) > 1:
        raise click.UsageError("--key-env would send one key to several hosts. Give each model a 'key_env'.")
    _restore(workspace, names := list(given), asking.dry_run)
    for name, endpoint in given.items():
        last = workspace.setups.get(name)
        if last and last.typed and setup_hash(last) != setup_hash(endpoint.setup):
            say(f"{name}: its last run had other flags, so answers from that run no longer count.")
        ask_as(models[0] if alias else name, endpoint)
    evidence = [workspace.evidence(case, ("answers", "checks")) for case in cases]
    requests = _askable(missing_answers(evidence, names, repeats), why_not_playable)
    requests = _with_files(workspace, requests, {each.name for each in endpoints if each.explores})
    requests = _without_tools(requests, {endpoint.name for endpoint in endpoints if endpoint.program})
    for endpoint in endpoints:
        requests = _fitting(workspace, requests, endpoint)
        own = [each for each in requests if each.model == endpoint.name]
        _announce(endpoint, own, asking.dry_run)
        if asking.dry_run and own:
            show(f"  cost: {_estimate(workspace, asking, endpoint, own, evidence)}")
    if asking.dry_run:
        show("Dry run: nothing was sent.")
        return 0
    # Before anything can fail: a run that gets no reply must not leave too few or another's answers standing.
    for name in {each.model for each in requests if each.stale or each.repeat > 1}:
        workspace.store.keep_setup(name, workspace.setups[name])
    asked = [endpoint for endpoint in endpoints if any(each.model == endpoint.name for each in requests)]
    asking.require_consent(workspace, asked, agreed)
    unchecked = outdated_jobs(workspace, evidence)
    for each in evidence:
        due = (
            one for one in each.answers.values() if one.ref.model in names or each.has_outdated_result(one)
        )
        unchecked += jobs_for(each, due)
    dispatcher = asking.dispatcher(workspace, endpoints, agreed, asked)
    allowed = permit_for(workspace, agreed, unchecked, {each.evidence for each in requests})
    requests = _askable(requests, lambda case: why_not_playable(case, allowed))
    for name in names:
        workspace.store.keep_setup(name, workspace.setups[name])
    replay = Replay(workspace, dispatcher, allowed, say)
    try:
        with progress(Counter(each.model for each in requests)) as advance:
            replay.run(requests, unchecked, advance)
    finally:
        _summarise(replay, evidence)
        say_not_run(replay.not_run)
        say_stops(dispatcher)
    return _finish(workspace, evidence, names, repeats, "The same command asks again.")


def _finish(workspace: Workspace, evidence: list[Evidence], names: list[str], repeats: int, hint: str) -> int:
    """Looks up suspects, says what is missing or what comes next, and returns the exit code."""
    find_suspects(workspace, evidence, len(evidence))
    if missing := missing_answers(evidence, names, repeats):
        say(f"Still missing: {count(len(missing), 'answer')}. {hint}")
    else:
        say_next_step(workspace, names)
    return int(bool(missing))


def _restore(workspace: Workspace, names: list[str], dry_run: bool) -> None:
    for name in workspace.store.restore(names, dry_run=dry_run):
        say(f"{name} was forgotten, and is back with its answers and marks.")


def _askable(requests: list[Request], why_not: Callable[[Case], str | None]) -> list[Request]:
    """The requests whose case can be asked. It says why the others cannot."""
    faults = {each: why_not(each.case) for each in dict.fromkeys(one.evidence for one in requests)}
    for fault in dict.fromkeys(filter(None, faults.values())):
        say(f"Not asked: {listing([each.case.id for each, own in faults.items() if own == fault])}: {fault}")
    return [request for request in requests if not faults[request.evidence]]


def _with_files(
    workspace: Workspace, requests: list[Request], explorers: Container[str] = ()
) -> list[Request]:
    """The requests whose files can be had. It also names the cases that are flagged and not yet kept."""
    with_files = [each for each in requests if each.model not in explorers]
    sent = set(_askable(with_files, partial(why_not_sent, workspace.root)))
    requests = [each for each in requests if each.model in explorers or each in sent]
    cases = (each.case for each in dict.fromkeys(one.evidence for one in requests))
    if flagged := [case.id for case in cases if case.repo and not case.kept and doubts_of(workspace, case)]:
        say(f"May be unfair or give the change away: {listing(flagged, 3)}. 'reviewtui cases' shows why.")
    return requests


def _without_tools(requests: list[Request], commands: set[str]) -> list[Request]:
    unfit = [each for each in requests if each.model in commands and each.evidence.case.tools]
    for name in dict.fromkeys(each.model for each in unfit):
        cases = listing(sorted({each.evidence.case.id for each in unfit if each.model == name}))
        say(f"Not asked of {name}: {cases}: a command cannot call a case's tools.")
    return [each for each in requests if not (each.model in commands and each.evidence.case.tools)]


def _fitting(workspace: Workspace, requests: list[Request], endpoint: Endpoint) -> list[Request]:
    """The requests, without those whose prompt cannot fit this model's context."""
    cases = {each.evidence.case.id: each.evidence.case for each in requests if each.model == endpoint.name}
    whys = {name: overflow(endpoint, _prompts(workspace, case, endpoint)) for name, case in cases.items()}
    if too_long := {name: why for name, why in whys.items() if why}:
        say(f"Not asked of {endpoint.name}: {listing(list(too_long))}: {next(iter(too_long.values()))}")
    return [each for each in requests if each.model != endpoint.name or each.evidence.case.id not in too_long]


def _prompts(workspace: Workspace, case: Case, endpoint: Endpoint) -> list[str]:
    """All that is sent before the first reply, and then each follow-up."""
    opening = first_message(workspace.root, case, explores=endpoint.explores)
    return ["\n\n".join(filter(None, (endpoint.system, case.system, opening))), *case.follow_ups]


def _estimate(
    workspace: Workspace,
    asking: Asking,
    endpoint: Endpoint,
    requests: list[Request],
    evidence: list[Evidence],
) -> str:
    answers = (one for each in evidence for one in each.stored.values() if one.ref.model == endpoint.name)
    lengths = [one.output_tokens for one in answers if one.output_tokens and not one.messages]
    length, read, replies = round(fmean(lengths)) if lengths else None, 0, 0
    for case in (each.evidence.case for each in requests):
        sent = likely_tokens([to_json([tool.definition for tool in case.tools])]) if case.tools else 0
        # Each later request sends the conversation so far again.
        steps = [""] * (case.reference_steps or _USUAL_STEPS) * bool(case.tools)
        for text in (*_prompts(workspace, case, endpoint), *steps):
            sent += likely_tokens([text])
            read, replies, sent = read + sent, replies + 1, sent + usual_length(endpoint, length)
    return asking.estimate(endpoint, read, replies, usual_length(endpoint, length))


def _chosen_cases(workspace: Workspace, category: str | None, case_ids: Sequence[str]) -> list[Case]:
    for case_id in case_ids:
        workspace.refuse_retired(case_id)
    cases = {case.id: case for case in workspace.cases_in(category)}
    if not cases:
        raise UserError(
            "There are no cases to ask.", "Write one in cases/, or draft one: 'reviewtui capture'."
        )
    for case_id in case_ids:
        if case_id not in cases:
            within = f" in {category}" if category else ""
            raise UserError(f"There is no case '{case_id}'{within}.{did_you_mean(case_id, cases)}")
    return [cases[case_id] for case_id in dict.fromkeys(case_ids)] or list(cases.values())


def _whole_categories(workspace: Workspace, cases: list[Case]) -> list[str]:
    chosen, every = (Counter(case.category for case in each) for each in (cases, workspace.cases_in(None)))
    return [name for name, number in chosen.items() if number == every[name]]


def _announce(endpoint: Endpoint, requests: list[Request], dry_run: bool) -> None:
    tell = show if dry_run else say
    tell(f"{endpoint.name}: {count(len(requests), 'answer')} to ask of {route(endpoint)}.")
    whys = [_why_stale(each) for each in requests]
    for why, number in Counter(filter(None, whys)).items():
        say(f"{endpoint.name}: {number:,} of them in place of a stale answer, {why}.")
    if dry_run:
        show(f"  settings: {to_json(endpoint.setup.settings)}{', streamed' * endpoint.streams}")
        for each, why in zip(requests, whys, strict=True):
            turns = 1 + len(each.evidence.case.follow_ups)
            why = why and f" ({why})"
            # Which answers a new limit asks again would tell whose were cut off.
            stale = each.evidence.stale.get((each.model, each.repeat))
            case = each.evidence.case
            name = "a case" if stale and stale.truncated and case.criteria else case.id
            show(f"  {name}, repeat {each.repeat}{f', {turns} turns' * (turns > 1)}{why}")


def _why_stale(request: Request) -> str:
    if (answer := request.evidence.stale.get((request.model, request.repeat))) is None:
        return ""
    if request.evidence.is_reworded(answer):
        return "given to an earlier wording"
    return "asked with another model, system prompt, command, files, params or limit"


def _summarise(replay: Replay, evidence: list[Evidence]) -> None:
    # The review shows which answer was cut off or is empty, so to name one would give its author away.
    by_eye, unnamed = {each.case.id for each in evidence if each.case.criteria}, Counter[str]()
    for name, tally in replay.tallies.items():
        failed = sum(map(len, tally.failed.values()))
        show(f"{name}: {count(tally.answered, 'new answer')}, {count(failed, 'failed request')}.")
        for cause, cases in list(tally.failed.items())[:_MAX_CAUSES]:
            show(f"  Failed on {listing(sorted(set(cases)))}: {cause}")
        if len(tally.failed) > _MAX_CAUSES:
            show(f"  … and {count(len(tally.failed) - _MAX_CAUSES, 'other cause')}.")
        causes = filter(_TOO_LONG.match, tally.failed)
        if too_long := {case for cause in causes for case in tally.failed[cause]}:
            is_llama = any(_OF_LLAMA in cause for cause in tally.failed)
            show(
                f"  Its context is too small for {count(len(too_long), 'case')}. Before you ask again, "
                f"{'raise it at the server (llama-server -c N), or ' * is_llama}shorten the prompts."
            )
        repeats = {each.case.id: [one.ref.hash for one in each.answers_of(name)] for each in evidence}
        differing = [case_id for case_id, hashes in repeats.items() if len(set(hashes)) > 1]
        for what, cases in (("cut off", tally.cut_off), ("empty", tally.empty)):
            if named := [case_id for case_id in cases if case_id not in by_eye]:
                show(f"  {len(named):,} {what}: {listing(sorted(set(named)))}.")
            unnamed[what] += len(cases) - len(named)
        if by_eye.intersection(differing):
            show(f"  Repeats differ on {count(len(differing), 'case')}.")
        elif any(len(hashes) > 1 for hashes in repeats.values()):
            show(f"  Repeats differ on {listing(differing)}." if differing else "  No repeats differ.")
    if counted := [f"{number:,} {what}" for what, number in unnamed.items() if number]:
        show(f"Among the answers to review: {', '.join(counted)}.")


# `run --paste`: for a model behind a web page.


def _paste_answers(
    workspace: Workspace,
    name: str,
    cases: Sequence[Case],
    repeats: int,
    system: str | None,
    agreed: Consent,
    dry_run: bool,
) -> int:
    """Takes the missing answers one by one, checks them, and returns the exit code."""
    evidence = [workspace.evidence(case, ("answers", "checks")) for case in cases]
    requests = _with_files(workspace, _askable(missing_answers(evidence, [name], repeats), _why_not_pasted))
    pasting = Pasting(workspace, requests, system)
    if dry_run:
        show(f"{name}: {count(len(pasting.requests), 'answer')} to paste.")
        return 0
    workspace.store.keep_setup(name, workspace.setups[name])
    if not pasting.is_done:
        _open_paste_screen(workspace, pasting)
    show(f"{name}: {count(pasting.stored, 'new answer')}.")
    say_problems(pasting.problems)
    run_checks(workspace, [job for each in evidence for job in jobs_for(each, each.answers_of(name))], agreed)
    return _finish(workspace, evidence, [name], repeats, "The same command goes on from there.")


def _why_not_pasted(case: Case) -> str | None:
    if case.tools:
        return "a web page cannot call a case's tools."
    if case.images:
        return "a copied prompt cannot hold a case's images."
    return None if case.prompt_hash else "the prompt is still to be filled in."


def _open_paste_screen(workspace: Workspace, pasting: Pasting) -> None:
    if not can_ask():
        raise UserError("--paste needs a terminal.", "'reviewtui import' takes answers from files.")
    from reviewtui.cli.screen import show_screen
    from reviewtui.ui.screens.paste import Paste

    show_screen(workspace, lambda: Paste(pasting))
