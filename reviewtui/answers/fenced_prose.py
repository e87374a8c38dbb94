"""Finds what an answer has in fences that is no code: a JSON reply, a document, or its edits to one."""

from collections.abc import Iterator

from reviewtui.answers.blocks import blocks_of
from reviewtui.answers.edits.model import EditError
from reviewtui.answers.edits.paths import has_prose_extension
from reviewtui.answers.edits.scan import partial_edits
from reviewtui.answers.fences import NO_LANGUAGE, is_code
from reviewtui.answers.json_reply import json_reply


def fenced_prose(text: str) -> Iterator[str]:
    """The whole text if that cannot be told, since masking too much is the lesser harm."""
    if json_reply(text):
        yield text
    try:
        edits = partial_edits(text)
    except EditError:
        yield text
        return
    for edit in edits:
        if has_prose_extension(edit.path):
            yield from (line.text for hunk in (*edit.hunks, *edit.readings) for line in hunk.lines)
    for block in blocks_of(text):
        is_words = block.language in NO_LANGUAGE and not any(map(is_code, block.code.splitlines()))
        if is_words or any(map(has_prose_extension, (f".{block.language}", block.file_name or ""))):
            yield block.code
