"""What the user has installed in their clone, for a fresh tree to use. Never their own code or settings."""

import contextlib
import filecmp
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path, PurePosixPath

from reviewtui.files.bounds import Links, links_out
from reviewtui.sandbox.git import FILE, LINK, Entries, Git, TreeEntry

_FOLDERS = ("vendor", "deps", "bower_components", "__pypackages__", ".pixi")
# Build tools write these, and the package cannot be imported without them.
_VERSION_FILES = ("_version.py", "version.py", "__version__.py")
_SOURCE_ROOTS = ("src", "lib", ".")
# Node finds a package's neighbours only inside a folder of this name.
_INSTALLED = ".installed/node_modules"
_Owners = dict[PurePosixPath, PurePosixPath]  # What is installed, and the project's folder that it is for.


def _prefixes() -> list[Path]:
    """The installations whose programs are on the PATH."""
    return [Path(folder).parent for folder in os.get_exec_path() if os.access(folder, os.R_OK)]


def _packages_in(modules: Path) -> Iterator[Path]:
    """The packages and programs of a node_modules, without its caches."""
    for item in modules.iterdir():
        if (item.name == ".bin" or item.name[0] == "@") and item.is_dir() and not item.is_symlink():
            yield from item.iterdir()
        elif not item.name.startswith((".cache", ".vite")):
            yield item


class Dependencies:
    def __init__(self, git: Git, folder: str = "") -> None:
        """`folder` is where commands run. Its own come first, then those of the folders above it."""
        self._root, self._folder = git.root, PurePosixPath(folder)
        self._upwards = [self._folder, *self._folder.parents]
        listed = "" if git.is_bare else git.text("ls-files", "-z", "--others", "--directory")
        self._untracked = [PurePosixPath(name) for name in listed.split("\0") if name]
        self.not_followed = self._links_out()
        self._untracked = [name for name in self._untracked if git.root / name not in self.not_followed]
        folders = [name for name in self._untracked if (git.root / name).is_dir()]
        owners = self._environments(folders)
        self.environments = self._nearest(owners) if folder else list(owners)
        self.environments += [
            name for name in owners if name.is_relative_to(folder) and name not in self.environments
        ]
        self.of_other_packages = {git.root / name for name in owners if name not in self.environments}
        self._modules = [name for name in folders if name.name == "node_modules"]
        others = [name for name in folders if name.name in _FOLDERS or name.suffix == ".egg-info"]
        # Each folder of the clone, with its place in the tree.
        self.folders = {git.root / name: name for name in (*owners, *others)}
        self.folders |= {git.root / name: name / _INSTALLED for name in self._modules}
        self.entries: Entries = dict(self._own_entries())

    def _links_out(self) -> Links:
        """The dependencies that are links out of the clone. An activated environment counts as agreed to."""
        borrowed = (
            self._root / name
            for name in self._untracked
            if name.name in (*_FOLDERS, *_VERSION_FILES, "node_modules")
            or name.suffix == ".egg-info"
            or self._is_environment(name)
        )
        active = {prefix.resolve() for prefix in _prefixes() if self._is_environment(PurePosixPath(prefix))}
        return {link: real for link, real in links_out(self._root, borrowed).items() if real not in active}

    def _is_environment(self, folder: PurePosixPath) -> bool:
        return self._has(folder, "pyvenv.cfg") or self._has(folder, "conda-meta")

    def _has(self, folder: PurePosixPath, name: str) -> bool:
        return os.path.lexists(self._root / folder / name)

    def _environments(self, untracked: list[PurePosixPath]) -> _Owners:
        """The clone's Python environments, the active one first. The PATH finds direnv's and tox's."""
        inside = (prefix for prefix in map(Path.resolve, _prefixes()) if prefix.is_relative_to(self._root))
        names = (PurePosixPath(prefix.relative_to(self._root)) for prefix in inside)
        active = {name: each.parent for name in names for each in untracked if name.is_relative_to(each)}
        others = sorted(untracked, key=lambda name: (len(name.parts), name.name != ".venv", name))
        owners = active | {name: name.parent for name in others}
        return {name: owner for name, owner in owners.items() if self._is_environment(name)}

    def _nearest(self, owners: _Owners) -> list[PurePosixPath]:
        return [name for folder in self._upwards for name, owner in owners.items() if owner == folder]

    def _own_entries(self) -> Iterator[tuple[str, TreeEntry]]:
        """Files to put in the tree. Its node_modules is a folder of links, as tools write caches there."""
        for name in self._untracked:
            if name.name in _VERSION_FILES and (self._root / name).is_file():
                yield str(name), TreeEntry(FILE, (self._root / name).read_bytes())
        for modules in self._modules:
            for item in _packages_in(self._root / modules):
                inner = item.relative_to(self._root / modules)
                installed = Path(*[".."] * (len(inner.parts) - 1), _INSTALLED, inner)
                # A link to one of the project's own packages then leads into the fresh tree.
                target = item.readlink() if item.is_symlink() else installed
                yield str(modules / inner), TreeEntry(LINK, os.fsencode(target))

    @property
    def programs(self) -> list[PurePosixPath]:
        """The tree's folders that go first on the PATH."""
        modules = self._nearest({name: name.parent for name in self._modules})
        scripts = [name / each for name in modules for each in (".bin", f"{_INSTALLED}/.bin")]
        return [*(name / "bin" for name in self.environments[:1]), *scripts]

    def _site_packages(self) -> list[Path]:
        prefixes = [*(self._root / name for name in self.environments[:1]), *_prefixes()]
        prefixes = [each for each in prefixes if each.resolve() not in self.of_other_packages]
        return [folder for prefix in prefixes for folder in prefix.glob("lib/python*/site-packages")]

    def copies(self) -> dict[Path, str]:
        """Where a plain install has copied the project's own packages, each with its path in the project."""
        found = {}
        # The nearest comes last, and so wins.
        roots = (folder / each for folder in reversed(self._upwards) for each in _SOURCE_ROOTS)
        for root in (each for each in roots if not self._has(each, "__init__.py")):
            packages = [path.parent.name for path in (self._root / root).glob("*/__init__.py")]
            packages += [path.name for path in (self._root / root).glob("*.py") if path.name != "setup.py"]
            for site, name in product(self._site_packages(), packages):
                if "test" in name or not (site / name).exists():
                    continue
                # Many a project has a utils.py at its top, and so may another that is installed.
                may_be_other = root in self._upwards and not (site / name).is_dir()
                if not may_be_other or filecmp.cmp(site / name, self._root / root / name):
                    found[site / name] = str(root / name)
        return found

    def import_roots(self, *, in_place: bool) -> list[str]:
        """The tree's folders that Python must search first, lest it find today's code.

        An editable install needs that only if the tree is not `in_place` of the clone.
        """
        roots = {str(PurePosixPath(name).parent) for name in self.copies().values()}
        pointers = (
            path
            for site in self._site_packages()
            for name in ("*.pth", "*editable*.py", "*.egg-link")
            for path in site.glob(name)
        )
        for pointer in () if in_place else pointers:
            with contextlib.suppress(OSError):
                text = pointer.read_text(errors="replace")
                for found in re.findall(rf"{re.escape(str(self._root))}(?:/([^'\"\n]*))?(?=['\"\n]|$)", text):
                    # A finder names the package, and a .pth file the folder around it.
                    named = PurePosixPath(found)
                    roots.add(str(named.parent if pointer.suffix == ".py" else named))
        return sorted(
            roots, key=lambda root: (PurePosixPath(root).is_relative_to(self._folder), root), reverse=True
        )


dependencies_of = lru_cache(maxsize=64)(Dependencies)
