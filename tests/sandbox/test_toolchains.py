"""Right code passes in the sandbox. A toolchain that is not installed is skipped."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from reviewtui.sandbox.consent import Consent, permit
from reviewtui.sandbox.process import scratch_folder
from reviewtui.sandbox.shell import Shell
from tests.support import needs_sandbox, write

pytestmark = needs_sandbox
LOOPBACK = """import socket
server = socket.create_server(("localhost", 0))
socket.create_connection(("localhost", server.getsockname()[1]))
socket.gethostbyname(socket.gethostname())"""
GARBAGE = """class A { static Object last; public static void main(String[] arguments) {
    for (int i = 0; i < 40000; i++) last = new byte[100000]; } }"""
GO_TEST = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}'


def run(root, command, files=None):
    with scratch_folder(files or {}) as folder:
        return Shell(root / "work").run(command, folder, 60)


def install(monkeypatch, path, script):
    write(path, f"#!/bin/sh\n{script}").chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("python3 a.py", {"a.py": LOOPBACK}),
        ("python3 a.py", {"a.py": "import mmap; mmap.mmap(-1, 2_500_000_000, mmap.MAP_PRIVATE)"}),
        ("gcc -fsanitize=address a.c && ./a.out", {"a.c": "int main(void) { return 0; }"}),
        ("javac A.java && java -XX:MaxRAM=512g A", {"A.java": GARBAGE}),
        ("go test >/dev/null", {"go.mod": "module a\n", "a_test.go": GO_TEST}),
        ("rustc a.rs && ./a", {"a.rs": "fn main() {}"}),
    ],
    ids=["localhost", "reserved memory", "sanitizer", "large machine", "go", "rust"],
)
def test_right_code_passes_and_nothing_is_added_to_its_output(tmp_path, monkeypatch, command, files):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if not shutil.which(command.split()[0]):
        pytest.skip("not installed")
    assert run(tmp_path, command, files)[:2] == (0, "")


def test_downloads_are_read_only_and_credentials_are_hidden(tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setenv("HOME", str(home))
    for name in ("CARGO_HOME", "GOPATH", "GOMODCACHE"):
        monkeypatch.delenv(name, raising=False)
    install(monkeypatch, home / "maven/bin/mvn", 'echo "$@"')
    install(monkeypatch, home / ".cargo/bin/cargo", "cat ~/.cargo/registry/crate")
    fetched = [write(home / name, "fetched ") for name in (".m2/repository/jar", "go/pkg/mod/module")]
    write(home / ".cargo/registry/crate", "fetched ")
    secrets = (".m2/settings.xml", "maven/conf/settings.xml", ".cargo/credentials.toml", ".npmrc")
    paths = " ".join(map(str, [*fetched, *(write(home / name, "hush") for name in secrets)]))
    output = run(tmp_path, f"mvn test; cargo; cat {paths}; echo changed > {fetched[0]}").output
    assert f"--offline -Dmaven.repo.local={home}/.m2/repository" in output
    assert output.count("fetched ") == 3 and "hush" not in output
    assert fetched[0].read_text() == "fetched "


def test_asdfs_shims_are_told_the_users_versions(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("ASDF_DATA_DIR", raising=False)
    write(tmp_path / "home/.tool-versions", "# mine\nsome-tool 1.2 1.1\n")
    write(tmp_path / "home/.asdf/installs/1.2", "found")
    shim = "cat $ASDF_DATA_DIR/installs/$ASDF_SOME_TOOL_VERSION"
    install(monkeypatch, tmp_path / "home/.asdf/shims/some-tool", shim)
    assert run(tmp_path, "some-tool")[:2] == (0, "found")


def test_gos_library_is_compiled_before_the_check_and_lent_to_it(tmp_path, monkeypatch):
    fill = 'mkdir "$GOCACHE"; echo compiled >"$GOCACHE/fmt-d"'
    install(
        monkeypatch, tmp_path / "go/bin/go", f'[ "$GOCACHE" ] && {{ {fill}; }} || cat ~/.cache/go-build/fmt-d'
    )
    assert run(tmp_path, "go build").output == "compiled\n"


def test_gos_sources_are_shown_but_not_a_projects(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path / "go/bin/gofmt", "")
    install(monkeypatch, tmp_path / "project/bin/tool", "")
    (tmp_path / "go/pkg/tool").mkdir(parents=True)
    paths = [write(tmp_path / name / "src/file", f"in {name}") for name in ("go", "project")]
    output = run(tmp_path, f"cat {paths[0]} {paths[1]}").output
    assert "in go" in output and "in project" not in output


@pytest.mark.parametrize(
    "refusal",
    ["setting up uid map: Permission denied", "loopback: Failed RTM_NEWADDR: Operation not permitted"],
)
def test_apparmors_refusal_points_to_its_profile(tmp_path, monkeypatch, refusal):
    install(monkeypatch, tmp_path / "bin/bwrap", f"echo 'bwrap: {refusal}' >&2; exit 1")
    said = permit(tmp_path, Consent(), ["true"]).refusals["true"]
    assert "bwrap-userns-restrict" in said and "Install" not in said
