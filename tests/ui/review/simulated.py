"""A simulated reviewer, who reads the verdict in each answer's text, and the records kept in memory."""

import random
from collections import defaultdict
from itertools import combinations

from reviewtui.importers.batch import make_answer
from reviewtui.records import GRADER, CheckResult, Mark
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import NothingToReview, Selection
from reviewtui.ui.review.session import Session


class InMemory(Workspace):
    """The cases of a folder, with records that never reach the disk: thousands of reviews take seconds."""

    def __init__(self, root, reviewer="r1"):
        super().__init__(root, reviewer)
        self.records = defaultdict(list)

    def evidence(self, case, areas=()):
        return Evidence(case, self.records[case.id])

    def record(self, evidence, records):
        records = list(records)
        self.records[evidence.case.id] += records
        evidence.add(records)

    def survey(self, name, kind, summarise, given=None):
        return {case.id: summarise(case) for case in self.cases.values()}


def deal(workspace, rates, seed, *, repeats=1, missing=0.0, fatal=0.0, alike=0.0, judge=None):
    """Gives each model answers that pass at its rate. A text is a verdict, a charm and a serial.

    `alike` is the share of texts that others may equal, and `judge` how often a judge's marks are right.
    """
    chance, judging = random.Random(seed), random.Random(f"judge {seed}")
    workspace.records.clear()
    for case in workspace.cases.values():
        records = workspace.records[case.id]
        for model, rate in rates.items():
            for repeat in range(1, chance.randint(1, repeats) + 1):
                if chance.random() < missing:
                    continue
                verdict = (
                    "fatal"
                    if chance.random() < fatal and case.criteria
                    else "pass"
                    if chance.random() < rate
                    else "fail"
                )
                text = f"{verdict} {chance.randrange(10)} {len(records)}"
                if alike and chance.random() < alike:
                    text = f"{verdict} 5"
                records.append(answer := make_answer("test", model, repeat, text, cost=chance.random()))
                if judge is not None:
                    add_verdict(workspace, case, answer, (verdict == "pass") == (judging.random() < judge))
                for check in case.checks:
                    status = chance.choices(["passed", "failed", "not_run"], [rate, 1 - rate, missing / 2])[0]
                    records.append(
                        CheckResult(
                            ref=answer.ref, check=case.check_hash(check), status=status, grader=GRADER
                        )
                    )


def add_verdict(workspace, case, answer, passes):
    workspace.records[case.id] += [
        Mark(ref=answer.ref, by="arbiter", judge=True, criterion=each.text, met=passes)
        for each in case.criteria
    ]


def score(session):
    """Fills the screen from its texts."""
    words = [answer.text.split() for answer in session.pairing.answers]
    session.cursor.row = session.cursor.first_row
    for _ in range(session.cursor.first_row, len(session.pairing.case.criteria)):
        session.marking.score_row(words[0][0] == "pass", words[-1][0] == "pass")
    for session.cursor.side in (side for side, each in enumerate(words) if each[0] == "fatal"):
        session.marking.confabulate("fatal")
    if session.pairing.is_pair:
        session.cursor.row = session.pairing.rows - 1
        session.marking.score_row(words[0][1] >= words[1][1], words[1][1] >= words[0][1])


def review(workspace, models, after_screen=lambda: None, **selection):
    """Reviews to the end, and returns the pairings that were shown."""
    try:
        session = Session(workspace, list(models), Selection(**selection))
    except NothingToReview:
        return []
    shown = []
    while True:
        shown.append(session.pairing)
        score(session)
        after_screen()
        if (position := session.onward()) is None:
            return shown
        assert position != session.cursor.position
        session.go_to(position)


def review_restlessly(workspace, models, seed):
    """A guided review by someone who gives no mark unasked, errs and undoes, and often quits."""
    chance, session = random.Random(seed), None
    for _ in range(2_000):
        try:
            session = session or Session(workspace, list(models), Selection(guided=True))
        except NothingToReview:
            return
        pairing, cursor = session.pairing, session.cursor
        words = [answer.text.split() for answer in pairing.answers]
        if chance.random() < 0.15 and not pairing.is_filled(row := cursor.row) and pairing.rows:
            session.marking.score_row(*[words[0][0] != "pass"] * 2)
            position = session.onward()
            session.go_to(cursor.position if position is None else position)
            assert session.undo() and cursor.row == row
        for cursor.side in (side for side, each in enumerate(words) if each[0] == "fatal"):
            session.marking.confabulate("fatal")
        cursor.row = session.pairing.first_open_row()
        if cursor.on_preference:
            session.marking.score_row(words[0][1] >= words[1][1], words[1][1] >= words[0][1])
        else:
            session.marking.score_row(words[0][0] == "pass", words[-1][0] == "pass")
        if chance.random() < 0.15:
            session = None
        elif (position := session.onward()) is None:
            return
        else:
            session.go_to(position)
    raise AssertionError("The review does not end.")


def review_fully(workspace, models):
    for some in (*combinations(models, 2), *([model] for model in models)):
        review(workspace, some)


def card_of(workspace):
    settings = workspace.settings
    (card,) = scorecards(workspace.all_evidence(), settings.thresholds, current=settings.current)
    return card


def picked(workspace):
    pick = card_of(workspace).pick
    return pick and pick.model


def answers_in(shown):
    return {(pairing.case.id, ref) for pairing in shown for ref in pairing.refs}


def full_pick(workspace, rates, seed, **options):
    deal(workspace, rates, seed, **options)
    review_fully(workspace, rates)
    return picked(workspace)


def deal_one_sided(workspace, rates, seed):
    """Answers with a judge that fails only the first model's, and only where another's passes."""
    deal(workspace, rates, seed)
    for evidence in workspace.all_evidence():
        first, *others = (evidence.answers[model, 1] for model in rates)
        if first.text.startswith("fail") and others[0].text.startswith("pass"):
            add_verdict(workspace, evidence.case, first, False)


def is_ever_proven(workspace, rates, seed):
    """Whether any pair has a proven winner, with a look after every screen and a one-sided judge."""
    deal_one_sided(workspace, rates, seed)
    looks = []
    review(
        workspace,
        rates,
        lambda: looks.append(any(each.proven for each in card_of(workspace).pairs)),
        guided=True,
    )
    return any(looks)
