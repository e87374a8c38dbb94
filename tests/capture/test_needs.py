"""Hints name what the failing tests need, and nothing of the real change's own design."""

import random

import pytest

from reviewtui.answers.edits.model import FileChange
from reviewtui.capture.doubts import given_away, of_task
from reviewtui.capture.needs import Comparison
from reviewtui.capture.tasks import for_change, with_hints, without_trailers
from reviewtui.cases.model import Case, Repo


def comparison(old, new, test, name="box.py", old_test=None, **more):
    tests = [FileChange(f"test_{name}", old_test and old_test.encode(), test.encode())]
    return Comparison([FileChange(name, old.encode(), new.encode())], tests, {name: old}, **more)


def hints(*arguments, **options):
    return list(dict.fromkeys(need.hint for need in comparison(*arguments, **options).needs()))


def test_names_are_given_and_the_design_is_not():
    old = "class Box:\n    def __init__(self, size):\n        pass\n"
    new = (
        "LIMIT = 4\nUNUSED = 5\nclass Box:\n    def __init__(self, size,\n        strict=False, fast=True):\n"
        "        total = sorted(size,\n            key=lambda column: column.seqno,\n        )\n"
        "        self.full = self._tidy().splitlines()\n        self.spare = 0\n"
        "        raise ValueError('the box is too small')\n    def _tidy(self): pass\n"
    )
    test = (
        "from box import LIMIT, Box\ntotal = Box(LIMIT, strict=True).full.splitlines()\n"
        "sorted(total, key=len)\nwith raises(ValueError, match='too small'): pass\n"
    )
    assert hints(old, new, test) == [
        "`def __init__(..., strict=False)` in `Box`",
        "`LIMIT`, imported from `box`",
        "`full` in `Box`",
        'the text "too small"',
        "the exception `ValueError`",
    ]


@pytest.mark.parametrize(
    ("name", "new", "test", "wanted"),
    [
        ("m.py", "def f():\n    return {'spread_abs': 1}", "assert f()['spread_abs']", "`spread_abs`"),
        ("m.py", "def f(n):\n    return f'Hello, {n}!'", "said = 'Hello, you!'", 'the text "Hello, …!"'),
        (
            "m.py",
            "@get('/users/<int:id>/face')\ndef f(): pass",
            "get('/users/1/face')",
            'the text "/users/…/face"',
        ),
        ("m.py", "def f(q):\n    return q.get('sort_by')", "get('/list?sort_by=name')", "`sort_by`"),
        ("m.py", "def f(a):\n    a.add('-q')", "run('tool -q')", "the flag `-q`"),
        ("m.py", "def main(dry_run=False): pass", "invoke(['--dry-run'])", "the flag `--dry-run`"),
        ("m.py", "def f():\n    return '0.0.0.0'", "assert f() == '0.0.0.0'", "`0.0.0.0`"),
        ("m.py", "class Point:\n    lat: int\n    lon: int", "Point(1, 2)", "`lon` in `Point`"),
        (
            "m.py",
            "class Bad(OSError):\n    pass",
            "issubclass(Bad, OSError)",
            "`class Bad(OSError)` in `m.py`",
        ),
        ("m.js", "function f() {\n  return {\n    width,\n  };\n}", "f().width;", "`width`"),
        (
            "m.js",
            "function f({ trim = 1, pad = 0 } = {}) {\n}",
            "f({ pad: 2 });",
            "`function f({ pad })` in `m.js`",
        ),
        ("m.go", "const (\n\tFast = iota\n\tSlow\n)", "run(Slow)", "`Slow`"),
        (
            "m.go",
            'func F() {\n\tfail("port %d is shut", a)\n}',
            'if F() != "port 7 is shut" {\n}',
            "`port … is shut`",
        ),
        (
            "m.rs",
            "fn g<'a>(s: &'a str) -> &'a str {\n    s\n}",
            "g(s);",
            "`fn g<'a>(s: &'a str) -> &'a str` in `m.rs`",
        ),
        ("m.py", "def f():\n    return dict(spread=1)", "assert f()['spread']", "`spread`"),
        ("m.py", "def f(**more):\n    return more.get('depth')", "f(depth=1)", "`depth`"),
        ("m.py", "def f():\n    add('--no-strict')", "run('x --no-strict y')", "the flag `--no-strict`"),
        ("m.py", "def f():\n    return Reply(409)", "assert f().code == 409", "the number 409"),
        (
            "m.py",
            "def f(n):\n    fail(f'no colour: {n}')",
            "assert f(1) == 'no colour: mauve'",
            'the text "no colour: …"',
        ),
        (
            "m.js",
            "function f(o) {\n  return o.trim;\n}",
            "it('x', () => {\n  f({ trim: true });\n});",
            "`trim`",
        ),
        ("m.js", "function f(a) {\n  return { a, width: 2 };\n}", "expect(f().width).toBe(2);", "`width`"),
        (
            "m.js",
            "function f() {\n  fail('Bad port given');\n}",
            "expect(f).toThrow(/Bad port/);",
            'the text "Bad port"',
        ),
        (
            "m.ts",
            "class A {\n  size(unit: string): number {\n    return 1;\n  }\n}",
            "new A().size('m');",
            "`size(unit: string): number` in `A`",
        ),
        (
            "m.go",
            "func Twice(n int) int {\n\treturn 2 * n\n}",
            "func TestIt() {\n\tTwice(1)\n}",
            "`func Twice(n int) int` in `m.go`",
        ),
        (
            "m.rs",
            "impl Bag {\n    pub fn len(&self) -> usize {\n        1\n    }\n}",
            "Bag::new().len();",
            "`pub fn len(&self) -> usize` in `Bag`",
        ),
    ],
)
def test_each_kind_of_need(name, new, test, wanted):
    found = [
        each.replace('the text "', "`").replace('"', "`") for each in hints("", f"{new}\n", f"{test}\n", name)
    ]
    assert wanted.replace('the text "', "`").replace('"', "`") in found


def test_what_the_shown_code_has_is_not_repeated():
    old = "def f(depth):\n    return {'mean': 1}\n"
    new = "def f(depth):\n    if depth:\n        return {'mean': 2}\n    return {'mean': 1}\n"
    assert hints(old, new, "assert f(depth=1)['mean'] == 2\n") == []


def test_a_message_that_changes_only_between_its_words_is_given():
    old, new = ("def f(n):\n    return f'too many, got {n}" + end + "'\n" for end in (".", ": {n}."))
    assert hints(old, new, "assert f(2) == 'too many, got 2: 2.'\n") == ['the text "too many, got …: …."']


def test_an_exception_that_is_raised_elsewhere_too_is_named():
    old = "def f(a):\n    if a:\n        raise Busy(\n            a\n        )\n    return 1\n"
    new = old + "def g(b):\n    if b < 0:\n        raise Busy(\n            b\n        )\n"
    assert "the exception `Busy`" in hints(old, new, "with raises(Busy):\n    g(-1)\n")


def test_a_test_that_no_answer_has_to_mend_asks_for_nothing():
    new = "def one(): pass\ndef two(): pass\n"
    test = "import box\ndef test_one():\n    box.one()\ndef test_two():\n    box.two()\n"
    assert hints("", new, test, is_idle=lambda name: name == "test_two") == ["`def one()` in `box.py`"]


@pytest.mark.parametrize(
    ("new", "test", "why"),
    [
        ("def _split(a): pass\n", "from box import _split\n_split(1)\n", "private"),
        ("from time import sleep\n", "patch('box.sleep')\n", "patch"),
        (
            "def f():\n    return 'ORDER BY rank'\n",
            'assert f() == """\nSELECT a\nORDER BY rank, b\nLIMIT 1\n"""\n',
            "longer text",
        ),
    ],
)
def test_what_cannot_be_stated_is_in_doubt(new, test, why):
    assert any(why in need.doubt for need in comparison("", new, test).needs())


def test_no_hint_holds_a_word_that_the_tests_lack():
    chance = random.Random(1)
    forms = ("def {}():\n    pass", "{} = 1", "class {}:\n    pass", "def f():\n    return {{'{}': 1}}")
    for _ in range(100):
        names = [f"name_{number}x" for number in chance.sample(range(100), 8)]
        new = "\n".join(chance.choice(forms).format(name) for name in names) + "\n"
        test = "import box\n" + "".join(f"assert box.{name}\n" for name in names[:3])
        said = " ".join(hints("", new, test))
        assert [name for name in names if name in said] == names[:3]


def test_a_task_gives_its_change_away_by_code_and_not_by_public_names():
    old = "def mean(items):\n    return sum(items) / len(items)\n"
    new = "def mean(items):\n    return _total(items) / max(1, len(items))\ndef new_api(): pass\n"
    commit = comparison(old, new, "assert mean([]) == 0\n")

    def quoted(task):
        return given_away(task, commit, commit.public)

    assert quoted("Divide by `max(1,len(items))`, and add _total") == ["max(1,len(items))", "_total"]
    assert quoted("Let `mean([])` be 0, not sum(items) / len(items). Add new_api.") == []
    commit = comparison(old, "def clamp(n):\n    raise KeyError\nx = clamp(y) or 5\n", "assert x\n")
    assert quoted("Use `y) or 5` and a helper `clamp`. Raise a KeyError.") == ["y) or 5", "clamp"]


@pytest.mark.parametrize(
    "end",
    [
        "\n\nSigned-off-by: r1 <r1@example.com>\nChange-Id: I8f",
        "\n\nSession: https://example.com/code/session_01AbCdEfGhIjKlMnOpQrStUv",
        "\nhttps://example.com/s/0b5e0c1a-1111-2222-3333-444455556666",
        "\n\n🤖 Generated with [A Tool](https://example.com/tool)\n\nCo-Authored-By: m1 <m1@example.com>",
        "\n\nCloses #12\nMade-with: something",
        "\n\n---------\n\nCo-authored-by: r1 <r1@example.com>",
        "\n\n(cherry picked from commit 3f1c09a)",
    ],
)
def test_trailers_and_session_links_are_left_out(end):
    assert without_trailers(f"Allow none\n\nIt gave an error.{end}\n") == "Allow none\n\nIt gave an error."


@pytest.mark.parametrize(
    "message",
    [
        "Allow none\n\nNote: an empty list gives 0",
        "Parse ports\n\nThis one failed:\n\nhttp://example.com:80/a",
        "Send a header\n\n```\n\nContent-Type: text/plain\n```",
        "Fix #218",
        "Fix it\n\nBREAKING-CHANGE: an empty list now gives None",
        "Fix it\n\nSort-by: now takes a list\n\nHandle empty input #12\n\nDefault: 1000000",
        "Fix it\n\nDefault to https://example.com/v2",
    ],
)
def test_a_messages_own_words_stay(message):
    assert without_trailers(message) == message


def test_a_helper_is_not_named_for_a_librarys_function_of_that_name():
    new = "def normalize(a): pass\ndef split(a): pass\n"
    assert hints("", new, "import unicodedata\nassert unicodedata.normalize('a b'.split())\n") == []


def test_a_test_that_only_loses_its_skip_still_has_needs():
    test = "import box\n%sdef test_it():\n    a = 1\n    b = 2\n    assert box.new()\n"
    assert hints("", "def new(): pass\n", test % "", old_test=test % "@skip\n") == ["`def new()` in `box.py`"]


LONG = "def parse_spans(text):\n" + "".join(f"    text = step{number}(text)\n" for number in range(9))
PAIR = "def save():\n    return 0\ndef load():\n    return 0\n"
TWO = (PAIR, PAIR.replace("0", "size"), "def test_size():\n    assert load() == save()\n")
TITLED = "def test_signal():\n    wait()\ndef test_zero():\n    wait()\n"
SMALL = ("def wait():\n    sleep(OLD_LIMIT)\n", "def wait():\n    sleep(2)\n", "wait()\n")


@pytest.mark.parametrize(
    ("message", "commit", "said"),
    [
        ("Make wait return after two seconds", SMALL, None),
        ("fix(wait): see #12", SMALL, "only 1 word"),
        ("Let wait stop using OLD_LIMIT", SMALL, "names what it replaces: `OLD_LIMIT`"),
        ("Bump the linter to its newest", SMALL, "shares no word"),
        ("Keep the text of comments intact", ("", LONG, "parse_spans('')\n"), "call `parse_spans`"),
        ("Add a way to parse the spans of a text", ("", LONG, "parse_spans('')\n"), None),
        ("Let save keep the size too", TWO, "a change to `load`"),
        ("Let save and load keep the size", TWO, None),
        ("Let wait return after two seconds", (*SMALL[:2], TITLED), "`test_signal`, `test_zero`"),
    ],
)
def test_what_a_message_is_flagged_for(message, commit, said):
    change = comparison(*commit)
    prompt = with_hints(for_change(message), change.needs())
    case = Case("c1", "general", prompt, repo=Repo("..", "a", "b", show=("box.py",)))
    assert [said in each.says for each in of_task(case, change)] == [True] * bool(said)


def test_a_header_keeps_what_changes_how_it_is_called():
    old = "class Base:\n    def rows(self):\n        pass\n"
    new = (
        old.replace("self", "self, fresh: 'Flag' = False")
        + "    @property\n    def key(self):\n        pass\n"
    )
    assert hints(old, new, "assert made.rows(fresh=True) and made.key\n") == [
        "`def rows(..., fresh = False)` in `Base`",
        "`@property def key(self)` in `Base`",
    ]
