"""Numbers as spreadsheets and people write them."""

import re
import unicodedata
from typing import Any

from reviewtui.importers.batch import Batch
from reviewtui.text import amount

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
