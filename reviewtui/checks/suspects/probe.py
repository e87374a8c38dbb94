"""Follows names through real modules. It is also a script, which the sandbox runs in the user's Python.

So it imports only the standard library, and keeps to what Python 3.8 can run.
"""

from __future__ import annotations

import contextlib
import dis
import enum
import importlib
import importlib.util
import inspect
import io
import json
import os
import re
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    Steps = tuple[str, ...]
else:
    Steps = tuple

# A step is a name, a call, or this sign and a keyword.
CALL, KEYWORD = "()", "="
_DYNAMIC = {"setattr", "__dict__", "vars", "__setattr__"}
_SETS_ANY = re.compile(
    r"(?:setattr|vars)\(\s*(?:self|cls)\b|\b(?:self|cls)\.__dict__(?!\.(?:items|keys|get)\b)|__setattr__"
)
_NOT_THEIR_OWN_INSTANCES = ("type", "super", "object", "module")


class MissingName(NamedTuple):
    """The last step was not found."""

    owner: str
    known: list[str]  # The names that are there.
    homes: list[list[str]]  # Each a standard module, and the path in it of something consulted.
    source: str = ""  # What was consulted, with its version.
    unread: bool = False  # The callable has no signature, so only its stubs can tell.


class _Instance(NamedTuple):
    """Some object of exactly this class."""

    kind: type


class _File:
    """What `open` gives, in any mode."""

    NAMES = (*dir(io.TextIOWrapper), *dir(io.BufferedRandom), *dir(io.FileIO), "getvalue")

    def __enter__(self) -> _File:
        return self


def _is_standard(module: str) -> bool:
    top = module.partition(".")[0]
    if hasattr(sys, "stdlib_module_names"):
        return top in sys.stdlib_module_names
    return "-packages" not in (getattr(sys.modules.get(top), "__file__", None) or "")


def _source(module: object) -> str:
    path = getattr(module, "__file__", None) or ""
    return Path(path).read_text(encoding="utf-8", errors="replace") if path.endswith(".py") else ""


def _homes(kind: type, *inner: str) -> list[list[str]]:
    """Where the stubs would describe a class: a path for each standard class that it derives from."""
    return [
        [each.__module__, each.__name__, *inner] for each in kind.__mro__ if _is_standard(each.__module__)
    ]


def _submodule(module: Any, name: str, may_import: bool) -> object:
    """The submodule, or None if there is none. Raises if there is one that cannot be had."""
    full = f"{module.__name__}.{name}"
    if full in sys.modules or not hasattr(module, "__path__"):
        return sys.modules.get(full)
    if importlib.util.find_spec(full) is None:
        return None
    if not may_import or name == "__main__":
        raise ImportError(full)
    return importlib.import_module(full)


def _not_in_module(module: Any, name: str, owner: str) -> MissingName | None:
    # Another distribution may add to a namespace package, and the source may define more under a guard.
    source = _source(module)
    is_namespace = hasattr(module, "__path__") and (not module.__file__ or "extend_path" in source)
    if is_namespace:
        return None
    defined = rf"(?m)^[ \t]*(?:(?:(?:async )?def|class|global|(?:from \S+ )?import(?: .*[ (])?) *{name}\b)"
    if name in source and (
        re.search(rf"{defined}|^(?:    )?{name} = ", _outside_definitions(source))
        or re.search(rf"\bglobal .*\b{name}\b", source)
    ):
        return None
    homes = [[each] for each in (owner, module.__name__) if _is_standard(each)]
    return MissingName(owner, dir(module), homes)


def _outside_definitions(source: str) -> str:
    """The source without the bodies of its top functions and classes."""
    return re.sub(r"(?m)^((?:def|class) .*\n)(?:[ \t)].*\n|\n)*", r"\1", source)


def _stores(method: Any, name: str) -> bool:
    steps = dis.get_instructions(method) if name in method.__code__.co_names else ()
    return any(step.opname == "STORE_ATTR" and step.argval == name for step in steps)


def _sets_any(method: Any) -> bool:
    """Whether a method may give its object attributes of any name, other than by copying them."""
    if re.search("state|copy|reduce|repr|params|dir|clone|eq", method.__name__):
        return False
    return not _DYNAMIC.isdisjoint(method.__code__.co_names) and bool(
        _SETS_ANY.search(inspect.getsource(method))
    )


def _may_gain(kind: type, name: str) -> bool:
    """Whether an object of this class could have the attribute, though the class has not."""
    if kind.__name__ in _NOT_THEIR_OWN_INSTANCES or name.endswith("_"):
        return True
    for each in kind.__mro__[:-1]:
        members = vars(each)
        if "__getattr__" in members or name in getattr(each, "__annotations__", ()):
            return True
        if inspect.isfunction(members.get("__getattribute__")):
            return True
        if "__getattribute__" in members and not _is_standard(each.__module__):
            return True
        if each.__module__ in ("_thread", "weakref", "types", "ctypes", "_ctypes", "ast", "_ast"):
            return True
        methods = [inspect.unwrap(member) for member in members.values() if inspect.isfunction(member)]
        if any(_sets_any(method) or _stores(method, name) for method in methods):
            return True
        source = _source(sys.modules.get(each.__module__))
        if name in source and re.search(rf"\.{name}\b(?:, [\w., ]+|: [^=\n]+)?\)? *=(?!=)", source):
            return True
        if "__dict__" in members and not source and each.__module__ not in ("builtins", "_io"):
            return True
    return False


def _not_in_class(kind: type, name: str) -> MissingName | None:
    if kind is _File:
        return None if name in _File.NAMES else MissingName("file", list(_File.NAMES), [])
    is_open = hasattr(type(kind), "__getattr__") and not issubclass(kind, enum.Enum)
    if is_open or _may_gain(kind, name):
        return None
    return MissingName(kind.__name__, dir(kind), _homes(kind))


def _result(called: Any, owner: Any) -> _Instance | None:
    """What a call gives, where that is certain."""
    if called is open:
        return _Instance(_File)
    if inspect.isclass(called):
        maker = called.__new__
        is_plain = not inspect.isfunction(maker) or _is_standard(maker.__module__)
        is_plain = is_plain and not inspect.isfunction(type(called).__call__)
        return _Instance(called) if is_plain and called.__name__ not in _NOT_THEIR_OWN_INSTANCES else None
    kind = owner.kind if isinstance(owner, _Instance) else owner
    name = getattr(called, "__name__", "")
    if name == "__enter__" and inspect.isfunction(called):
        returns = re.findall(r"\b(?:return|yield)\b.*", inspect.getsource(called))
        return _Instance(kind) if returns == ["return self"] else None
    if inspect.isclass(kind) and name in _SAME_KIND.get(f"{kind.__module__}.{kind.__name__}", "").split():
        return _Instance(kind)
    made = _MAKERS.get(f"{getattr(owner, '__name__', '')}.{name}") if inspect.ismodule(owner) else None
    return _Instance(getattr(owner, made)) if made else None


_SAME_KIND = {
    "builtins.str": "strip lstrip rstrip lower upper title replace format join",
    "datetime.datetime": "now utcnow today strptime fromisoformat fromtimestamp replace astimezone",
    "datetime.date": "today fromisoformat replace",
    "pathlib.Path": "home cwd resolve absolute expanduser with_suffix with_name joinpath",
}
_MAKERS = {
    **{"re.compile": "Pattern", "logging.getLogger": "Logger", "sqlite3.connect": "Connection"},
    **{"subprocess.run": "CompletedProcess", "numpy.array": "ndarray", "numpy.zeros": "ndarray"},
}


def _not_a_keyword(called: Any, owner: Any, keyword: str, name: str) -> MissingName | None:
    kind = owner.kind if isinstance(owner, _Instance) else owner
    if inspect.isclass(called):
        if inspect.isfunction(type(called).__call__):
            return None
        makers: list[Any] = [each for each in (called.__init__, called.__new__) if inspect.isfunction(each)]
        if len(makers) == 2 and not _is_standard(called.__module__):
            return None  # Its `__new__` may make another class.
        parts, homes = makers[:1] or [called], _homes(called, "__init__") + _homes(called, "__new__")
        is_ours = _is_standard(called.__module__)
    elif inspect.isroutine(called) or type(called).__name__ == "_ArrayFunctionDispatcher":
        kind = type(called.__self__) if inspect.ismethod(called) and inspect.ismodule(kind) else kind
        modules = [kind.__name__, getattr(called, "__module__", None) or ""] if inspect.ismodule(kind) else []
        homes = (
            _homes(kind, name) if inspect.isclass(kind) else [[m, name] for m in modules if _is_standard(m)]
        )
        # NumPy itself checks that a dispatcher's signature is its function's.
        parts = [called.__wrapped__ if type(called).__name__ == "_ArrayFunctionDispatcher" else called]
        is_ours = bool(homes) and _is_standard(kind.__module__ if inspect.isclass(kind) else kind.__name__)
    else:
        return None
    [part] = parts
    if hasattr(part, "__wrapped__") or getattr(part, "__signature__", None):
        return None
    is_python = inspect.isfunction(getattr(part, "__func__", part))
    try:
        parameters = inspect.signature(part).parameters.values()
    except ValueError:
        return MissingName(name, [], homes, unread=True) if is_ours else None
    known = [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    if keyword in known or any(each.kind == each.VAR_KEYWORD for each in parameters):
        return None
    # A compiled function's signature is only its author's word.
    if (
        not is_python
        and not is_ours
        and (inspect.isclass(part) or keyword in re.findall(r"\w+", part.__doc__ or keyword))
    ):
        return None
    return MissingName(name, [each for each in known if each not in ("self", "cls")], homes)


def _follow(steps: Steps, may_import: bool) -> MissingName | None:
    here: Any = importlib.import_module(steps[0]) if may_import else sys.modules[steps[0]]
    owner: Any = None
    for place, step in enumerate(steps[1:], 1):
        is_last = place == len(steps) - 1
        if step.startswith(KEYWORD):
            return _not_a_keyword(here, owner, step[1:], steps[place - 1])
        if step == CALL:
            found: Any = _result(here, owner)
        elif inspect.ismodule(here):
            found = getattr(here, step) if hasattr(here, step) else _submodule(here, step, may_import)
            if found is None and is_last and not hasattr(here, step):
                return _not_in_module(here, step, ".".join(steps[:place]))
            if here is sys and step in ("stdin", "stdout", "stderr"):
                found = _Instance(_File)
            elif isinstance(found, bool):
                return None  # A setting, which may be of another type in another run.
        else:
            holder = here.kind if isinstance(here, _Instance) else here
            if not hasattr(holder, step):
                # A function may stand for the class that it makes, and an object may hide a submodule.
                if not is_last or inspect.isroutine(holder) or ".".join(steps[:place]) in sys.modules:
                    return None
                return _not_in_class(holder if inspect.isclass(holder) else type(holder), step)
            found = getattr(holder, step)
            # A descriptor may give an object something other than it gives the class.
            is_computed = found is not inspect.getattr_static(holder, step, found)
            if not callable(found) or (is_computed and not inspect.isroutine(found)):
                return None
        if found is None:
            return None
        owner, here = here, found
    return None


def look_up(steps: Steps, *, may_import: bool) -> MissingName | None:
    """What lacks the last step. None if it is there, or if nothing can be said."""
    try:
        missing = _follow(steps, may_import)
        return missing and missing._replace(source=_version(steps[0]))
    except (Exception, SystemExit):
        return None


def _version(top: str) -> str:
    if _is_standard(top):
        return f"Python {sys.version_info[0]}.{sys.version_info[1]}"
    if isinstance(version := vars(sys.modules[top]).get("__version__"), str):
        return f"{top} {version}"
    metadata: Any = importlib.import_module("importlib.metadata")
    with contextlib.suppress(Exception):
        return f"{top} {metadata.version(top)}"
    with contextlib.suppress(Exception):
        return f"{top} {metadata.version(metadata.packages_distributions()[top][0])}"
    return f"the installed {top}"


def _answer(asked: list[list[str]], path: str, seconds: int) -> None:
    """Runs in a process of its own, so that a module that hangs or crashes loses only its package's names."""
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    signal.alarm(seconds)
    with Path(path).open("a", encoding="utf-8", buffering=1) as results:
        for steps in asked:
            if missing := look_up(tuple(steps), may_import=True):
                results.write(json.dumps([steps, missing]) + "\n")


def main(path: str, seconds: int) -> None:
    for asked in json.load(sys.stdin):
        if not (child := os.fork()):
            try:
                _answer(asked, path, seconds)
            finally:
                os._exit(0)
        os.waitpid(child, 0)


if __name__ == "__main__":
    del sys.path[0]
    main(str(Path(sys.argv[1]).absolute()), int(sys.argv[2]))
