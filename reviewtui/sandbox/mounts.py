"""What a sandbox may read: the system, and the programs on the user's PATH without their surroundings."""

import contextlib
import os
import platform
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from platformdirs import user_cache_path

from reviewtui.sandbox.process import scratch_folder
from reviewtui.text import digest

# Go's standard library, compiled once. In a fresh cache, that alone takes longer than a check may.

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


# What the usual toolchains need to work with no network, no home folder and capped memory.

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


def variables(*, sandboxed: bool) -> dict[str, str]:
    found = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    found |= {"RUSTUP_HOME": str(_rustup()), "PYTHONUSERBASE": str(_folder("PYTHONUSERBASE", ".local"))}
    if _go_modules().is_dir():
        found["GOMODCACHE"] = str(_go_modules())
    return found | _asdf() | _OFFLINE if sandboxed else found


def launchers(*, sandboxed: bool) -> dict[str, str]:
    """By name, scripts that stand in for installed programs, to give what no variable can."""
    # JAVA_TOOL_OPTIONS reaches a build's own JVMs, but prints a line that would spoil a program's output.
    build = f"export JAVA_TOOL_OPTIONS={_HEAP}"
    setups = {"java": ("", [_HEAP]), "mvn": (build, []), "gradle": (build, [])}
    if sandboxed:
        # Without its notes on where each file came from, Maven also accepts those from a mirror.
        untracked = "-Daether.enhancedLocalRepository.trackingFilename=none"
        setups["mvn"] = (build, ["--offline", f"-Dmaven.repo.local={_maven_repository()}", untracked])
        setups["go"] = (SETUP, [])
        if _crates().is_dir():
            link = f"mkdir -p ~/.cargo; ln -s {shlex.quote(str(_crates()))} ~/.cargo/ 2>/dev/null"
            setups["cargo"] = (link, [])
    return {
        name: f'#!/bin/sh\n{setup}\nexec {shlex.join([program, *options])} "$@"\n'
        for name, (setup, options) in setups.items()
        if (program := shutil.which(name))
    }


# What a sandbox may read: the system, and the programs on the user's PATH without their surroundings.

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store")
_ETC = (
    *("alternatives", "ld.so.*", "localtime", "passwd", "group", "nsswitch.conf", "mime.types", "fonts"),
    *("java*", "python*", "perl", "php*", "R", "mono", "ghc", "texmf", "ssl/openssl.cnf"),
    *("protocols", "services", "os-release", "timezone", "maven/m2.conf", "maven/logging"),
)
# A program's prefix may be a project with its secrets, so only these parts of it are shown.
_PREFIX_PARTS = (
    *("bin", "lib", "lib64", "libexec", "include", "share", "conf", "pkg", "pyvenv.cfg"),
    *("versions", "version", "plugins", "installs", "pyenv.d", "rbenv.d", "Cellar", "opt"),
    *("boot", "jmods", "release", f"{platform.machine()}-conda-linux-gnu"),
)
_PYTHON_PARTS = ("bin", "lib", "lib64", "include", "share/zoneinfo")
_GO_PARTS = ("src", "api", "misc", "go.env", "VERSION")


def _is_system(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in SYSTEM)


def _path_folders() -> list[Path]:
    entries = os.environ.get("PATH", os.defpath).split(os.pathsep)
    return [
        Path(entry) for entry in dict.fromkeys(entries) if entry.startswith("/") and os.access(entry, os.R_OK)
    ]


def _installation(folder: Path) -> Iterator[Path]:
    """A folder of programs, with what they load."""
    yield folder
    prefix = folder.parent
    if folder.name == ".bin":
        yield prefix
    elif prefix == Path.home() / ".local":
        yield prefix / "lib"
    elif folder.name in ("bin", "shims") and prefix != Path.home():
        yield from (prefix / part for part in _PREFIX_PARTS)
        if os.access(prefix / "pkg" / "tool", os.R_OK):
            yield from (prefix / part for part in _GO_PARTS)
        yield from _interpreter_of(prefix)


def _interpreter_of(environment: Path) -> Iterator[Path]:
    """The Python that an environment was made from. Its files may name any folder, so nothing else counts."""
    homes = [Path(os.path.realpath(environment / "bin" / "python")).parent]
    with contextlib.suppress(OSError, UnicodeError):
        settings = (environment / "pyvenv.cfg").read_text() if (environment / "pyvenv.cfg").is_file() else ""
        homes += map(Path, re.findall(r"^home *= *(/.+)$", settings, re.MULTILINE))
    for home in homes:
        if home.name == "bin" and any(home.parent.glob("lib*/p*y*/os.py")):
            yield from (home.parent / part for part in _PYTHON_PARTS)


def installed_with(environment: Path) -> list[Path]:
    """What a Python environment needs outside its own path: its interpreter, and itself if it is a link."""
    paths = {environment.resolve(), *_interpreter_of(environment)}
    return sorted(path for path in paths if not _is_system(path) and not Path.home().is_relative_to(path))


def _linked_folders(folder: Path) -> Iterator[Path]:
    """Where a folder's links lead: pipx, uv and npm link to programs that are installed elsewhere."""
    with contextlib.suppress(OSError):
        targets = {Path(os.path.realpath(entry)).parent for entry in os.scandir(folder) if entry.is_symlink()}
        yield from (target for target in targets if target.name in ("bin", "shims"))


def readable_paths(workspace: Path) -> list[Path]:
    folders = [folder for folder in _path_folders() if folder.is_dir() and not _is_system(folder)]
    with_links = [*folders, *(folder for folder in _path_folders() if folder.is_relative_to("/usr/local"))]
    linked = [target for folder in with_links for target in _linked_folders(folder)]
    homes = [sys.prefix, sys.base_prefix, *filter(None, map(os.environ.get, ("JAVA_HOME", "GOROOT")))]
    installations = [*folders, *linked, *(Path(home, "bin").absolute() for home in homes)]
    wanted = {path for folder in installations for path in _installation(folder)}
    wanted.update(downloads())
    private = (Path.home().resolve(), workspace.resolve() / "cases", Path("/tmp"))
    shown: list[Path] = []
    for path in sorted(wanted):
        exposes_private = any(secret.is_relative_to(os.path.realpath(path)) for secret in private)
        covered = _is_system(path) or any(path.is_relative_to(other) for other in shown)
        if os.access(path, os.R_OK) and not exposes_private and not covered:
            shown.append(path)
    etc = [path for pattern in _ETC for path in Path("/etc").glob(pattern)]
    return [*(Path(folder) for folder in SYSTEM), *etc, *shown]


def environment(*, sandboxed: bool = False) -> dict[str, str]:
    """The variables needed to find and run programs. Any other could be a secret."""
    return {
        **variables(sandboxed=sandboxed),
        "PATH": os.pathsep.join(map(str, _path_folders())),
        "LANG": "C.UTF-8",
        "NO_COLOR": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
