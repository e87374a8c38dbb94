"""One answer whose model and case the user names: from standard input, or from any file."""

import io
import sys
from pathlib import Path

from reviewtui.cases.model import UNKNOWN_PROMPT, Case
from reviewtui.errors import InputError, UserError, did_you_mean
from reviewtui.importers import folder
from reviewtui.importers.batch import Batch, Found, make_answer
from reviewtui.records import MAX_ANSWER_BYTES
from reviewtui.text import MB, read_text

STANDARD_INPUT = Path("-")
_WHERE = "standard input"


def read(path: Path, batch: Batch) -> None:
    options, ids = batch.options, folder.known_ids(batch)
    if not options.model or not options.case:
        raise UserError(
            "One answer needs both --model and --case.",
            "As in: reviewtui import - --model M --case ID < answer.md. Give a table as a file.",
        )
    case_id, repeat = folder.case_and_repeat(options.case, ids)
    # Before reading, so that nobody pastes an answer in vain.
    if case_id not in ids and not options.create_cases:
        remedy = f"{did_you_mean(case_id, ids)} --create-cases --category C makes a new one."
        raise UserError(f"No case has the id '{case_id}'.", remedy.strip())
    where = _WHERE if path == STANDARD_INPUT else str(path)
    with batch.reporting():
        text = _piped() if path == STANDARD_INPUT else read_text(path, MAX_ANSWER_BYTES)
        known = batch.known(case_id)
        answer = make_answer(where, options.model, repeat, text, prompt_hash=known and known.prompt_hash)
        if case_id not in ids:
            batch.cases[case_id] = (where, Case(case_id, options.category or "general", UNKNOWN_PROMPT))
        batch.records.append(Found(where, ids.get(case_id, case_id), answer, text_only=True))


def _piped() -> str:
    raw = sys.stdin.buffer.read(MAX_ANSWER_BYTES + 1) if sys.stdin else b""
    if len(raw) > MAX_ANSWER_BYTES:
        raise InputError(_WHERE, f"the answer is over the limit of {MAX_ANSWER_BYTES // MB} MB. Shorten it.")
    try:
        text = io.TextIOWrapper(io.BytesIO(raw), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(_WHERE, "not UTF-8. Send the answer as UTF-8 text.") from None
    if not text.strip():
        # More likely a command that failed than an answer, and it would replace the stored one.
        raise InputError(_WHERE, "it is empty, so nothing was stored. An empty answer can come from a file.")
    return text
