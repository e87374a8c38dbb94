"""Makes a command's test runners report on each test, and reads those reports."""

import contextlib
import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from reviewtui.sandbox.shell_words import ShellStep, shell_steps
from reviewtui.text import MB, as_object, objects

# Reading a report. The answer's code may have written it, so nothing in it is trusted.

TestState = Literal["passed", "skipped", "failed"]
_STATES: tuple[TestState, ...] = ("passed", "skipped", "failed")

_UNITTEST_START = re.compile(r"(\w{1,300}) \(([\w.]{1,500})\)(?:\n.{0,500}?)? \.\.\. ")
_UNITTEST_SKIP = re.compile(r"""(?m)^(?:skipped (['"].*)|expected failure)$|\.\.\. skipped (['"].*)$""")
_UNITTEST_FAULT = re.compile(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+) \(([\w.]+)\)")
_CARGO_LINE = re.compile(
    r"(?m)^(?: +Running (?:unittests )?(?P<file>\S+)"
    r"|test (?P<name>.{1,500}?)(?: - should panic)? \.\.\. (?P<state>ok|FAILED|ignored)\b"
    r"|---- (?P<about>.{1,500}) stdout ----\n(?P<message>(?:\n?.+\n){0,12}))"
)


class TestResult(NamedTuple):
    name: str
    state: TestState
    message: str = ""


TestReport = dict[str, TestResult]


def _merged(tests: Iterable[TestResult]) -> TestReport:
    """Tests of one name count as the worst of them."""
    report: TestReport = {}
    for test in tests:
        report[test.name] = max(report.get(test.name, test), test, key=lambda each: _STATES.index(each.state))
    return report


def _numbered(tests: Iterable[TestResult]) -> Iterator[TestResult]:
    """Tells tests of one name apart by a number, passes first, so that a failure hides no pass."""
    seen = Counter[str]()
    for test in sorted(tests, key=lambda each: _STATES.index(each.state)):
        seen[test.name] += 1
        yield test._replace(name=f"{test.name} ({seen[test.name]})") if seen[test.name] > 1 else test


def _read_junit(text: str) -> Iterator[TestResult]:
    waiting: list[tuple[Element, tuple[str, ...]]] = [(root := fromstring(text), ())]
    # Node counts the failure of a test that has subtests, and leaves it out of the report.
    if counted := re.search(r"<!-- fail (\d{1,9}) -->\s*<!-- cancelled", text[-1000:]):
        shown = (each for each in root.iter() if each.tag in ("testcase", "testsuite"))
        if int(counted[1]) > sum(each.find(".//failure") is not None for each in shown):
            yield TestResult("a test that has subtests", "failed", "See the output.")
    while waiting:
        element, suites = waiting.pop()
        if element.tag != "testcase":
            inner = (*suites, element.get("name", "")) if element.tag == "testsuite" else suites
            waiting += [(child, inner[-20:]) for child in reversed(element)]
            continue
        fault = next((child for child in element if child.tag in ("failure", "error")), None)
        said = element.find("skipped") if fault is None else fault
        is_idle = said is not None or element.get("status") in ("notrun", "disabled", "skipped")
        # pytest gives the cause of an import error only in the text.
        texts = () if said is None else (said.get("message", "").replace("collection failure", ""), said.text)
        state: TestState = "failed" if fault is not None else "skipped" if is_idle else "passed"
        yield TestResult(_junit_name(element, suites), state, next(filter(None, texts), ""))


def _junit_name(case: Element, suites: tuple[str, ...]) -> str:
    name, group, file = (case.get(key, "") for key in ("name", "classname", "file"))
    if file.endswith(".py"):
        # pytest's own id. An inherited test's `file` is that of its base class.
        module = file.removesuffix(".py").replace("/", ".")
        if not f"{group}.".startswith(f"{module}."):
            module = re.split(r"\.(?=[A-Z])", group)[0]
        classes = filter(None, group.removeprefix(module).split("."))
        return "::".join((f"{module.replace('.', '/')}.py", *classes, name)) if group else file
    if group in ("", "test"):  # As node has it.
        return " > ".join((*(suite for suite in suites if suite != "Mocha Tests"), name))
    return f"{file}::{group} {name}" if file and file != group else f"{group}::{name}"


def read_jest(text: str) -> Iterator[TestResult]:
    for file in objects(as_object(json.loads(text)).get("testResults")):
        tests, states = objects(file.get("assertionResults")), {each: each for each in _STATES}
        for test in tests:
            state = states.get(test.get("status", ""), "skipped")
            message = "".join(test.get("failureMessages") or ())
            yield TestResult(f"{file['name']}::{test['fullName']}", state, message)
        if file.get("status") == "failed" and all(test.get("status") != "failed" for test in tests):
            yield TestResult(str(file["name"]), "failed", str(file.get("message")))


def _read_unittest(output: str) -> Iterator[TestResult]:
    """A test's own prints come between its name and its `ok`, so failures are taken from the summary."""

    def named(name: str, where: str) -> str:
        return where if name.endswith(where.rpartition(".")[2]) else f"{where}.{name}"

    if not (ends := list(re.finditer(r"-{70}\nRan \d+ tests? in ", output))):
        raise ValueError("The run did not reach its end.")
    for part in output[: ends[-1].start()].split("=" * 70 + "\n"):
        pieces = _UNITTEST_START.split(part)
        if fault := _UNITTEST_FAULT.match(part):
            traceback = pieces[0].strip().split("\n")[2:]
            yield TestResult(named(*fault.groups()), "failed", "\n".join(traceback[-8:]))
        for name, where, said in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            skip = _UNITTEST_SKIP.search(said)
            reason = (skip[1] or skip[2] or "")[1:-1] if skip else ""
            yield TestResult(named(name, where), "skipped" if skip else "passed", reason)


def _go_events(output: str) -> Iterator[dict[str, str]]:
    for line in output.splitlines(keepends=True):
        try:
            yield {key: str(value) for key, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError):
            yield {"Output": line}


def _go_output(output: str) -> str:
    """As `go test -v` would have printed it."""
    return "".join(said for event in _go_events(output) if (said := event.get("Output", ""))[:4] != "=== ")


def _read_go(output: str) -> Iterator[TestResult]:
    said, states = defaultdict[str, list[str]](list), dict[str, TestState]()
    for event in _go_events(output):
        name = f"{event.get('Package', '').replace('/', '|')} {event.get('Test', '')}".strip()
        line = event.get("Output", "")
        said[name] += [] if line.lstrip().startswith(("===", "---")) else [line]
        state = {"pass": _STATES[0], "skip": _STATES[1], "fail": _STATES[2]}.get(event.get("Action", ""))
        if state and ("Test" in event or state == "failed"):
            states[name] = max(states.get(name, state), state, key=_STATES.index)
    if said.keys() <= {""}:
        raise ValueError("No tests were run.")
    # A package or a test with subtests counts only where it has a fault of its own.
    parents = {
        (name[: cut.start()], state) for name, state in states.items() for cut in re.finditer("[ /]", name)
    }
    for name, state in states.items():
        if (name, state) not in parents and (name, "failed") not in parents:
            yield TestResult(re.sub(r"^\S*\|", "", name), state, "".join(said[name]))


def _read_cargo(output: str) -> Iterator[TestResult]:
    if "test result: " not in output:
        raise ValueError("No tests were run.")
    tests, file, start = dict[tuple[int, str], TestResult](), "", 0
    for line in _CARGO_LINE.finditer(output):
        # Each crate of a workspace has its own src/lib.rs.
        file, start = (line["file"], line.start()) if line["file"] else (file, start)
        if name := line["name"]:
            # An example in the documents is named by its line, which any edit may move.
            example = re.fullmatch(r"(\S+) - (.*?) ?\(line \d+\).*", name)
            shown = f"{example[1]}::{example[2]} (example)" if example else f"{file}::{name}"
            state = _STATES[("ok", "ignored", "FAILED").index(line["state"])]
            tests[start, name] = TestResult(shown, state)
        elif test := tests.get((start, line["about"])):
            tests[start, line["about"]] = test._replace(message=line["message"])
    return iter(tests.values())


# Changing a command so that it reports.

JUNIT = "{junit}"
REPORT_NAME = ".report"
MAX_REPORT = 100 * MB
_MAX_SCRIPT_DEPTH = 5
_LAUNCHERS = (
    r"(?:(?:uvx?|poetry|pdm|pipenv|hatch|npx|pnpm|yarn|bunx|nyc|c8|cross-env|xvfb-run|npm exec)"
    r"(?: (?!install\b|add\b)\S+)*? )?"
)
_PYTHON = r"(?:python[\d.]*|pypy\d?|coverage run)(?: -[WX] \S+| -\S+)*?"
_NODE = r"(?:node(?: -\S+)* )?"
_SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun)(?: -\S+)*(?: run(?:-script)?)?(?: -\S+)* (\S+)")


class Runner(NamedTuple):
    command: str  # A pattern for its words, each without its folder.
    options: str  # {file} is where it is to write its report. They go last, unless `options_lead`.
    read: Callable[[str], Iterator[TestResult]] = _read_junit  # Reads that file, or else the output.
    options_lead: bool = False
    drops: tuple[str, ...] = ()  # The user's options that would hide tests.
    script: str = ""  # A pattern for a Python script that starts it.
    writes: str = ""  # The reports that it writes unasked.
    shows: Callable[[str], str] | None = None  # The output for a person.

    @property
    def reports_in_file(self) -> bool:
        return self.read in (_read_junit, read_jest)


RUNNERS = {
    "pytest": Runner(
        rf"(?:{_PYTHON} -m )?py\.?test",
        "--junitxml={file} -o junit_family=xunit1 --continue-on-collection-errors --maxfail=0",
    ),
    "unittest": Runner(
        rf"{_PYTHON} -m unittest",
        "-v",
        _read_unittest,
        drops=("-f", "--failfast"),
        script=r"\bunittest\.main\((?:verbosity=\d)?\)",
    ),
    "django": Runner(
        rf"(?:(?:{_PYTHON} )?manage\.py|django-admin|{_PYTHON} -m django) test",
        "-v 2",
        _read_unittest,
        drops=("--failfast",),
        script=r"""["']test["'](?s:.{0,500})execute_from_command_line\(""",
    ),
    "node": Runner(
        r"(?:node|tsx)(?: \S+)*? --test",
        "--test-reporter=junit --test-reporter-destination={file}",
        options_lead=True,
    ),
    "vitest": Runner(
        rf"{_NODE}vitest(?:\.mjs)?", "--reporter=default --reporter=junit --outputFile.junit={file}"
    ),
    "jest": Runner(
        rf"{_NODE}jest(?:\.js)?|react-scripts test",
        "--json --outputFile={file} --bail=0",
        read_jest,
        drops=("--bail", "-b"),
    ),
    "mocha": Runner(
        rf"{_NODE}_?mocha(?:\.js)?",
        "--no-bail --reporter=xunit --reporter-option=output={file}",
        drops=("--bail", "-b"),
    ),
    "go": Runner("go test", "-json", _read_go, True, ("-failfast",), shows=_go_output),
    "cargo": Runner(r"cargo(?: \+\S+)? test", "--no-fail-fast", _read_cargo, True, ("-q", "--quiet")),
    "maven, gradle": Runner(
        r"(?:mvnw?|gradlew?)(?: \S+)*? (?:test|verify|check)", "", writes="**/TEST-*.xml"
    ),
    "any other": Runner(r"(?!)", ""),  # Whatever writes JUnit XML to {junit}.
}


class ReportingCommand:
    """A command, changed so that its runners report. With no `runners` it is as it was given."""

    def __init__(self, command: str, read: Callable[[str], str] | None) -> None:
        """`read` gives a file of the command's folder, or ''. Without it, no runner is looked for."""
        self.runners: list[Runner] = []
        self.files: dict[str, str] = {}  # To write before it runs.
        self.has_later_steps = False  # A failing test keeps them from running.
        self.command = self._reporting(command, read, ".", 0) if read else command
        if self.runners:
            self.command = f"export REVIEWTUI_REPORT={JUNIT}; {self.command}"

    def _reporting(self, command: str, read: Callable[[str], str], folder: str, depth: int) -> str:
        steps = [step for step in shell_steps(command) if step.spans]
        # Such a command may want its tests to fail.
        if "$?" in command or any(step.all_words[0] in ("!", "if", "while", "until") for step in steps):
            return command
        changes: list[tuple[int, int, str]] = []
        for step, following in zip(steps, [*steps[1:], None], strict=False):
            self.has_later_steps |= bool(self.runners) and step.after != "|"
            folder = _path(folder, step.words[-1]) if step.name == "cd" else folder
            if following and following.after == "||" and following.name != "exit":
                continue
            is_diverted = bool(set(step.outputs) - {"1", "2"} or (following and following.after == "|"))
            runner, length = _runner_of(step, lambda name, at=folder: read(_path(at, name)))  # type: ignore[misc]
            if runner and (runner.reports_in_file or not is_diverted):
                changes += _changes(step, runner, length, len(self.runners))
                self.runners.append(runner)
            elif (script := _SCRIPT.match(" ".join(step.words))) and depth < _MAX_SCRIPT_DEPTH:
                self._change_script("test" if script[1] == "t" else script[1], read, folder, depth)
        for start, end, text in sorted(changes, reverse=True):
            command = command[:start] + text + command[end:]
        return command

    def _change_script(self, name: str, read: Callable[[str], str], folder: str, depth: int) -> None:
        """Changes it in package.json, since arguments would only reach a script's last step."""
        path = _path(folder, "package.json")
        with contextlib.suppress(ValueError, KeyError, RecursionError):
            script = str(as_object(as_object(json.loads(read(path).lstrip("\ufeff"))).get("scripts"))[name])
            if (changed := self._reporting(script, read, folder, depth + 1)) != script:
                entry = rf'("scripts"\s*:(?s:.*?)"{re.escape(name)}"\s*:\s*)"(?:\\.|[^"\\])*"'
                text = self.files.get(path) or read(path)
                self.files[path] = re.sub(entry, lambda key: key[1] + json.dumps(changed), text, count=1)

    def report(self, output: str, folder: Path, seen_as: Path) -> TestReport | None:
        """What the runners reported of a run in a `scratch_folder`, if anything."""
        tests, is_read = list[TestResult](), False
        for number, runner in enumerate(self.runners):
            name = f"{REPORT_NAME}-{number}" if "{file}" in runner.options else REPORT_NAME
            paths = folder.glob(runner.writes) if runner.writes else [folder.with_name("tmp") / name]
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError, ParseError, RecursionError):
                for text in _texts(paths, folder.parent) if runner.reports_in_file else [output]:
                    found = runner.read(text.replace(f"{seen_as}/", ""))
                    # Python's runners name each test apart, and may report on one several times.
                    is_python = runner is RUNNERS["pytest"] or runner.read is _read_unittest
                    tests += list(found if is_python else _numbered(found))
                    is_read = True
        return _merged(tests) if is_read else None

    def shown(self, output: str, report: TestReport | None) -> str:
        """The output as the user's own command gives it, which is what `expect` was written for."""
        for runner in self.runners:
            output = runner.shows(output) if runner.shows else output
        if RUNNERS["mocha"] in self.runners and report is not None:
            states = [test.state for test in report.values()]
            output += f"\n{states.count('passed')} passing\n{states.count('failed')} failing\n"
        return re.sub(rf"(?m)^.*{re.escape(REPORT_NAME)}-\d.*\n", "", output) if self.runners else output


def _path(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _runner_of(step: ShellStep, read: Callable[[str], str]) -> tuple[Runner | None, int]:
    """The runner that a step starts, and how many words name it."""
    words = [re.sub(r"\s", "_", word.rpartition("/")[2]) for word in step.words]
    line = " ".join(words)[:2000]
    started = re.match(rf"{_LAUNCHERS}(?:{_PYTHON} )?[\w.-]+\.py(?= |$)", line)
    script = read(step.words[started[0].count(" ")]) if started else ""
    for runner in RUNNERS.values():
        if found := re.match(rf"{_LAUNCHERS}(?:{runner.command})(?= |$)", line):
            return runner, found[0].count(" ") + 1
        if runner.script and re.search(runner.script, script):
            return runner, len(words)
    return (RUNNERS["any other"], 1) if any(JUNIT in word for word in step.all_words) else (None, 0)


def _changes(step: ShellStep, runner: Runner, length: int, number: int) -> Iterator[tuple[int, int, str]]:
    """Stretches of the command, each with what takes its place."""
    options = runner.options.format(file=f'"$REVIEWTUI_REPORT"-{number}')
    if runner is RUNNERS["node"]:
        # Each reporter needs a destination, once there are two.
        names = [word.partition("=")[0] for word in step.words]
        lacking = names.count("--test-reporter") - names.count("--test-reporter-destination")
        options += " --test-reporter=spec" * ("--test-reporter" not in names)
        options += " --test-reporter-destination=stdout" * (lacking if "--test-reporter" in names else 1)
    own = step.words.index("--", length) if "--" in step.words[length:] else len(step.words)
    place = step.spans[(length if runner.options_lead else own) - 1][1]
    yield place, place, f" {options}"
    yield from (
        (*step.spans[at], "") for at in range(length, len(step.words)) if step.words[at] in runner.drops
    )


def _texts(paths: Iterable[Path], scratch: Path) -> Iterator[str]:
    """Reads the reports. A link out of the folder, or a pipe, that the command left instead is skipped."""
    for path in sorted(map(Path.resolve, paths)):
        if path.is_relative_to(scratch.resolve()) and path.is_file() and path.stat().st_size <= MAX_REPORT:
            yield path.read_text("utf-8", "replace")
