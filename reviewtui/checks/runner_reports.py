"""Reads what a test runner reports. The answer's code may have written it, so nothing in it is trusted."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from reviewtui.text import as_object, objects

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


def merged(tests: Iterable[TestResult]) -> TestReport:
    """Tests of one name count as the worst of them."""
    report: TestReport = {}
    for test in tests:
        report[test.name] = max(report.get(test.name, test), test, key=lambda each: _STATES.index(each.state))
    return report


def numbered(tests: Iterable[TestResult]) -> Iterator[TestResult]:
    """Tells tests of one name apart by a number, passes first, so that a failure hides no pass."""
    seen = Counter[str]()
    for test in sorted(tests, key=lambda each: _STATES.index(each.state)):
        seen[test.name] += 1
        yield test._replace(name=f"{test.name} ({seen[test.name]})") if seen[test.name] > 1 else test


def read_junit(text: str) -> Iterator[TestResult]:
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


def read_unittest(output: str) -> Iterator[TestResult]:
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


def go_output(output: str) -> str:
    """As `go test -v` would have printed it."""
    return "".join(said for event in _go_events(output) if (said := event.get("Output", ""))[:4] != "=== ")


def read_go(output: str) -> Iterator[TestResult]:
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


def read_cargo(output: str) -> Iterator[TestResult]:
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
