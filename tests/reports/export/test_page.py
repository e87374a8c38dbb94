"""The HTML export loses nothing, and what a model wrote stays text."""

import random
import re
from html import unescape
from html.parser import HTMLParser

import pytest
from pygments.lexer import RegexLexer
from pygments.token import Keyword

from reviewtui.records import Confabulation, Mark, Note
from reviewtui.reports.export.html import MAX_FORMATTED, prose
from reviewtui.reports.render import syntax
from reviewtui.store.workspace import Workspace
from reviewtui.text import visible
from tests.pictures import add_pictured_case, picture
from tests.support import SHARED_DATA, add_answers, add_case, needs_shared_data, run, write

PIECES = [
    *("List<String>", "2*3*4", "</script>", "<img src=x>", "&amp;", "__init__", "[a]: b", "![x](y.png)"),
    *("\x1b[2J", "\u202e", "\0", "\r", "\r\n", "\t", " ", "    ", "日本語", "שלום", "\ud800", "word", "\\"),
    *("```", "```python\n", "\n```\n", "~~~", "`", "**", "*", "***", "# ", "> ", "- ", "1. ", "|"),
    *("\n|a|b|\n|-|-|\n", "$", "$$", "$x^2$", "\\(", "\\)", "\\[", "\\]", "\\frac{1}{2}", "python\nCopy\n"),
    *("diff --git a b\n", "--- a\n+++ b\n", "@@ -1 +1 @@\n", "+", "<<<<<<< SEARCH\n", "=======\n"),
    *(">>>>>>> REPLACE\n", "---\n", "\n", "\n", "\n", "\n\n"),
]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.marked, self.open, self.tags = "", "", [], []
        self.feed(html)
        self.close()
        assert self.open == []

    def handle_starttag(self, name, attributes):
        self.tags.append((name, dict(attributes)))
        self.open += [] if name in ("meta", "img", "input") else [name]

    def handle_endtag(self, name):
        assert self.open.pop() == name

    def handle_data(self, text):
        self.text += text
        self.marked += text if "mark" in self.open else ""

    def values(self, attribute):
        return [given[attribute] for _, given in self.tags if attribute in given]


def assert_whole(text, chance):
    expected = visible(text.replace("\r\n", "\n"))
    start = chance.randrange(len(expected) + 1)
    quote = expected[start : start + chance.randrange(80)].strip()
    parsed = Parsed(prose(text, [quote]))
    assert parsed.text == expected
    assert parsed.marked == quote * expected.count(quote)
    assert {key for _, given in parsed.tags for key in given} <= {"class", "data-formula"}


def exported(root, *arguments):
    return Parsed(run(root, "export", "-", "--format", "html", *arguments).stdout)


def test_any_text_comes_out_whole_with_its_quote_marked():
    chance = random.Random(1)
    for _ in range(1500):
        assert_whole("".join(chance.choices(PIECES, k=chance.randrange(40))), chance)


@needs_shared_data
@pytest.mark.parametrize("folder", ["mt-bench-folder", "mt-bench-ja-folder", "humaneval-folder"])
def test_real_answers_come_out_whole(folder):
    chance, paths = random.Random(2), sorted((SHARED_DATA / folder / "answers").rglob("*.md"))
    assert len(paths) >= 40
    for path in paths:
        assert_whole(path.read_text(encoding="utf-8"), chance)


@pytest.mark.parametrize("text", ["List<String> 2*3*4 __init__", "[a](b) ![c](d)", "$5 or $6", "a &lt; b"])
def test_what_is_not_markup_has_no_sign_hidden(text):
    assert unescape(prose(text)) == f'<div class="text"><div>{text}</div></div>'


def test_markdown_code_and_patches_are_drawn():
    assert "<b>bold</b>" in prose("a **bold** word")
    assert '<span class="keyword">return' in prose("```python\nreturn 1\n```")
    assert prose("|a|b|\n|-|-|\n|`x|y`|2|\n").count("<td>") == 3
    diff = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+new\n"
    for patch in (diff, f"So:\n{diff}Done.", "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n"):
        for text in (patch, f"```diff\n{patch}\n```"):
            found = re.findall(r'"(added|removed)">[-+]?(\w*)', prose(text))
            assert found == [("removed", "old"), ("added", "new")]


@pytest.mark.parametrize(
    ("text", "element", "times"),
    [
        ("|a|b|\n|-|-|\n|`x|y`|\n", "<td>", 3),
        ("* * *\n", '"rule"', 1),
        ("  # a\n> # b\n- # c\n    # d\n", 'heading"', 3),
        ("\t- a\n-\tb\n", '"item"', 2),
        ("$$\n\\unknown **a**\n$$\n", "<b>", 0),
    ],
)
def test_blocks_are_read_as_on_the_screen(text, element, times):
    assert prose(text).count(element) == times


def test_a_huge_answer_is_whole_and_plain():
    text = "**a** b\n" * (MAX_FORMATTED // 8 + 1)
    assert prose(text) == f'<div class="text"><div class="code">{text}</div></div>'


def test_a_stuck_lexer_leaves_plain_code(monkeypatch):
    stuck = type(RegexLexer)("Stuck", (RegexLexer,), {"tokens": {"root": [("(a+)+b", Keyword)]}})
    monkeypatch.setattr(syntax, "_lexer", lambda alias: stuck())
    monkeypatch.setattr("reviewtui.reports.export.html.HIGHLIGHT_SECONDS", 0.05)
    text = f"```c\n{'a' * 80}\n```"
    assert Parsed(prose(text)).text == text


def test_the_page_holds_the_evidence_and_every_link_lands(tmp_path):
    add_case(tmp_path, "c1", category="<i>", checks={"mechanical": [{"contains": "Paris"}]})
    add_answers(tmp_path, {"c1": {"m1": "It is **Lyon**, surely.", "m2": "<think>Hm.</think>Paris"}})
    run(tmp_path, "check")
    workspace = Workspace(tmp_path)
    evidence = workspace.evidence(workspace.cases["c1"])
    first, second = (evidence.answers[model, 1].ref for model in ("m1", "m2"))
    labels = [
        Confabulation(ref=first, by="r1", quote="is **Lyon**"),
        Mark(ref=second, by="r1", criterion="right", met=True),
        Note(ref=second, by="r1", text="<b>terse"),
    ]
    workspace.record(evidence, labels)
    add_answers(tmp_path, {"c1": {"m1": "A later answer."}})
    page = exported(tmp_path, "--reveal")
    assert page.marked == "is **Lyon**"
    for words in ("since replaced", "A later answer.", "✓ met right", "r1: <b>terse", "check passed", "Hm."):
        assert words in page.text
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert {link.removeprefix("#") for link in page.values("href")} <= set(ids)
    assert "100.0%" in page.values("cx")
    assert "Lyon" not in exported(tmp_path, "--model", "m2").text


def test_an_agents_reasoning_and_calls_are_all_there_and_folded(tmp_path):
    call = {"id": "1", "function": {"name": "look", "arguments": '{"at": "<sky>"}'}}
    messages = (
        {"role": "assistant", "content": "First.", "reasoning_content": "Ponder.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Error: clouds"},
        {"role": "assistant", "content": "Grey."},
    )
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "Grey."}}, messages=messages)
    page = exported(tmp_path)
    assert re.search(r"Ponder\..*First\..*look.*<sky>.*Error: clouds.*Grey\.", page.text, re.DOTALL)
    assert [given for name, given in page.tags if name == "details"][2:] == [{"class": "fold"}] * 2


def test_images_are_embedded_until_the_page_is_full(tmp_path, monkeypatch):
    for name in ("a", "b"):
        add_pictured_case(tmp_path, name)
    monkeypatch.setattr("reviewtui.reports.export.page_cases.MAX_IMAGES", len(picture()))
    done = run(tmp_path, "export", "-", "--format", "html")
    page = Parsed(done.stdout)
    assert [source[:22] for source in page.values("src")] == ["data:image/png;base64,"]
    assert "fit the page: cases/b.png." in done.stderr and "cases/b.png" in page.text


def test_a_path_that_ends_in_html_is_still_a_folder_and_says_so(tmp_path):
    add_case(tmp_path, "c1")
    done = run(tmp_path, "export", "a.html")
    assert "--format html" in done.stdout + done.stderr and (tmp_path / "a.html/index.md").is_file()
    write(tmp_path / "b.html", "earlier")
    assert "--format html" in run(tmp_path, "export", "b.html", expect=2).stderr
