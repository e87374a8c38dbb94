"""`import`: a table's columns with what each is taken for, above a case as the review would show it."""

from functools import partial, partialmethod
from itertools import chain

from textual.app import ComposeResult
from textual.containers import Horizontal

from reviewtui.answers.masking import mask_for
from reviewtui.cases.parse import valid_name
from reviewtui.importers.tables.cells import cell_text, decoded, messages_in
from reviewtui.importers.tables.columns import CONDITIONS, NAMES, cell_at
from reviewtui.importers.tables.doubts import Doubt
from reviewtui.importers.tables.wording import excerpt
from reviewtui.reports.render.conversation import answer_lines, prompt_lines
from reviewtui.reports.render.lines import plain_lines
from reviewtui.reports.render.spans import Row, cells, padded
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count, listing, one_line
from reviewtui.ui.bindings import Scrolls, bindings, fixed
from reviewtui.ui.review.import_draft import ImportDraft, ShownCase
from reviewtui.ui.screens.base import Page
from reviewtui.ui.screens.dialogs import Choice, Option, TextDialog, option
from reviewtui.ui.screens.document import Help
from reviewtui.ui.widgets.bars import flagged, hint
from reviewtui.ui.widgets.frame import FRAME_HEIGHT, FRAME_WIDTH, box
from reviewtui.ui.widgets.listing import Listing
from reviewtui.ui.widgets.rows import Pane, Rows

# The roles that have a key, with what each means.
_ROLES = {
    "prompt": ("p", "what the model was asked"),
    "answer": ("a", "what the model wrote"),
    "model": ("m", "who wrote it"),
    "reference": ("r", "the right answer"),
    "options": ("o", "go after the prompt, as A, B and so on"),
    "context": ("c", "goes before the prompt"),
    "input": ("t", "the text to work on, which goes after the prompt"),
    "id": ("i", "names the case"),
    "contestants": ("1", "a contestant for each value, such as m/cot"),
    "categories": ("2", "a category for each value"),
    "repeats": ("3", "the same request again"),
}
_KEYS = (
    ("next_unfinished", "Import the table as it is shown"),
    ("row_down row_up", "Another column"),
    ("→ ←", "Reach into a column's JSON, and close it again"),
    *((key, f"The {ours}: {means}") for ours, (key, means) in _ROLES.items()),
    ("A", "One more answer, by another model"),
    ("x", "Leave the column unread"),
    ("space", "Every role, such as the category or the cost"),
    ("n", "Name the model"),
    ("s", "Another sheet or list of rows"),
    ("next_case previous_case", "Another case"),
    ("scroll_down scroll_up zoom", "Scroll the case; zoom it"),
    ("undo", "Undo"),
    ("back", "Pass over this file"),
    ("quit", "Quit, and import nothing"),
)
_PARTS = {
    "": "the rows as they stand",
    "*": "every sheet",
    ".": "every key",
    "all": "every line, with no header",
}
_SAMPLE_WIDTH = 30


class ImportPreview(Scrolls, Page):
    BINDINGS = bindings("row_up", "row_down", "focus_a", "focus_b", "next_case", "previous_case")
    BINDINGS += bindings("scroll_down", "scroll_up", "zoom", next_unfinished="import", undo="undo")
    BINDINGS += fixed(**{f"assign('{ours}')": (key, ours) for ours, (key, _) in _ROLES.items()})
    BINDINGS += fixed(add_answer=("A", "one more answer"), unread=("x", "unread"), name=("n", "name model"))
    BINDINGS += fixed(roles=("space", "other roles"), part=("s", "other rows"))

    def __init__(self, draft: ImportDraft) -> None:
        super().__init__()
        self._draft, self._listing, self._is_zoomed = draft, Listing(), False
        self._listing.can_focus = False
        self._views_of: tuple[ShownCase | None, list[Viewport]] = (None, [])

    def body(self) -> ComposeResult:
        yield from (Rows(id="doubts"), self._listing, Pane("asked", lambda: self._views()[:1]))
        with Horizontal(id="panes"):
            yield from (Pane(f"side-{side}", lambda: self._views()[1:]) for side in (0, 1))

    def _paths(self) -> list[tuple[str, str, int]]:
        paths = list(self._draft.paths()) or [("", "", 0)]
        self._listing.length = len(paths)
        self._listing.move(0)
        return paths

    @property
    def _path(self) -> str:
        return self._paths()[self._listing.index][0]

    def _views(self) -> list[Viewport]:
        """The prompt, and then one or two answers."""
        if self._views_of[0] is not (shown := self._draft.shown):
            case, answers, problems = shown
            faults = chain.from_iterable(plain_lines(str(each), role="warn") for each in problems[:3])
            views = [Viewport(prompt_lines(case), len(case.prompt)) if case else Viewport(())]
            if case and answers:
                mask = mask_for(case, self._draft.reading.models, answers)
                views += [
                    Viewport(answer_lines(each, mask, prompt=case.prompt), len(each.text))
                    for each in answers[:2]
                ]
            else:
                views.append(Viewport(chain(plain_lines("No answer is read.", role="warn"), faults)))
            self._views_of = (shown, views)
        return self._views_of[1]

    def draw(self, width: int, height: int) -> None:
        draft, reading, paths = self._draft, self._draft.reading, self._paths()
        by = f" by {listing(reading.models, 2)}" * bool(reading.models)
        answers = len(reading.entries) * bool(reading.columns.of("answer"))
        counts = f"{count(draft.case_count, 'case')} · {count(answers, 'answer')}{by}"
        name = one_line(" · ".join(filter(None, (draft.table.path.name, reading.part_name))))
        self.show_title([("Import", "strong"), (f"  {name}", "dim")], [(excerpt(counts, 2 * width // 3), "")])
        self.show("doubts", doubts := [] if self._is_zoomed else self._doubt_rows(width, max(2, height // 5)))
        room = height - 2 - len(doubts)
        listed = 0 if self._is_zoomed else min(len(paths) + 1, max(room // 2, min(room, 4)))
        self._listing.display, self._listing.styles.height = bool(listed), listed
        named = min(width // 3, max(11, *(cells(name) + depth + 2 for _, name, depth in paths)))
        left = width - named - 19
        samples = max(1, min(left // _SAMPLE_WIDTH + 1, len(reading.columns.sample.rows), 3))
        columns = [
            ("taken for", 13),
            (count(len(reading.part.sample.header), "column"), named),
            *((f"row {n + 1}", left // samples - 2) for n in range(samples)),
        ]
        self._listing.show(columns, lambda at: self._row(*paths[at], samples), listed)
        self._draw_case(width, room - listed)
        keys = ["next_unfinished", "assign('prompt')", "assign('answer')", *["name"] * (not reading.models)]
        keys += ["part"] * bool(draft.table.likely[1:])
        keys += ["roles", "unread", "assign('reference')", "assign('model')", "add_answer", "undo"]
        self.offer(keys, self.hint("help", "keys"))

    def _doubt_rows(self, width: int, most: int) -> list[Row]:
        keys = {"name": ("n", "names it"), "rows": ("s", "chooses")}
        keys |= {ours: (key, "on a column chooses") for ours, (key, _) in _ROLES.items()}
        said = [
            [(one_line(each.says) + " ", "warn"), *hint(*keys.get(each.field, ("enter", "asks")))]
            for each in self._draft.doubts
        ]
        rows = flagged("?", said, width, most)[:most]
        return [padded(row, width) for row in rows or [[(" ✓ ", "good"), ("Nothing is in doubt.", "dim")]]]

    def _row(self, path: str, name: str, depth: int, samples: int) -> list[Row]:
        draft, sample = self._draft, self._draft.reading.columns.sample
        role = draft.roles.get(path, "")
        is_asked = path in draft.doubted or any(each.field == role for each in draft.doubts)
        texts = [_sample_text(cell_at(row, path)) for row in sample.rows[:samples]]
        if role in ("model", *CONDITIONS):  # In no row's order, which would tell who wrote its answer.
            texts = [listing(sorted(set(sample.texts(path))), 6), *[""] * (samples - 1)]
        opens = any(isinstance(decoded(each), dict | list) for each in sample.filled(path)[:10])
        return [
            [
                ("? " if is_asked else "  ", "warn strong"),
                (role, "accent strong") if role else ("·", "faint"),
            ],
            [(" " * depth + excerpt(name or "(no name)", 200), "" if role else "dim"), (" ▸" * opens, "key")],
            *([(excerpt(each, 200), "" if role else "dim")] for each in texts),
        ]

    def _draw_case(self, width: int, height: int) -> None:
        draft, (asked, *answers) = self._draft, self._views()
        case, is_shown = draft.shown.case, height >= 2 * FRAME_HEIGHT + 2
        asked.resize(width - FRAME_WIDTH, height // 2 - FRAME_HEIGHT)
        title = [(f"Case {draft.case_index + 1:,}", "strong")]
        title += [(f"  {one_line(case.id)} · {one_line(case.category)}", "dim")] if case else []
        truth = [("reference ", "dim"), (excerpt(case.reference, 200), "")] if case and case.reference else []
        rows = box(asked, (title, self.hint("next_case", "next")), footer=(truth, []))
        self.show("asked", rows * is_shown)
        sizes = (width // 2, width - width // 2) if answers[1:] else (width, 0)
        for side, size in enumerate(sizes):
            pane = []
            if is_shown and size:
                answers[side].resize(size - FRAME_WIDTH, height - len(rows) - FRAME_HEIGHT)
                pane = box(answers[side], ([("AB"[side], "strong")], []))
            self.show(f"side-{side}", pane)

    def action_row_down(self) -> None:
        self._paths()
        self._listing.move(1)

    def action_row_up(self) -> None:
        self._listing.move(-1)

    def action_focus_b(self) -> None:
        if self._draft.reading.columns.sample.inside(self._path):
            self._draft.open(self._path)
            self.action_row_down()

    def action_focus_a(self) -> None:
        paths, at = self._paths(), self._listing.index
        if not self._draft.close(self._path) and paths[at][2]:
            self._listing.index = max(index for index in range(at) if paths[index][2] < paths[at][2])
            self._draft.close(self._path)

    def _turn(self, step: int) -> None:
        self._draft.show_case(self._draft.case_index + step)

    action_next_case, action_previous_case = partialmethod(_turn, 1), partialmethod(_turn, -1)
    scrolled = _views

    def action_zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed

    def action_help(self) -> None:
        self.app.push_screen(Help(_KEYS))

    # Keys that change the reading.

    def _assign(self, path: str, ours: str | None, *, adds: bool = False) -> None:
        self._draft.assign(path, ours, adds=adds)
        paths = [each[0] for each in self._paths()]
        self._listing.index = paths.index(path) if path in paths else self._listing.index

    def action_assign(self, ours: str | None) -> None:
        self._assign(self._path, ours)

    action_unread = partialmethod(action_assign, None)

    def action_add_answer(self) -> None:
        self._assign(self._path, "answer", adds=True)

    def action_roles(self) -> None:
        options = [Option([("   nothing: leave it unread", "")], self.action_unread)]
        for ours in dict.fromkeys([*_ROLES, *NAMES]):
            key, means = _ROLES.get(ours, ("", ""))
            words = [(f"{key:<3}", "key"), (f"{ours:<14}", ""), (means, "dim")]
            options.append(Option(words, partial(self.action_assign, ours), key))
        self.app.push_screen(Choice(f"What is '{excerpt(self._path, 40)}'?", options))

    def action_name(self) -> None:
        draft = self._draft

        def submit(text: str) -> None:
            draft.change(model=valid_name(text, "The name") if text.strip() else None)

        self.app.push_screen(TextDialog("The model's name", submit, draft.reading.options.model or ""))

    def action_part(self) -> None:
        draft, parts = self._draft, list(self._draft.table.parts)
        options = [
            Option([(one_line(_PARTS.get(each, each)), "")], partial(draft.change, rows=each, columns={}))
            for each in parts
        ]
        self.app.push_screen(Choice("Which rows?", options, start=parts.index(draft.reading.part_name)))

    def action_undo(self) -> None:
        self.app.tell("" if self._draft.undo() else "Nothing to undo.")

    def action_back(self) -> None:
        if self._is_zoomed:
            self._is_zoomed = False
        else:
            self._draft.outcome = "skip"
            self.app.leave()

    def action_next_unfinished(self) -> None:
        """Imports, or leads to what must be settled first."""
        if (need := next(iter(self._draft.needs), None)) is None:
            self._draft.outcome = "import"
            self.app.leave()
        elif need.field == "name":
            self.action_name()
        elif need.field == "conditions":
            self._ask_about(need)
        elif need.field == "cases":
            self.app.push_screen(
                TextDialog("To make cases with no prompts, name their category", self._create_cases)
            )
        else:
            self.app.tell(f"Go to the column that holds the {need.field}, and press {_ROLES[need.field][0]}.")

    def _create_cases(self, category: str) -> None:
        self._draft.change(create_cases=True, category=valid_name(category, "The name"))

    def _ask_about(self, doubt: Doubt) -> None:
        (path,) = doubt.paths
        options = [
            option(_ROLES[ours][0], f"{ours:<13}{_ROLES[ours][1]}", partial(self._assign, path, ours))
            for ours in (*CONDITIONS, "model", "input")
        ]
        self.app.push_screen(Choice(f"What does '{excerpt(path, 40)}' make of the rows?", options))


def _sample_text(cell: object) -> str:
    return (
        f"{count(len(chat), 'message')}: {cell_text(cell)}"
        if (chat := messages_in(cell))
        else cell_text(cell)
    )
