"""Each heavy library stays behind one package."""

import ast

import pytest

from tests.support import REPOSITORY, run

PACKAGE = REPOSITORY / "reviewtui"


def importers_of(library):
    """The packages, or top-level modules, that import it."""
    found = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            if library in (name.partition(".")[0] for name in names):
                found.add(path.relative_to(PACKAGE).parts[0])
    return found


@pytest.mark.parametrize(("library", "package"), [("textual", "ui"), ("tinydb", "store")])
def test_one_package_imports_the_library(library, package):
    assert importers_of(library) == {package}


def test_only_endpoints_may_import_httpx():
    assert importers_of("httpx") <= {"endpoints"}


def test_help_imports_neither_textual_nor_httpx(tmp_path):
    timings = run(tmp_path, "--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in timings.splitlines()}
    assert "click" in imported
    assert not imported & {"textual", "httpx"}
