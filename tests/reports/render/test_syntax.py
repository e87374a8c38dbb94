"""What is too slow to highlight is plain, and nothing else is."""

import time

from pygments.lexer import RegexLexer
from pygments.token import Keyword, Text

from reviewtui.reports.render import syntax
from reviewtui.reports.render.spans import plain
from reviewtui.reports.render.syntax import Highlighter


def rows_of(lines, language="c"):
    rows = list(map(Highlighter(lines, language).row, range(len(lines))))
    assert list(map(plain, rows)) == lines
    return rows


def use_rules(monkeypatch, *rules):
    lexer = type(RegexLexer)("Sample", (RegexLexer,), {"tokens": {"root": [*rules, (r"\n", Text)]}})
    monkeypatch.setattr(syntax, "_lexer", lambda alias: lexer())


def test_lines_are_plain_from_where_a_lexer_sticks(monkeypatch):
    use_rules(monkeypatch, ("(a+)+b", Keyword))
    assert [row[0][1] for row in rows_of(["ab", "a" * 80, "ab"])] == ["keyword", "", ""]


def test_waiting_for_the_processor_costs_no_colour(monkeypatch):
    def waits(lexer, found):
        time.sleep(2 * syntax.BUDGET_SECONDS)
        yield found.start(), Keyword, found[0]

    use_rules(monkeypatch, ("a", waits), ("b", Keyword))
    assert rows_of(["a", *"b" * 20])[-1] == [("b", "keyword")]


def test_lines_of_spaces_in_c_are_whole():
    rows_of(["int main()", *[" " * 80] * 190, "x"])


def test_long_ordinary_code_is_coloured_to_its_end_with_or_without_a_timer(monkeypatch):
    lines = ["int twice(int x) {", "    return 2 * x; // doubled", "}", ""] * 200
    with_timer = rows_of(lines, "cpp")
    assert with_timer[-3][-1] == ("// doubled", "comment")
    monkeypatch.delattr("signal.setitimer", raising=False)
    assert rows_of(lines, "cpp") == with_timer
