import os
import random
import subprocess
import sys
import types
from pathlib import Path

import pytest

from reviewtui.cases.model import Case, Repo
from reviewtui.checks.suspects.lookup import subject_of
from reviewtui.checks.suspects.probe import look_up
from reviewtui.checks.suspects.python import PythonFinder
from reviewtui.sandbox.shell import Shell
from tests.support import name_repository

CASE = Case("a", "coding", "Do it in Python.")


def block(code, label="python"):
    return f"Here:\n\n```{label}\n{code}\n```\n"


def sandbox(root, programs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
        shell = Shell(root)
    if shell.unavailable:
        pytest.skip(shell.unavailable)
    return shell


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    root = tmp_path_factory.mktemp("workspace")
    return PythonFinder(root, sandbox(root, Path(sys.executable).parent))


def found(finder, text, case=CASE):
    [suspects] = finder.find([subject_of(case, text)])
    assert all(each.text in text.split("\n")[each.line] for each in suspects)
    return [each.text for each in suspects]


INVENTIONS = [
    (block("import csv\ncsv.strict_headers(f)"), "csv.strict_headers"),
    (block("import os.path as p\np.is_file(x)"), "p.is_file"),
    (block("from itertools import (\n    chain,\n    flatten,\n)"), "flatten"),
    (block("import json.streaming"), "json.streaming"),
    (block("from concurrent.futures.pools import Pool"), "concurrent.futures.pools"),
    (block("from pathlib import Path\nPath('a').read_json()"), "read_json"),
    (block("from pathlib import Path\np = Path('a')\np.mkdir(recursive=True)"), "recursive"),
    (block("seen = []\nseen.add(1)"), "seen.add"),
    (block("'a'.strip().contains('b')"), "contains"),
    (block("import shutil\nshutil.copytree(a, b,\n    overwrite=True)"), "overwrite"),
    (block("from datetime import timedelta\ntimedelta(months=1)"), "months"),
    (block("sorted(x, descending=True)"), "descending"),
    (block("import zipfile\nwith zipfile.ZipFile(f) as z:\n    z.extract_all()"), "z.extract_all"),
    (block("import re\nword = re.compile('a')\nword.find_all(s)"), "word.find_all"),
    (block("import argparse\np = argparse.ArgumentParser()\np.add_flag('-v')"), "p.add_flag"),
    (block("import yaml\nyaml.safe_parse(x)"), "yaml.safe_parse"),
    (block("import httpx\nhttpx.Client(retries=3)"), "retries"),
    (block("import math\nmath.clamp(1)", ""), "math.clamp"),
    (block(">>> import math\n>>> math.clamp(1)\n1", ""), "math.clamp"),
    (block("    x = 1\n    return math.clamp(x)"), "math.clamp"),
    (block("x = 1\n    return math.clamp(x)"), "math.clamp"),
    (block("import math\n<your code here>\nmath.clamp(1)"), "math.clamp"),
    (block("import math\ndef f():\n    # to do\nmath.clamp(1)"), "math.clamp"),
    (block("import math\nmath.clamp(1)").replace("\n", "\r\n"), "math.clamp"),
    (block("with open(f) as file:\n    file.read_lines()"), "file.read_lines"),
    ("Call `csv.strict_headers`.", "csv.strict_headers"),
    ("Use `str.reverse()`.", "str.reverse"),
    ("Add `@functools.memoize`.", "functools.memoize"),
    ("Try `os.makedirs(p, force=True)`.", "force"),
]
SOUND = [
    block("import not_installed_here\nnot_installed_here.anything(x=1)"),
    block("def f(time, math):\n    return time.hour, math.grade"),
    block("import time\nfor time in times:\n    time.hour"),
    block("import json\njson.pretty = 1\njson.pretty"),
    block("import json\nsetattr(json, 'pretty', 1)\njson.pretty"),
    "Save it as `queue.py`.\n" + block("import queue\nqueue.push(1)"),
    block("import json\njson.dumps(x, anything=1)"),
    block("import argparse\nargparse.Namespace(a=1).a"),
    block("import types, threading\ntypes.SimpleNamespace(a=1).a\nthreading.local().b"),
    block("from unittest.mock import Mock\nMock().anything"),
    block("import subprocess\nsubprocess.Popen(x).stdout\nsubprocess.Popen.pid"),
    block("import sys, os\nif sys.version_info > (4,):\n    os.future()"),
    block("import os\ndef f():\n    if os.name != 'nt':\n        return\n    os.future()"),
    block("try:\n    from os import future\nexcept ImportError:\n    future = None"),
    block("import os\nif hasattr(os, 'future'):\n    os.future()"),
    block("import os, itertools, signal\nos.startfile(x)\nitertools.batched(x, 2)\nsignal.CTRL_C_EVENT"),
    block("from pathlib import Path\nPath('.').walk()\nPath('.').glob('*', case_sensitive=True)"),
    block(
        "import os, asyncio, ctypes\nos.path.isjunction(x)\nasyncio.ProactorEventLoop\nctypes.windll.user32"
    ),
    block("import xml.etree.ElementTree as ET, urllib.request\nET.parse(f)\nurllib.request.urlopen(u)"),
    block("x = []\nx = set()\nx.add(1)"),
    block("from tkinter import *\nstr.anything"),
    block("import string\nprint 'a'\nstring.letters"),
    block(">>> import math\n>>> math.clamp\nTraceback (most recent call last):\nAttributeError: clamp"),
    block("os.homedir()", "js"),
    block("datetime.now()"),
    "In Go, use `json.Marshal` and `os.Getenv`.",
    "Edit `config.json`, `setup.py`, `logging.conf` and `os.txt`, then read `email.body`.",
    "See `multiprocessing.Pool.map`, `sum(x, axis=0)` and `{name}-{version}.dist-info`.",
    "Set `logging.level`:\n" + block("logging:\n  level: 1", "yaml"),
    block("import sys\nwith open(f, 'rb') as file:\n    file.peek(), file.name, sys.stdout.buffer"),
    "In pandas, use `str.contains`.",
]


@pytest.mark.parametrize(("text", "name"), INVENTIONS)
def test_an_invention_is_found(finder, text, name):
    assert found(finder, text) == [name]


@pytest.mark.parametrize("text", SOUND)
def test_it_is_silent_where_it_cannot_tell(finder, text):
    assert found(finder, text) == []


def test_what_the_case_defines_is_no_suspect(finder):
    text = block("return math.grade")
    assert found(finder, text) == ["math.grade"]
    assert found(finder, text, Case("a", "c", "Complete:\ndef f(math):")) == []
    assert (
        found(finder, block("from math import grade"), Case("a", "c", "Go on", files={"math.py": ""})) == []
    )


def test_why_names_the_version_and_the_nearest_name(finder):
    [[suspect]] = finder.find([subject_of(CASE, "Use `os.path.is_file`.")])
    version = "{}.{}".format(*sys.version_info)
    assert suspect.why == f"Python {version}'s os.path has no is_file. The nearest is isfile"


def test_with_no_sandbox_nothing_is_imported(tmp_path):
    text = block("import colorsys, os, yaml\ncolorsys.rgb_to_lab\ncolorsys.rgb_to_hsv\nos.nope\nyaml.nope")
    before = "colorsys" in sys.modules
    assert found(PythonFinder(tmp_path, None), text) == ["colorsys.rgb_to_lab", "os.nope"]
    assert ("colorsys" in sys.modules) == before


def test_mangled_and_huge_code_is_survived(tmp_path):
    chance, finder = random.Random(1), PythonFinder(tmp_path, None)
    lines = [line for text in (*SOUND, *dict(INVENTIONS)) for line in text.split("\n") if "`" not in line]
    for _ in range(300):
        picked = (line[chance.choice([0, 0, 0, 2]) :] for line in chance.sample(lines, 6))
        found(finder, block("\n".join(picked)))
    chain = "\n".join(f"a{n + 1} = a{n}" for n in range(3000)) + "\na3000.b"
    for code in ("(" * 9000 + "os.a", "os" + ".path" * 9000, "os.sep\n" * 90_000, "os.sep\0", chain):
        assert found(finder, block(code)) == []


@pytest.fixture
def project(tmp_path):
    """A repository with its own environment, and a function that gives an edit's suspects."""
    root = tmp_path / "shop"
    files = {
        "src/shop/__init__.py": "from .prices import total\n",
        "src/shop/prices.py": "def total(items, tax=0): ...\n\nclass Cart:\n    def add(self, item): ...\n",
        "src/shop/app.py": "import os\nfrom . import prices\n\nos.old_mistake\nSTART = 1\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm start"):
        subprocess.run(["git", "-C", root, *command.split()], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    [site] = root.glob(".venv/lib/*/site-packages")
    (site / "shop.pth").write_text(str(root / "src"))
    installed = {
        "good": "print('[noise')\n__version__ = '1.2'",
        # It brings the time limit forward, if there is one.
        "hangs": "import signal\nif signal.alarm(0): signal.setitimer(0, 0.01)\nwhile True: pass",
        "crashes": "import os\nos.abort()",
        "plugin": "import shop",
    }
    for name, text in installed.items():
        (site / f"{name}.py").write_text(text)
    name_repository(tmp_path, root)
    finder = PythonFinder(tmp_path, sandbox(tmp_path, "/usr/bin"))
    case = Case("a", "c", "Fix it.", repo=Repo("shop", "HEAD"))

    def suspects(added, more=""):
        edit = (
            f"src/shop/app.py\n```python\n<<<<<<< SEARCH\nSTART = 1\n=======\n{added}\n>>>>>>> REPLACE\n```\n"
        )
        [each] = finder.find([subject_of(case, edit + more)])
        return {one.text: one.why for one in each}

    return suspects


def test_a_repositorys_modules_are_read_as_the_edits_leave_them(project):
    added = (
        "import shop\nprices.totals\nshop.total([], vat=1)\nprices.Cart().drop()\nprices.Cart().add(item=1)"
    )
    assert project(added) == {
        "prices.totals": "The repository's shop.prices has no totals. The nearest is total",
        "vat": "The repository's total() takes no keyword vat",
        "drop": "The repository's Cart has no drop",
    }
    new = "\nsrc/shop/extra.py\n```python\ndef fresh(): ...\n```\n"
    assert list(project("from .extra import fresh, stale", new)) == ["stale"]


def test_a_module_that_misbehaves_loses_only_its_own_names(project):
    added = "import crashes, good, hangs, plugin\ncrashes.a, good.b, hangs.c, plugin.d, os.nope"
    suspects = project(added)
    assert set(suspects) == {"good.b", "os.nope"}
    assert suspects["good.b"] == "good 1.2 has no b"


def test_an_accessor_is_not_taken_for_the_class_behind_it(monkeypatch):
    class Plots:
        def __init__(self, data): ...
        def __call__(self, kind): ...

    class Accessor:
        def __get__(self, frame, owner):
            return Plots if frame is None else Plots(frame)

    class Frame:
        plot = Accessor()

        def head(self, rows): ...

    monkeypatch.setitem(sys.modules, "frames", module := types.ModuleType("frames"))
    module.Frame = Frame
    assert look_up(("frames", "Frame", "()", "plot", "=kind"), may_import=False) is None
    assert look_up(("frames", "Frame", "()", "head", "=kind"), may_import=False).known == ["rows"]
