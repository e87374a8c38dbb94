import pytest

from reviewtui.answers.edits.model import FileChange
from reviewtui.answers.edits.roles import changes_settings, is_test_setup


@pytest.mark.parametrize(
    ("change", "does"),
    [
        (FileChange("src/conftest.py", None, b"x"), True),
        (FileChange("old.py", b"x", b"x", "conftest.py"), True),
        (FileChange("Makefile", b"x", b"y"), True),
        (FileChange(".cargo/config.toml", None, b"y"), True),
        (FileChange("pyproject.toml", b"", b"[tool.pytest.ini_options]\naddopts = '--co'\n"), True),
        (FileChange("pyproject.toml", b"", b"[broken"), True),
        (FileChange("pyproject.toml", b"", b"[project]\nversion = '2'\n"), False),
        (FileChange("package.json", b"{}", b'{"scripts": {"test": "true"}}'), True),
        (FileChange("package.json", b"{}", b'{"version": "2"}'), False),
        (FileChange("setup.cfg", b"", b"[tool:pytest]\naddopts = --co\n"), True),
        (FileChange("setup.cfg", b"", b"[flake8]\nignore = E1\n"), False),
        (FileChange("calc.py", b"a", b"b"), False),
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
