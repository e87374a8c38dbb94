from typing import Any

import click

from reviewtui.audit.bias import own_models
from reviewtui.cli.asking import Asking, asking_options, progress, route, say_stops
from reviewtui.cli.names import Name
from reviewtui.cli.output import say, show
from reviewtui.cli.place import Place
from reviewtui.exporters.sheet import listing
from reviewtui.judging.hearing import Hearing
from reviewtui.judging.questions import Question, is_borderline, open_questions
from reviewtui.text import count
from reviewtui.workspace import WITH_RECEIPTS


@click.command("judge")
@click.argument("model", type=Name())
@asking_options
@click.option("--borderline", is_flag=True, help="Only answers within 20 points of the pass mark.")
@click.pass_obj
def judge(place: Place, /, model: str, borderline: bool, **options: Any) -> int:
    """Have a model label the stored answers: each criterion, each pair in both orders, and inventions.

    Its labels never change an outcome or a pick. 'reviewtui audit' says how far to trust them.
    """
    asking, workspace = Asking(**options), place.workspace()
    endpoint = asking.endpoint(workspace, model)
    evidence = [
        each for each in workspace.all_evidence(asking.category, WITH_RECEIPTS) if each.case.prompt_hash
    ]
    questions: list[Question] = []
    for each in evidence:
        pass_at = workspace.settings.thresholds(each.case.category).pass_at
        answers = [
            one
            for _, one in sorted(each.answers.items())
            if not borderline or is_borderline(each, one, pass_at)
        ]
        questions += open_questions(each, endpoint.name, answers)
    pairs = sum(len(question.answers) == 2 for question in questions)
    about = f"{len(questions) - pairs:,} on an answer and {pairs:,} on a pair in one order"
    (show if asking.dry_run else say)(f"{count(len(questions), 'question')} ({about}) for {route(endpoint)}.")
    if own := own_models({endpoint.name, endpoint.model}, evidence):
        say(f"Warning: this judge is a contestant ({listing(sorted(own))}), and may favour itself.")
    if asking.dry_run:
        show("Dry run: nothing was sent.")
        return 0
    dispatcher = asking.dispatcher([endpoint])
    hearing = Hearing(workspace, dispatcher)
    try:
        with progress({endpoint.name: len(questions)}) as advance:
            hearing.run(questions, advance)
    finally:
        say_stops(dispatcher)
        cut_off = f" ({hearing.cut_off:,} cut off)" if hearing.cut_off else ""
        show(f"{count(hearing.read, 'verdict')} stored; {hearing.unreadable:,} could not be read{cut_off}.")
        for cause, number in hearing.failed.most_common(20):
            show(f"  {count(number, 'request')} failed: {cause}")
    if missing := len(questions) - hearing.read:
        say(f"Still missing: {count(missing, 'verdict')}. The same command asks again.")
    say("Next: 'reviewtui audit' says how far to trust it.")
    return int(bool(missing))
