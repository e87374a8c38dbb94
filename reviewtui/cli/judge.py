from typing import Any

import click

from reviewtui.cli.asking import Asking, asking_options, progress, route, say_stops
from reviewtui.cli.check import ask_about_clones, consent, no_sandbox_option, trust_option
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say, show
from reviewtui.models.briefing import first_message, why_not_sent
from reviewtui.models.judge import JudgeQuestion, JudgeRun, is_borderline, open_questions
from reviewtui.models.prices import likely_tokens, overflow, usual_length
from reviewtui.scoring.audit import own_models
from reviewtui.store.workspace import WITH_RECEIPTS
from reviewtui.text import count, listing


@click.command("judge")
@click.argument("model", type=NameType())
@asking_options
@click.option("--only", type=click.Choice(["marks", "pairs"]), help="Ask only that kind of question.")
@click.option("--borderline", is_flag=True, help="Only answers within 20 points of the pass mark.")
@no_sandbox_option
@trust_option
@click.pass_obj
def judge(invocation: Invocation, /, model: str, only: str | None, borderline: bool, **options: Any) -> int:
    """Have a model mark each stored answer, and compare each pair in both orders.

    Five models' pairs take four times the requests of their marks. Its labels never change an outcome
    or a pick. 'reviewtui audit' says how far to trust them.
    """
    agreed = consent(options.pop("no_sandbox"), options.pop("trust_commands"))
    asking, workspace = Asking(**options), invocation.workspace()
    endpoint = asking.endpoint(workspace, model)
    answered = [each for each in workspace.all_evidence(asking.category, WITH_RECEIPTS) if each.answers]
    evidence = [each for each in answered if each.case.prompt_hash]
    if left_out := [each.case.id for each in answered if not each.case.prompt_hash]:
        say(f"Left out, with no prompt to judge by: {listing(left_out)}.")
    showing = (each.case for each in evidence if each.case.repo and each.case.repo.show is not None)
    ask_about_clones(workspace, agreed, showing)
    for each in list(evidence):
        if why := why_not_sent(workspace.root, each.case):
            say(f"Left out: {each.case.id}: {why}")
            left_out.append(each.case.id)
            evidence.remove(each)
    if not evidence:
        say("There are no answers to judge. 'reviewtui import' or 'reviewtui run' stores some.")
        return int(bool(left_out))
    questions: list[JudgeQuestion] = []
    for each in evidence:
        pass_at = workspace.settings.thresholds(each.case.category).pass_at
        answers = [one for _, one in sorted(each.answers.items())]
        answers = [one for one in answers if not borderline or is_borderline(each, one, pass_at)]
        task = first_message(workspace.root, each.case)
        questions += open_questions(each, task, endpoint.name, answers, only)
    if not questions:
        what = "pair of answers" if only == "pairs" else "answer" if borderline else "stored answer"
        near, lacks = " near the pass mark" * borderline, "marks" if only == "marks" else "a verdict"
        show(f"Nothing to ask: no {what}{near} lacks {lacks} by {endpoint.name}.")
        return 0
    wanted, too_long = len(questions), {each.prompt: overflow(endpoint, [each.prompt]) for each in questions}
    if unfit := [each for each in questions if too_long[each.prompt]]:
        cases = listing(list(dict.fromkeys(each.evidence.case.id for each in unfit)))
        say(f"Not asked: {count(len(unfit), 'question')} on {cases}: {too_long[unfit[0].prompt]}")
        questions = [each for each in questions if not too_long[each.prompt]]
    pairs = sum(len(question.answers) == 2 for question in questions)
    tell, marks = show if asking.dry_run else say, len(questions) - pairs
    about = "" if marks and pairs else " on pairs" if pairs else " on answers" * bool(marks)
    tell(f"{count(len(questions), 'question')}{about} for {route(endpoint)}.")
    if marks and pairs:
        tell(f"  '--only marks' asks the {marks:,} on answers, and '--only pairs' the {pairs:,} on pairs.")
    if own := own_models({endpoint.name, endpoint.model}, evidence):
        say(f"Warning: this judge is a contestant ({listing(sorted(own))}), and may favour itself.")
    if asking.dry_run:
        if questions:
            read = likely_tokens([each.prompt for each in questions])
            show(f"  cost: {asking.estimate(endpoint, read, len(questions), usual_length(endpoint))}")
        show("Dry run: nothing was sent.")
        return 0
    asking.require_consent(workspace, [endpoint], agreed)
    dispatcher = asking.dispatcher(workspace, [endpoint], agreed, [endpoint])
    hearing = JudgeRun(workspace, dispatcher)
    try:
        with progress({endpoint.name: len(questions)}) as advance:
            hearing.run(questions, advance)
    finally:
        say_stops(dispatcher)
        cut_off = f" ({hearing.cut_off:,} cut off)" if hearing.cut_off else ""
        show(f"{count(hearing.read, 'verdict')} stored; {hearing.unreadable:,} could not be read{cut_off}.")
        for cause, number in hearing.failed.most_common(20):
            show(f"  {count(number, 'request')} failed: {cause}")
    if hearing.cut_off:
        say("A higher --max-tokens leaves it room for the verdict.")
    if missing := wanted - hearing.read:
        say(f"Still missing: {count(missing, 'verdict')}. The same command asks again.")
    say("Next: 'reviewtui audit' says what it cost, and how far to trust it.")
    return int(bool(missing))
