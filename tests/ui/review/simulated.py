"""A simulated reviewer, who reads the verdict in each answer's text, and the records kept in memory."""

import random
from collections import defaultdict
from itertools import combinations

from reviewtui.importers.batch import make_answer
from reviewtui.records import GRADER, CheckResult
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


def deal(workspace, rates, seed, *, repeats=1, missing=0.0, fatal=0.0):
    """Gives each model answers that pass at its rate. A text is a verdict, a charm and a serial."""
    chance = random.Random(seed)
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
                records.append(answer := make_answer("test", model, repeat, text, cost=chance.random()))
                for check in case.checks:
                    status = chance.choices(["passed", "failed", "not_run"], [rate, 1 - rate, missing / 2])[0]
                    records.append(
                        CheckResult(
                            ref=answer.ref, check=case.check_hash(check), status=status, grader=GRADER
                        )
                    )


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


def review_fully(workspace, models):
    for some in (*combinations(models, 2), *([model] for model in models)):
        review(workspace, some)


def card_of(workspace):
    (card,) = scorecards(workspace.all_evidence(), workspace.settings.thresholds)
    return card


def picked(workspace):
    pick = card_of(workspace).pick
    return pick and pick.model


def guided_against_full(workspace, rates, seed, **options):
    """The share of answers that a guided review reads, its card, and the pick of a full review."""
    deal(workspace, rates, seed, **options)
    answers = sum(len(each.answers) for each in workspace.all_evidence())
    shown = review(workspace, rates, guided=True)
    read = {(pairing.case.id, ref) for pairing in shown for ref in pairing.refs}
    card = card_of(workspace)
    deal(workspace, rates, seed, **options)
    review_fully(workspace, rates)
    return len(read) / answers, card, picked(workspace)


def is_ever_proven(workspace, rates, seed):
    """Whether any pair has a proven winner, with a look after every screen."""
    deal(workspace, rates, seed)
    looks = []
    review(
        workspace,
        rates,
        lambda: looks.append(any(each.proven for each in card_of(workspace).pairs)),
        guided=True,
    )
    return any(looks)
