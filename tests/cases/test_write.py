import random

import pytest
from msgspec.structs import replace

from reviewtui.cases.load import load_cases
from reviewtui.cases.model import Case, Check, Criterion
from reviewtui.cases.write import create_case_file
from reviewtui.files.names import portable_name

WORDS = [
    "no",
    "007",
    "1.10",
    "null",
    "~",
    "<<",
    "a: b",
    "#",
    "- ",
    "'",
    '"',
    "\\",
    "{{x}}",
    "*a",
    "é日🙂",
    "---",
]
SPACES = [" ", "  ", "\n", "\n\n", "\t", "\r", "\r\n", "\x1b", "\x85", "\u2028", "\ufeff", "\xa0"]


def random_case(rng, number):
    def text():
        pieces = [rng.choice(WORDS), *rng.choices(WORDS + SPACES, k=rng.randrange(6))]
        return "".join(rng.sample(pieces, len(pieces)))

    def some(make):
        return tuple(make() for _ in range(rng.randrange(3)))

    def check():
        options = (text(), rng.choice([0.5, 30.0]), rng.choice(["all", "longest"]), rng.choice([0.0, 1e-5]))
        return Check("run", text(), *options[: rng.randrange(5)])

    criteria = some(lambda: Criterion(text().strip(), rng.choice([1.0, 2.5]), some(lambda: text().strip())))
    return Case(
        id=f"{rng.choice(WORDS)}{number}",
        category=rng.choice(WORDS).strip(),
        prompt=text(),
        system=rng.choice([None, text()]),
        follow_ups=some(text),
        reference=rng.choice([None, text()]),
        was=some(lambda: f"{rng.random()}"),
        checks=some(check),
        check_files=dict(some(lambda: (rng.choice(["a.py", "sub/1.10", "<<", "no"]), text()))),
        by_eye=tuple({each.text: each for each in criteria}.values()),
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_written_case_loads_as_itself(tmp_path, seed):
    rng = random.Random(seed)
    cases = [random_case(rng, number) for number in range(100)]
    for case in cases:
        create_case_file(tmp_path, case)
    catalogue = load_cases(tmp_path)
    assert catalogue.problems == []
    for case in cases:
        assert replace(catalogue.cases[case.id], path="") == case


def test_a_case_file_stays_under_cases_and_replaces_none(tmp_path):
    case = Case("../../up", "../..", "Why?")
    paths = {create_case_file(tmp_path / "work", case).resolve() for _ in range(2)}
    assert len(paths) == 2 and all(path.is_relative_to(tmp_path / "work/cases") for path in paths)


def test_file_names_differ_on_any_file_system():
    names = ["m1", "M1", "a/b:c", "a_b_c", "a-b-c", "con", "..", "日本", "中国", "x" * 300, "x" * 301, "a."]
    files = {portable_name(name).lower() for name in names}
    assert len(files) == len(names) and "con" not in files
    assert all(len(file) <= 80 and file.isascii() and not set(file) & set("./\\:") for file in files)
