"""Drafts from real repositories and from standard input."""

from reviewtui.capture.commits import MAX_DIFF, MAX_FILES
from reviewtui.cli.capture import MAX_PASTED
from reviewtui.store.workspace import Workspace
from tests.repository import NEW, OLD
from tests.support import run, write


def test_a_commit_becomes_a_case_that_is_never_replaced(repo):
    repo.commit("Allow no items\n\nIt crashed.\n\nSigned-off-by: r1 <r1@example.com>", {"stats.py": NEW})
    repo.capture("HEAD", "--category", "python")
    [case] = repo.cases
    assert case.id.startswith("allow-no-items-") and case.category == "python" and case.by_eye
    assert "Allow no items\n\nIt crashed.\n" in case.prompt and f"```python\n{OLD}```" in case.prompt
    assert "max(1" not in case.prompt and "example.com" not in case.prompt
    repo.git("apply", "--reverse", stdin=case.reference.removeprefix("```diff\n").removesuffix("```\n"))
    assert (repo.folder / "stats.py").read_text() == OLD
    [path] = repo.root.rglob("*.yaml")
    assert "prompt: |" in path.read_text() and "reference: |" in path.read_text()
    edited = write(path, path.read_text() + "# Mine.\n").read_text()
    assert "exists already" in repo.capture("HEAD", expect=1)
    assert "exists already" in repo.capture("HEAD~", "--id", case.id, expect=2)
    assert path.read_text() == edited and len(repo.cases) == 1


def test_a_range_skips_merges_and_empty_commits_but_a_merge_can_be_named(repo):
    repo.git("tag", "start")
    repo.git("switch", "-c", "side")
    repo.commit("Side", {"side.txt": "side\n"})
    repo.git("switch", "main")
    repo.commit("Main", {"stats.py": NEW})
    repo.commit("Nothing", {})
    repo.git("merge", "side", "-m", "Both")
    said = repo.capture("start..HEAD", expect=1)
    assert "a merge, so it is skipped" in said and "changes no text" in said
    assert [case.id.split("-")[0] for case in repo.cases] == ["main", "side"]
    assert "--id names one case" in repo.capture("start..HEAD", "--id", "x", expect=2)
    assert "first parent" in repo.capture("HEAD")
    assert "+side" in repo.cases[0].reference and "stats.py" not in repo.cases[0].reference


def test_a_root_commit_is_told_from_the_edge_of_a_shallow_clone(repo):
    assert "a root commit" in repo.capture("HEAD")
    assert "+def mean" in repo.cases[0].reference and "def mean" not in repo.cases[0].prompt
    repo.commit("Next", {"stats.py": NEW})
    repo.git("clone", "--depth=1", repo.folder.as_uri(), "../shallow")
    repo.folder = repo.folder.with_name("shallow")
    assert "shallow clone" in repo.capture("HEAD", expect=1)


def test_binary_generated_and_secret_files_are_left_out(repo):
    repo.commit("Before", {"config": "plain\n"})
    (repo.folder / "config").unlink()
    left_out = {
        "logo.png": (b"\x89\0hidden", "it is binary"),
        "old.txt": (b"hidden \xe9\n", "it is not UTF-8"),
        "uv.lock": ("hidden\n", "it is generated"),
        "config/.env": ("KEY=hidden\n", "it may hold a key"),
        "tls.PEM": ("hidden\n", "it may hold a key"),
        "client.py": (f"hidden = 'sk-{'a1' * 12}'\n", "its change holds a secret"),
    }
    repo.commit("Much", {"stats.py": NEW} | {name: content for name, (content, _) in left_out.items()})
    said = repo.capture("HEAD")
    assert all(f"{name} is left out: {why}" in said for name, (_, why) in left_out.items()), said
    [case] = repo.cases
    assert "max(1" in case.reference and "hidden" not in case.prompt + case.reference
    repo.commit("Only a picture", {"logo.png": b"\0\1"})
    assert "makes no case. logo.png is left out" in repo.capture("HEAD", expect=1)


def test_renames_odd_paths_and_fences_from_a_subfolder(repo):
    repo.commit("Add", {"文档/a [1]*.md": "```sh\r\nls\r\n```\r\n"})
    repo.git("mv", "stats.py", "größe.py")
    repo.commit("重命名", {"文档/a [1]*.md": "```sh\r\nls -l\r\n```\r\n"})
    run(repo.folder / "文档", "-C", repo.root, "capture", "--git", "HEAD")
    [case] = repo.cases
    assert case.id.startswith("重命名-") and "rename to größe.py" in case.reference
    assert "`stats.py`:" in case.prompt and "`文档/a [1]*.md`:\n\n````" in case.prompt
    assert "+ls -l\n" in case.reference


def test_a_long_file_is_shown_in_part_and_a_huge_commit_is_refused(repo):
    text = "".join(f"line {number}\n\n" for number in range(5000))
    repo.commit("Add", {"long.txt": text})
    repo.commit("", {"long.txt": text.replace("line 100\n", "new\n").replace("line 900\n", "new\n")})
    assert "it has no message" in repo.capture("HEAD")
    prompt = repo.cases[0].prompt
    assert "in part" in prompt and "line 99\n\nline 100\n" in prompt and "\n...\n" in prompt
    assert len(prompt) < 31_000 and "new" not in prompt
    repo.commit("Huge", {"huge.txt": "x\n" * MAX_DIFF})
    repo.commit("Wide", {f"{number}.txt": "x" for number in range(MAX_FILES + 1)})
    said = repo.capture("HEAD~2..", expect=1)
    assert "too large for a case" in said and "touches 101 files" in said and len(repo.cases) == 1


def test_a_wrong_revision_or_repository_writes_nothing(repo):
    assert "git says" in repo.capture("nowhere", expect=2)
    assert "git says" in repo.capture("--all", expect=2)
    assert "names no commit" in repo.capture("HEAD..HEAD", expect=2)
    assert "not a git repository" in run(repo.root, "capture", "--git", "HEAD", expect=2).stderr
    assert not list(repo.root.iterdir())


def test_a_pasted_prompt_is_kept_as_it_is_and_only_once(tmp_path):
    prompt = "  Why does this loop never end at all?\n\twhile x: \x1b[0m 世界\n\n"
    path = run(tmp_path, "capture", stdin=prompt).stdout.strip()
    assert path.endswith("cases/general/why-does-this-loop-never-end.yaml")
    assert "exists already" in run(tmp_path, "capture", stdin=prompt, expect=2).stderr
    run(tmp_path, "capture", stdin=f"{prompt}Again.")
    assert {case.id: case.prompt for case in Workspace(tmp_path).cases.values()} == {
        "why-does-this-loop-never-end": prompt,
        "why-does-this-loop-never-end-2": f"{prompt}Again.",
    }


def test_an_empty_or_huge_paste_is_refused(tmp_path):
    assert "no prompt" in run(tmp_path, "capture", stdin=" \n", expect=2).stderr
    assert "over the limit" in run(tmp_path, "capture", stdin="x" * (MAX_PASTED + 1), expect=2).stderr
    assert not list(tmp_path.iterdir())
