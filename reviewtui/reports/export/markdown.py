"""The markdown export: an index, a card for each category, and the answers that the cards link to."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from platformdirs import user_cache_path

from reviewtui.answers.fences import fence
from reviewtui.answers.masking import without_names
from reviewtui.answers.turns import transcript
from reviewtui.errors import UserError
from reviewtui.files.atomic import replace_together
from reviewtui.files.bounds import require_inside
from reviewtui.files.names import link_to, portable_name
from reviewtui.records import Answer, Mark
from reviewtui.reports.audit import audit_sheet, receipts_sheet
from reviewtui.reports.decision import overrule_notice, title_of
from reviewtui.reports.headline import headline, how_sure
from reviewtui.reports.parts import (
    UNKNOWN,
    Cell,
    Excerpt,
    Heading,
    Locate,
    Part,
    Sentence,
    Table,
    Target,
    without_empty_columns,
)
from reviewtui.reports.render.conversation import findings_of
from reviewtui.reports.scorecard import card_sheet
from reviewtui.reports.wording import STILL_BLIND
from reviewtui.scoring.audit import audit_of
from reviewtui.scoring.card import Scorecard
from reviewtui.scoring.outcomes import replaced_but_quoted
from reviewtui.store.evidence import Evidence
from reviewtui.text import digest, listing, one_line, visible

# Report parts as markdown in which outside text stays text.

# Besides markup: mentions, bare links and emoji codes, which a pull request would act on.
_ACTIVE = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.|^[-+=]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def _escape(text: str) -> str:
    """Outside text as one line that markdown shows as it is."""
    escaped = _ACTIVE.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)
    return re.sub(r"^(\d+)([.)](?!\S))", r"\1\\\2", escaped)


def to_markdown(parts: Iterable[Part], locate: Locate = lambda target: None) -> str:
    return "\n\n".join(_part(part, locate) for part in parts) + "\n"


def _linked(text: str, target: Target | None, locate: Locate) -> str:
    link = target and locate(target)
    return f"[{text}]({link})" if link else text


def _part(part: Part, locate: Locate) -> str:
    if isinstance(part, Heading):
        return f"{'#' * part.level} {_escape(part.text)}"
    if isinstance(part, Excerpt):
        link = _linked("answer", part.target, locate)
        block = fence(visible(part.text.replace("\r\n", "\n")).rstrip("\n"), "text").rstrip()
        return f"{_escape(part.caption)}{'' if link == 'answer' else f' ({link})'}\n\n{block}"
    if isinstance(part, Table):
        return _table(part, locate)
    return f"**{_escape(part.text)}**" if part.tone in ("good", "accent") else _escape(part.text)


def _table(table: Table, locate: Locate) -> str:
    def cell(each: Cell) -> str:
        return _linked(_escape(each.text), each.target, locate)

    columns = [index for index, name in enumerate(table.header) if name]
    lines = [
        [_escape(table.header[index]) for index in columns],
        ["---"] * len(columns),
        *([cell(row[index]) for index in columns] for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


# The pages, and writing them to a folder.

INDEX, _AUDIT = Path("index.md"), Path("audit.md")
_EXAMPLES = 10
_ANSWERS = "evidence"
# Marks the files that a later export may replace or remove.
_SIGNATURE = "\n[//]: # (exported by reviewtui)\n"


def markdown_pages(
    cards: list[Scorecard], evidence: Mapping[str, Evidence], unnamed: Collection[str]
) -> dict[Path, str]:
    pages: dict[Path, str] = {}

    def answer_page(target: Target) -> str:
        is_blind, own = target.case in unnamed, evidence[target.case]
        # '+.md' cannot clash with a model's page, whose name never ends in a plus.
        path = (
            Path(_ANSWERS, portable_name(target.case), "+.md")
            if is_blind
            else _answer_path(target.case, target.model)
        )
        if path not in pages:
            pages[path] = to_markdown(_without_names(own) if is_blind else _answers(own, target.model))
        return link_to(path)

    def receipts_page(target: Target) -> str:
        # Ends in a plus, so that it cannot clash with a model's page.
        path = Path(_ANSWERS, portable_name(target.case), f"{digest(list(target))[:10]}+.md")
        if path not in pages:
            pages[path] = to_markdown(
                [Heading(target.case, 1), *receipts_sheet(evidence[target.case], target)]
            )
        return link_to(path)

    found = audit_of(each for each in evidence.values() if not each.case.retired)
    pages[INDEX] = to_markdown(_index(cards), lambda target: link_to(_card_path(target.case)))
    if found.judges or found.reviewers.names[1:]:
        pages[_AUDIT] = to_markdown(audit_sheet(found, _EXAMPLES, unnamed=unnamed), receipts_page)
        pages[INDEX] += f"\nThe [audit]({_AUDIT}) says how far judges and reviewers can be trusted.\n"
    for card in cards:
        pages[_card_path(card.name)] = to_markdown(card_sheet(card, unnamed), answer_page)
        if unread := list(_unlinked(card, pages, unnamed)):
            rest: list[Part] = [Heading("Other answers"), Table(["case", "pending answer"], unread)]
            pages[_card_path(card.name)] += "\n" + to_markdown(rest, answer_page)
    return pages


def write_pages(workspace: Path, folder: Path, pages: dict[Path, str]) -> None:
    from filelock import FileLock

    with ExitStack() as turn:
        # Two exports to one folder take turns. The lock is kept elsewhere, so that no export holds it.
        with suppress(OSError):
            (cache := user_cache_path("reviewtui")).mkdir(parents=True, exist_ok=True, mode=0o700)
            turn.enter_context(FileLock(cache / f"export-{digest(str(folder.resolve()))}.lock"))
        _replace_pages(workspace, folder, pages)


def _replace_pages(workspace: Path, folder: Path, pages: dict[Path, str]) -> None:
    earlier = [path for pattern in ("*.md", f"{_ANSWERS}/*/*.md") for path in folder.glob(pattern)]
    require_inside(workspace, *{path.parent for path in (*earlier, *(folder / page for page in pages))})
    exported = {
        path for path in earlier if path.is_file() and _SIGNATURE.strip().encode() in path.read_bytes()[-80:]
    }
    for path in earlier:
        is_in_the_way = path not in exported and path.relative_to(folder) in pages
        if is_in_the_way and not (path.is_file() and path.stat().st_size == 0):
            raise UserError(f"{path} exists and is not from an export.", "Export to another folder.")
    replace_together(folder, {folder / path: text + _SIGNATURE for path, text in pages.items()}, exported)


def _card_path(category: str) -> Path:
    name = portable_name(category.casefold())
    return Path(f"{name}+.md" if name in (INDEX.stem, _AUDIT.stem) else f"{name}.md")


def _answer_path(case_id: str, model: str) -> Path:
    return Path(_ANSWERS, portable_name(case_id), f"{portable_name(model)}.md")


def _unlinked(card: Scorecard, pages: Mapping[Path, str], unnamed: Collection[str]) -> Iterator[list[Cell]]:
    """A row for each answer that the card does not link to, so that every answer gets its page."""
    for row in card.rows:
        if row.id in unnamed:
            yield [Cell(row.id), Cell("without names", target=Target(row.id, ""))]
        for model in dict.fromkeys(answer.model for answer in row.answers if answer.outcome != "stale"):
            if _answer_path(row.id, model) not in pages:
                yield [Cell(row.id), Cell(model, target=Target(row.id, model))]


def _index(cards: list[Scorecard]) -> Iterator[Part]:
    yield Heading("Scorecards", 1)
    for card in cards:
        told = (*headline(card), *overrule_notice(card.overrules))
        yield Sentence(f"{card.name}: {' '.join(each.text for each in told)}")
    yield Sentence("Each category has its own card and its own pick.")
    rows = []
    for card in cards:
        picked = card.pick.model if card.pick else "no pick"
        rows.append(
            [
                Cell(card.name, target=Target(card.name, "")),
                Cell(str(card.cases)),
                Cell(title_of(card.decision) if card.decision else picked),
                Cell(how_sure(card, card.pick)) if card.pick else UNKNOWN,
                Cell(listing(card.disqualified)) if card.disqualified else UNKNOWN,
                Cell(str(sum(model.pending for model in card.models))),
            ]
        )
    yield without_empty_columns(
        ["category", "cases", "decision or pick", "how sure", "disqualified", "pending answers"], rows
    )


def _answers(evidence: Evidence, model: str) -> Iterator[Part]:
    yield Heading(f"{evidence.case.id}: {model}", 1)
    yield Excerpt("The prompt:", evidence.case.prompt_naming_images)
    for answer in evidence.answers_of(model):
        yield Heading(f"Repeat {answer.ref.repeat}")
        yield from _answer(evidence, answer)
    for ref in replaced_but_quoted(evidence):
        if ref.model == model:
            yield Heading(f"Repeat {ref.repeat}, since replaced or stale")
            yield from _answer(evidence, evidence.history[ref])


def _without_names(evidence: Evidence) -> Iterator[Part]:
    yield Heading(evidence.case.id, 1)
    yield Sentence(STILL_BLIND)
    yield Excerpt("The prompt:", evidence.case.prompt_naming_images)
    for answer in without_names(evidence.case, evidence.models, evidence.answers.values()):
        yield Excerpt("An answer:", transcript(answer, evidence.case))


def _answer(evidence: Evidence, answer: Answer) -> Iterator[Part]:
    yield Excerpt("The answer:", transcript(answer, evidence.case))
    for check in evidence.case.checks:
        result, ruling = evidence.result(answer.ref, check), evidence.ruling(answer.ref, check)
        caption = f"Check '{check.label}': {ruling.words}."
        yield Excerpt(caption, found) if result and (found := findings_of(result)) else Sentence(caption)
        yield from (Sentence(reason, "warn") for reason in ruling.reasons)
    criteria = {criterion.text for criterion in evidence.case.criteria}
    rows = [
        [Cell(mark.criterion), Cell("✓ met" if mark.met else "✗ missed"), Cell(mark.by)]
        for mark in evidence.labels(Mark, answer.ref)
        if mark.criterion in criteria
    ]
    if rows:
        yield Table(["criterion", "mark", "reviewer"], rows)
