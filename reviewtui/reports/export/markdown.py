"""The markdown export: an index, a card for each category, and the answers that the cards link to."""

import re
from collections.abc import Collection, Iterable, Iterator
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
from reviewtui.reports.case_table import case_tables, telling_rows
from reviewtui.reports.export.report import Report
from reviewtui.reports.overview import overview
from reviewtui.reports.parts import Cell, Excerpt, Heading, Locate, Part, Sentence, Table, Target
from reviewtui.reports.render.conversation import findings_of
from reviewtui.reports.wording import STILL_BLIND
from reviewtui.scoring.audit import audit_of
from reviewtui.scoring.card import Scorecard
from reviewtui.scoring.outcomes import replaced_but_quoted
from reviewtui.store.evidence import Evidence
from reviewtui.text import digest, one_line, visible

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


def markdown_summary(report: Report) -> str:
    """The overview and the cards as one text, for a pull request."""
    opening = [Heading(report.title, 1), *(overview(report.cards) if report.cards[1:] else ())]
    return to_markdown([*opening, *(part for card in report.cards for part in report.sheet(card))])


def markdown_pages(report: Report) -> dict[Path, str]:
    evidence, unnamed = report.evidence, report.unnamed
    index = [Heading(report.title, 1), *overview(report.cards)]
    pages = {INDEX: to_markdown(index, lambda target: link_to(_card_path(target.case)))}
    if report.is_summary:
        return pages | {_card_path(card.name): to_markdown(report.sheet(card)) for card in report.cards}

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
    if found.judges or found.reviewers.names[1:]:
        pages[_AUDIT] = to_markdown(audit_sheet(found, _EXAMPLES, unnamed=unnamed), receipts_page)
        pages[INDEX] += f"\nThe [audit]({_AUDIT}) says how far judges and reviewers can be trusted.\n"
    for card in report.cards:
        parts = [*report.sheet(card), *_other_cases(card, unnamed)]
        pages[_card_path(card.name)] = to_markdown(parts, answer_page)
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


def _other_cases(card: Scorecard, unnamed: Collection[str]) -> Iterator[Part]:
    """The cases that the card does not list, so that every answer gets its page."""
    listed = {row.id for row in telling_rows(card)}
    tables = list(case_tables(card, [row for row in card.rows if row.id not in listed]))
    if blind := [[Cell(row.id, target=Target(row.id, ""))] for row in card.rows if row.id in unnamed]:
        tables.append(Table(["answers without names"], blind))
    if tables:
        yield Heading("Other cases")
        yield from tables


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
