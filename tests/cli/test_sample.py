import shutil

from reviewtui.cli.demo import PAIR
from reviewtui.store.workspace import Workspace
from tests.support import cards, needs_sandbox, run
from tests.ui.review.sessions import finish, sit


def results(root):
    found = {}
    for evidence in Workspace(root).all_evidence():
        for answer in evidence.answers.values():
            for check in evidence.case.checks:
                result = evidence.result(answer.ref, check)
                found[evidence.case.id, answer.ref, check] = (result.status, result.exit_code, result.blocks)
    return found


def test_demo_copies_an_unreviewed_sample_and_keeps_marks_made_in_it(tmp_path):
    root = tmp_path / "my demo"
    assert "reviewtui -C 'my demo'" in run(tmp_path, "demo", "my demo").stderr
    every = cards(root).values()
    assert [(card["cases"], card["reviewers"]) for card in every] == [
        (size, []) for size in (3, 3, 6, 3, 3, 3)
    ]
    assert all([model["answers"] for model in card["models"]] == [card["cases"]] * 2 for card in every)
    finish(sit(root, PAIR), *PAIR)
    run(tmp_path, "demo", "my demo")
    assert sit(root, PAIR).queue.finished_count == 1


@needs_sandbox
def test_the_sample_lints_clean_and_its_check_results_are_real(tmp_path):
    run(tmp_path, "demo", ".")
    linted = run(tmp_path, "lint")
    assert "21 valid cases, 0 errors, 0 warnings" in linted.stdout
    assert "not run" not in linted.stderr
    shipped = results(tmp_path)
    assert {status for status, *_ in shipped.values()} == {"passed", "failed"}
    shutil.rmtree(tmp_path / "store" / "checks")
    run(tmp_path, "check")
    assert results(tmp_path) == shipped
