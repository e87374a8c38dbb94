"""Asks an environment about many names at once, and words what it lacks."""

import contextlib
import difflib
import json
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from reviewtui.checks.sandbox import Shell
from reviewtui.processes.scratch import scratch_folder
from reviewtui.suspects.python import probe, stubs
from reviewtui.suspects.python.probe import KEYWORD, Missing, Steps

SECONDS_A_PACKAGE = 15
_MOST_SECONDS = 120
# Programs that freeze or embed Python add these, and stubs leave them out.
_ADDED_BY_OTHERS = {"frozen", "real_prefix", "pypy_version_info", "gettotalrefcount", "getobjects"}
_NEVER_IMPORTED = ("antigravity", "this", "__main__", "idlelib", "test", "turtledemo")

Folder = Callable[[], contextlib.AbstractContextManager[Path]]


def why_missing(source: str, owner: str, step: str, known: Iterable[str]) -> str:
    name = step.removeprefix(KEYWORD)
    public = {each.lower(): each for each in known if not each.startswith("_")}
    nearest = difflib.get_close_matches(name.lower(), public, 1, 0.7)
    lack = f"{owner}() takes no keyword {name}" if step.startswith(KEYWORD) else f"{owner} has no {name}"
    said = f"{source} has no {name}" if lack.startswith(f"{source.split()[0]} has") else f"{source}'s {lack}"
    return said + (f". The nearest is {public[nearest[0]]}" if nearest else "")


class Library:
    """The standard library and the installed packages of the `python3` that a shell finds."""

    def __init__(self, shell: Shell | None, folder: Folder = lambda: scratch_folder({})) -> None:
        self._shell, self._folder = shell, folder
        self.whys: dict[Steps, str] = {}  # Empty for a name that is there, or of which nothing can be said.

    def look_up(self, names: Iterable[Steps]) -> None:
        waiting: dict[str, list[Steps]] = {}
        for steps in sorted(set(names) - self.whys.keys()):
            self.whys[steps] = ""
            is_standard = steps[0] in sys.stdlib_module_names
            if steps[0] in _NEVER_IMPORTED:
                continue
            if is_standard and steps[0] in sys.modules and _is_loaded(steps):
                # Most names exist, and what this process has loaded can say so at no cost.
                missing = probe.look_up(steps, may_import=False)
                if not (why := _why(steps, missing) if missing else ""):
                    continue
                self.whys[steps] = "" if self._shell else why
            elif is_standard and not self._shell:
                self.whys[steps] = _by_reading(steps)
            waiting.setdefault(steps[0], []).append(steps)
        if waiting and self._shell:
            with contextlib.suppress(OSError):
                for steps, missing in self._ask(self._shell, list(waiting.values())):
                    self.whys[steps] = _why(steps, missing)

    def _ask(self, shell: Shell, packages: list[list[Steps]]) -> Iterator[tuple[Steps, Missing]]:
        with self._folder() as folder:
            (folder / ".probe.py").write_bytes(Path(probe.__file__).read_bytes())
            (results := folder / ".found").touch()
            # Numerical packages would start a thread for each core as they load.
            command = f"OPENBLAS_NUM_THREADS=1 python3 .probe.py {results.name} {SECONDS_A_PACKAGE}"
            seconds = min(SECONDS_A_PACKAGE * (len(packages) + 1), _MOST_SECONDS)
            shell.run(command, folder, seconds, json.dumps(packages))
            lines = results.read_bytes().splitlines()
        for line in lines:
            with contextlib.suppress(ValueError):
                steps, missing = json.loads(line)
                yield tuple(steps), Missing(*missing)


def _is_loaded(steps: Steps) -> bool:
    """Whether following the steps stays within modules that are already here."""
    here = sys.modules[steps[0]]
    for step in steps[1:-1]:
        if not hasattr(here, "__path__"):
            break
        if step not in vars(here):
            return False
        here = vars(here)[step]
    return True


def _why(steps: Steps, missing: Missing) -> str:
    """Words a miss, unless the name belongs to another platform or version."""
    step, known = steps[-1], missing.known
    if step.startswith(KEYWORD):
        anywhere = stubs.keywords(missing.homes)
        if step[1:] in (anywhere or ()) or (missing.unread and anywhere is None):
            return ""
        known = known or sorted(anywhere or ())
    elif any(stubs.has(home, step) for home in missing.homes) or step in _ADDED_BY_OTHERS:
        return ""
    return why_missing(missing.source, missing.owner, step, known)


def _by_reading(steps: Steps) -> str:
    """Looks up a standard module's own names with nothing run: in its stubs, and in its source."""
    module, name = ".".join(steps[:-1]), steps[-1]
    if not all(map(str.isidentifier, steps)) or not (known := stubs.names_in(module)):
        return ""
    stem = Path(sysconfig.get_path("stdlib"), *steps[:-1])
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        with contextlib.suppress(OSError):
            if re.search(rf"\b{name}\b", path.read_text(encoding="utf-8", errors="replace")):
                return ""
            if not stubs.has([module], name) and not any(stem.glob(f"{name}*")):
                return why_missing(f"Python {sysconfig.get_python_version()}", module, name, known)
    return ""
