"""Keeps a workspace or a clone inside itself. Either may come from someone else, with links to anywhere."""

import os
from collections.abc import Iterable
from pathlib import Path

from reviewtui.errors import UserError
from reviewtui.files import user_choices
from reviewtui.text import listing

_CHOICE = "links"
Links = dict[Path, Path]  # Each link, and where it really leads.


class LinkOutError(UserError):
    def __init__(self, root: Path, links: Links) -> None:
        self.root, self.links = root, links
        super().__init__(
            f"A link leads out of the workspace, so it is not followed: {listing(described(links), 5)}.",
            "Put the files themselves in its place, or run this in a terminal and agree.",
        )


def described(links: Links) -> list[str]:
    return [f"{link} → {target}" for link, target in links.items()]


def links_out(root: Path, paths: Iterable[Path | str]) -> Links:
    """Those of the paths that start in `root` and end outside it, where the user has not agreed to that."""
    root, found = Path(os.path.realpath(root)), Links()
    for path in paths:
        if (real := Path(os.path.realpath(path))).is_relative_to(root):
            continue
        named = Path(os.path.abspath(path))  # noqa: PTH100
        for link in (named, *named.parents[:-1]):
            if Path(os.path.realpath(link.parent)).is_relative_to(root):
                if not any(user_choices.is_agreed(_CHOICE, root, each) for each in (real, *real.parents)):
                    target = Path(os.path.realpath(link))
                    found[link] = target if real.is_relative_to(target) else real
                break
    return found


def require_inside(root: Path, *paths: Path | str) -> None:
    if links := links_out(root, paths):
        raise LinkOutError(root, links)


def agree_to(root: Path, links: Links) -> None:
    user_choices.agree(_CHOICE, root.resolve(), links.values())
