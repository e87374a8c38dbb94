"""A card as a newcomer reads it."""

import random
from itertools import combinations

import pytest

from reviewtui.cases.model import Case, Criterion
from reviewtui.cases.settings import Thresholds
from reviewtui.importers.batch import make_answer
from reviewtui.records import Hedge, Mark, Preference
from reviewtui.reports.export.markdown import to_markdown
from reviewtui.reports.headline import headline
from reviewtui.reports.parts import Heading, Sentence, Table
from reviewtui.reports.render.report import report_lines
from reviewtui.reports.render.spans import plain
from reviewtui.reports.scorecard import card_sheet, card_top
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.evidence import Evidence
from tests.scoring.test_decision import world
from tests.scoring.test_pick import random_evidence
from tests.scoring.test_scorecards import card


def crowd(models):
    """A card on which every two models have met in every case."""
    lot, evidence = random.Random(1), []
    for number in range(8):
        criteria = ("gives the right result", f"names the cause of fault {number} in plain words")
        each = Evidence(Case(f"case-{number}", "sql", f"{number}?", by_eye=tuple(map(Criterion, criteria))))
        answers = [make_answer("test", f"vendor-model-{n}", 1, str(n), cost=0.01) for n in range(models)]
        each.add(answers)
        for answer in answers:
            each.add(Mark(ref=answer.ref, by="r", criterion=c, met=lot.random() < 0.8) for c in criteria)
        for a, b in combinations(answers, 2):
            each.add([Preference(ref=a.ref, second=b.ref, by="r", winner=lot.choice(["first", "second"]))])
        evidence.append(each)
    return scorecards(evidence, lambda _: Thresholds())[0]


def drawn(found, width):
    return [plain(row) for line in report_lines(card_sheet(found)) for row in line.rows(width)]


@pytest.mark.parametrize("models", [2, 3])
def test_ten_times_the_models_give_at_most_ten_times_the_lines(models):
    few, many = crowd(models), crowd(10 * models)
    for width in (80, 160):
        assert len(drawn(many, width)) <= 10 * len(drawn(few, width))
    assert len(to_markdown(card_sheet(many))) <= 10 * len(to_markdown(card_sheet(few)))
    signs = (line.count("✓") + line.count("✗") for line in drawn(many, 80) if line.startswith("case-7 "))
    assert sum(signs) == 10 * models


def cells(found):
    tables = [part for part in card_sheet(found) if isinstance(part, Table)]
    return {text for each in tables for text in (*each.header, *(c.text for row in each.rows for c in row))}


def sentences(found):
    return " ".join(part.text for part in card_sheet(found) if isinstance(part, Sentence))


def test_the_decision_comes_first_then_the_failures_then_the_details():
    found = card("ppf pff", cost=[0.5, 0.25], latency_ms=[2000, 900])
    assert next(headline(found)).text == (
        "m1 is ahead so far: it passes 2 of 3 cases, m2 1, and m1 costs 2 times as much. "
        "That lead could be luck."
    )
    headings = [part.text for part in card_sheet(found) if isinstance(part, Heading)]
    assert headings[1:4] == ["Does it do my work?", "How does it fail?", "What does an answer cost?"]
    assert {"misses 'right'", "2 of 3"} <= cells(found)
    assert to_markdown(card_sheet(found)).count("$0.50") == 1


def test_a_card_says_how_much_of_it_is_reviewed():
    assert "10 cases. 1 of 10 reviewed, by r1." in sentences(card("p......... f........."))
    assert "2 cases, reviewed by r1." in sentences(card("pp ff .."))


def test_outcomes_that_checks_have_fixed_are_shown_before_any_review():
    (found,) = scorecards(world(new="CCC?", old="????"), lambda _: Thresholds())
    assert "3 of 4 by new and 0 of 4 by old have already failed" in sentences(found)
    assert sentences(found).count("already failed") == 1
    assert "scored yet" not in sentences(found)


def test_a_model_that_nobody_has_read_is_in_a_sentence_and_has_no_figure():
    found = card("ppf pff ...")
    assert "Nothing is scored yet for m3." in sentences(found)
    assert "m3" not in to_markdown(part for part in card_top(found) if isinstance(part, Table))


def test_a_model_that_was_stopped_early_has_counts_and_no_rate():
    found = card("pppppppp pfff....")
    assert "stopped early, so with no rate: m2 (3 of 8 failed, 4 unread)." in sentences(found)
    assert "25" not in to_markdown(card_sheet(found)) and "Pending" not in sentences(found)


def test_repeats_are_not_told_as_whole_cases():
    assert "passes 50% of 2 cases, m2 0%" in next(headline(card("pf+fp ff+ff"))).text


def test_preferences_alone_name_a_model_and_say_that_they_are_only_that():
    words = sentences(card("... ...", prefer="221"))
    assert (
        "preferred m2 most: it won 2 comparisons and lost 1. That lead could be luck, and it is only" in words
    )


def test_a_pick_is_the_model_that_the_decision_advises():
    reached = set()
    for seed in range(60):
        for only in ((), ("a", "b")):
            [found] = scorecards(random_evidence(seed), lambda _: Thresholds(), only, current=lambda _: "a")
            advice, rival = found.decision.decision, found.decision.new
            allowed = {"switch": [rival], "promising": [rival], "stay": ["a", None]}.get(advice, [None])
            for pick in (found.pick, found.decision.pick):
                assert (pick and pick.model) in allowed
            first = next(headline(found)).text
            assert first.startswith(("Switch to", "Stay with a.", "Promising.", "Neither.", "Not yet."))
            assert not any(words in sentences(found) for words in ("Use ", "the pick", "ahead so far"))
            assert "$" not in first and "in a row" not in first
            reached.add(advice)
    assert reached >= {"switch", "stay", "neither", "undecided"}


def test_no_run_of_wins_is_offered_against_a_disqualified_model():
    def shown(**models):
        return sentences(scorecards(world(**models), lambda _: Thresholds())[0])

    assert "over b, it takes 6 more wins in a row." in shown(a="PP", b="FF")
    assert "in a row" not in shown(a="PP", b="FX")


def test_a_small_card_gives_its_result_in_the_headline_and_one_table():
    found = card("pppf ppff")
    tables = [part.header[0] for part in card_sheet(found) if isinstance(part, Table)]
    assert tables == ["model", "what goes wrong", "case"]
    assert not {"c0", "c1"} & cells(found) and {"c2", "c3"} <= cells(found)


def test_a_case_that_every_model_failed_is_to_be_looked_at_before_it_is_retired():
    failed, passed = (
        part for part in card_sheet(card("pf pf")) if "Every model" in getattr(part, "text", "")
    )
    assert failed.text.startswith(
        "Every model that answered failed c1. Look at such a case before you retire"
    )
    assert failed.how == "'reviewtui review --case c1' opens it." and "retired: true" in passed.how


def test_each_of_many_models_is_placed_beside_the_first():
    (table, *_) = (
        part for part in card_sheet(card("ppppppp ppppppp pppppff fffffff")) if isinstance(part, Table)
    )
    assert [row[-1].text for row in table.rows] == ["–", "level", "not clearly behind", "clearly behind"]


def test_faults_are_counted_of_the_answers_that_the_card_may_name():
    evidence = world(a="PPPP", b="PPPP")
    for each in evidence:
        each.add([Hedge(ref=each.answers["a", 1].ref, by="r")])
    (found,) = scorecards(evidence, lambda _: Thresholds(), unnamed={evidence[0].case.id})
    assert {"3 of 3", "0 of 3"} <= cells(found)


def test_a_row_of_the_head_to_head_names_the_model_that_it_speaks_of():
    assert {"m2 against m1", "2 to 1", "m2 is not clearly ahead"} <= cells(card("... ...", prefer="221"))


def test_a_stopped_models_faults_are_no_share_of_what_was_read():
    assert {"at least 3", "0 of 8"} <= cells(card("pppppppp pfff...."))
