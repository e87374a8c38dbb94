"""The overview, the summary, and what a reader without the workspace is told."""

import re
from datetime import date

import pytest

from reviewtui.cases.settings import Thresholds
from reviewtui.records import CheckResult, Failure, Ref
from reviewtui.reports.headline import badge
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.workspace import Workspace
from tests.benchmarks.reports import write_scored
from tests.reports.export.test_page import exported
from tests.scoring.test_decision import world
from tests.support import add_answers, add_case, cards, run, write
from tests.terminal import Terminal
from tests.ui.review.sessions import finish, focus, sit

NOT_AGREED = "The command came in an imported file. Run 'reviewtui check' in a terminal to see it."


@pytest.fixture
def root(tmp_path):
    """m2 confabulates in sql, m1 wins in shell, and prose is unread."""
    for name in ("sql", "shell", "prose"):
        add_case(tmp_path, f"{name}-1", name)
        add_answers(tmp_path, {f"{name}-1": {"m1": "Plain words.", "m2": "Pass --undo-all. Then rest."}})
    for name in ("sql", "shell"):
        finish(sit(tmp_path, case=f"{name}-1"), "m1")
    focus(sit(tmp_path, case="sql-1"), "m2").marking.confabulate("Pass --undo-all.")
    return tmp_path


def table(printed):
    return [
        re.split(r"\s{2,}", line) for line in printed.split("\n\n")[0].splitlines()[1:] if "──" not in line
    ]


def test_several_categories_open_on_one_table_with_no_totals(root):
    assert table(run(root, "scorecard").stdout) == [
        ["category", "pick", "m1", "m2"],
        ["prose", "No pick yet", "1 pending", "1 pending"],
        ["shell", "m1 leads", "1/1", "0/1"],
        ["sql", "Only m1 is left", "1/1", "0/1, 1 confabulated"],
    ]
    write(root / "reviewtui.yaml", "current: m1")
    assert [row[1] for row in table(run(root, "scorecard").stdout)] == [
        "decision",
        "Not yet",
        *["Stay with m1"] * 2,
    ]
    assert run(root, "scorecard", "--category", "sql").stdout.startswith(" sql\n")


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ({"a": "PPPPP", "b": "FFFFF"}, "Use a"),
        ({"a": "PPPP", "b": "FFFF"}, "a leads"),
        ({"a": "PPPPP?", "b": "FFFFFF"}, "a leads"),
        ({"a": "PPPPP", "b": "FFFFF", "c": "?????"}, "a leads"),
        ({"a": "PFF", "b": "XPP"}, "Only a is left, and weak"),
        ({"a": "PF", "b": "FP"}, "No pick"),
        ({"a": "PX", "b": "XP"}, "No pick"),
    ],
)
def test_a_badge_is_no_surer_than_the_evidence(models, words):
    assert badge(scorecards(world(**models), lambda _: Thresholds())[0]).text == words


@pytest.mark.parametrize("models", [6, 20])
def test_every_models_passes_are_there_at_80_columns(tmp_path, models):
    write_scored(tmp_path, 16, models, categories=8)
    opening = run(tmp_path, "scorecard", env={"COLUMNS": "80"}).stdout.partition("\n category-0\n")[0]
    passes = [f"{each['passed']}/2" for card in cards(tmp_path).values() for each in card["models"]]
    assert sorted(re.findall(r"\d/2", opening)) == sorted(passes)
    assert max(map(len, opening.splitlines())) <= 80
    assert models > 8 or len(opening.splitlines()) <= 24


def test_a_terminal_is_left_on_the_overview(root):
    with Terminal(root, "scorecard", size=(80, 24)) as terminal:
        terminal.wait_for("card is above")
        terminal.wait_for("0/1, 1 confabulated")
        assert terminal.exit_code() == 0


def test_the_page_has_a_title_a_date_and_badges(root):
    write(root / "reviewtui.yaml", "current: m1")
    page = exported(root, "--title", "Q3 <models>")
    assert page.text.count("Q3 <models>") == 2 and page.values("datetime") == [date.today().isoformat()]
    assert sum(each.startswith("badge") for each in page.values("class")) == 3
    assert [given for name, given in page.tags if given.get("class") == "case" and "open" in given] == []


def test_no_export_tells_its_reader_to_run_or_press_anything(root):
    add_case(root, "lost", "sql")
    add_case(root, "checked", "sql", checks={"mechanical": [{"contains": "absent"}]}, by_eye=())
    add_answers(root, {"lost": {"m1": "One."}, "checked": {"m1": "One.", "m2": "Two."}}, served_by="one")
    run(root, "check")
    add_case(root, "lost", "sql", prompt="Reworded?")
    write(root / "reviewtui.yaml", "current: m1")
    workspace = Workspace(root)
    failure = Failure(ref=Ref("m3", 1, ""), cause="It reached the cap. Set your own with --max-tokens")
    workspace.record(workspace.evidence(workspace.cases["checked"]), [failure])
    add_case(root, "imported", "sql", checks={"mechanical": "true"}, by_eye=())
    add_answers(root, {"imported": {"m1": "One."}})
    evidence = Workspace(root).evidence(case := Workspace(root).cases["imported"])
    ref, check = evidence.answers["m1", 1].ref, case.check_hash(case.checks[0])
    workspace.record(evidence, [CheckResult(ref=ref, check=check, status="not_run", output=NOT_AGREED)])
    assert "It reached the cap." in exported(root).text and "came in an imported file." in exported(root).text
    advice = re.compile(r"reviewtui [a-z]|--(reveal|json|as|max)|retired: |press ")
    assert len(advice.findall(run(root, "scorecard").stdout)) >= 5
    assert not advice.search(exported(root).text)
    assert not advice.search(run(root, "export", "-", "--summary").stdout)


def test_a_summary_has_the_cards_and_no_answer(root):
    run(root, "export", "cards", "--reveal")
    run(root, "export", "cards", "--summary")
    run(root, "export", "one.md", "--summary")
    files = {path.name: path.read_text() for path in (root / "cards").rglob("*.md")}
    assert set(files) == {"index.md", "prose.md", "shell.md", "sql.md"}
    page = exported(root, "--summary")
    for text in (page.text, (root / "one.md").read_text(), "".join(files.values())):
        assert "1 confabulated" in text and "Pass --undo-all." in text and "✗ fail" in text
        assert not any(words in text for words in ("Plain words", "Then rest", "Why?", "evidence/"))
    assert {link[1:] for link in page.values("href")} <= set(page.values("id"))


@pytest.mark.parametrize("flag", ["--summary", "--history", "--title=x"])
def test_a_data_format_refuses_what_is_for_people(root, flag):
    assert "only for markdown and html" in run(root, "export", "-", "--format", "csv", flag, expect=2).stderr


def test_a_category_that_the_current_model_never_answered_has_its_card(root):
    add_case(root, "new-1", "new")
    add_answers(root, {"new-1": {"a": "Unread.", "b": "Poor."}})
    finish(sit(root, ["b"], case="new-1"), "a")
    write(root / "reviewtui.yaml", "current: m1")
    assert table(run(root, "scorecard").stdout)[1][:2] == ["new", "Not yet"]


def test_long_names_get_numbers_so_that_a_category_keeps_one_line(tmp_path):
    write_scored(tmp_path, 80, 6, categories=8)
    for number in range(6):
        run(tmp_path, "rename", f"model-{number}", f"vendor-{{large}}-model-{number}")
    write(tmp_path / "reviewtui.yaml", 'current: "vendor-{large}-model-5"')
    opening = run(tmp_path, "scorecard", env={"COLUMNS": "80"}).stdout.partition("\n\n")[0]
    rows = opening.splitlines()[-8:]
    assert [row.split()[0] for row in rows] == [f"category-{number}" for number in range(8)]
    assert "#1 vendor-{large}-model-0" in opening and any("Switch to #1 " in row for row in rows)
