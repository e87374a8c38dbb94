"""What import-linter cannot hold: declared libraries, start-up, and the tests' own folders."""

import ast
import re
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions
from pkgutil import resolve_name

from reviewtui.cases.model import BUILT_IN
from reviewtui.cases.model_settings import APIS
from tests.support import REPOSITORY, run_process

PACKAGE = REPOSITORY / "reviewtui"


def test_help_imports_no_heavy_library(tmp_path):
    timings = run_process(tmp_path, "--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "click" in imported
    assert not imported & {"textual", "httpx", "yaml", "msgspec"}


def test_every_imported_library_is_declared():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    extras = [
        each for name, extra in project["optional-dependencies"].items() if name != "dev" for each in extra
    ]
    declared = {re.match(r"[\w.-]+", each)[0].replace(".", "-") for each in project["dependencies"] + extras}
    imported = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) else []
            imported |= {name.partition(".")[0] for name in names}
    owners = packages_distributions()
    # Each Python has only one of the two homes of zstd.
    for library in imported - {*sys.stdlib_module_names, "reviewtui", "compression", "backports"}:
        assert {re.sub("[._]", "-", owner.lower()) for owner in owners[library]} & declared, library


def test_the_tables_name_real_code():
    assert all(callable(resolve_name(each).ask) for each in APIS.values())
    assert all(import_module(f"reviewtui.checks.builtin.{kind.module}").prepare for kind in BUILT_IN.values())


def test_each_folder_of_tests_is_named_for_a_package():
    tests = REPOSITORY / "tests"
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
    assert [folder for folder in folders if not (PACKAGE / folder / "__init__.py").exists()] == []
