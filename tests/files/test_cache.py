"""A cache gives the same figures as none, whatever has changed."""

import random
import shutil
import time

import pytest
from click.testing import CliRunner

from reviewtui.cases.model_settings import Endpoint
from reviewtui.cases.setups import setup_hash
from reviewtui.cli.main import cli
from reviewtui.records import Confabulation, Failure, Mark, Ref
from reviewtui.store.store import Store
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import all_items
from tests.pictures import picture
from tests.support import add_answers, write

IDS = [f"c{number}" for number in range(6)]
COMMANDS = (["status"], ["compare", "new"], ["compare", "new", "--json", "--gate"])


class Changes:
    """What happens to a workspace between two commands."""

    def __init__(self, root, chance):
        self.root, self.chance, self.old = root, chance, "old"
        self.image()
        self.settings()
        for case_id in IDS:
            self.write_case(root / "cases" / chance.choice("ab") / f"{case_id}.yaml")
        for case_id in IDS:
            self.answer(case_id)
            self.mark(case_id)

    def write_case(self, path):
        extra = self.chance.choice(
            [
                "",
                "images: [../../seen.png]",
                "variant_of: c0\nvariant: wording" * (path.stem != "c0"),
                "retired: true" * (path.stem > "c3"),
            ]
        )
        criteria = self.chance.choice(["[right, brief]", "[right, brief]", "[right]"])
        write(path, f"prompt: Why {self.chance.randrange(2)}?\nchecks: {{by_eye: {criteria}}}\n{extra}\n")

    def edit_case(self):
        self.write_case(self.chance.choice(sorted(self.root.glob("cases/*/*.yaml"))))

    def rename_folder(self):
        folder = self.chance.choice(sorted(self.root.glob("cases/*")))
        folder.rename(f"{folder}x")

    def image(self):
        write(self.root / "seen.png", picture((self.chance.randrange(256), 0, 0)))

    def settings(self):
        names = [f"{letter}{'x' * length}" for letter in "ab" for length in range(4)]
        categories = "".join(f"  {name}: {{pass_at: {self.chance.choice([50, 100])}}}\n" for name in names)
        self.entry = Endpoint("new", "new", command=self.chance.choice(["cat", "cat", "rev"]))
        current = self.chance.choice([self.old, "third"])
        models = f"models: {{new: {{command: {self.entry.command}}}}}\n"
        write(self.root / "reviewtui.yaml", f"current: {current}\n{models}categories:\n{categories}")

    def rename_model(self):
        Store(self.root / "store").name_model(self.old, f"{self.old}x")
        self.old += "x"

    def answer(self, case_id=None):
        case = Workspace(self.root).cases[case_id or self.chance.choice(IDS)]
        texts = {model: f"text {self.chance.random()}" for model in ("new", self.old, "third")}
        add_answers(
            self.root, {case.id: texts}, prompt_hash=case.prompt_hash, setup=setup_hash(self.entry.setup)
        )

    def mark(self, case_id=None, root=None):
        workspace, by = Workspace(root or self.root), self.chance.choice(["r1", "r2"])
        evidence = workspace.evidence(workspace.cases[case_id or self.chance.choice(IDS)])
        refs = [answer.ref for answer in evidence.stored.values()]
        records = [
            Mark(ref=ref, by=by, criterion=text, met=self.chance.random() < 0.7)
            for ref in refs
            for text in ("right", "brief")
        ]
        rare = [
            Confabulation(ref=refs[0], by=by, quote="text"),
            Failure(ref=Ref("new", 2, ""), cause="It timed out."),
        ]
        workspace.record(evidence, records + [each for each in rare if self.chance.random() < 0.1])

    def pull(self):
        clone = shutil.copytree(self.root, self.root.with_name("clone"), dirs_exist_ok=True)
        self.mark(root=clone)
        for path in clone.glob("store/*/*/*.json"):
            ours = self.root / path.relative_to(clone)
            if not ours.exists() or ours.read_bytes() != path.read_bytes():
                write(ours, path.read_bytes())
        shutil.rmtree(clone)


def figures(root):
    results = [CliRunner().invoke(cli, ["-C", str(root), *each], standalone_mode=False) for each in COMMANDS]
    assert results[0].exception is None
    workspace = Workspace(root)
    printed = [(each.output, each.return_value, repr(each.exception)) for each in results]
    return printed, workspace.cases, workspace.models, all_items(workspace, ["new", "third"])


@pytest.fixture
def always_cached(monkeypatch):
    monkeypatch.setattr("reviewtui.files.cache.WORTH_KEEPING", 1)
    # Files that were just saved are never trusted, which would leave nothing to test.
    later = time.time_ns() + 10**12
    monkeypatch.setattr("time.time_ns", lambda: later)


@pytest.mark.parametrize("seed", range(3))
def test_a_cache_gives_the_same_figures_as_none(tmp_path, monkeypatch, always_cached, seed):
    chance, root = random.Random(seed), tmp_path / "work"
    changes = Changes(root, chance)
    kinds = ["edit_case", "rename_folder", "image", "settings", "answer", "mark", "pull"] * 2
    figures(root)
    for step, kind in enumerate([*chance.sample(kinds, len(kinds)), "rename_model", "settings"]):
        getattr(changes, kind)()
        with monkeypatch.context() as fresh:
            fresh.setenv("XDG_CACHE_HOME", str(tmp_path / f"empty-{step}"))
            expected = figures(root)
        assert figures(root) == expected, kind


def test_an_unchanged_store_is_not_read_and_a_damaged_cache_is_no_harm(tmp_path, monkeypatch, always_cached):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    root = Changes(tmp_path / "work", random.Random(0)).root
    expected = figures(root)
    with monkeypatch.context() as unread:
        unread.delattr(Store, "read")
        assert figures(root) == expected
    for path in tmp_path.glob("cache/*/*"):
        path.write_bytes(path.read_bytes()[:-9])
    assert figures(root) == expected
