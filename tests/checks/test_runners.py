"""Each runner is asked for its report, and really run where it is installed. The answers are samples."""

import json
import random
import shutil

import pytest

from reviewtui.cases.model import Case, Check
from reviewtui.checks.runner_reports import read_jest
from reviewtui.checks.runners import RUNNERS, ReportingCommand
from reviewtui.sandbox.shell import Shell
from tests import repository
from tests.checks.commands import run_command
from tests.support import needs_sandbox, write

FILES = {
    "package.json": json.dumps({"scripts": {"test": "eslint . && npm run unit", "unit": "mocha --bail"}}),
    "web/package.json": json.dumps({"scripts": {"test": "vitest run"}}),
    "test_it.py": "unittest.main()\n",
    "plain.py": "assert 1\n",
}


def plan(command):
    return ReportingCommand(command, lambda name: FILES.get(name, ""))


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("pytest -q tests", ["pytest"]),
        ("PYTHONPATH=src timeout 60 .venv/bin/python -W error -m pytest", ["pytest"]),
        ("uv run --frozen pytest | tail -5", ["pytest"]),
        ("coverage run -m unittest discover", ["unittest"]),
        ("python3 test_it.py", ["unittest"]),
        ("python manage.py test shop", ["django"]),
        ("node --test --test-reporter=tap", ["node"]),
        ("npx jest --ci", ["jest"]),
        ("npm test -- a.js", ["mocha"]),
        ("cd web && pnpm test", ["vitest"]),
        ("go vet ./... && go test ./...", ["go"]),
        ("cargo +stable test -q -- --nocapture", ["cargo"]),
        ("./gradlew test", ["maven, gradle"]),
        ("rspec --format RspecJunitFormatter --out {junit}", ["any other"]),
        ("pytest a || exit 1; npx jest", ["pytest", "jest"]),
        ("python3 plain.py", []),
        ("make test", []),
        ("pip install pytest", []),
        ("echo pytest", []),
        ("! pytest", []),
        ("pytest; test $? = 1", []),
        ("pytest || true", []),
        ("go test | grep ok", []),
    ],
)
def test_the_runners_of_a_command(command, names):
    planned = plan(command)
    assert planned.runners == [RUNNERS[name] for name in names]
    assert names or planned.command == command


def test_a_script_is_changed_where_it_is_written():
    scripts = json.loads(plan("npm test").files["package.json"])["scripts"]
    assert scripts["test"] == "eslint . && npm run unit"
    assert "--reporter=xunit" in scripts["unit"] and " --bail" not in scripts["unit"]


PYTEST = "from answer import f\ndef test_one(): assert f(1) == 1\ndef test_two(): assert f(2) == 2\n"
PYTEST += "def test_red(): assert False\n"
UNITTEST = '''import unittest
from answer import f
class T(unittest.TestCase):
    def test_one(self):
        """A docstring stands between the name and the result."""
        print("so does this ... skipped")
        assert f(1) == 1
    def test_two(self): assert f(2) == 2
    def test_red(self): assert False
'''
NODE = """const test = require('node:test'), assert = require('assert'), f = require('./answer');
test('one', t => assert.equal(f(1, t), 1));
test('two', t => assert.equal(f(2, t), 2));
test('red', () => assert.fail());
"""
GO = """package a
import "testing"
func TestOne(t *testing.T) { if F(1, t) != 1 { t.Fail() } }
func TestAll(t *testing.T) { t.Run("two", func(t *testing.T) { if F(2, t) != 2 { t.Fail() } }) }
func TestRed(t *testing.T) { t.Fail() }
"""
RUST = """#[path = "../answer.rs"] mod answer;
#[test] fn one() { assert_eq!(answer::f(1), 1) }
#[test] fn two() { assert_eq!(answer::f(2), 2) }
#[test] fn red() { panic!() }
"""
OWN_RUNNER = """. ./answer.sh
t() { printf '<testcase classname="f" name="%s">' $1
  case $(f $2) in $3) ;; skip) printf '<skipped/>';; *) printf '<failure/>';; esac; echo '</testcase>'; }
{ echo '<testsuite>'; t one 1 1; t two 2 2; t red 1 0; echo '</testsuite>'; } >"$1"
"""
# The command, its files, the answer's form, a right, a wrong and a skipping body, and the missed test.
# By runner: the command, its files, the form of an answer, a right, a wrong and a skipping body for that
# form, and the name of the test that the last two miss.
PROJECTS = {
    "pytest": (
        *(f"env {repository.PYTEST} -q -x", {"test_f.py": PYTEST}, "```python\ndef f(n):\n    {}\n```"),
        *("return n", "return 1", "import pytest; return 1 if n == 1 else pytest.xfail()"),
        "test_f.py::test_two",
    ),
    "unittest": (
        *("python3 -m unittest -f", {"test_f.py": UNITTEST}, "```python\ndef f(n):\n    {}\n```"),
        *("return n", "return 1", "import unittest\n    if n > 1: raise unittest.SkipTest\n    return 1"),
        "test_f.T.test_two",
    ),
    "node": (
        *("node --test f.test.js", {"f.test.js": NODE}, "```js\nmodule.exports = (n, t) => {};\n```"),
        *("n", "1", "(n > 1 && t.skip(), n)", "two"),
    ),
    "go": (
        *("go test", {"go.mod": "module a\n", "f_test.go": GO}),
        '```go\npackage a\nimport "testing"\nfunc F(n int, t *testing.T) int {{ {} }}\n```',
        *("return n", "return 1", "if n > 1 { t.Skip() }; return 1", "a TestAll/two"),
    ),
    "cargo": (
        *("cargo test -q # answer.rs", {"Cargo.toml": '[package]\nname = "a"\n', "tests/f.rs": RUST}),
        *("```rust\npub fn f(n: u8) -> u8 {{ {} }}\n```", "n", "1", None, "tests/f.rs::two"),
    ),
    "any other": (
        *("sh tests.sh {junit}", {"tests.sh": OWN_RUNNER}, "```sh\nf() {{ {}; }}\n```"),
        *("echo $1", "echo 1", "[ $1 = 1 ] && echo 1 || echo skip", "f::two"),
    ),
}


@needs_sandbox
@pytest.mark.parametrize("runner", PROJECTS)
def test_a_red_neighbour_decides_nothing_and_a_skip_is_no_pass(tmp_path, runner):
    command, files, form, right, wrong, skipping, missed = PROJECTS[runner]
    if not shutil.which(command.split()[0]):
        pytest.skip("not installed")
    case = Case("c", "c", "Write f.", reference=form.format(right), check_files=files)
    for body in filter(None, (right, wrong, skipping)):
        verdict = run_command(Shell(tmp_path), case, Check("run", command, timeout=200), form.format(body))
        expected = ("passed", 2, ()) if body == right else ("failed", 1, (missed,))
        assert verdict.tests, verdict.output
        assert (verdict.status, verdict.tests.passed, verdict.tests.failed) == expected
        assert verdict.tests.of == 2


def test_jests_report():
    tests = [{"fullName": state, "status": state} for state in ("passed", "pending", "todo", "failed")]
    files = [
        {"name": "a.js", "assertionResults": tests},
        {"name": "b.js", "status": "failed", "message": "x"},
    ]
    assert [test[:2] for test in read_jest(json.dumps({"testResults": files}))] == [
        ("a.js::passed", "passed"),
        ("a.js::pending", "skipped"),
        ("a.js::todo", "skipped"),
        ("a.js::failed", "failed"),
        ("b.js", "failed"),
    ]


GO_EVENTS = (("fail", "a/store"), ("pass", "b/store"))
CRATE = "     Running unittests src/lib.rs (target/x)\ntest it ... {}\ntest result: \n"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("node --test", '<a><testcase name="it"><failure/></testcase><testcase name="it"/></a>'),
        ("cargo test", CRATE.format("FAILED") + CRATE.format("ok")),
        ("go test", "\n".join(json.dumps({"Action": a, "Package": b, "Test": "It"}) for a, b in GO_EVENTS)),
    ],
)
def test_a_red_test_hides_no_other_of_its_name(tmp_path, command, said):
    write(tmp_path / "tmp/.report-0", said)
    report = plan(command).report(said, tmp_path / "check", tmp_path)
    assert [(name.endswith(" (2)"), test.state) for name, test in report.items()] == [
        (False, "passed"),
        (True, "failed"),
    ]


def test_a_link_in_a_reports_place_is_not_followed(tmp_path):
    (tmp_path / "private.xml").write_text('<testcase name="secret"/>')
    (tmp_path / "scratch/tmp").mkdir(parents=True)
    (tmp_path / "scratch/tmp/.report-0").symlink_to(tmp_path / "private.xml")
    assert plan("pytest").report("", tmp_path / "scratch/check", tmp_path) is None


def test_noise_in_a_report_raises_nothing(tmp_path):
    chance, pieces = (
        random.Random(1),
        [*'<>{}[]",:/\n\0', "testcase ", "testResults", "Action", " ... ", "ok"],
    )
    (tmp_path / "tmp").mkdir()
    for _ in range(200):
        noise = "".join(chance.choices(pieces, k=chance.randint(0, 12)))
        (tmp_path / "tmp/.report-0").write_text(noise)
        for command in ("pytest", "jest", "python3 -m unittest", "go test", "cargo test"):
            report = plan(command).report(noise, tmp_path / "check", tmp_path) or {}
            assert "passed" not in [test.state for test in report.values()]


@needs_sandbox
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_a_red_test_does_not_hide_the_failure_of_a_test_with_subtests(tmp_path):
    tests = NODE.replace(
        "t => assert.equal(f(2, t), 2)", "async t => { await t.test('x'); assert(f(2) == 2) }"
    )
    right, wrong = (PROJECTS["node"][2].format(body) for body in ("n", "1"))
    case = Case("c", "c", "Write f.", reference=right, check_files={"f.test.js": tests})
    verdicts = [
        run_command(Shell(tmp_path), case, Check("run", "node --test"), each) for each in (right, wrong)
    ]
    assert [each.status for each in verdicts] == ["passed", "failed"]
