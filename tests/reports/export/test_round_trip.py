"""Records that are exported, and imported into an empty workspace, give the same scorecards."""

import random

import pytest

from reviewtui.records import CheckResult, Failure, Mark, Preference, Ref
from reviewtui.store.workspace import Workspace
from tests.importers.samples import PATH, files_in, records, said, take_file
from tests.support import add_answers, add_case, run, write
from tests.ui.review.sessions import cards_of, sit

TEXTS = ("one", "two", "", "a\u2028b\x85c\ud800", "<think>hm</think>x</think>\ny", "one\r\n")


def lived_in(root, dice):
    """A workspace after many reviews and changes of mind."""
    models, checks = ["m1", "acme/M1", "m 3"], {"mechanical": [{"run": "true", "weight": 2}]}
    cases = {
        "c1": {"category": "shell", "by_eye": ["right", "short"]},
        "007": {"category": "Shell", "checks": checks},
        "a/b": {"category": "sql", "by_eye": [], "reference_steps": 1, "level": "hard"},
        "c4": {"category": "shell", "variant_of": "c1", "variant": "wording"},
    }
    paths = {case_id: add_case(root, case_id, **fields) for case_id, fields in cases.items()}
    write(
        root / "reviewtui.yaml", f"categories: {{shell: {{pass_at: {dice.choice((50, 100))}, ready_at: 70}}}}"
    )
    hashes = {case.id: case.prompt_hash for case in Workspace(root).cases.values()}

    def answer(case_id, model, repeat):
        facts = {"cost": dice.choice((None, 0, dice.random())), "latency_ms": dice.randrange(900)}
        facts |= {"finish_reason": dice.choice(("stop", "length")), "settings": {"seed": dice.randrange(2)}}
        facts |= {"messages": tuple(PATH)} if case_id == "a/b" else {}
        facts |= {"prompt_hash": hashes[case_id]}
        add_answers(root, {case_id: {model: dice.choice(TEXTS)}}, repeat, **facts)

    def review():
        session = sit(root, dice.sample(models, dice.choice((1, 2, 2))), f"r{dice.randint(1, 3)}")
        moves = [lambda: session.marking.score_row(dice.random() < 0.7, dice.random() < 0.7)] * 20
        moves += [
            session.marking.toggle_hedge,
            session.marking.reveal,
            session.undo,
            session.marking.clear_row,
        ]
        moves += [
            lambda: session.marking.write_note(dice.choice(TEXTS)),
            lambda: session.marking.confabulate("one"),
        ]
        for position in range(len(session.queue)):
            session.go_to(position)
            for _ in range(dice.randint(1, 4)):
                session.cursor.side = dice.choice(session.pairing.sides)
                dice.choice(moves)()

    for case_id in cases:
        for model in models:
            for repeat in range(1, dice.randint(2, 3)):
                answer(case_id, model, repeat)
    for _ in range(5):
        review()
        answer(dice.choice(list(cases)), dice.choice(models), 1)
    workspace = Workspace(root)
    for evidence in workspace.all_evidence():
        refs = [each.ref for each in evidence.answers.values()]
        firsts = dice.sample([ref for ref in refs if ref.repeat == 1], 2)
        made = [
            Failure(ref=Ref("m1", 3, ""), cause="busy"),
            Mark(ref=refs[0], by="j1", judge=True, criterion=evidence.case.criteria[0].text, met=True),
            Preference(ref=firsts[0], second=firsts[1], by="j1", judge=True, winner="first"),
        ]
        for check in map(evidence.case.check_hash, evidence.case.checks):
            statuses = ("passed", "failed", "not_run")
            made += [CheckResult(ref=ref, check=check, status=dice.choice(statuses)) for ref in refs]
        workspace.record(evidence, made)
    workspace.store.name_model("m1", "renamed")
    workspace.store.name_model("m 3", "m 3", forgotten=dice.random() < 0.3)
    paths["c1"].unlink()
    add_case(root, "c9", "shell", by_eye=[{"text": "correct", "was": "right"}, "short"], was="c1")
    add_case(root, "007", prompt="Why, really?", **cases["007"])


@pytest.mark.parametrize("seed", range(5))
def test_any_history(tmp_path, seed):
    here, there = tmp_path / "here", tmp_path / "there"
    lived_in(here, random.Random(seed))
    exported = records(here)
    assert said(take_file(there, "all.jsonl", exported)) == ""
    assert cards_of(there) == cards_of(here)
    again = records(there)
    assert len(again) == len(exported) and all(row in again for row in exported)
    for root in (here, there):
        before = files_in(root / "store")
        take_file(root, "all.jsonl", exported)
        assert files_in(root / "store") == before


def test_through_the_program(tmp_path):
    lived_in(tmp_path / "here", random.Random(99))
    run(tmp_path, "-C", "here", "export", "all.jsonl", "--format", "jsonl")
    run(tmp_path, "-C", "there", "import", "all.jsonl")
    here, there = (run(tmp_path, "-C", each, "scorecard", "--json").stdout for each in ("here", "there"))
    assert there == here
