"""Cells that are more than their text: the marks of failed requests, and numbers."""

import re
import unicodedata
from typing import Any

from reviewtui.answers.turns import content_text
from reviewtui.importers.batch import Batch
from reviewtui.importers.tables.columns import column_key
from reviewtui.text import amount

# Rows that a table marks as failed requests, whose answer cell often holds the provider's error.

# These names surely mean the request. A plain 'error' or 'status' may be that of a test of the answer.
_OF_THE_REQUEST = re.compile("iserror|(api|request)(error|failed)")
_MARKS = re.compile("(has|had)?(error|exception)(message|msg)?|failed|status|statuscode")
_NO_ERROR = ("", "false", "0", "0.0", "no", "none", "null", "nan", "n/a", "-", "ok", "{}", "[]")
_BAD_STATUS = re.compile(r".*(error|fail|time.?out|timed out|rate.?limit|exception).*|[45]\d\d")
_ERROR_TEXT = re.compile(r"\W*((api|http|request) ?)?(error?|exception)( code)?\s*([]:]|\d{3}\b|$)", re.I)


def reads_as_error(reply: Any) -> bool:
    return isinstance(reply, str) and bool(_ERROR_TEXT.match(reply[:200]))


def error_columns(header: list[str]) -> list[str]:
    """The columns that may mark a failed request, the most certain first."""
    patterns = (_OF_THE_REQUEST, _MARKS)
    return [name for pattern in patterns for name in header if pattern.fullmatch(column_key(name))]


def cause_of_failure(column: str, mark: Any, reply: Any) -> str | None:
    """Why the row's request failed, or None if its reply is the model's."""
    said, text = content_text(mark).strip(), content_text(reply).strip()
    is_status = column_key(column).startswith("status")
    if said.lower() in _NO_ERROR or (is_status and not _BAD_STATUS.fullmatch(said[:200].lower())):
        return None
    is_reply = text and text != said and not reads_as_error(text)
    if is_reply and not _OF_THE_REQUEST.fullmatch(column_key(column)):
        return None
    is_flag = is_status or said.lower() in ("true", "yes", "1", "1.0")
    return (text or f"{column}: {said}") if is_flag else said


# Numbers as spreadsheets and people write them.

_NO_VALUE = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")


def _has_decimal_comma(cells: dict[str, Any]) -> bool:
    return any(re.search(r"\b0,\d|,\d\d?\b", str(cells.get(name))) for name in ("cost", "latency_ms"))


def number_in(where: str, cells: dict[str, Any], name: str, batch: Batch) -> float | None:
    typed = str(cells.get(name)).strip()
    text = re.sub(r"[$\s']|USD|ms$", "", unicodedata.normalize("NFKC", typed))
    if text.lower() in _NO_VALUE:
        return None
    # Tokens are whole, so there a separator can only group thousands.
    if "tokens" in name and re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text):
        text = re.sub("[.,]", "", text)
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) or (
        re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text) and _has_decimal_comma(cells)
    ):
        batch.warn(
            where,
            f"the {name} '{typed}' is unknown: its separator may be a decimal one or not. "
            "Write numbers with a decimal point and no thousands separator.",
        )
        return None
    elif re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,}", text):
        text = text.replace(",", "")
    elif "," in text:
        text = text.replace(".", "").replace(",", ".")
    try:
        value = amount(float(text))
    except ValueError:
        value = None
    if value is None:
        batch.warn(where, f"the {name} '{typed[:40]}' is not a number, so it is unknown.")
    return value
