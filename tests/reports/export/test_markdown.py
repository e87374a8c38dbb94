import random
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from reviewtui.errors import UserError
from reviewtui.reports.export.markdown import markdown_pages, to_markdown, write_pages
from reviewtui.reports.export.report import Report
from reviewtui.reports.parts import Cell, Excerpt, Heading, Sentence, Table
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, write
from tests.ui.review.sessions import cards_of, finish, focus, sit

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = [
    *("a|b", "\\|", "`x`", "```", "<script>x</script>", "![x](url)", "[a]: b", "<!-- x -->", "&amp;", "\\"),
    *(
        "__init__",
        "a_b",
        "2*3*4",
        "~~x~~",
        "# x",
        "- x",
        "+",
        "---",
        "===",
        "> x",
        "1.",
        "2) x",
        "日本_",
        "!",
    ),
]


def spans(markdown):
    return [span for token in PARSER.parse(markdown) for span in token.children or ()]


def assert_stays_text(text):
    table = Table([text, "b"], [[Cell(text), Cell("d")]])
    parts = [Heading(text), Sentence(text), Sentence(text, "good"), table, Excerpt(text, text)]
    tokens = PARSER.parse(to_markdown(parts))
    lines = [token.children for token in tokens if token.type == "inline"]
    shown = ["".join(span.content for span in line if span.type == "text") for line in lines]
    flat = " ".join(text.split())
    assert shown == [flat, flat, flat, flat, "b", flat, "d", flat]
    assert [token.content for token in tokens if token.type == "fence"] == [text.rstrip("\n") + "\n"]


@pytest.mark.parametrize("text", AWKWARD)
def test_outside_text_stays_text(text):
    assert_stays_text(text)


def test_any_mix_of_it_stays_text():
    rng = random.Random(1)
    for _ in range(400):
        assert_stays_text("".join([*rng.choices([*AWKWARD, " ", "\n"], k=3), rng.choice(AWKWARD)]))


def export(root, folder):
    evidence = {each.case.id: each for each in Workspace(root).all_evidence()}
    write_pages(
        root, folder, markdown_pages(Report(root, "Cards", list(cards_of(root).values()), {}, evidence))
    )
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in folder.rglob("*.md")}


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "work"
    for case, category in (("c1", "sql"), ("c2", "index")):
        add_case(root, case, category)
        add_answers(root, {case: {"m1": "one", "m2": "Pass --undo-all."}})
        finish(sit(root, case=case), "m1")
    focus(sit(root, case="c1"), "m2").marking.confabulate("Pass --undo-all.")
    return root


def test_the_index_has_a_row_for_each_category_and_no_total(root, tmp_path):
    pages = export(root, tmp_path / "cards")
    assert [line for line in pages["index.md"].splitlines() if line.startswith("|")] == [
        "| category | pick | m1 | m2 |",
        "| --- | --- | --- | --- |",
        "| [index](index%2B.md) | m1 leads | 1/1 | 0/1 |",
        "| [sql](sql.md) | Only m1 is left | 1/1 | 0/1, 1 confabulated |",
    ]


def test_a_card_quotes_its_confabulation_even_once_replaced(root, tmp_path):
    add_answers(root, {"c1": {"m2": "better"}})
    pages = export(root, tmp_path / "cards")
    quoting = {name for name, text in pages.items() if "--undo-all" in text}
    assert quoting == {"sql.md", "evidence/c1/m2.md", "evidence/c2/m2.md"}


def test_awkward_names_stay_inside_the_folder_and_every_link_leads_somewhere(tmp_path):
    root, name = tmp_path / "work", "../../<b>|`x` ![x](url)"
    add_case(root, "c1", name, prompt=name, by_eye=[name], id=name)
    add_answers(root, {name: {name: "\x1b[2J\ud800```", "m1": "", "M1": "x"}})
    session = focus(finish(sit(root, [name, "m1"]), "m1"), name)
    session.marking.write_note(f"{name}\n\ud800")
    session.marking.confabulate(name)
    folder = tmp_path / "out/cards"
    pages = export(root, folder)
    assert len({page.lower() for page in pages}) == 5 == len(list(tmp_path.rglob("*.md")))
    found = [span for text in pages.values() for span in spans(text)]
    assert {span.type for span in found} <= {"text", "link_open", "link_close", "strong_open", "strong_close"}
    links = {unquote(span.attrs["href"]) for span in found if span.type == "link_open"}
    assert links == set(pages) - {"index.md"}
    assert "\x1b" not in "".join(pages.values())


def test_an_answer_that_nobody_has_read_has_a_page_and_a_link(tmp_path):
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "One.", "m2": "Two."}})
    pages = export(tmp_path, tmp_path / "cards")
    assert "Two." in pages["evidence/c1/m2.md"]
    assert "| [· pending](evidence/c1/m2.md) |" in pages["general.md"]


def test_a_new_export_replaces_only_what_an_export_wrote(root, tmp_path):
    write(tmp_path / "cards/notes.md", "mine")
    export(root, tmp_path / "cards")
    (root / "cases/c1.yaml").unlink()
    pages = export(root, tmp_path / "cards")
    assert pages["notes.md"] == "mine" and not {"sql.md", "evidence/c1/m1.md"} & set(pages)
    write(tmp_path / "cards/index.md", "mine")
    with pytest.raises(UserError, match="not from an export"):
        export(root, tmp_path / "cards")
    assert (tmp_path / "cards/index.md").read_text() == "mine"
