import pytest

from reviewtui.answers.masking import MASK, NameMask, masked_source
from reviewtui.importers.batch import make_answer
from reviewtui.reports.render.conversation import answer_lines
from reviewtui.reports.render.inline import unmasked
from reviewtui.reports.render.lines import PIECE, plain_lines
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.raw import raw_lines
from reviewtui.reports.render.spans import cells, text_of
from tests.reports.render.drawing import drawn, rows_of, said, with_role

AS_TYPED = [
    *("done [/INST]", "see [/", "a[i] = b", "[bold]"),
    *("<answer>5</answer>", "List<String>", "<div>x</div>", "<!-- x -->"),
    *("2*3*4", "__init__", r"C:\dir\_x\*.py", "[1]: http://example.com"),
    *("x**2 + y**2", "f(*args, **kwargs)", "長さ*幅*高さ", "α*β*γ", "a * b * c", "src/**/*.py and *.md"),
    *(">>> print(1)", ">= 5", "#include <a.h>", "7. seven", "&amp;", "[a](http://b.c/d_e_f)", "/* c */"),
]


@pytest.mark.parametrize("text", AS_TYPED)
@pytest.mark.parametrize("make", [markdown_lines, raw_lines, plain_lines])
def test_what_only_looks_like_markup_is_as_typed(text, make):
    assert text_of(rows_of(make(text))) == text


def test_only_the_formula_is_converted():
    typed = 'costs $5 to $9; quote "$f" and $HOME'
    assert said(f"{typed} $$x^2$$") == f"{typed} x²"


def test_leading_reasoning_is_not_in_the_answer():
    answer = make_answer("test", "m", 1, "<think>hmm</think>\nFive.")
    assert (text_of(rows_of(answer_lines(answer, unmasked))), answer.reasoning) == ("Five.", "hmm")


def test_an_empty_answer_says_so():
    assert text_of(rows_of(answer_lines(make_answer("test", "m", 1, " \n"), unmasked))) == "(empty answer)"


@pytest.mark.parametrize("form", ["{}", "`{}`", "```{}\n", "```sh\n{}\n```", "a|b\n-|-\n{}|c", "$${}$$"])
def test_control_characters_are_made_visible(form):
    assert "␛[2J␇<U+009B>" in said(form.format("\x1b[2J\x07\x9b"))


@pytest.mark.parametrize(
    "text", ["漢字、かな。" * 30, "a👩‍👩‍👧🇯🇵❤️" * 30, "x" * 5000, "some words" * 500], ids=len
)
@pytest.mark.parametrize("width", [5, 21, 76])
def test_wrapping_keeps_every_character(text, width):
    for source in (text, f"```\n{text}\n```"):
        assert said(source, width) == text
        assert max(map(cells, drawn(source, width))) <= width


def test_tabs_become_spaces():
    assert drawn("a\tb") == ["a   b"]


@pytest.mark.parametrize(
    "form", ["I am {}", "# {}", "> **{}**", "a|b\n-|-\n{}|c", "http://{}.com", "$$\n{}\n$$"]
)
def test_a_name_is_masked_until_the_reveal(form):
    text, mask = form.format("AcmeBot"), NameMask(["acmebot"], "")
    for shown in (said(text, mask=mask), text_of(rows_of(raw_lines(text, mask))), masked_source(text, mask)):
        assert MASK in shown and "Acme" not in shown
    assert "AcmeBot" in said(text)


def test_an_introduction_is_masked_across_emphasis():
    assert said("I am **Claude**.", mask=NameMask(["m1"], "")) == f"I am {MASK}."


def test_a_name_is_masked_where_a_long_line_is_cut():
    assert "Acm" not in said("あ" * (PIECE - 3) + "AcmeBotです", mask=NameMask(["acmebot"], ""))


def test_code_and_greek_letters_are_not_masked():
    mask = NameMask(["local", "acmebot", "phi-3"], "")
    assert said("```sh\nlocal x=1 acmebot\n```\n`acmebot`", mask=mask) == "sh\nlocal x=1 acmebot\nacmebot"
    assert said(r"$\phi$ $\cal\phi$", mask=mask) == r"ϕ $\cal\phi$"


@pytest.mark.parametrize(
    ("text", "role", "spans"),
    [
        ("a **b** c", "strong", ["b"]),
        ("**Note:**read", "strong", ["Note:"]),
        ("これは**大事**です", "strong", ["大事"]),
        ("pass **kwargs or **this**", "strong", ["this"]),
        ("**a *b* c**", "em", ["b"]),
        ("``a`b`` and `*c*`", "literal", ["a`b", "*c*"]),
        ("(http://a.b/c).", "link", ["http://a.b/c"]),
        ("## Title\n    # comment", "heading", ["Title"]),
        ("```py\nimport a\n```", "keyword", ["import "]),
    ],
)
def test_styles(text, role, spans):
    assert with_role(rows_of(markdown_lines(text)), role) == spans


def test_lists_hang_and_keep_their_numbers():
    rows = ["3. one two", "   three", "   • four", "     five", "3. six"]
    assert drawn("3. one two three\n   * four five\n3. six", 12) == rows


def test_quotes_and_rules():
    assert drawn("> a\n>\n> > b\n>> c\n* * *", 16) == ["▎ a", "▎", "▎ ▎ b", "▎ ▎ c", "─" * 16]


def test_a_table_lines_up():
    assert drawn("| 名前 | n |\n|---|--:|\n| a | 10 |\nafter") == [
        "名前 │  n",
        "─────┼───",
        "a    │ 10",
        "after",
    ]


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("| `a|b` | c |", ["a|b", "c"]),
        (r"| a\|b | c |", ["a|b", "c"]),
        ("| $|x|$ | c |", ["|x|", "c"]),
        ("| ` | ` |", ["`", "`"]),
        (r"| $5 a\b | 6$ |", [r"$5 a\b", "6$"]),
        ("| a |", ["a", ""]),
        ("| a | b | c |", ["a", "b", "c"]),
    ],
)
def test_cells(row, shown):
    assert [cell.strip() for cell in drawn(f"|h|i|\n|-|-|\n{row}")[2].split("│")] == shown


def test_a_narrow_table_becomes_records():
    rows = drawn("name|colour|weight\n-|-|-\napple|green|heavy", 16)
    assert rows[-3:] == ["apple", "  colour: green", "  weight: heavy"]


@pytest.mark.parametrize(
    "text", ["1. a\n   ```\n   if x:\n     y\n   ```\nb", "> a\n> ```\n> if x:\n>   y\n> ```\nb"]
)
def test_a_fence_in_a_container(text):
    assert said(text).split("\n")[1:] == ["if x:", "  y", "b"]
    assert list(markdown_lines(text))[2].code() == "if x:\n  y\n"
    assert drawn(text)[1].startswith("▎") == text.startswith(">")


def test_blocks_neither_merge_nor_vanish():
    assert drawn("```\na\n```\n```\nb\n```") == [" a", "", " b"]
    assert len(drawn("```\n```")) == 1


def test_the_checked_block_is_marked():
    text = "```sh\na\n```\n$$\nx\n$$\n```py\nb\n```"
    assert text_of(rows_of(markdown_lines(text, checked={6}))) == "sh\na\nx\npy · checked\nb"


def test_crlf_draws_as_lf():
    text = "# T\n\n- a\n> b\n\na|b\n-|-\n1|2\n\n```py\nx = 1\n```\n$$\nx^2\n$$\n---\n"
    assert drawn(text.replace("\n", "\r\n")) == drawn(text)
