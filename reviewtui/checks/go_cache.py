"""Go's standard library, compiled once. In a fresh cache, that alone takes longer than a check may."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from reviewtui.processes.scratch import scratch_folder
from reviewtui.text import digest

SHOWN_AT = "/run/go-cache"
# Each check gets its own cache: links to the large files, and copies of those that Go may write again.
SETUP = f"""if [ -d {SHOWN_AT} ] && mkdir -p ~/.cache && mkdir ~/.cache/go-build 2>/dev/null; then
  cp -rs {SHOWN_AT}/outputs/. ~/.cache/go-build; cp -r {SHOWN_AT}/index/. ~/.cache/go-build
  date +%s >~/.cache/go-build/trim.txt
fi 2>/dev/null"""

_PACKAGES = (
    *("bufio", "container/heap", "container/list", "context", "encoding/csv", "encoding/json", "fmt"),
    *("log", "math/big", "math/rand", "net/http/httptest", "os/exec", "regexp", "sort", "text/template"),
)
_SEED = {
    "go.mod": "module seed\n",
    "seed_test.go": 'package seed\nimport "testing"\n'
    + "".join(f'import _ "{package}"\n' for package in _PACKAGES)
    + "func TestSeed(t *testing.T) {}\n",
}


def is_wanted(command: str, folder: Path) -> bool:
    has_source = any(folder.glob("*.go")) or os.path.lexists(folder / "go.mod")
    return has_source or bool(re.search(r"\bgo (build|run|test|vet)\b", command))


def compiled(succeeds: Callable[[str, Path], bool]) -> Path | None:
    """The cache for the installed Go. `succeeds` runs a command in the sandbox; no answer takes part."""
    if (program := shutil.which("go")) is None:
        return None
    with contextlib.suppress(OSError):
        version = digest([os.path.realpath(program), Path(program).stat().st_mtime_ns])
        kept = user_cache_path("reviewtui") / f"go-{version}"
        if not kept.is_dir():
            with scratch_folder(_SEED) as folder:
                if not succeeds('GOCACHE="$PWD/.cache" go test', folder):
                    return None
                _keep(folder / ".cache", kept)
        return kept
    return None


def _keep(cache: Path, kept: Path) -> None:
    kept.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=kept.parent) as stage:
        for part, left_out in (("outputs", "*-a"), ("index", "*-d")):
            ignored = shutil.ignore_patterns(left_out, "README", "*.txt")
            shutil.copytree(cache, Path(stage, "cache", part), ignore=ignored)
        Path(stage, "cache").rename(kept)
