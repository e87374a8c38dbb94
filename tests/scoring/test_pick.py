import random
import re
from itertools import combinations

import pytest

from reviewtui.cases.model import Case, Criterion
from reviewtui.cases.settings import Thresholds
from reviewtui.importers.batch import make_answer
from reviewtui.records import Confabulation, Mark, Preference
from reviewtui.reports.headline import headline
from reviewtui.reports.parts import Sentence, Table
from reviewtui.reports.scorecard import card_sheet
from reviewtui.reports.wording import percent
from reviewtui.scoring.pick import pick_among
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.evidence import Evidence
from tests.scoring.test_scorecards import card


def opening(card):
    return " ".join(each.text for each in headline(card))


def pick_between(card, a, b):
    """The pick between two models of a card, whatever the others did."""
    return pick_among([model for model in card.models if model.name in (a, b)], card.pairs)


@pytest.mark.parametrize(
    ("results", "given", "words"),
    [
        (
            f"f{'p' * 39} {'p' * 20}{'f' * 20} {'pf' * 10}{'.' * 20}",
            {},
            "Use m1: it passes 39 of 40 cases, and m3 cannot catch up.",
        ),
        (
            f"{'p' * 12} {'p' * 11}f",
            {"prefer": "2" * 12},
            "But m2 is proven better on preference over 12 cases.",
        ),
        (
            f"pp{'.' * 8} pp{'.' * 8}",
            {"prefer": "2" * 10},
            "m2 is ahead so far: it and m1 both pass 2 of 2 cases, and reviewers preferred m2 in 10 cases",
        ),
        ("pppp ffff pppf", {}, "the runner-up m3"),
        ("ppff pf.p", {}, "nothing separates m1 from m2 on the cases scored for both"),
        ("pppfff ppf...", {}, "The higher rate of m2 comes from being scored on different cases."),
        ("pp.. ..pp", {}, "No pick: m1 shares no scored case with m2, so they cannot be compared."),
        ("p.f fp. .fp", {}, "circular (m2 is ahead of m3, m3 is ahead of m1, m1 is ahead of m2)"),
        ("ppp..... pfff.... fffffffX", {}, "m1 is ahead so far: it passes 3 of 3 cases"),
        ("ppp..... pfff.... ffffffff", {}, "No pick: m2 is behind m1, not yet reviewed enough."),
        ("fp f.", {"prefer": "2"}, "m2 is ahead on the cases that it shares, but passes under a quarter"),
        ("ppppp fffff", {"cost": [3, 1]}, "Use m1: it passes 5 of 5 cases, m2 0, and m1 costs 3 times as"),
        ("ppfff Xpppp", {}, "only model left: it passes 2 of 5 cases, too few to switch to it."),
        ("pppff Xpppp", {}, "m1 is the pick, as the only model left: it passes 3 of 5 cases."),
        (f"{'f' * 9}{'p' * 11} {'p' * 9}{'.' * 11}", {}, "No pick: m1 is behind m2"),
        ("pffff Xpppp", {}, "No pick: no model in the running passes a quarter"),
        (
            "pp pp",
            {"cost": [2, 1]},
            "m2 is the pick, but only on cost: it and m1 both pass 2 of 2 cases, and m2",
        ),
    ],
)
def test_the_headline(results, given, words):
    assert words in opening(card(results, **given))


def random_evidence(seed):
    """Three or four models, some half reviewed or disqualified, with repeats, variants and preferences."""
    chance = random.Random(seed)
    size, repeats = chance.choice([2, 5, 12, 30]), chance.choice([1, 1, 2])
    models = {
        name: (chance.choice([0, 0.3, 0.6, 0.9, 1, 1]), chance.choice([0.3, 0.5, 0.7, 1, 1]), chance.random())
        for name in "abcd"[: chance.randint(3, 4)]
    }
    preferring, blind = chance.choice([0, 0.5, 1]), chance.choice([0.6, 1])
    evidence = []
    for number in range(size):
        original = "case-0" if number and chance.random() < 0.1 else None
        each = Evidence(
            Case(f"case-{number}", "sql", f"{number}?", by_eye=(Criterion("right"),), variant_of=original)
        )
        for repeat in range(1, repeats + 1):
            refs = {}
            for name, (rate, reviewed, _) in models.items():
                cost = chance.choice([None, 1, 2, 3])
                answer = make_answer(
                    "test", name, repeat, "text", cost=cost, latency_ms=9000 * chance.random()
                )
                met = chance.random() < rate if chance.random() < reviewed else None
                each.add([answer, Mark(ref=answer.ref, by="r", criterion="right", met=met)])
                refs[name] = answer.ref
            for a, b in combinations(models, 2):
                if chance.random() < preferring:
                    winner = "first" if models[a][2] + chance.gauss(0, 0.2) > models[b][2] else "second"
                    is_blind = chance.random() < blind
                    each.add([Preference(ref=refs[a], second=refs[b], by="r", winner=winner, blind=is_blind)])
        evidence.append(each)
    for name in models:
        if chance.random() < 0.2:
            evidence[0].add([Confabulation(ref=evidence[0].answers[name, 1].ref, by="r", quote="text")])
    return evidence


def card_of(evidence, models=()):
    [found] = scorecards(evidence, lambda category: Thresholds(), models)
    return found


def without_others(evidence, models):
    """The same cases, as if no other model had answered."""
    for each in evidence:
        labels = [*each.labels(Mark), *each.labels(Confabulation)]
        records = [record for record in (*each.answers.values(), *labels) if record.ref.model in models]
        between = [one for one in each.preferences() if {one.ref.model, one.second.model} <= set(models)]
        yield Evidence(each.case, [*records, *between])


@pytest.fixture(scope="module")
def worlds():
    return [(evidence, card_of(evidence)) for evidence in map(random_evidence, range(80))]


def test_a_third_model_never_reverses_two_others(worlds):
    compared = 0
    for evidence, whole in worlds:
        for pair in whole.pairs:
            two = (pair.a, pair.b)
            if any(whole.model(name).stopped_early for name in two):
                assert not (pair.passes or pair.pass_rates or pair.ahead)
                continue
            alone, between = card_of(without_others(evidence, two)).pick, pick_between(whole, *two)
            assert (alone and alone.model) == (between and between.model)
            if alone and whole.pick and whole.pick.model in two:
                assert whole.pick.model == alone.model
                compared += 1
    assert compared > 50


def test_a_disqualified_model_changes_no_pick(worlds):
    for evidence, whole in worlds:
        if standing := [model.name for model in whole.models if not model.disqualified]:
            assert card_of(evidence, standing).pick == whole.pick


def test_every_count_in_a_headline_is_on_its_card(worlds):
    bases = set()
    for _, found in worlds:
        _, first, *parts = card_sheet(found)
        sentences = " ".join(part.text for part in parts if isinstance(part, Sentence))
        rows = [[cell.text for cell in row] for part in parts if isinstance(part, Table) for row in part.rows]
        figures = sentences + " ".join(cell for row in rows for cell in row)
        for ours, cases, theirs in re.findall(
            r"passes (\S+) of (\d+) cases?, (?:the runner-up )?\w ([\d.]*\d%?)", first.text
        ):
            both = [found.model(name) for name in (found.pick.model, found.pick.against)]
            if any(each.scored_cases != int(cases) for each in both):
                assert f"{ours} to {theirs}, on the {cases} case" in figures
            else:
                rates = [
                    percent(each.pass_rate) if "%" in ours else f"{each.pass_rate * int(cases):.0f}"
                    for each in both
                ]
                assert rates == [ours, theirs] and all(percent(each.pass_rate) in figures for each in both)
        bases.add(found.pick and found.pick.basis)
    assert bases >= {None, "proven", "leading", "cost", "only_candidate"}


def test_a_headline_names_every_proof_against_its_pick(worlds):
    objections = 0
    for _, found in worlds:
        standing = {model.name for model in found.models if not model.disqualified}
        for pair in found.pairs:
            if found.pick and found.pick.model in (pair.a, pair.b):
                for measure, lead in pair.leads.items():
                    if lead.proven in standing - {found.pick.model}:
                        assert f"{lead.proven} is proven better on {measure}" in opening(found)
                        objections += 1
    assert objections
