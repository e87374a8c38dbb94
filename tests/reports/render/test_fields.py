import json
import random
import re

import pytest

from reviewtui.answers.json_reply import MAX_DEPTH, MAX_LENGTH
from reviewtui.answers.masking import MASK, NameMask
from reviewtui.reports.render.fields import reply_lines
from reviewtui.reports.render.inline import unmasked
from reviewtui.reports.render.lines import PIECE, run_steps
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.raw import raw_lines
from reviewtui.reports.render.spans import plain, text_of, width_of
from reviewtui.reports.render.viewport import Viewport
from tests.reports.render.drawing import rows_of
from tests.reports.render.test_properties import text_from


def fields(text, mask=unmasked):
    return [plain(row).rstrip() for row in rows_of(reply_lines(text, mask))]


def json_from(chance):
    def text(most):
        return text_from(chance)[:most].rstrip("\u200d")  # Not half of an emoji.

    def value(depth):
        kind, size = chance.randrange(5 if depth else 3), range(chance.randrange(4))
        if kind == 3:
            return [value(depth - 1) for _ in size]
        if kind == 4:
            return {text(9): value(depth - 1) for _ in size}
        return text(chance.choice([5, 300])) if kind else chance.choice([1.5, None, True, -2])

    data = {"a": value(3), "b": value(3)}
    written = json.dumps(data, indent=chance.choice([None, 0, 2]), ensure_ascii=chance.random() < 0.5)
    form = chance.choice(["{}", "So:\n {} \n", "Here.\n\n```json\n{}\n```\nOk."])
    return form.format(written).replace("\n", chance.choice(["\n", "\r\n"]))


def test_values_are_as_written_and_keep_their_kind():
    assert fields(
        '{"a": 1.10, "a": 1e5, "b": "5", "c": null, "d": "null", "": "", "e": [1, 2], "f": {}}'
    ) == [
        *("JSON · no fence", "a: 1.10", "a: 1e5", 'b: "5"', "c: null", 'd: "null"', '"": ""'),
        *("e: [1, 2]", "f: {}"),
    ]


def test_nesting_is_indented_and_the_fence_is_named():
    assert fields('So:\n```json\n{"a": [{"b": 1, "c": {"d": 2}}, "x", ["y"]],\n"e": 3}\n```') == [
        *("So:", "JSON · fenced with ```json", "a:", "  • b: 1", "    c:", "      d: 2"),
        *('  • "x"', '  • • "y"', "e: 3"),
    ]


def test_a_string_is_drawn_as_its_markdown_and_maths():
    data = {
        "f": r"E = \frac{1}{2} m v^2",
        "p": r"C:\pi",
        "w": 'So $\\pi$ is **"é"**.\n```py\nif x:\n\treturn\n```',
    }
    assert fields(json.dumps(data))[1:] == [
        *('f: "E = (1/2) m v²"', r'p: "C:\pi"', "w:", '│ So π is "é".', "│  py", "│  if x:", "│      return")
    ]


@pytest.mark.parametrize(
    ("written", "shown", "signs"),
    [
        (r"$\frac{a}{b} \times \beta$", "(a/b) × β", r"\b \f \t"),
        (r"\theta \rho \nabla 3 \tilde{x}", r"\theta \rho \nabla 3 \tilde{x}", r"\n \r \t"),
        (r"$a \not= b$", r"$a \not= b$", r"\n"),
    ],
)
def test_a_single_backslash_loses_no_letter(written, shown, signs):
    assert fields(f'{{"a": "{written}"}}')[1:] == [
        f'a: "{shown}"',
        f"⚠ single backslash, shown as written: {signs}",
    ]


@pytest.mark.parametrize(
    "text",
    [
        *('{"a": 1', '{"a": 1,}', '{"a": NaN}', r'{"a": "\alpha"}', '{"a": "x\ny"}', '{"a": 1}\n}'),
        *(
            '[\n1,\n{"a": 1}',
            '```json\n{"a": 1}',
            '{"a": 1}\n{"b": 2}',
            '```js\n{"a": 1}\n```',
            'x = {"a": 1}',
        ),
        'Put this in `tsconfig.json`:\n```json\n{"strict": true}\n```',
        'Turn it on:\n```json\n{"strict": true}\n```\nThen build again, and the error is gone.',
        '```json\n{"a": 1}\n```\n```\nx\n```',
        pytest.param("Words. " * 100 + '\n{"a": 1}', id="much prose"),
        pytest.param('{"a":' * (MAX_DEPTH + 1) + "1" + "}" * (MAX_DEPTH + 1), id="deep"),
        pytest.param('{"a":' + "[" * 9000 + "]" * 9000 + "}", id="very deep"),
        pytest.param(json.dumps({"a": "b " * MAX_LENGTH}), id="long"),
    ],
)
def test_anything_else_is_drawn_as_markdown(text):
    assert rows_of(reply_lines(text)) == rows_of(markdown_lines(text))


def test_a_block_that_a_check_ran_stays_code():
    assert "json · checked" in text_of(rows_of(reply_lines('```json\n{"a": 1}\n```', checked={0})))


@pytest.mark.parametrize("make", [reply_lines, raw_lines])
@pytest.mark.parametrize(
    "entry",
    [
        r'"a": "by \u0041cmebot"',
        '"acmebot": 1',
        r'"a": "Hi.\nI am Claude."',
        '"author": "Gemini"',
        '"a": ["acmebot"]',
    ],
)
def test_names_are_masked(make, entry):
    shown = text_of(rows_of(make(f"```json\n{{{entry}}}\n```", NameMask(["acmebot"], ""))))
    assert MASK in shown
    assert not re.search("cmebot|Claude|Gemini", shown)


def test_lines_are_the_sources_own_and_can_be_copied_and_searched():
    code = '{"a": 1, "b": "$2\\\\pi$",\n "c": "caf\\u00e9"\n}\n'
    viewport = Viewport(reply_lines(text := f"```json\n{code}```\n"))
    assert [line.source for _, line in viewport.lines_from(0)] == text.splitlines(keepends=True)
    assert {line.code() for _, line in viewport.lines_from(0)} == {code}
    assert run_steps(viewport.search(re.compile("2π|café"))) == [1, 2]


def test_a_long_line_of_json_is_laid_out_in_pieces():
    lines = list(reply_lines(text := json.dumps({"a": "Some words.\n" * 2000, "b": ["c"] * 2000})))
    assert "".join(line.source for line in lines) == text
    assert max(len(line.source) for line in lines) < PIECE


def test_any_json_keeps_its_source_fits_and_is_inert():
    chance = random.Random(1)
    for _ in range(300):
        lines = list(reply_lines(text := json_from(chance)))
        assert any(line.insets for line in lines), text
        assert "".join(line.source for line in lines) == text
        for width in (4, chance.randint(5, 100)):
            rows = rows_of(lines, width)
            assert max(map(width_of, rows)) <= width
            assert not re.search("[\0-\x1f\x7f-\x9f\u2028\ud800-\udfff]", "".join(map(plain, rows)))
