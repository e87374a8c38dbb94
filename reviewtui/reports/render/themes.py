"""What each role looks like. No verdict is carried by colour alone."""

from functools import lru_cache

from rich.color import Color
from rich.style import Style

# Starts a role that holds its own colours, in hex: the upper half of a cell, then the lower.
PIXELS = "pixels:"
# Each role's colour in the dark and in the light theme.
_INKS = {
    "text": ("#d5dae6", "#24292f"),
    "dim": ("#949cb0", "#59636e"),
    "faint": ("#667089", "#858e99"),
    "border": ("#3b4358", "#c4cad3"),
    "accent": ("#7cb1ff", "#0a5cc7"),
    "good": ("#7fd6a0", "#17753a"),
    "bad": ("#ff8792", "#c5222f"),
    "warn": ("#f0c674", "#8f5f00"),
    "keyword": ("#c9a0ff", "#8040d0"),
    "string": ("#a5d98b", "#1a7040"),
    "number": ("#ffae7a", "#b04a00"),
    "type": ("#6fd3dc", "#08707f"),
}
_PAPERS = {
    "page": ("#14171f", "#fcfcfa"),
    "bar": ("#1f2431", "#eaedf2"),
    "code": ("#1b202b", "#f1f3f6"),
    "cursor": ("#27324a", "#dce9fb"),
    "selected": ("#37507f", "#b9d5fb"),
    "quoted": ("#47222b", "#ffe0e0"),
    "added": ("#18302a", "#e3f7e7"),
    "added-word": ("#255540", "#b4ebc1"),
    "removed": ("#35202a", "#fdeaea"),
    "removed-word": ("#642e3a", "#f9c4c6"),
}
_SHARED = {
    "strong": "bold",
    "em": "italic",
    "heading": "bold {accent}",
    "literal": "{number}",
    "link": "underline {accent}",
    "maths": "{type}",
    "comment": "italic {dim}",
    "operator": "{dim}",
    "function": "{accent}",
    "variable": "{type}",
    "key": "bold {accent}",
    "badge": "bold {page} on {accent}",
    "alarm": "bold {page} on {bad}",
    "waiting": "bold {page} on {warn}",
    "match": "{page} on {warn}",
    "suspect": "bold underline {warn}",
}
_WITHOUT_COLOUR = {
    **dict.fromkeys(("strong", "heading", "key", "keyword", "literal", "bad"), "bold"),
    **dict.fromkeys(("em", "comment"), "italic"),
    **dict.fromkeys(("faint", "border"), "dim"),
    **dict.fromkeys(("link", "quoted", "suspect", "added-word", "removed-word"), "underline"),
    **dict.fromkeys(("badge", "alarm", "waiting", "match", "selected"), "reverse"),
}


class Palette:
    def __init__(self, definitions: dict[str, str]) -> None:
        self._definitions = definitions
        self.style = lru_cache(maxsize=4096)(self._style)

    def _style(self, roles: str, base: str = "base") -> Style:
        """The style of these roles, of which the later win. With no base, it has no background of its own."""
        if pixels := roles.partition(PIXELS)[2][:12]:
            both = bytes.fromhex(pixels)
            return Style.from_color(Color.from_rgb(*both[:3]), Color.from_rgb(*both[3:]))
        names = (base, *roles.split())
        return Style.combine(Style.parse(self._definitions.get(name, "none")) for name in names)


def _themed(colours: dict[str, str]) -> Palette:
    definitions = {role: colours[role] for role in _INKS} | {role: f"on {colours[role]}" for role in _PAPERS}
    definitions |= {role: style.format(**colours) for role, style in _SHARED.items()}
    return Palette({**definitions, "base": f"{colours['text']} on {colours['page']}"})


COLOURS = {
    name: {role: pair[column] for role, pair in (_INKS | _PAPERS).items()}
    for column, name in enumerate(("dark", "light"))
}
THEMES = {name: _themed(colours) for name, colours in COLOURS.items()}
NO_COLOUR = Palette(_WITHOUT_COLOUR)
# Printed output lies on the terminal's own background, so it takes the terminal's own colours.
TERMINAL = Palette(
    {"strong": "bold", "em": "italic", "heading": "bold blue", "badge": "bold reverse", "literal": "cyan"}
    | {"accent": "blue", "good": "green", "bad": "red", "warn": "yellow", "dim": "dim", "faint": "dim"},
)
