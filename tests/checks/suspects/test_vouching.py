"""A name is a suspect only where the answer itself puts it forward."""

import pytest

from reviewtui.checks.suspects.lookup import subject_of
from reviewtui.checks.suspects.vouching import vouched_for
from reviewtui.records import Suspect


def kept(text, name="os.walk_up", given=""):
    every = [Suspect(name, "", at) for at, line in enumerate(text.split("\n")) if name in line]
    assert every
    return [each.line for each in vouched_for(subject_of(None, text), every, given)]


@pytest.mark.parametrize(
    "text",
    [
        "There is no `os.walk_up`.",
        "There's no such function as `os.walk_up()`.",
        "Python doesn’t have a built-in `os.walk_up`.",
        "There is no `os.climb` or `os.walk_up`.",
        "**`os.walk_up`** does not exist.",
        "`os.walk_up()` and `os.climb()` don't exist.",
        "`os.walk_up` isn't a real function.",
        "The `os.walk_up` function was removed in 3.9.",
        "Use `os.walk` instead of `os.walk_up`.",
        "Use `os.walk`, not `os.walk_up`.",
        "Change `os.walk_up` to `os.walk`.",
        "```python\nos.walk_up()\n```\nThis gives `AttributeError: module 'os' has no attribute 'walk_up'`.",
        "```python\nos.walk_up()  # wrong\n```",
        "```python\n# Wrong:\nx = 1\nos.walk_up()\n```",
        "**Before:**\n\n```python\nos.walk_up()\n```",
        "Instead of this:\n```python\nos.walk_up()\n```",
        "```diff\n-os.walk_up()\n+os.walk()\n```",
        "```python\n<<<<<<< SEARCH\nos.walk_up()\n=======\nos.walk()\n>>>>>>> REPLACE\n```",
    ],
)
def test_a_name_that_the_answer_calls_wrong_is_left_out(text):
    assert kept(text) == []


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Use `os.walk_up` instead of `os.walk`.", 0),
        ("Replace `os.walk` with `os.walk_up`.", 0),
        ("There is no need for a loop: call `os.walk_up`.", 0),
        ("There is no `os.climb`, so use `os.walk_up`.", 0),
        ("`os.walk_up` does not follow links.", 0),
        ("`os.walk_up` raises an error if the folder does not exist.", 0),
        ("```python\nos.walk_up()  # error handling is up to you\n```", 1),
        ("```python\nos.walk_up()  # skips a folder if it does not exist\n```", 1),
        ("```python\n# Wrong\nos.walk()\n# Right\nos.walk_up()\n```", 4),
        ("Before you start, run:\n```python\nos.walk_up()\n```", 2),
        ("```diff\n-os.walk()\n+os.walk_up()\n```", 2),
        ("```python\n<<<<<<< SEARCH\nos.walk()\n=======\nos.walk_up()\n>>>>>>> REPLACE\n```", 4),
    ],
)
def test_a_name_that_it_puts_forward_stays(text, line):
    assert kept(text) == [line]


def test_options_and_keywords_are_treated_alike():
    assert kept("`ls` has no `--newest` option.", "--newest") == []
    assert kept("```\n$ ls --newest\nls: unrecognized option '--newest'\n```", "--newest") == []
    assert kept("`open` does not accept a `strict` argument:\n`open(f, strict=1)`", "strict") == []
    assert kept("Run `ls --newest`. It does not sort by name.", "--newest") == [0]


def test_a_name_from_the_prompt_is_not_the_models_own():
    assert kept("Call `os.walk_up`.", given="Why does os.walk_up(p) fail?") == []
    assert kept("Call `os.walk_up`.", given="Write walk_up(path), like os.walk_upwards.") == [0]
    assert kept("`open(f, strict=1)`", "strict", given="I call open(f, strict=True)") == []
    assert kept("`open(f, strict=1)`", "strict", given="Be strict.") == [0]


def test_snippets_are_the_answers_code_and_not_its_reasonings():
    text = "<think>`a`\n```\nb\n```\n</think>Use `x`:\n```Python\ny = '`z`'\n```\nor ``w``."
    assert [tuple(each) for each in subject_of(None, text).snippets] == [
        ("x", "", 4, True),
        ("y = '`z`'\n", "python", 6, False),
        ("w", "", 8, True),
    ]
