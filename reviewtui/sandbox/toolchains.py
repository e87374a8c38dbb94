"""What the usual toolchains need to work with no network, no home folder and capped memory."""

import contextlib
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from reviewtui.sandbox.process import scratch_folder
from reviewtui.text import digest

# Go's standard library, compiled once. In a fresh cache, that alone takes longer than a check may.

GO_CACHE = "/run/go-cache"  # Where the sandbox shows it.
# Each check gets its own cache: links to the large files, and copies of those that Go may write again.
_GO_SETUP = f"""if [ -d {GO_CACHE} ] && mkdir -p ~/.cache && mkdir ~/.cache/go-build 2>/dev/null; then
  cp -rs {GO_CACHE}/outputs/. ~/.cache/go-build; cp -r {GO_CACHE}/index/. ~/.cache/go-build
  date +%s >~/.cache/go-build/trim.txt
fi 2>/dev/null"""

_GO_PACKAGES = (
    *("bufio", "container/heap", "container/list", "context", "encoding/csv", "encoding/json", "fmt"),
    *("log", "math/big", "math/rand", "net/http/httptest", "os/exec", "regexp", "sort", "text/template"),
)
_GO_SEED = {
    "go.mod": "module seed\n",
    "seed_test.go": 'package seed\nimport "testing"\n'
    + "".join(f'import _ "{package}"\n' for package in _GO_PACKAGES)
    + "func TestSeed(t *testing.T) {}\n",
}


def uses_go(command: str, folder: Path) -> bool:
    has_source = any(folder.glob("*.go")) or os.path.lexists(folder / "go.mod")
    return has_source or bool(re.search(r"\bgo (build|run|test|vet)\b", command))


def go_cache(succeeds: Callable[[str, Path], bool]) -> Path | None:
    """The cache for the installed Go. `succeeds` runs a command in the sandbox; no answer takes part."""
    if (program := shutil.which("go")) is None:
        return None
    with contextlib.suppress(OSError):
        version = digest([os.path.realpath(program), Path(program).stat().st_mtime_ns])
        kept = user_cache_path("reviewtui") / f"go-{version}"
        if not kept.is_dir():
            with scratch_folder(_GO_SEED) as folder:
                if not succeeds('GOCACHE="$PWD/.cache" go test', folder):
                    return None
                _keep_go_cache(folder / ".cache", kept)
        return kept
    return None


def _keep_go_cache(cache: Path, kept: Path) -> None:
    kept.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=kept.parent) as stage:
        for part, left_out in (("outputs", "*-a"), ("index", "*-d")):
            ignored = shutil.ignore_patterns(left_out, "README", "*.txt")
            shutil.copytree(cache, Path(stage, "cache", part), ignore=ignored)
        Path(stage, "cache").rename(kept)


# Variables, downloads and launcher scripts, for every toolchain.

# A JVM sizes its heap by the machine, and would let garbage grow past the cap on memory.
_HEAP = "-Xmx1400m"
_PASSED_ON = ("PYENV_VERSION", "PYENV_ROOT", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "JAVA_HOME", "GOROOT")
_OFFLINE = {"CARGO_NET_OFFLINE": "true", "GOPROXY": "off", "GOSUMDB": "off", "npm_config_offline": "true"}


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable, "").split(os.pathsep)[0] or Path.home() / in_home)


def _rustup() -> Path:
    return _folder("RUSTUP_HOME", ".rustup")


def _crates() -> Path:
    return _folder("CARGO_HOME", ".cargo") / "registry"


def _go_modules() -> Path:
    return Path(os.environ.get("GOMODCACHE") or _folder("GOPATH", "go") / "pkg" / "mod")


def _maven_repository() -> Path:
    return Path.home() / ".m2" / "repository"


def downloads() -> list[Path]:
    """Where toolchains keep what they have fetched. The settings beside these hold credentials."""
    user_packages = (_folder("PYTHONUSERBASE", ".local") / "lib").glob("python*")
    return [_rustup(), _crates(), _go_modules(), _maven_repository(), *user_packages]


def maven_settings() -> Path | None:
    """The settings inside Maven's own installation, which may hold a server's password."""
    if program := shutil.which("mvn"):
        settings = Path(program).resolve().parent.parent / "conf" / "settings.xml"
        return settings if settings.is_file() else None
    return None


def _asdf() -> dict[str, str]:
    """asdf's folder and the user's default versions, which its shims would look for in the home folder."""
    found = {}
    with contextlib.suppress(OSError, UnicodeError):
        chosen = (Path.home() / ".tool-versions").read_text(encoding="utf-8")
        for tool, version in re.findall(r"^([\w-]+)[ \t]+(\S+)", chosen, re.MULTILINE):
            name = f"ASDF_{tool.upper().replace('-', '_')}_VERSION"
            found[name] = os.environ.get(name, version)
    data = _folder("ASDF_DATA_DIR", ".asdf")
    return found | {"ASDF_DATA_DIR": str(data)} if data.is_dir() else {}


def environment(*, sandboxed: bool) -> dict[str, str]:
    """The variables needed to find and run programs. Any other could be a secret."""
    found = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    found |= {"RUSTUP_HOME": str(_rustup()), "PYTHONUSERBASE": str(_folder("PYTHONUSERBASE", ".local"))}
    if _go_modules().is_dir():
        found["GOMODCACHE"] = str(_go_modules())
    if sandboxed:
        found |= _asdf() | _OFFLINE
    found["PATH"] = os.pathsep.join(map(str, path_folders()))
    return found | {"LANG": "C.UTF-8", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def launchers(*, sandboxed: bool) -> dict[str, str]:
    """By name, scripts that stand in for installed programs, to give what no variable can."""
    # JAVA_TOOL_OPTIONS reaches a build's own JVMs, but prints a line that would spoil a program's output.
    build = f"export JAVA_TOOL_OPTIONS={_HEAP}"
    setups = {"java": ("", [_HEAP]), "mvn": (build, []), "gradle": (build, [])}
    if sandboxed:
        # Without its notes on where each file came from, Maven also accepts those from a mirror.
        untracked = "-Daether.enhancedLocalRepository.trackingFilename=none"
        setups["mvn"] = (build, ["--offline", f"-Dmaven.repo.local={_maven_repository()}", untracked])
        setups["go"] = (_GO_SETUP, [])
        if _crates().is_dir():
            link = f"mkdir -p ~/.cargo; ln -s {shlex.quote(str(_crates()))} ~/.cargo/ 2>/dev/null"
            setups["cargo"] = (link, [])
    return {
        name: f'#!/bin/sh\n{setup}\nexec {shlex.join([program, *options])} "$@"\n'
        for name, (setup, options) in setups.items()
        if (program := shutil.which(name))
    }


def path_folders() -> list[Path]:
    entries = os.environ.get("PATH", os.defpath).split(os.pathsep)
    return [
        Path(entry) for entry in dict.fromkeys(entries) if entry.startswith("/") and os.access(entry, os.R_OK)
    ]
