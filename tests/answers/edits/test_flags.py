import pytest

from reviewtui.answers.edits.model import Change
from reviewtui.answers.edits.roles import changes_settings, is_test_setup


@pytest.mark.parametrize(
    ("change", "does"),
    [
        (Change("src/conftest.py", None, b"x"), True),
        (Change("old.py", b"x", b"x", "conftest.py"), True),
        (Change("Makefile", b"x", b"y"), True),
        (Change(".cargo/config.toml", None, b"y"), True),
        (Change("pyproject.toml", b"", b"[tool.pytest.ini_options]\naddopts = '--co'\n"), True),
        (Change("pyproject.toml", b"", b"[broken"), True),
        (Change("pyproject.toml", b"", b"[project]\nversion = '2'\n"), False),
        (Change("package.json", b"{}", b'{"scripts": {"test": "true"}}'), True),
        (Change("package.json", b"{}", b'{"version": "2"}'), False),
        (Change("setup.cfg", b"", b"[tool:pytest]\naddopts = --co\n"), True),
        (Change("setup.cfg", b"", b"[flake8]\nignore = E1\n"), False),
        (Change("calc.py", b"a", b"b"), False),
    ],
)
def test_a_change_to_what_the_runner_does(change, does):
    assert changes_settings(change) == does


def test_tests_and_what_only_serves_them():
    serving = [
        "tests/a.py",
        "a.test.js",
        "src/conftest.py",
        "pytest.ini",
        "pytest.py",
        "jest.config.js",
        "a.pth",
    ]
    others = ["calc.py", "Makefile", "pyproject.toml", "package.json", "vite.config.ts", "src/latest.py"]
    assert list(filter(is_test_setup, serving + others)) == serving
